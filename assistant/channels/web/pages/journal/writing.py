"""The fields that the form for a new entry offers. Each becomes a line of the entry, as if it was typed."""

from dataclasses import dataclass
from datetime import date

from assistant.channels.web.pages.journal.section import JournalPage
from core.periods import last_days
from core.texts import Language, say
from tools.charts import number
from tools.journal.columns import is_named
from tools.journal.entries import Entry
from tools.journal.statistics import is_mood
from tools.journal.tracked import SLEEP_NAME, TrackedField, scale, tracked_fields

_MOST_OFFERED, _RECENT_DAYS = 4, 30


@dataclass(frozen=True)
class OfferedField:
    name: str
    options: list[str]


async def offered_fields(page: JournalPage) -> list[OfferedField]:
    """A mood, and whatever else the user keeps that can be picked from a list."""
    language = page.request.language
    kept = await page.journal.derived(_tracked, last_days(_RECENT_DAYS, page.last_day))
    offered = [OfferedField(each.name, options) for each in kept if (options := _options(each, language))]
    moods = [each for each in offered if is_mood(each.name)]
    mood = moods[0] if moods else OfferedField(say("trend_mood", language), scale(1, 10))
    return [mood, *(each for each in offered if each not in moods)][:_MOST_OFFERED]


def _tracked(entries: list[Entry]) -> list[TrackedField]:
    return tracked_fields(entries, date.max)


def _options(field: TrackedField, language: Language) -> list[str]:
    if field.is_yes_no:
        return [say("ui_journal_yes", language), say("ui_journal_no", language)]
    if is_named(field.name, SLEEP_NAME):
        return [f"{number(halves / 2, language)} {say('pattern_hours', language)}" for halves in range(4, 25)]
    return field.options
