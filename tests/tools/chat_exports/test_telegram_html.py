import pytest

from tests.tools.chat_exports.samples import page, post
from tests.tools.journal.keeping import folder_of, zipped

FORWARD = (
    '<div class="forwarded body"><div class="from_name">News '
    '<span class="date details">01.01.2024</span></div>'
    '<div class="text">I quit my job</div></div>'
)
REPLY = '<div class="reply_to details">In reply to <a href="#go_to_message1">this message</a></div>'
PHOTO = '<div class="media_wrap clearfix"><div class="title bold">Photo</div></div>'


def test_a_page(read):
    chat = read(
        page(
            "Оля",
            post(1, "Оля", "Это <strong>не</strong> так:<br><br>1 &lt; 2", zone=" UTC+05:00"),
            post(2, 'Пётр <span class="details">via @gif</span>', "", PHOTO),
            post(3, "", "Take<ul><li>tea</li><li>cups</li></ul>", REPLY, zone=""),
            post(4, "", "", FORWARD),
            post(5, "", "Look"),
        )
    )
    assert chat.texts == ["Это не так:\n\n1 < 2", "Take\ntea\ncups", "I quit my job", "Look"]
    assert chat.speakers == [("other", "Оля"), ("user", "Пётр"), ("other", "News"), ("user", "Пётр")]
    assert [record.forwarded for record in chat.records] == [False, False, True, False]
    assert chat.times[:2] == ["2024-05-01 07:01", "2024-05-01 09:03"]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_the_pages_of_every_chat_in_order(read, tmp_path, is_zipped):
    files = {
        "export_results.html": page("Exported Data"),
        "chats/chat_1/messages10.html": page("Club", post(3, "Olya", "three")),
        "chats/chat_1/messages2.html": page("Club", post(2, "", "two")),
        "chats/chat_1/messages.html": page("Club", post(1, "Pete", "one")),
        "chats/chat_1/files/sent.txt": "21.03.25, 10:00 - Olya: another's chat",
        "chats/chat_2/messages.html": page("Saved Messages", post(4, "Pete", "four")),
    }
    history = read(zipped(files)) if is_zipped else folder_of(tmp_path, files) and read()
    assert history.texts == ["one", "two", "three", "four"]
    assert history.speakers == [("other", "Pete"), ("other", "Pete"), ("other", "Olya"), ("user", "Pete")]
    assert len({record.chat for record in history.records}) == 2


def test_a_renamed_contact_keeps_the_keys(read):
    first, second = (read(page(name, post(1, name, "Hello"))) for name in ("Olya", "Olga"))
    assert first.keys == second.keys


def test_a_chat_that_may_be_with_our_own_bot_is_left_out(read):
    command = '<a href="" onclick="return ShowBotCommand(&quot;private&quot;)">/private</a>'
    chat = page("Notes", post(1, "Pete", "A secret"), post(2, "Pete", command), post(3, "Notes", "Done"))
    assert len(read(chat).texts) == 3
    history = read(chat, own_bot="7")
    assert not history.texts and "export the chat as JSON" in str(history.state.notes[0])
