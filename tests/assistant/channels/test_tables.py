"""A model's tables can be read in every channel."""

import io

import pytest
from lxml import html
from rich.console import Console

from assistant.channels.tables import fit_tables
from assistant.channels.telegram.formatting import LONGEST, MOST_ENTITIES, draft_of, messages_for
from assistant.channels.terminal.output import print_transcript
from assistant.channels.terminal.render import TurnView
from assistant.channels.web.markup import markdown
from core.events import Text
from core.transcript import Transcript

NARROW = "| День | Сон |\n|---|--:|\n| пн | 6 |\n| вторник | 7.5 |"
WIDE = (
    "The week:\n\n| Day | Mood | What happened |\n|---|---|---|\n"
    "| **Mon** | low 😴 | Four meetings<br>and no lunch, $5 \\| List<int> |\n"
    "| Tue | | [A walk](https://example.org/walk) |\n\nThat is all."
)


def reply(text):
    return Transcript([Text(text)])


def marked(part, kind):
    units = part["text"].encode("utf-16-le")
    spans = [(e["offset"], e["offset"] + e["length"]) for e in part["entities"] if e["type"] == kind]
    return [units[start * 2 : end * 2].decode("utf-16-le") for start, end in spans]


def test_telegram_keeps_a_narrow_table_in_columns():
    [part] = messages_for(reply(NARROW))
    assert marked(part, "pre") == ["День    | Сон\n--------+----\nпн      | 6  \nвторник | 7.5"]


def test_telegram_gives_each_row_of_a_wide_table_a_paragraph():
    [part] = messages_for(reply(WIDE))
    assert part["text"] == (
        "The week:\n\nDay: Mon\nMood: low 😴\nWhat happened: Four meetings and no lunch, $5 | List<int>\n\n"
        "Day: Tue\nWhat happened: A walk (https://example.org/walk)\n\nThat is all."
    )
    assert marked(part, "bold") == ["Day: Mon", "Day: Tue"] and not marked(part, "pre")


def test_telegram_keeps_a_link_in_a_narrow_table():
    [part] = messages_for(reply("| A |\n|---|\n| [b](https://c.org) |"))
    assert "https://c.org" in part["text"]


def test_every_draft_of_a_table_is_valid_and_fits_a_phone():
    whole = f"{NARROW}\n\n{WIDE}"
    for end in range(1, len(whole)):
        part = draft_of(reply(whole[:end]), "")
        size = len(part["text"].encode("utf-16-le")) // 2
        assert part["text"].strip() and all(0 < e["length"] <= size - e["offset"] for e in part["entities"])
        assert all(len(line) <= 32 for block in marked(part, "pre") for line in block.splitlines())


def test_a_long_table_is_split_within_telegrams_limits():
    rows = "".join(f"| day {n} | a remark that is too wide for a phone |\n" for n in range(300))
    parts = messages_for(reply(f"| When | What |\n|---|---|\n{rows}"))
    assert all(len(p["text"]) <= LONGEST and len(p["entities"]) <= MOST_ENTITIES for p in parts)
    assert [title for p in parts for title in marked(p, "bold")] == [f"When: day {n}" for n in range(300)]


def test_the_web_app_shows_a_table_whose_cells_stay_text():
    page = html.fromstring(markdown(f"{NARROW}\n| <script>a \\| b</script> | <img src=x> |"))
    assert [cell.text_content() for cell in page.xpath("//tr[last()]/td")] == [
        "<script>a | b</script>",
        "<img src=x>",
    ]
    assert not page.xpath("//script | //img") and page.xpath("//th/@class") == ["right"]


@pytest.mark.parametrize("width", [30, 60, 120])
def test_the_terminal_cuts_no_cell_short(width):
    console = Console(file=io.StringIO(), width=width)
    view = TurnView(console)
    view.add(Text(WIDE))
    view.print_whole()
    shown = console.file.getvalue()
    assert "…" not in shown and all(word in shown for word in ("meetings", "List<int>", "example.org/walk"))
    assert ("Day: Mon" in shown) == (width < 120)


def test_a_pipe_gets_markdown_with_its_columns_lined_up(capsys):
    print_transcript(reply(NARROW))
    assert (
        capsys.readouterr().out
        == "| День    | Сон |\n| ------- | --: |\n| пн      | 6   |\n| вторник | 7.5 |\n"
    )


def test_a_table_in_code_is_left_alone_and_one_in_a_block_stays_there():
    code = f"```\n{NARROW}\n```"
    assert fit_tables(code, 5) == code
    assert fit_tables("> a|b\n> -|-\n> 1|2") == "> | a   | b   |\n> | --- | --- |\n> | 1   | 2   |"
