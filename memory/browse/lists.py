"""Facts, events, people and conversations in their order. A query reads only the part asked for."""

from datetime import date

import sqlalchemy as sa

from memory.archive.messages import StoredMessage
from memory.events import LifeEvent
from memory.facts import Fact
from memory.names import Wording, beginnings
from memory.people import Person, answering_to, people_among
from memory.search.terms import fold, words
from memory.sql.schema import events, facts, messages, people
from memory.sql.store import Rows, Store, reads


class MemoryLists(Store):
    @reads
    def facts(self, db: Rows, ended: bool, skip: int, limit: int) -> list[Fact]:
        """Core facts first and then the newest; of ended ones, the last to end."""
        which = facts.c.until.is_not(None) if ended else facts.c.until.is_(None)
        order = [facts.c.until.desc()] * ended + [facts.c.core.desc(), facts.c.id.desc()]
        return [Fact.of(row) for row in db.find(facts, which, order=order, skip=skip, limit=limit)]

    @reads
    def successor(self, db: Rows, fact: int) -> list[Fact]:
        newer = db.get(facts, db.by_id(facts.c.superseded_by, [fact]).get(fact) or 0)
        return [Fact.of(newer)] if newer else []

    @reads
    def events_until(self, db: Rows, last: date | None, skip: int, limit: int) -> list[LifeEvent]:
        """The latest first. With no day, those that have none."""
        which = events.c.day <= last if last else events.c.day.is_(None)
        order = [events.c.day.desc(), events.c.id.desc()]
        return [LifeEvent.of(row) for row in db.find(events, which, order=order, skip=skip, limit=limit)]

    @reads
    def events_told(self, db: Rows, skip: int, limit: int, only_open: bool = False) -> list[LifeEvent]:
        """The latest told first: all, or the open promises."""
        which = (events.c.promise, events.c.outcome.is_(None)) if only_open else ()
        order = [events.c.created_at.desc(), events.c.id.desc()]
        return [LifeEvent.of(row) for row in db.find(events, *which, order=order, skip=skip, limit=limit)]

    @reads
    def event_years(self, db: Rows) -> list[int]:
        """The latest first."""
        years: list[int] = []
        latest = sa.func.max(events.c.day)
        day = db.value(events, latest)
        while day:
            years.append(day.year)
            day = db.value(events, latest, events.c.day < date(day.year, 1, 1))
        return years

    @reads
    def people(self, db: Rows, skip: int, limit: int) -> list[Person]:
        """Those of whom something new was said last come first."""
        later = people.alias()
        is_last = ~sa.exists().where(
            later.c.user_id == people.c.user_id, later.c.person == people.c.person, later.c.id > people.c.id
        )
        order = [people.c.id.desc()]
        rows = db.find(people, is_last, columns=[people.c.person], order=order, skip=skip, limit=limit)
        return _people(db, [row.person for row in rows])

    @reads
    def people_called(self, db: Rows, name: str, skip: int, limit: int) -> list[Person]:
        """Those whom the name means in any form, and then those whose names or relation begin like it."""
        asked, starts = words(name), {start[:2] for word in name.split() for start in beginnings(word)}

        def begins_so(person: Person) -> bool:
            theirs = words(" ".join([*person.names, person.relation]))
            return all(any(word.startswith(start) for word in theirs) for start in asked)

        likely = _holding(db, starts | {word[:2] for word in asked}) if asked else []
        found = dict.fromkeys([*answering_to(name, likely), *filter(begins_so, likely)])
        return list(found)[skip : skip + limit]

    @reads
    def person(self, db: Rows, person: int) -> tuple[Person, list[Person]] | None:
        """With everybody who might be taken for them."""
        if not (found := _people(db, [person])):
            return None
        parts = (word for name in found[0].called for word in Wording(name).words)
        return found[0], _holding(db, {start[:3] for word in parts for start in beginnings(word)})

    @reads
    def neighbours(self, db: Rows, conversation: int, position: int, count: int) -> list[StoredMessage]:
        """So many messages after that position, or before it if `count` is negative. Oldest first."""
        place = messages.c.position
        rows = db.find(
            messages,
            messages.c.conversation_id == conversation,
            place > position if count > 0 else place < position,
            order=[place if count > 0 else place.desc()],
            limit=abs(count),
        )
        return [StoredMessage.of(row) for row in sorted(rows, key=lambda row: row.position)]


def _people(db: Rows, ids: list[int]) -> list[Person]:
    found = {person.id: person for person in people_among(db.among(people.c.person, ids))}
    return [found[each] for each in ids if each in found]


def _holding(db: Rows, parts: set[str]) -> list[Person]:
    """Those with one of these folded parts in a name or in their relation."""
    columns = [people.c.person, sa.cast(people.c.names, sa.Text), people.c.relation]
    rows = db.find(people, columns=columns, order=[people.c.id.desc()])
    texts = ((person, fold(f"{names} {relation}")) for person, names, relation in rows)
    return _people(
        db, list(dict.fromkeys(each for each, text in texts if any(map(text.__contains__, parts))))
    )
