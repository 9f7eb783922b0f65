"""Old chats in, and everything out."""

import json
import re
import zipfile

import pytest

from assistant.cli.import_chats import import_history
from core.errors import Problem
from core.events import Reporter
from core.transcript import Transcript
from memory.export import Export
from tests.harness import claiming, files_holding
from tests.tools.chat_exports.samples import chatgpt, page, post
from tools.chat_exports import assistants

LINES = [
    {"time": "2024-05-01T09:00:00+03:00", "speaker": "user", "text": "Я переехал в Пермь"},
    {"time": "2024-05-01T13:01:00", "speaker": "Сосед", "text": "Ага"},
    {"time": "2024-05-01T13:01:00", "speaker": "Сосед", "text": "Ага"},
]
STORED = [
    ("2024-05-01 06:00", "user", "", "Я переехал в Пермь"),
    *[("2024-05-01 06:01", "other", "Сосед", "Ага")] * 2,
]


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture
def bot(start, tmp_path):
    bot = start()

    async def take(content, me="", own_bot=""):
        path = tmp_path / "history"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        transcript = Transcript()
        await import_history(bot.user, path, me, Reporter("en", transcript.add), own_bot)
        return str(transcript)

    bot.take = take
    bot.stored = lambda: bot.rows(
        "SELECT substr(created_at, 1, 16), role, speaker, text FROM messages ORDER BY id"
    )
    return bot


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize(
    "layout", [as_lines, lambda records: json.dumps(records, ensure_ascii=False, indent=1)]
)
async def test_the_native_form_however_it_was_saved(bot, encoding, layout):
    await bot.take(layout(LINES).replace("\n", "\r\n\r\n").encode(encoding))
    assert bot.stored() == STORED


async def test_importing_again_adds_only_what_is_new_and_nothing_forgotten(bot):
    assert "Imported messages: 3" in await bot.take(as_lines(LINES))
    await bot.say("/forget --yes Пермь")
    later = {"time": "2024-05-02T09:00Z", "speaker": "Сосед", "text": "Ты тут?"}
    report = await bot.take(as_lines([*LINES, later]))
    assert "messages: 1. Conversations: 1. Already here: 2, forgotten: 1" in report
    assert bot.rows("SELECT DISTINCT conversation_id FROM messages") == [(1,)]
    assert not files_holding(bot.runtime.settings.home, "Пермь")


async def test_a_bad_record_is_reported_by_position_and_the_rest_is_kept(bot):
    bad = [
        '{"time": "1 May", "speaker": "a", "text": "b"}',
        "{broken",
        '{"time": "2024-05-01", "text": "b"}',
        "[1]",
    ]
    report = await bot.take(as_lines(LINES[:1]) + "\n".join(bad) + "\n" + as_lines(LINES[1:]))
    for part in (
        'line 2: "1 May" is not a time',
        "line 3: it is not JSON",
        'line 4: it has no "speaker"',
        "line 5",
    ):
        assert part in report
    assert bot.stored() == STORED


@pytest.mark.parametrize(
    "content", [b"", b"<html></html>", b'{"a": 1}', b"PK\x03\x04broken", bytes(range(256))]
)
async def test_another_kind_of_file_is_refused(bot, content):
    with pytest.raises(Problem, match="history"):
        await bot.take(content)


def telegram_chat(kind="personal_chat"):
    def message(number, sender, text, **more):
        return {
            "id": number,
            "type": "message",
            "date_unixtime": str(1714543200 + 60 * number),
            "from": sender[0],
            "from_id": sender[1],
            "text": text,
            **more,
        }

    them, me = ("Сосед", "user7"), ("Хозяин", "user9")
    messages = [
        message(0, them, ["See ", {"type": "link", "text": "example.org"}, "!"]),
        message(1, me, "I moved to Perm"),
        message(2, me, "I quit my job", forwarded_from="A channel"),
        message(3, me, "", photo="x.jpg"),
    ]
    return {"name": "Сосед", "type": kind, "id": 7, "messages": messages}


@pytest.mark.parametrize(
    "export",
    [
        telegram_chat(),
        dict(reversed(telegram_chat().items())),
        {"personal_information": {"user_id": 9}, "chats": {"list": [telegram_chat("private_group")]}},
    ],
)
async def test_a_zipped_telegram_export_knows_who_the_user_is(bot, tmp_path, export):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ChatExport/result.json", json.dumps(export))
        archive.writestr("ChatExport/photos/x.jpg", "")
    assert "without text: 1" in await bot.take((tmp_path / "export.zip").read_bytes())
    assert bot.stored() == [
        ("2024-05-01 06:00", "other", "Сосед", "See example.org!"),
        ("2024-05-01 06:01", "user", "Хозяин", "I moved to Perm"),
        ("2024-05-01 06:02", "other", "A channel", "I quit my job"),
    ]


async def test_in_a_group_the_user_says_who_they_are(bot):
    group = json.dumps(telegram_chat("private_group"))
    assert "(Сосед, Хозяин), run this again with --me" in await bot.take(group)
    await bot.take(group, me="хозяин")
    assert [role for _, role, *_ in bot.stored()] == ["other", "user", "other"]


async def test_a_renamed_contact_or_an_edit_adds_nothing(bot):
    await bot.take(json.dumps(telegram_chat(), ensure_ascii=False))
    later = (
        json.dumps(telegram_chat(), ensure_ascii=False).replace("Сосед", "Dev {team}").replace("Perm", "Omsk")
    )
    assert "Imported messages: 0" in await bot.take(later)


async def test_the_chat_with_our_own_bot_is_left_out(bot):
    assert "left out (4 items)" in await bot.take(json.dumps(telegram_chat("bot_chat")), own_bot="7")
    assert not bot.stored()


async def test_half_an_emoji_or_a_huge_number_costs_nothing(bot):
    records = [LINES[0] | {"text": "Ж" * 20_000 + "😀 \ude00 \\ud83d", "size": 2**64}, *LINES[1:]]
    await bot.take(json.dumps(records))
    assert bot.stored()[0][3] == "Ж" * 20_000 + "😀 \ufffd \\ud83d" and len(bot.stored()) == 3


async def test_a_forgotten_yes_does_not_keep_other_peoples_out(bot):
    await bot.take(as_lines(LINES))
    await bot.say("/forget --yes Сосед")
    await bot.take(as_lines([*LINES, LINES[1] | {"speaker": "Соседка"}]))
    assert [speaker for _, _, speaker, _ in bot.stored()] == ["", "Соседка"]


async def test_an_export_that_was_cut_short_keeps_its_beginning(bot):
    whole = json.dumps(telegram_chat())
    assert "Сосед, item 2: the file is damaged or ends" in await bot.take(whole[: whole.index("I quit")])
    assert len(bot.stored()) == 2


@pytest.mark.parametrize(
    ("name", "report", "first", "last", "roles"),
    [
        ("telegram_single_chat_result", (4, 1, 4), "2019-07-12", "2022-05-09", {"user": 2, "other": 2}),
        ("telegram_full_account_result", (2, 2, 4), "2022-10-11", "2022-10-11", {"other": 2}),
        (
            "chatgpt_branches_conversations",
            (6, 1, 0),
            "2024-05-01",
            "2024-05-01",
            {"user": 3, "assistant": 3},
        ),
        ("claude_conversations", (12, 5, 0), "2025-10-01", "2025-12-01", {"user": 6, "assistant": 6}),
        ("claude_tools_conversations", (13, 4, 10), "2025-11-01", "2025-11-15", {"user": 4, "assistant": 9}),
    ],
)
async def test_real_exports(bot, shared_data, name, report, first, last, roles):
    content = (shared_data / f"chats/{name}.json").read_bytes()
    expected = "messages: {}. Conversations: {}. Already here: 0, forgotten: 0, without text: {}, "
    assert expected.format(*report) + "unreadable: 0" in await bot.take(content)
    assert "Imported messages: 0." in await bot.take(content)
    assert (min(bot.stored())[0][:10], max(bot.stored())[0][:10]) == (first, last)
    assert dict(bot.rows("SELECT role, count(*) FROM messages GROUP BY role")) == roles
    texts = [text for *_, text in bot.stored()]
    assert "tell me a story" not in texts and ("tell me a joke" in texts) == name.startswith("chatgpt")


def test_mining_an_import_is_opt_in_and_old_facts_do_not_displace_new_ones(command, model, tmp_path):
    model.facts = claiming("Живёт в Омске")
    command.run("ask", "Я живу в Омске")
    (tmp_path / "old.jsonl").write_text(as_lines(LINES))
    assert "--yes" in command.run("import", "old.jsonl", "--facts").stdout and len(model.calls("facts")) == 1
    model.facts = claiming("Живёт в Перми", replaces=[1])
    assert "дешевле $0.000" in command.run("import", "old.jsonl", "--facts", "--yes").stdout
    assert "Ага" not in model.calls("facts")[-1].text
    command.run("export", "out")
    facts = json.loads((tmp_path / "out/facts.json").read_text())
    assert [(fact["text"], bool(fact["until"])) for fact in facts] == [
        ("Живёт в Омске", False),
        ("Живёт в Перми", True),
    ]
    assert "не пуста" in command.run("export", "out", status=1, ZAPISKI_LANGUAGE="ru").stderr


async def test_an_export_is_readable_and_can_be_imported_elsewhere(bot, start, model, tmp_path):
    await bot.take(json.dumps(telegram_chat()))
    model.facts = claiming("Likes tea")
    await bot.say("I like tea <img src=x> ![a](b)\n# not a heading")
    await bot.say("/note A good day")
    out = tmp_path / "out"
    assert await Export(bot.runtime.database, 1).write(out, bot.memory.zone) == 5
    assert (
        "Likes tea" in (out / "memory.md").read_text() and "> A good day" in (out / "journal.md").read_text()
    )
    assert (
        "> I like tea \\<img src=x> !\\[a](b)\n> \\# not a heading"
        in max((out / "conversations").iterdir()).read_text()
    )
    await bot.say("/forget --yes Perm")
    assert "messages: 0." in await bot.take((out / "messages.jsonl").read_bytes())
    other = start(ZAPISKI_HOME=str(tmp_path / "other"))
    await import_history(other.user, out / "messages.jsonl", "", Reporter())
    query = "SELECT created_at, role, origin = 'forwarded', speaker, text, conversation_id FROM messages"
    assert [row for row in other.rows(query) if "Perm" not in row[4]] == bot.rows(query)


async def test_import_mining_forgetting_and_export_on_mysql(start, model, mysql_url, tmp_path):
    bot = start(ZAPISKI_DATABASE_URL=mysql_url)
    (tmp_path / "result.json").write_text(json.dumps(telegram_chat("private_group")))
    for me in ("", "Хозяин"):
        await import_history(bot.user, tmp_path / "result.json", me, Reporter())
    assert await bot.memory.imports.unmined() == (1, len("I moved to Perm"))
    await bot.memory.imports.allow_mining()
    model.facts = claiming("Lives in Perm")
    bot.user.resume_work()
    await bot.user.finish_work()
    await bot.say("/new")
    await bot.say("Where did I move to?")
    assert (
        "chat: Сосед\n" in model.last.last_user and "Хозяин (user): I moved to Perm" in model.last.last_user
    )
    assert "Where did I move to? (current)" in str(await bot.say("/chats"))
    assert "Messages: 1, facts: 0" in str(await bot.say("/forget --yes example.org"))
    assert await Export(bot.runtime.database, 1).write(tmp_path / "out", bot.memory.zone) == 4


async def test_an_answer_is_forgotten_with_its_imported_question(bot):
    said = [
        ("user", "I have a diagnosis of gout"),
        ("assistant", "For that joint disease, avoid beer."),
        ("user", "Name a good film"),
        ("assistant", "Stalker."),
    ]
    await bot.take(
        as_lines({"time": "2024-05-01T09:00Z", "speaker": who, "text": text} for who, text in said)
    )
    await bot.say("/forget --yes gout")
    assert [text for *_, text in bot.stored()] == ["Name a good film", "Stalker."]


def saved_message(text, **fields):
    message = {"id": 1, "type": "message", "date_unixtime": "1714554000", "from": "Me", "text": text}
    return json.dumps({"type": "saved_messages", "id": 5, "messages": [message | fields]})


async def test_an_edited_message_gets_its_newest_wording(bot):
    await bot.take(saved_message("Meet at 5"))
    assert "edited: 1" in await bot.take(saved_message("Meet at 7"))
    await bot.take(saved_message("Meet at noon. Bring Zed.", edited_unixtime="1714560000"))
    await bot.take(saved_message("Meet at 8", edited_unixtime="1714555000"))  # an older export
    await bot.say("/forget --yes Zed")
    await bot.take(saved_message("Meet at noon. Bring Zed.", edited_unixtime="1714560000"))
    assert [text for *_, text in bot.stored()] == ["Meet at noon."]


async def test_a_rich_message_is_read_and_one_that_was_not_exported_is_no_fault(bot):
    export = json.loads(saved_message("", rich_message={"blocks": [{"text": {"text": "Buy tea"}}]}))
    export["messages"].append({"id": 2, "type": "unsupported"})
    assert "without text: 1, unreadable: 0" in await bot.take(json.dumps(export))
    assert [text for *_, text in bot.stored()] == ["Buy tea"]


@pytest.mark.parametrize("has_ids", [True, False])
async def test_what_was_stored_with_its_markers_is_neither_doubled_nor_brought_back(
    bot, monkeypatch, has_ids
):
    def export(**subjects):
        ids = {"id": "m"} if has_ids else {}
        ending = "is known \ue200cite\ue202turn0search1\ue201 to doctors."
        return json.dumps([chatgpt(f"{what} {ending}", chat, **ids) for chat, what in subjects.items()])

    with monkeypatch.context() as earlier:
        for pattern in ("_MARKER", "_STRAY"):
            earlier.setattr(assistants, pattern, re.compile("(?!)"))
        await bot.take(export(a="Tea", b="Gout"))
    await bot.say("/forget --yes Gout")
    assert "forgotten: 2" in await bot.take(export(a="Tea", b="Gout", copy="Gout"))
    assert [text for *_, text in bot.stored()] == ["Tea is known to doctors."]


@pytest.mark.parametrize("step", [1, -1])
async def test_a_chat_exported_as_json_and_as_html_is_stored_once(bot, step):
    html = page("Сосед", post(1, "Хозяин", "I moved to Perm"), post(9, "Сосед", "I moved to Perm"))
    for export in [json.dumps(telegram_chat()), html][::step] * 2:
        await bot.take(export)
    assert sorted(time[11:] for time, *_ in bot.stored()) == ["06:00", "06:01", "06:02", "06:09"]


@pytest.mark.parametrize("step", [1, -1])
async def test_a_short_message_stays_forgotten_in_telegrams_other_format(bot, step):
    html = page("Сосед", post(1, "Хозяин", "I moved to Perm"))
    first, second = [json.dumps(telegram_chat()), html][::step]
    await bot.take(first)
    await bot.say("/forget --yes Perm")
    assert "forgotten: 1" in await bot.take(second)
    assert not files_holding(bot.runtime.settings.home, "Perm")
    assert "messages: 1" in await bot.take(page("Сосед", post(9, "Сосед", "I moved to Perm")))


def test_the_order_of_day_and_month_can_be_given(command, tmp_path):
    (tmp_path / "chat.txt").write_text("3/4/25, 7:05 PM - Olya: Hello\n")
    assert "--date-order mdy" in command.run("import", "chat.txt", status=1).stderr
    command.run("import", "chat.txt", "--date-order", "mdy")
    command.run("export", "out")
    assert json.loads((tmp_path / "out/messages.jsonl").read_text())["time"].startswith("2025-03-04T19:05")
