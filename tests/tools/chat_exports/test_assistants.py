import json

import pytest

from core.errors import Problem
from tests.tools.chat_exports.samples import chatgpt
from tests.tools.journal.keeping import folder_of, zipped
from tools.chat_exports import files

ROOT = "00000000-0000-4000-8000-000000000000"
EDITED = [("q1", ROOT), ("a1", "q1"), ("q2", "a1"), ("a2", "q2"), ("q3", "a1"), ("a3", "q3"), ("a4", "q3")]


def claude(links, **fields):
    messages = [
        {
            "uuid": name,
            "text": name,
            "sender": "human" if name[0] == "q" else "assistant",
            "created_at": f"2025-03-01T10:0{minute}:00Z",
            "parent_message_uuid": parent,
        }
        for minute, (name, parent) in enumerate(links)
    ]
    return {"uuid": "c", "summary": "Long. " * 1000, "chat_messages": messages[::-1], **fields}


@pytest.mark.parametrize(
    ("links", "leaf", "shown"),
    [
        (EDITED, None, "q1 a1 q3 a4"),
        (EDITED, "a2", "q1 a1 q2 a2"),
        (EDITED, "gone", "q1 a1 q3 a4"),
        ([("q1", None), ("a1", "q1"), ("q2", None), ("a2", "q2")], None, "q2 a2"),
        ([("q1", ROOT), ("a1", "q1"), ("q2", "gone"), ("a2", "q2")], None, "q1 a1 q2 a2"),
        ([("q1", ROOT), ("a1", ROOT), ("q2", ROOT), ("a2", "q2")], None, "q1 a1 q2 a2"),
        ([("q1", "a1"), ("a1", "q1")], None, "q1 a1"),
    ],
)
def test_of_claudes_branches_the_last_seen_is_read(read, links, leaf, shown):
    assert read(json.dumps([claude(links, current_leaf_message_uuid=leaf)])).texts == shown.split()


@pytest.mark.parametrize("conversation", [claude(EDITED), chatgpt("Hello")])
@pytest.mark.parametrize("indent", [None, 2])
def test_one_conversation_is_read_as_it_is_in_a_list(read, conversation, indent):
    listed = read(json.dumps([conversation])).records
    assert listed and read(json.dumps(conversation, indent=indent)).records == listed
    assert read(json.dumps({"conversations": [conversation]}, indent=indent)).records == listed


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Yes. <cite|turn0search1|turn0news2> No <filecite|turn1file0>.", "Yes. No."),
        ('By <entity|["people","Ada \\"A\\" Moss","poet"]>, in <entity|Perm>.', 'By Ada "A" Moss, in Perm.'),
        ('Buy <product_entity|["turn0product1","a kettle"]>.', "Buy a kettle."),
        ('<image_group|{"query":["a b"]}>\nLook <navlist|News|turn0news1>here', "Look here"),
        ("See <url|the map|https://example.org>.", "See the map (https://example.org)."),
        ("\ue203It rains.\ue204 <cite|turn0forecast0>\ue206", "It rains."),
        ("It rains【3†source】. 【Note】", "It rains. 【Note】"),
        ("It rains. <cite|turn0sea", "It rains."),
    ],
)
def test_chatgpts_markers_become_their_words(read, text, shown):
    marked = text.translate(str.maketrans("<>|", "\ue200\ue201\ue202"))
    assert read(json.dumps([chatgpt(marked)])).texts == [shown]


def part(text):
    return zipped({"conversations-000.json": json.dumps([chatgpt(text)]), "user.json": "{}"})


PORTAL = {
    "profile.json": "{}",
    "Activity/Conversations-2.zip": part("Two"),
    "Activity/Conversations-1.zip": part("One"),
    "Activity/Files-1.zip": zipped({"upload.jsonl": "not a chat"}),
}


def test_zips_within_a_zip(read):
    for export in (PORTAL, {"all.zip": zipped({"a.zip": part("One"), "b.zip": part("Two")})}):
        history = read(zipped(export))
        assert (history.texts, history.state.bad) == (["One", "Two"], 0)


def test_zips_within_a_folder(read, tmp_path):
    folder_of(tmp_path, PORTAL)
    assert read().texts == ["One", "Two"]


def test_inner_zips_share_one_budget(read, monkeypatch):
    monkeypatch.setattr(files, "_MOST_MEGABYTES", 1)
    large = part("x" * 600_000)
    assert len(read(zipped({"a.zip": large})).texts) == 1
    with pytest.raises(Problem, match="unpacks to far more"):
        read(zipped({"a.zip": large, "b.zip": large}))


def test_an_inner_zip_is_measured_before_it_is_opened(read):
    with pytest.raises(Problem, match="unpacks to far more"):
        read(zipped({"a.zip": bytes(3_000_000)}))


def test_zips_are_not_opened_without_end(read):
    with pytest.raises(Problem, match="holds no chat"):
        read(zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": part("One")})})}))
