"""Tells which rows are the user's entries: not someone else's, and not deleted."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from core.errors import Problem
from tools.journal.columns import DELETED_NAME, best_named, find_name, is_named, listed
from tools.journal.values import field_text
from tools.readers.dates import LONGEST_DATE, looks_like_date

EVERYONE = "*"
# Patterns for the column that names a row's user. The most certain is first.
USER_NAMES = (
    r"(\w+ )?(user|owner) ?(id|uuid|uid)|id (user|пользователя)",
    r"(author|creator|member|account|profile|sender|from|tg|telegram) ?(id|uuid|uid)|created by( id)?",
    r"(user|owner|author|creator|sender) ?(name|email|login)?|login|пользователь|владелец|автор|логин",
    r"((tg|telegram) )?(chat|person|client|patient|student) ?id",
)
AMBIGUOUS_NAME = "uid"  # a user's if a value repeats, and otherwise the entry's own
STATUS_NAME = "status|state|статус|состояние"
TRASH = (
    "(recently )?(trash|trashed|deleted|removed)( notes| entries| items)?|recycle( bin)?|корзина|удален\\w*"
)
YES = re.compile(r"t|true|y|yes|x|да|истина|-?[1-9]\d*")
NEVER = ("0001-", "1970-", "9999-")  # the years of a date that was not set

Distinct = Callable[[str], Collection[object]]  # the different values of a column


@dataclass
class People:
    """The users seen in a journal's rows, across all of its files or sheets."""

    setting: str
    column: str = ""
    seen: set[str] = field(default_factory=set)
    wanted: str = ""

    def check(self) -> None:
        if not self.setting and len(self.seen) > 1:
            raise Problem("journal_several_people", count=len(self.seen), name=self.column[:40])
        if self.wanted and self.seen and _plain(self.wanted) not in self.seen:
            raise Problem("journal_user_missing", value=self.wanted, name=self.column[:40])


def allowed_values(
    names: list[str],
    distinct: Distinct,
    rows: Callable[[str], int],
    people: People,
    user_keys: Sequence[str] = (),
) -> dict[str, set[object]]:
    """The values that an entry may have in each column that rules some rows out. `people` learns whose
    rows there are. `rows` counts those with a value in a column. `user_keys` are known to point at users."""
    allowed = {
        name: {value for value in distinct(name) if not means_deleted(name, value)}
        for name in names
        if is_named(name, DELETED_NAME)
    }
    for name in (name for name in names if is_named(name, STATUS_NAME)):
        values = distinct(name)
        if deleted := {value for value in values if means_deleted(name, value)}:
            allowed[name] = set(values) - deleted
    if people.setting == EVERYONE:
        return allowed
    shared = [n for n in names if is_named(n, AMBIGUOUS_NAME) and len(_people_in(distinct(n))) < rows(n)]
    groups = [*best_named(names, USER_NAMES[:2]), [*user_keys, *shared], *best_named(names, USER_NAMES[2:])]
    if people.setting:
        column, people.wanted = _chosen(people.setting, names, [n for g in groups for n in g], distinct)
        allowed[column] = {value for value in distinct(column) if _plain(value) == _plain(people.wanted)}
    elif filled := next((g for g in groups if any(_people_in(distinct(name)) for name in g)), None):
        column = max(filled, key=lambda name: len(_people_in(distinct(name))))
    else:
        return allowed
    people.column = column
    people.seen |= _people_in(distinct(column))
    return allowed


def means_deleted(name: str, value: object) -> bool:
    if is_named(name, DELETED_NAME):
        text = _plain(value)[:LONGEST_DATE]
        return (
            bool(YES.fullmatch(text))
            or is_trash(text)
            or (looks_like_date(text) and not text.startswith(NEVER))
        )
    return isinstance(value, str) and is_named(name, STATUS_NAME) and is_trash(value[:40])


def is_trash(name: str) -> bool:
    """Whether a folder, a sheet, a list in an export or a status is named as deleted."""
    return is_named(name, TRASH)


def _chosen(setting: str, names: list[str], likely: list[str], distinct: Distinct) -> tuple[str, str]:
    """The column and the value that the setting means."""
    named, is_pair, value = (part.strip() for part in setting.partition("="))
    if is_pair and value and (column := find_name(named, names)):
        return column, value
    if is_pair or not likely:
        raise Problem("journal_user_column_unknown", names=listed(names))
    return next((name for name in likely if _plain(named) in _people_in(distinct(name))), likely[0]), named


def _people_in(values: Collection[object]) -> set[str]:
    return set(map(_plain, values)) - {"", "null", "\\n"}


def _plain(value: object) -> str:
    text = value.hex() if isinstance(value, bytes) else field_text(value).casefold()
    return re.sub(r"^(\d+)\.0+$", r"\1", text)  # pandas writes 1.0 in a column that has a gap
