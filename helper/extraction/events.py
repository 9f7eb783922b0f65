"""Turns the helper's claims about events, promises and people into what is stored. Code checks the dates."""

import re
from contextlib import suppress
from datetime import date

from core.periods import Period, find_periods
from core.periods.period import DAY, calendar_unit, span
from helper.extraction.claims import EventClaim, PersonClaim, PromiseClaim, is_quoted, own_words
from memory.archive.messages import StoredMessage
from memory.events import NewEvent, Span
from memory.names import Wording, written_words
from memory.people import Introduction
from memory.search.terms import stems

_SPANS: tuple[Span, ...] = ("year", "month", "day")
_ISO = re.compile(r"(?:18|19|2[01])\d\d(?:-\d\d){0,2}", re.ASCII)
_ELSEWHEN = 200 * DAY  # another weekday, month and season
_LONGEST_WHEN = 100  # characters
_LEAP_YEAR = 2000


def event_of(claim: EventClaim, source: StoredMessage, said: date) -> NewEvent:
    period, promise = _iso_period(claim.day), isinstance(claim, PromiseClaim)
    promise |= bool(period and period.first > said)  # what is still to come has not happened
    if is_quoted(claim.when, own_words(source)):
        period = _checked(period, claim.when[:_LONGEST_WHEN], said, promise)
    elif period != Period(said, said):  # no words of the user's give another day
        period = None
    if period and (period.last < said if promise else period.first > said):
        period = None
    # The narrowest of a day, a month and a year that holds all of it.
    units = [unit for unit in _SPANS if period and period.last in calendar_unit(period.first, unit)]
    unit = units[-1] if units else "day"
    day = calendar_unit(period.first, unit).first if period and units else None
    return NewEvent(source.id, claim.text, day, unit, promise, claim.quote, claim.yearly)


def _iso_period(text: str) -> Period | None:
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return calendar_unit(date.fromisoformat(f"{text}-01-01"[:10]), _SPANS[text.count("-")])
    return None


def _checked(claimed: Period | None, words: str, said: date, ahead: bool) -> Period | None:
    """The helper's date if it fits the user's words, as far as code can read them. Else code's own."""

    def read(today: date) -> list[Period]:
        return find_periods(words, today)

    def names_itself(day: date) -> bool:
        return any(day in period for period in read(day))

    if len(periods := read(said)) != 1:
        return claimed
    [own] = periods
    if claimed and not (ahead and claimed.last < said):
        # Which Monday or May it is depends on the rest of the message, but it has to be a Monday, or in May.
        recurs = names_itself(claimed.first) and not names_itself(claimed.first + _ELSEWHEN)
        if recurs or (claimed.first <= own.last and own.first <= claimed.last):
            # "In May" is not the first of May.
            units = [
                calendar_unit(claimed.first, s) for s in _SPANS[:2] if own == calendar_unit(own.first, s)
            ]
            return span([claimed, *units])
    if not ahead:
        return own
    # The grammar looks back, so the coming Monday or May is the last one as seen from later on.
    later = (period for days in (0, 6, 364) for period in read(said + days * DAY))
    return next((period for period in later if period.last >= said), None)


def introductions_of(claim: PersonClaim, source: StoredMessage, said: date, label: str) -> list[Introduction]:
    """A name counts only if the message has it. One from beyond the quote is kept, and forgotten, apart."""
    text = Wording(own_words(source), any_case=True)
    names = [name for name in map(_without_possessive, claim.names) if _is_name(name) and text.places([name])]
    birthday = claim.birthday.lstrip("-")
    born = _iso_period(birthday if birthday.count("-") == 2 else f"{_LEAP_YEAR}-{birthday}")
    if not born or born.first != born.last:
        birthday = ""
    elif born.first > said:  # the next birthday, not the birth
        birthday = birthday[-5:]
    person, quote = claim.id or label, Wording(claim.quote, any_case=True)
    quoted = [name for name in names if quote.places([name])] or names[:1]
    found = [Introduction(source.id, claim.quote, person, quoted, claim.relation, birthday)]
    for name in (name for name in names if name not in quoted):
        written = [text.words[place] for place in sorted(text.places([name]))][: len(written_words(name))]
        found.append(Introduction(source.id, " ".join(written), person, [name]))
    return found


def _without_possessive(name: str) -> str:
    return re.sub(r"^(?:[Mm]y|[Мм]о[йя]) ", "", name)


def _is_name(name: str) -> bool:
    """Will and «Ли» are names, though search skips those words. "she" is not."""
    return bool(written_words(name)) and bool(stems(name) or name.istitle())
