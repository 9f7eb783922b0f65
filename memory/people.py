"""Who is who: the people in the user's life, with their names and birthdays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memory.names import Wording, written_words
from memory.search.terms import fold, stems
from memory.sql.schema import messages, people
from memory.sql.store import Rows, Store, reads

_TITLES = {
    "mr",
    "mrs",
    "ms",
    "miss",
    "dr",
    "doctor",
    "prof",
    "professor",
    "aunt",
    "uncle",
    "grandma",
    "grandpa",
}
_TITLES |= {"доктор", "тетя", "дядя", "баба", "бабушка", "дед", "дедушка"}


@dataclass(frozen=True)
class Introduction:
    """What one message says of who someone is."""

    message_id: int
    quote: str
    person: int | str  # a known person's id, or a label that a new one has throughout a batch
    names: Sequence[str]
    relation: str = ""
    birthday: str = ""


@dataclass(frozen=True)
class Person:
    id: int
    names: tuple[str, ...]  # all that the user calls them, proper names first: «Кирилл», «Кирюха», «брат»
    relation: str  # who they are to the user
    birthday: str  # YYYY-MM-DD, MM-DD or empty
    birthday_source: int | None
    sources: tuple[int, ...]  # the messages that are known to be about them, oldest first

    @classmethod
    def of(cls, rows: Sequence[Any]) -> "Person":
        """From their rows, oldest first. The latest word on their relation and birthday holds."""
        names = {fold(name): name for row in rows for name in row.names}
        born = next((row for row in reversed(rows) if row.birthday), None)
        # A later "her birthday is on 3 May" does not take away the year.
        born = next((row for row in rows if born and row.birthday[5:] == born.birthday), born)
        return cls(
            rows[0].person,
            tuple(sorted(names.values(), key=lambda name: not name[0].isupper())),
            next((row.relation for row in reversed(rows) if row.relation), ""),
            born.birthday if born else "",
            born.message_id if born else None,
            tuple(dict.fromkeys(row.message_id for row in rows)),
        )

    def __str__(self) -> str:
        birthday = f"birthday {self.birthday}" if self.birthday else ""
        return "; ".join(filter(None, [", ".join(self.names), self.relation, birthday]))

    @property
    def name(self) -> str:
        return self.names[0] if self.names else self.relation

    @cached_property
    def called(self) -> list[str]:
        """Their names, and "Anna" for "Anna Berg"."""
        parts = (name.replace(".", " ").split() for name in self.names)
        first = [words[0] for words in parts if words[0].istitle() and words[-1].istitle()]
        first = [name for name in first if fold(name) not in _TITLES]
        return list(dict.fromkeys([*self.names, *first]))

    def mentions(self, text: Wording) -> list[frozenset[int]]:
        """The runs of words that name them. A relation next to a name is part of it: "colleague Anna"."""
        if not (named := text.places(self.called)):
            return []
        runs: list[set[int]] = []
        for place in sorted(named | text.places([self.relation])):
            if runs and place - 1 in runs[-1]:
                runs[-1].add(place)
            else:
                runs.append({place})
        return [frozenset(run) for run in runs if run & named]


def answering_to(name: str, everybody: Sequence[Person]) -> list[Person]:
    """Those whom the whole of it may mean: «Кирилла», "my brother", "Berg", "Anna, the colleague"."""
    asked = Wording(name, any_case=True)
    needed = {place for place, word in enumerate(asked.words) if stems(word)}

    def is_meant(person: Person) -> bool:
        named = asked.places([*person.called, person.relation])
        parts = [word for each in (*person.names, person.relation) for word in written_words(each)]
        by_surname = asked.places(
            word for each in person.names for word in written_words(each)[1:] if word.istitle()
        )
        return bool(named or by_surname) and needed <= asked.places(parts)

    found = list(filter(is_meant, everybody))
    return [person for person in found if fold(name) in map(fold, person.called)] or found


class KnownPeople(Store):
    @reads
    def all(self, db: Rows) -> list[Person]:
        return all_people(db)

    @reads
    def forms(self, db: Rows, text: str) -> list[str]:
        """The other names of the people whom the text names."""
        wording = Wording(text)
        names = (name for person in all_people(db) if person.mentions(wording) for name in person.names)
        return [name for name in dict.fromkeys(names) if not wording.places([name])]


def all_people(db: Rows) -> list[Person]:
    return people_among(db.find(people))


def people_among(found: Sequence[Any]) -> list[Person]:
    """From all the rows of each."""
    rows: dict[int, list[Any]] = {}
    for row in sorted(found, key=lambda row: (row.created_at, row.id)):
        rows.setdefault(row.person, []).append(row)
    return [Person.of(theirs) for theirs in rows.values()]


def add_introductions(db: Rows, found: Sequence[Introduction]) -> None:
    labels: dict[int | str, int] = {}
    for new in found:
        everybody = all_people(db)
        person = labels.get(new.person) or next((each.id for each in everybody if each.id == new.person), 0)
        if not person:
            alike = [each.id for each in everybody if each.id not in labels.values() and _fits(new, each)]
            if len(alike) > 1 or not new.names:  # nothing says who it is
                continue
            person = alike[0] if alike else 0
        row = {"message_id": new.message_id, "names": list(new.names), "relation": new.relation}
        row |= {"birthday": new.birthday}
        earlier = db.find(people, people.c.person == person, people.c.message_id == new.message_id)
        if not any(all(getattr(old, name) == row[name] for name in row) for old in earlier):
            told = db.get(messages, new.message_id).created_at
            added = db.add(people, person=person, quote=new.quote, created_at=told, **row)
            person = person or added
            db.change(people, people.c.id == added, person=person)
        labels[new.person] = person


def _fits(new: Introduction, known: Person) -> bool:
    """Someone who is called new, though nothing tells them from a known person, is that person."""
    same_relation = fold(new.relation) in ("", fold(known.relation))
    return same_relation and set(map(fold, new.names)) <= set(map(fold, known.called))
