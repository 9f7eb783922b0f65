"""The journal's days and tags as tables for SQL. They are a copy, so no query can reach the source."""

from collections import Counter
from collections.abc import Sequence

from core import tokens
from tools.journal.days import ESTIMATED, DayColumn, day_table
from tools.journal.entries import Entry
from tools.journal.statistics import figure
from tools.tables.columns import unique
from tools.tables.results import MemoryTable
from tools.text import one_line

DAYS, TAGS = "journal_days", "journal_tags"
_MOST_COLUMNS, _MOST_TAGS, _ROOM = 200, 25, 700


def journal_tables(entries: Sequence[Entry]) -> tuple[list[MemoryTable], str]:
    """The tables, and their description for the model. Blocks."""
    table = day_table(entries)
    days = list(table.days)
    plain = [column for column in table.columns if column.kind in ("number", "yes_no")]
    plain = sorted(plain, key=lambda column: -len(column.values))[:_MOST_COLUMNS]
    named = dict(
        zip(
            unique((one_line(c.name, 60).replace('"', "'") for c in plain), ("day", "entries")),
            plain,
            strict=True,
        )
    )
    by_day = MemoryTable(
        DAYS,
        {"day": "DATE", "entries": "INTEGER"}
        | {name: "DOUBLE" if column.kind == "number" else "INTEGER" for name, column in named.items()},
        [[day, count, *(column.values.get(day) for column in plain)] for day, count in table.days.items()],
    )
    tagged = sorted(
        (day, column.field, column.name.removeprefix(f"{column.field}: ").removeprefix("#"))
        for column in table.columns
        if column.kind in ("tag", "choice")
        for day, value in column.values.items()
        if value
    )
    by_tag = MemoryTable(TAGS, {"day": "DATE", "field": "VARCHAR", "tag": "VARCHAR"}, tagged)
    lines = [
        f"Table {DAYS}: a row for each of the {len(days)} days with entries, {days[0]} to {days[-1]}.",
        "- day DATE",
        "- entries INTEGER, how many",
        *_within([_described(name, column) for name, column in named.items()], f"DESCRIBE {DAYS}"),
        f"Table {TAGS}(day, field, tag): " + ("a row for each tag of each day." if tagged else "empty."),
        *_within(_commonest([row[1:] for row in tagged]), f"query {TAGS}"),
    ]
    return [by_day, by_tag], "\n".join(lines)


def signs_of_estimates(tables: list[MemoryTable]) -> list[str]:
    """A query can read estimated tags without naming them, so their table's name is a sign too."""
    by_day, by_tag = tables
    if any(str(field).startswith(ESTIMATED) for _, field, _ in by_tag.rows):
        return [ESTIMATED, TAGS]
    return [ESTIMATED] if any(name.startswith(ESTIMATED) for name in by_day.types) else []


def _within(lines: list[str], how: str) -> list[str]:
    shown = tokens.take(lines, _ROOM)
    return shown + [f"[More: {how}.]"] * (len(shown) < len(lines))


def _described(name: str, column: DayColumn) -> str:
    values = column.values.values()
    span = f"DOUBLE, {figure(min(values))} to {figure(max(values))} {column.unit}".strip()
    return f'- "{name}" {span if column.kind == "number" else "INTEGER, 1 is yes"}, on {len(values)} days'


def _commonest(tags: list[tuple[str, str]]) -> list[str]:
    by_field: dict[str, list[str]] = {}
    for (field, tag), count in Counter(tags).most_common():
        by_field.setdefault(field, []).append(f"{tag} ×{count}")
    return [
        f"- field '{field}': {', '.join(listed[:_MOST_TAGS])}" + ", …" * (len(listed) > _MOST_TAGS)
        for field, listed in by_field.items()
    ]
