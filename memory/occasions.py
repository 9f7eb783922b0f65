"""The birthdays and anniversaries that memory knows."""

from dataclasses import dataclass
from datetime import date

from core.periods import Period
from core.periods.period import shift
from memory.people import Person, all_people
from memory.sql.schema import events
from memory.sql.store import Rows, Store, reads
from memory.subjects import LeftAlone

_LEAP_YEAR = 2000  # for a birthday whose year is not known


@dataclass(frozen=True)
class Occasion:
    day: date
    what: str  # the person, or the event
    years: int | None
    is_birthday: bool


class Occasions(Store):
    @reads
    def within(self, db: Rows, period: Period) -> list[Occasion]:
        """In order. In a common year, those of 29 February come on the 28th."""
        left_alone, found = LeftAlone.of(db), []
        for person in all_people(db):
            if person.birthday and not left_alone.covers(" ".join([*person.names, person.relation])):
                has_year = person.birthday.count("-") == 2
                born = date.fromisoformat(person.birthday if has_year else f"{_LEAP_YEAR}-{person.birthday}")
                for day, years in _returns(born, period):
                    if years > 0 or not has_year:
                        found.append(Occasion(day, _who(person), years if has_year else None, True))
        marked = db.find(events, events.c.yearly, ~events.c.promise, events.c.span == "day")
        for row in {row.day: row for row in marked if row.day}.values():  # it may have been told twice
            if not left_alone.covers_event(row):
                found += [Occasion(day, row.text, n, False) for day, n in _returns(row.day, period) if n > 0]
        return sorted(found, key=lambda occasion: occasion.day)

    @reads
    def left_alone(self, db: Rows) -> LeftAlone:
        return LeftAlone.of(db)


def _returns(first: date, period: Period) -> list[tuple[date, int]]:
    """The days of the period on which that date comes round, each with the years since."""
    years = range(period.first.year - first.year, period.last.year - first.year + 1)
    return [(day, n) for n in years if (day := shift(first, n, "year")) in period]


def _who(person: Person) -> str:
    says_more = person.relation and person.relation.lower() != person.name.lower()
    return f"{person.name} ({person.relation})" if says_more else person.name
