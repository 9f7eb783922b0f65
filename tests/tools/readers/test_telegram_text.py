import pytest

from tools.readers.telegram_text import message_text


def plain(text):
    return {"type": "plain", "text": text}


def paragraph(text):
    return {"type": "paragraph", "text": plain(text)}


def row(*cells):
    return {"cells": [{"text": plain(cell)} if cell else {"header": False} for cell in cells]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("as typed", "as typed"),
        (["I did ", {"type": "bold", "text": "not"}, " go", ""], "I did not go"),
        ([{"type": "text_link", "text": "the map", "href": "https://example.org"}], "the map"),
        (None, ""),
    ],
)
def test_formatted_words_stay_in_their_sentence(text, expected):
    assert message_text({"text": text}) == expected


def test_the_blocks_of_a_rich_message_nest():
    area = [plain("Area "), {"type": "bold", "text": {"type": "math", "source": "a^2"}}, {"type": "empty"}]
    steps = [
        {"task_state": "checked", "content": "text", "text": plain("Sand")},
        {
            "content": "blocks",
            "blocks": [paragraph("Paint"), {"type": "list", "items": [paragraph("twice")]}],
        },
    ]
    table = {"type": "table", "title": plain("Prices"), "rows": [row("Tin", "", "9"), row("", "")]}
    blocks = [
        {"type": "heading", "level": 1, "text": {"type": "concat", "text": area}},
        {"type": "thinking", "text": plain("Let me see")},
        {"type": "divider"},
        {"type": "list", "kind": "ordered", "start": 3, "items": steps},
        {"type": "quote", "content": "blocks", "blocks": [paragraph("Go slowly")], "caption": plain("Dad")},
        {"type": "details", "title": plain("More"), "blocks": [table]},
        {
            "type": "cover",
            "block": {"type": "photo", "caption": {"text": plain("Door"), "credit": plain("Me")}},
        },
    ]
    assert message_text({"text": "", "rich_message": {"blocks": blocks}}).splitlines() == [
        "Area a^2",
        "3. [x] Sand",
        "4. Paint",
        "   - twice",
        "Go slowly",
        "Dad",
        "More",
        "Prices",
        "Tin |  | 9",
        "Door",
        "Me",
    ]
