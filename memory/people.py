"""Who is who: the people in the user's life, with their names and birthdays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from memory.forget.matcher import TextMatcher
from memory.search.terms import fold
from memory.sql.schema import people
from memory.sql.store import Rows, Store, reads


@dataclass(frozen=True)
class Person:
    id: int
    names: tuple[str, ...]  # all that the user calls them: «Кирилл», «Кирюха», «брат»
    relation: str  # who they are to the user
    birthday: str  # YYYY-MM-DD, MM-DD or empty
    birthday_source: int | None
    sources: tuple[int, ...]  # the messages that are known to be about them, oldest first

    @classmethod
    def of(cls, rows: Sequence[Any]) -> "Person":
        """From their rows, oldest first. The latest word on their relation and birthday holds."""
        names = {fold(name): name for row in rows for name in row.names}
        born = next((row for row in reversed(rows) if row.birthday), None)
        return cls(
            rows[0].person,
            tuple(sorted(names.values(), key=lambda name: not name[0].isupper())),
            next((row.relation for row in reversed(rows) if row.relation), ""),
            born.birthday if born else "",
            born.message_id if born else None,
            tuple(dict.fromkeys(row.message_id for row in rows)),
        )

    @property
    def name(self) -> str:
        return self.names[0] if self.names else self.relation

    def is_named_in(self, text: str) -> bool:
        return any(TextMatcher(name).is_in(text) for name in self.names)


class KnownPeople(Store):
    @reads
    def all(self, db: Rows) -> list[Person]:
        return everyone(db)

    @reads
    def forms(self, db: Rows, text: str) -> list[str]:
        """The other names of the people whom the text names."""
        names = _names(person for person in everyone(db) if person.is_named_in(text))
        return [name for name in names if not TextMatcher(name).is_in(text)]


def everyone(db: Rows) -> list[Person]:
    rows: dict[int, list[Any]] = {}
    for row in db.find(people, order=[people.c.created_at, people.c.id]):
        rows.setdefault(row.person, []).append(row)
    return [Person.of(theirs) for theirs in rows.values()]


def _names(named: Iterable[Person]) -> list[str]:
    return list(dict.fromkeys(name for person in named for name in person.names))
