"""Errands that the user starts, which run before the main model is first called."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from assistant.turn.dates import dates_of
from assistant.user.context import Context
from core.errors import UnknownPeriod
from core.periods import ALL_TIME, Period, last_days
from core.periods.in_question import periods_in
from core.periods.leading import leading_period
from core.prompts import prompt
from helper.toolsets.journal import DEFAULT_DAYS

# Phones turn two hyphens into a dash.
_YES = re.compile(r"(?:^|(?<!\s)\s++)(?:--|—|–)yes(?=\s|$)")
_JOURNAL = re.compile(r"/journal(?:@\w+)?(?:\s+(.*))?", re.DOTALL | re.IGNORECASE)
_EVERY = re.compile(r"/every(?:@\w+)?\s+(.+)", re.DOTALL | re.IGNORECASE)
_SEARCHES = re.compile(
    r"(?i)when (?:did|was|have)\b|(?:did|have|was) i ever\b|когда\b|find\b|найди"
    r"|how many times|everything about|сколько раз\b"
)


@dataclass(frozen=True)
class DirectErrand:
    task: str
    periods: list[Period] = field(default_factory=list)  # for /journal, which needs no model to choose them
    period_words: str = ""
    assumed: bool = False  # no period was named
    every: bool = False  # the task is a question to put to every entry of the periods


def says_yes(text: str) -> bool:
    return bool(_YES.search(text))


def without_yes(text: str) -> str:
    return _YES.sub("", text).strip()


async def find_errand(context: Context, text: str, helper_words: Sequence[str] = ()) -> DirectErrand | None:
    """Asks the helper's model for a period that the grammar does not understand."""
    if match := _EVERY.fullmatch(without_yes(text)):
        return await _every(context, match[1])
    try:
        return direct_errand_of(text, helper_words, context.today)
    except UnknownPeriod:
        argument = without_yes(text).split(maxsplit=1)[1]
        return _reading(*await dates_of(context).periods_in(argument), context.today)


def direct_errand_of(text: str, helper_words: Sequence[str], today: date) -> DirectErrand | None:
    text = without_yes(text)
    if match := _JOURNAL.fullmatch(text):
        return _journal(match[1] or "", today)
    starts = [r"/helper(?:@\w+)?\s", *(rf"{re.escape(word)}\s*[,:]" for word in helper_words)]
    if match := re.match(rf"(?:{'|'.join(starts)})\s*(?=\S)", text, re.IGNORECASE):
        return DirectErrand(text[match.end() :][:2000])
    return None


def _journal(argument: str, today: date) -> DirectErrand:
    """A period, a question, or one followed by the other: /journal 5 how did I sleep?"""
    if not _SEARCHES.match(argument):
        return _reading(*periods_in(argument, today), today)
    with suppress(UnknownPeriod):
        if (named := periods_in(argument, today))[0]:
            return _reading(*named, today)
    # The last few days cannot say when something last happened.
    return DirectErrand(f"In the whole journal: {argument[:2000]}")


async def _every(context: Context, argument: str) -> DirectErrand:
    """Before a bar stands a period, in any words. Without one, what may be the question's is left to it."""
    *named, question = re.split(r"(?:^|\s)\|\s+", argument, maxsplit=1)
    if named and named[0].strip():
        return DirectErrand(question, await dates_of(context).periods(named[0].strip()), every=True)
    periods, question = leading_period(question, context.today)
    return DirectErrand(question, periods or [ALL_TIME], every=True)


def _reading(periods: list[Period], words: str, today: date) -> DirectErrand:
    task = prompt("assistant", "journal_task")
    return DirectErrand(task, periods or [last_days(DEFAULT_DAYS, today)], words, assumed=not periods)
