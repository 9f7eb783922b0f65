"""The period that stands before a question, where reading too much is safer than reading too little."""

from contextlib import suppress
from datetime import date

from core.errors import Problem
from core.periods.in_question import periods_in
from core.periods.parsing import parse_periods
from core.periods.period import Period

_LONGEST = 12  # words


def leading_period(text: str, today: date) -> tuple[list[Period], str]:
    """The periods and the question. With none, the question is the whole text, as in "5 km runs"."""
    words = text.split()
    for end in range(min(len(words) - 1, _LONGEST), 0, -1):
        named = " ".join(words[:end]).rstrip(",:")
        try:
            periods = parse_periods(named, today)
        except Problem:
            continue
        is_marked = words[end - 1][-1] in ",:" or (named.isdecimal() and len(named) == 4)
        # Not in "every Monday meeting" or "every week I was ill".
        is_long = periods[0].first < periods[-1].last and not (named.isalpha() and periods[-1].last == today)
        if is_marked or (_ends_there(named, words[end], today) and is_long):
            return periods, " ".join(words[end:])
        break
    return [], text


def _ends_there(named: str, following: str, today: date) -> bool:
    with suppress(Problem):
        return periods_in(f"{named} {following}", today)[1] == named
    return False
