"""Decides which column holds the date and which the text, and makes an entry of a row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

from core.errors import Problem
from core.unicode import normalize
from tools.journal.entries import Entry
from tools.journal.options import JournalOptions
from tools.journal.values import ColumnMark, clean_text, field_text
from tools.readers.dates import LONGEST_DATE, EntryTime, looks_like_date, read_time

DATE_SETTING = "ZAPISKI_JOURNAL_DATE_COLUMN"
TEXT_SETTING = "ZAPISKI_JOURNAL_TEXT_COLUMN"

# Patterns for whole names. The most certain is first.
DATE_NAMES = (
    "(full|entry|journal|diary) (date|day)|дата записи",
    "date|дата",
    "day|date ?time|date and time|when|день|число|дата (и )?время|когда",
    "timestamp|ts|dt|(created|written|creation)( at| on| date| time)?|date created|создано|дата создания",
    r"(?!.*(updat|modif|edit|delet|измен|обнов)).*\b(date|time|timestamp|дата|время)\b.*",
)
TEXT_WORDS = "text|entry|content|body|notes?|текст|запись|записи|заметка|заметки|содержание|содержимое"
TEXT_NAMES = (
    f"{TEXT_WORDS}|(entry|note|journal|diary) (text|body|content)|текст (записи|заметки)",
    "journal|diary|message|description|comments?|thoughts|дневник|сообщение|описание|комментарий|мысли",
)
MOOD_NAME = "mood|настроение"
TIME_NAME = "time|entry time|время"
ID_NAME = r"(.* )?(id|uuid|guid|hash)|rowid|pk|n|no|№|#|номер|ид"
DELETED_NAME = (
    "z?(is ?|soft )?(deleted|removed|trashed|discarded)( at| on| date| time| ts| timestamp| flag)?"
    "|(is|in) (trash|delete|del)|del(ete)? flag|date deleted|delet(e|ion) (date|time)"
    "|удален[аоы]?|дата удаления|в корзине"
)
BOOKKEEPING_NAME = (
    f"{ID_NAME}|date|дата|weekday|день недели|создано|изменено|дата (создания|изменения)"
    "|(created|updated|modified|edited)( at| on| time| date)?"
)


class Contents(Protocol):
    """Facts about a table's cells. Asked only when needed, since each answer may cost a query."""

    def samples(self, column: str) -> Sequence[object]:
        """Some of the column's values that are not empty."""

    def text_length(self, column: str) -> float:
        """The mean length of its values, or 0 when they are not text."""


@dataclass(frozen=True)
class Columns:
    date: str
    text: str | None  # a tracker has only moods and numbers
    time: str | None
    others: list[str]
    marks: Mapping[str, ColumnMark] = field(default_factory=dict)

    def entry(self, when: EntryTime, row: Mapping[str, object]) -> Entry:
        at = when.at
        if self.time and (stated := read_time(row[self.time])):
            at = stated
        others = (name for name in self.others if not isinstance(row[name], bytes))
        fields = {name: field_text(row[name], self.marks.get(name)) for name in others}
        text = clean_text(row[self.text]) if self.text else ""
        return Entry(when.day, text, at, {name: value for name, value in fields.items() if value})


def choose_columns(names: list[str], contents: Contents, options: JournalOptions) -> Columns:
    names = [name for name in names if not _is_deletion_flag(name, contents)]
    text = _configured(options.text_column, names, TEXT_SETTING)
    date = _configured(options.date_column, names, DATE_SETTING)
    date = date or _date_column([name for name in names if name != text], contents)
    rest = [name for name in names if name != date]
    time = next((name for name in rest if name != text and _holds_times(name, contents)), None)
    rest = [name for name in rest if name != time and not is_named(name, BOOKKEEPING_NAME)]
    text = text or _text_column(rest, names, contents)
    return Columns(date, text, time, [name for name in rest if name != text])


def plain_name(name: str) -> str:
    """`createdAt`, `CREATED_AT` and `Created at:` are the same name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFC", name))
    return " ".join(re.findall(r"[^\W_]+|[№#]", spaced.lower().replace("ё", "е")))


@lru_cache(maxsize=10_000)  # asked for every key of every entry
def is_named(name: str, *patterns: str) -> bool:
    return any(re.fullmatch(pattern, plain_name(name)) for pattern in patterns)


def best_named(names: list[str], patterns: Sequence[str]) -> Iterator[list[str]]:
    """The names that fit each pattern in turn."""
    for pattern in patterns:
        if fitting := [name for name in names if is_named(name, pattern)]:
            yield fitting


def find_name(wanted: str, names: list[str]) -> str | None:
    """The name that a setting means, whatever its letter case."""
    if wanted in names:
        return wanted
    return next((name for name in names if name.casefold() == wanted.strip().casefold()), None)


def listed(names: list[str]) -> str:
    return (", ".join(name[:40] for name in names[:20]) + ", …" * (len(names) > 20)) or "—"


def _configured(wanted: str, names: list[str], setting: str) -> str | None:
    name = find_name(wanted, names) if wanted else None
    if wanted and not name:
        raise Problem("journal_column_missing", name=wanted, setting=setting, names=listed(names))
    return name


def _date_column(names: list[str], contents: Contents) -> str:
    for group in best_named(names, DATE_NAMES):
        if dated := [name for name in group if any(map(looks_like_date, contents.samples(name)))]:
            return _only(dated)
    if dated := [name for name in names if _mostly_dates(name, contents)]:
        return _only(dated)
    for group in best_named(names, DATE_NAMES):
        if not (samples := contents.samples(group[0])):  # a journal with no entries yet
            return group[0]
        raise Problem("journal_dates_unreadable", name=group[0], value=str(samples[0])[:40])
    raise Problem("journal_date_column_unknown", names=listed(names))


def _only(dated: list[str]) -> str:
    if len(dated) > 1:
        raise Problem("journal_date_column_unknown", names=listed(dated))
    return dated[0]


def _mostly_dates(name: str, contents: Contents) -> bool:
    if is_named(name, ID_NAME, *TEXT_NAMES) or contents.text_length(name) > LONGEST_DATE:
        return False
    samples = contents.samples(name)
    # In a column that is not named as a date, 46082 is more likely steps than a spreadsheet's date.
    dates = sum(looks_like_date(value) and len(str(value)) > 5 for value in samples)
    return dates * 2 > len(samples)


def _is_deletion_flag(name: str, contents: Contents) -> bool:
    """A column called "removed" may hold sentences, and then it is not a deletion flag."""
    if not is_named(name, DELETED_NAME):
        return False
    return not any(re.search(r"[^\W\d] [^\W\d]", str(value)) for value in contents.samples(name))


def _holds_times(name: str, contents: Contents) -> bool:
    return is_named(name, TIME_NAME) and any(map(read_time, contents.samples(name)))


def _text_column(candidates: list[str], names: list[str], contents: Contents) -> str | None:
    named = next(best_named(candidates, TEXT_NAMES), [])
    if len(named) == 1:
        return named[0]
    possible = named or [name for name in candidates if not is_named(name, MOOD_NAME)]
    lengths = {name: contents.text_length(name) for name in possible}
    longest = max(lengths.values(), default=0)
    rivals = [name for name, length in lengths.items() if length * 2 > longest]
    if len(rivals) == 1:
        return rivals[0]
    if len(candidates) == 1 and not contents.samples(candidates[0]):  # a journal with no entries yet
        return candidates[0]
    if candidates and not named and not rivals:
        return None
    raise Problem("journal_text_column_unknown", names=listed(rivals or names))
