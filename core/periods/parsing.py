"""Finds the periods in a text and joins them into ranges."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from core.errors import Problem, UnknownPeriod
from core.periods.false_dates import without_false_dates
from core.periods.grammar import ANY_YEAR, PHRASES, TERSE_PHRASES, YEAR_NUMBER, Meaning, Phrase
from core.periods.lexer import symbols_of
from core.periods.period import ALL_TIME, DAY, Period, last_days, union

_LONGEST = 10_000  # characters; a longer text names no period, and is not worth reading
DATE_PART = r"(?:\d\d?(?:th)? )?[ms]\d+ "
REWRITES = {
    r"\bbetween ((?:\S+ ){1,6}?)and ": r"from \1to ",
    # "This month against last" leaves out the second unit.
    r"\b(this (week|month|quarter|year|day) (?:versus|and) (?:last|previous) )(?=padding |$)": r"\1\2 ",
    r"\b(this (week|month|quarter|year) versus (?:last|previous) )(?=\?|and )": r"\1\2 ",
    # A comma before the year: "8 May, 2023".
    rf"(\bm\d+ (?:\d\d?(?:th)? (?:to \d\d?(?:th)? )?)?)and (?={YEAR_NUMBER} )": r"\1",
    # The date says more than its weekday: "Monday, 8 May".
    r"(?<!to )\bw\d (?:and )?(?=\d\d?(?:th)? m\d|m\d+ \d\d?(?:th)? )": "",
    # One month serves a list of days: "3 and 5 March".
    r"\b(?<!m\d )(?<!m\d\d )(?<!to )(\d\d?(?:th)? )(?=(?:and \d\d?(?:th)? ){1,9}(m\d+ "
    rf"(?:{ANY_YEAR})?))": r"\1\2",
    r"\b(m\d+ )(\d\d?(?:th)? and )(?=\d\d?(?:th)? (?:padding |$))": r"\1\2\1",
    # One year serves a whole list: "March and April 2023".
    rf"(\b[ms]\d+ )(?=(?:and {DATE_PART}){{1,11}}((?!y){ANY_YEAR}))": r"\1\2",
}
OPENING = re.compile(r"\b(since|after) $")
# All that may surround and separate periods. Any other word might change the meaning.
HARMLESS = re.compile(r"(?:(?:in|for|from|and|or|versus|padding) )*")
ALL_ENTRIES = re.compile(r"(?i)all (?:of )?(?:my |the )?entries|вс[её] (?:мои )?записи")
EXACT = re.compile(r"(?:(?P<first>\d{4}-\d\d-\d\d)?(?P<to>\.\.))?(?P<last>\d{4}-\d\d-\d\d)", re.ASCII)
RELATIVE = re.compile("last|past|previous|this|today|yesterday")
LENGTH = re.compile(r"(?:(?:last|past) (?=\d))?(?:\d+ (?:to \d+ )?)?(?:day|week|month|quarter|year)s? ")
SEPARATOR = re.compile(r"\b(?:and|or|versus) ")


@dataclass(frozen=True)
class Mention:
    found: re.Match[str]
    meaning: Meaning

    def period(self, today: date) -> Period:
        return self.meaning(self.found, today)

    @property
    def repeats_in_days(self) -> int:
        """365 for "8 May", 7 for "Tuesday", 0 for what names one period only."""
        if re.search(
            r"\b(?:y\d+|\d{4}|year|this|next|earlier|(?:last|past|previous) [msw]\d+)\b", self.found[0]
        ):
            return 0
        if re.fullmatch(r"w\d |weekend ", self.found[0]):
            return 7
        return 365 if re.search(r"\b[ms]\d", self.found[0]) else 0


@dataclass(frozen=True)
class Stretch:
    """One mention, or a range of two, with the symbols since the previous stretch."""

    lead: str
    start: Mention
    end: Mention | None = None

    def period(self, today: date) -> Period:
        try:
            period = self._period(today)
        except (ValueError, OverflowError):
            raise Problem("period_impossible") from None
        if period.last < period.first:
            raise Problem("period_reversed")
        return period

    def _period(self, today: date) -> Period:
        start = self.start.period(today)
        opening = OPENING.search(self.lead[-10:])
        # «с 1 по 10 марта» is one mention that holds its own end.
        is_closed = opening and opening[1] == "since" and self.start.found.groupdict().get("last_day")
        if not self.end and (is_closed or not opening):
            return start
        last = today
        if self.end:
            last = self.end.period(today).last
            # An end that names no year takes it from the other end.
            if cycle := self.end.repeats_in_days:
                last = self.end.period(start.first).last
                if last < start.first:
                    last = self.end.period(start.first + DAY * cycle).last
            elif self.start.repeats_in_days:
                start = self.start.period(last)
        return Period(start.last + DAY if opening and opening[1] == "after" else start.first, last)


def find_periods(text: str, today: date) -> list[Period]:
    """Every period that free text mentions, in order and once each. Impossible dates are passed over."""
    periods = []
    for stretch in _stretches(_symbols(without_false_dates(text)), PHRASES):
        with suppress(Problem):
            periods.append(stretch.period(today))
    return list(dict.fromkeys(periods))


def parse_period(text: str, today: date) -> Period:
    """The period that the whole text names; of several, their union."""
    return union(parse_periods(text, today))


def exact_periods(text: str) -> list[Period]:
    """ISO days and ranges with commas between them. A range may lack its start. Empty for any other text."""
    found = [EXACT.fullmatch(part.strip()) for part in text.split(",")]
    periods = []
    for part in filter(None, found if all(found) else ()):
        try:
            last = date.fromisoformat(part["last"])
            first = date.fromisoformat(part["first"]) if part["first"] else date.min if part["to"] else last
        except ValueError:
            raise Problem("period_impossible") from None
        if last < first:
            raise Problem("period_reversed")
        periods.append(Period(first, last))
    return list(dict.fromkeys(periods))


def parse_periods(text: str, today: date) -> list[Period]:
    """The periods that the whole text names, as in "March against June". A bare number counts days back."""
    if text.strip().lower() in ("all", "everything", "все", "всё") or ALL_ENTRIES.fullmatch(text.strip()):
        return [ALL_TIME]
    if exact := exact_periods(text):
        return exact
    unknown = UnknownPeriod("period_unknown", text=" ".join(text.split())[:80])
    if len(text) > _LONGEST or re.search(r"['’]\d\d\b", text):  # Nov '25 is not the 25th
        raise unknown
    symbols = _symbols(text)
    if re.fullmatch(r"20\d\d ", symbols) and 2000 < int(symbols) <= today.year:  # nobody counts 2025 days
        symbols = f"in {symbols}"
    if bare := re.fullmatch(r"(?:(?:last|past) )?(?:(\d{1,3}) to )?(\d+) ", symbols):
        if bare[1] and symbols[0].isdigit() and abs(int(bare[2]) - int(bare[1])) > 2:  # "10-15" may be dates
            raise unknown
        return [last_days(max(int(bare[1] or 0), int(bare[2])), today)]
    stretches = _stretches(symbols, PHRASES + TERSE_PHRASES)
    if not stretches or not _covers(stretches, symbols) or _is_ambiguous(stretches):
        raise unknown
    return list(dict.fromkeys(stretch.period(today) for stretch in stretches))


def _symbols(text: str) -> str:
    symbols = symbols_of(text)
    for pattern, replacement in REWRITES.items():
        symbols = re.sub(pattern, replacement, symbols)
    return symbols


def _mentions(symbols: str, phrases: list[Phrase]) -> Iterator[Mention]:
    position = 0
    for symbol in re.finditer(r"[^\s?]+", symbols):
        if symbol.start() < position:
            continue
        candidates = [
            Mention(found, phrase.meaning)
            for phrase in phrases
            if (found := phrase.pattern.match(symbols, symbol.start()))
        ]
        if candidates:
            longest = max(candidates, key=lambda mention: mention.found.end())
            position = longest.found.end()
            yield longest


def _stretches(symbols: str, phrases: list[Phrase]) -> list[Stretch]:
    stretches: list[Stretch] = []
    position = 0
    for mention in _mentions(symbols, phrases):
        lead = symbols[position : mention.found.start()]
        position = mention.found.end()
        if lead == "to " and stretches and not stretches[-1].end:
            opened = stretches.pop()
            stretches.append(Stretch(opened.lead, opened.start, mention))
        else:
            stretches.append(Stretch(lead, mention))
    return stretches


def _is_ambiguous(stretches: list[Stretch]) -> bool:
    """Every word has been read, but the parts may not mean what each does alone."""
    for number, stretch in enumerate(stretches):
        read, is_range = (
            stretch.start.found[0],
            stretch.end or stretch.start.found.groupdict().get("last_day"),
        )
        # "From 1 March" may be that day or all since.
        if stretch.lead.endswith("from ") and not (is_range or RELATIVE.match(read)):
            return True
        # In «3 дня до 10 ноября» and "2 years and 3 months", a length does not end today.
        if LENGTH.fullmatch(read) and (stretch.end or number):
            return True
        # "Monday and Tuesday last week" are in one week.
        if re.fullmatch(r"w\d ", read) and any("week " in other.start.found[0] for other in stretches):
            return True
        if re.fullmatch(r"(?:early|mid|late) (?:\w+ )?year ", read) and not OPENING.search(stretch.lead):
            return True
    return False


def _covers(stretches: list[Stretch], symbols: str) -> bool:
    """Whether the stretches account for every word that matters."""
    final = stretches[-1].end or stretches[-1].start
    gaps = [OPENING.sub("", stretch.lead) for stretch in stretches] + [symbols[final.found.end() :]]
    # Periods side by side narrow each other ("3 days in March"), which their span would not.
    are_listed = all(SEPARATOR.search(stretch.lead) for stretch in stretches[1:])
    return are_listed and all(HARMLESS.fullmatch(gap) for gap in gaps)
