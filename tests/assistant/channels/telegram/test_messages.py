"""What a turn is given: batches, replies, edits, forwards and files."""

import asyncio

import pytest

from assistant.channels.telegram import batching
from assistant.channels.telegram.messages import TelegramMessage, Upload
from assistant.user.incoming import Attachment
from core.events import Notice, Text
from core.texts import say
from tests.assistant.channels.telegram.people import OWNER, ask, forwarded, replies, texts, until
from tests.harness import files_holding
from tests.standins import Say


async def test_a_split_paste_and_an_album_are_one_turn_each(serving, telegram, turns, monkeypatch):
    monkeypatch.setattr(batching, "LONG_SECONDS", 1.0)
    paste = "/note " + "слово" * 1000
    async with serving():
        telegram.write(OWNER, paste[:4096])
        await until(lambda: not telegram.pending)  # the bot has the first piece before the second is sent
        await ask(telegram, OWNER, paste[4096:])
        for number, extra in enumerate(({}, {"caption": "Which is best?"}, {})):
            telegram.write(OWNER, photo=telegram.photo(b"%d" % number), media_group_id="5", **extra)
            await until(lambda: not telegram.pending)
        await replies(telegram, 2)
    assert [turn.text for turn in turns] == [paste, "Which is best?"]
    assert [(file.kind, file.data) for file in turns[1].attachments] == [
        ("photo", b"%d" % n) for n in range(3)
    ]


async def test_what_is_written_during_a_turn_is_answered_together(serving, telegram, turns):
    turns.script = [go := asyncio.Event(), Text("OK")]
    async with serving():
        telegram.write(OWNER, "One")
        await until(lambda: turns)
        for text in ("Two", "Three", "/cost", "Four"):
            telegram.write(OWNER, text)
        await until(lambda: not telegram.pending)
        go.set()
        await replies(telegram, 4)
    assert [turn.text for turn in turns] == ["One", "Two\nThree", "/cost", "Four"]


async def test_a_restart_neither_splits_a_batch_nor_adds_to_it(serving, telegram, model):
    model.main = Say("Never sent", delay=30)
    telegram.write(OWNER, "One")
    telegram.write(OWNER, "Two")
    async with serving():
        await until(model.calls)
    telegram.write(OWNER, "Three")
    model.main = "OK"
    async with serving() as bot:
        await replies(telegram, 2)
        assert bot.rows("SELECT text FROM messages WHERE role = 'user' ORDER BY id") == [
            ("One\nTwo",),
            ("Three",),
        ]


VOICE, PHOTO = Upload("voice", "1", "voice.ogg"), Upload("photo", "2", "photo.jpg")


@pytest.mark.parametrize(
    ("waiting", "together"),
    [
        ([TelegramMessage("a", 0), TelegramMessage("b", 10), TelegramMessage("c", 21)], 2),
        ([TelegramMessage("/note a"), TelegramMessage("b")], 1),
        ([TelegramMessage("/note " + "a" * 3000), TelegramMessage("b"), TelegramMessage("c")], 2),
        ([TelegramMessage("/note " + "a" * 3000), TelegramMessage("b", 5)], 1),
        ([TelegramMessage("a"), TelegramMessage("/forget a", forwarded_from="Ann")], 2),
        ([TelegramMessage("Who is this?"), TelegramMessage(upload=VOICE, forwarded_from="Ann")], 1),
        (
            [
                TelegramMessage(upload=PHOTO, album="1"),
                TelegramMessage("/books", upload=PHOTO, album="1"),
                TelegramMessage("a"),
            ],
            2,
        ),
        ([TelegramMessage(upload=PHOTO), TelegramMessage(upload=PHOTO, album="1")], 1),
        ([TelegramMessage(upload=PHOTO)] * 12, 10),
        ([TelegramMessage("a"), TelegramMessage("b", edited=True)], 1),
    ],
)
def test_which_messages_belong_together(waiting, together):
    assert batching.first_turn(waiting) == together


def test_only_what_seldom_comes_alone_waits_long():
    messages = [
        TelegramMessage("/cost"),
        TelegramMessage("Hi"),
        TelegramMessage(upload=VOICE),
        TelegramMessage("a" * 4000),
        TelegramMessage(album="1"),
    ]
    assert [batching.seconds_to_wait(message) for message in messages] == [0, 0.4, 0.4, 1.2, 1.2]


async def test_forwards_stay_other_peoples_words(serving, telegram, turns):
    link = [{"type": "text_link", "offset": 3, "length": 4, "url": "https://example.com/a"}]
    telegram.write(OWNER, "What do you think?", date=1000)
    telegram.write(OWNER, "😀 Read: I quit", date=1000, entities=link, **forwarded("Ann"))
    telegram.write(OWNER, "Lunch?", **forwarded("Ann"))
    telegram.write(OWNER, "/forget it", **forwarded("Bob"))
    async with serving():
        await replies(telegram, 2)
    assert [(turn.text, turn.forwarded_from, turn.attached) for turn in turns] == [
        (
            "What do you think?",
            None,
            ("[Attached message forwarded from Ann]\n😀 Read: I quit\nRead: https://example.com/a",),
        ),
        ("Ann: Lunch?\nBob: /forget it", "Ann, Bob", ()),
    ]


async def test_a_reply_to_a_reminder_says_which_and_makes_no_fact(serving, telegram, model):
    async with serving() as bot:
        await ask(telegram, OWNER, "/cost")
        await bot.memory.notifications.post([Notice("Reminder: call the dentist")])
        await replies(telegram, 2)
        await ask(
            telegram, OWNER, "Move it to tomorrow", reply_to_message=telegram.as_message(telegram.sent[1])
        )
        await bot.user.finish_work()
    assert (
        "the assistant's message, which this replies to]\nReminder: call the dentist" in model.last.last_user
    )
    assert not any("dentist" in call.text for call in model.calls("facts"))


async def test_a_quotation_is_passed_without_the_rest_and_without_keys(serving, telegram, turns):
    key = "sk-ant-api03-" + "a1" * 20
    earlier = telegram.write(OWNER, "First part. Second part.", date=1000, **forwarded("Ann"))["message"]
    telegram.write(
        OWNER, "Why?", date=2000, reply_to_message=earlier, quote={"text": "Second", "position": 12}
    )
    elsewhere = {"origin": forwarded("Bob")["forward_origin"]}
    telegram.write(OWNER, "And?", external_reply=elsewhere, quote={"text": f"Use {key}", "position": 0})
    async with serving() as bot:
        await replies(telegram, 3)
        assert not files_holding(bot.runtime.settings.home, key)
    assert [turn.attached for turn in turns[1:]] == [
        ("[Attached quotation from a message forwarded from Ann, which this replies to]\nSecond",),
        (
            "[Attached quotation from a message from Bob in another chat, which this replies to]\n"
            "Use [key removed]",
        ),
    ]


async def test_edits(serving, telegram, turns):
    message = telegram.write(OWNER, "Lunch at 1")
    telegram.edit(message, text="Lunch at 2")  # before it is answered
    async with serving():
        await replies(telegram, 1)
        telegram.edit(message, text="Lunch at 2")  # as for a reaction
        telegram.edit(message, text="Lunch at 3")
        await replies(telegram, 2)
        command = telegram.write(OWNER, "/note Ran 5 km")
        await replies(telegram, 3)
        telegram.edit(command, text="/note Ran 6 km")
        assert "as a new message" in (await texts(telegram, 4))[3]
    assert [turn.text for turn in turns] == ["Lunch at 2", "Lunch at 3", "/note Ran 5 km"]
    assert not turns[0].attached and "edited an earlier message" in turns[1].attached[0]


async def test_an_edited_command_gets_the_notice_alone(serving, telegram, turns):
    async with serving():
        command = telegram.write(OWNER, "/note one")
        await replies(telegram, 1)
        telegram.edit(command, text="/note two")
        assert (await texts(telegram, 2))[1] == say("telegram_edited_command", "en")


async def test_editing_a_private_message_later_does_not_store_it(serving, telegram):
    async with serving() as bot:
        await ask(telegram, OWNER, "/private")
        secret = telegram.write(OWNER, "Southwestr")
        await replies(telegram, 2)
        await ask(telegram, OWNER, "/private")
        telegram.edit(secret, text="Southwester")
        assert "as a new message" in (await texts(telegram, 4))[3]
        assert not files_holding(bot.runtime.settings.home, "Southwest")


async def test_each_kind_of_file_is_downloaded(serving, telegram, turns):
    upload = telegram.upload
    telegram.fail_next("getFile", 502)
    telegram.fail_next("download", 502)
    async with serving():
        await ask(telegram, OWNER, voice=upload(b"v", duration=3))
        await ask(telegram, OWNER, video_note=upload(b"n", duration=4, length=240))
        await ask(telegram, OWNER, audio=upload(b"a", duration=5, mime_type="audio/mp4"))
        await ask(telegram, OWNER, document=upload(b"d", file_name="Книга.epub"), caption="/books")
    assert [turn.attachments for turn in turns] == [
        (Attachment("voice", "voice.ogg", b"v", 3),),
        (Attachment("voice", "video note.mp4", b"n", 4),),
        (Attachment("document", "audio.m4a", b"a", 5),),
        (Attachment("document", "Книга.epub", b"d"),),
    ]
    assert turns[3].text == "/books"


async def test_what_cannot_be_read_gets_a_sentence(serving, telegram, turns, caplog):
    clip = telegram.upload(b"gif", width=1, height=1, duration=1)
    big = telegram.upload(bytes(20 * 2**20 + 1), file_name="big.pdf")
    async with serving():
        telegram.write(
            OWNER, pinned_message={"message_id": 1, "date": 0, "chat": {"id": OWNER, "type": "private"}}
        )
        assert "can't watch videos" in await ask(telegram, OWNER, animation=clip, document=clip)
        assert "locations" in await ask(telegram, OWNER, location={"latitude": 1, "longitude": 2})
        assert "big.pdf is too large" in await ask(telegram, OWNER, document=big)
        assert "only 20 MB" in await ask(telegram, OWNER, document=big | {"file_size": None})
        for _ in range(4):
            telegram.fail_next("download", 500)
        assert "could not download" in await ask(telegram, OWNER, document=telegram.upload(b"x"))
        assert not turns and len(telegram.sent) == 5 and telegram.token not in caplog.text
        assert "too large" in await ask(telegram, OWNER, document=big, caption="A novel", **forwarded("Bob"))
        assert not turns
        assert (await ask(telegram, OWNER, video=clip, caption="Funny?")).startswith("OK\n\nI can't watch")
    assert turns[0].text == "Funny?" and "video, which could not be read" in turns[0].attached[0]


async def test_a_rich_message_is_read_as_text(serving, telegram, turns):
    blocks = [
        {"type": "paragraph", "text": ["Plain and ", {"type": "bold", "text": "bold"}]},
        {"type": "paragraph", "text": "Second"},
    ]
    async with serving():
        await ask(telegram, OWNER, rich_message={"blocks": blocks})
    assert turns[0].text == "Plain and bold\nSecond"


async def test_a_document_reaches_the_model(serving, telegram, model):
    document = telegram.upload("Срок аренды — 11 месяцев.".encode(), file_name="договор.txt")
    async with serving():
        assert (await ask(telegram, OWNER, document=document, caption="На какой срок?")).startswith("OK")
    assert "договор.txt" in model.last.last_user and "На какой срок?" in model.last.last_user
