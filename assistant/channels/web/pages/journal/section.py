"""What the journal's pages share: the journal as it is now, dates in words, and addresses."""

from dataclasses import dataclass
from datetime import date
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.request import PageRequest, with_query
from core.periods import Period, last_days
from core.texts import Language, say
from tools.journal.days import ESTIMATED
from tools.journal.snapshots import JournalSnapshot

T = TypeVar("T")

PAGE = 31  # entries
_LAST_YEAR = 9998  # a later one has no next


@dataclass(frozen=True)
class DateWords:
    language: Language

    def names(self, key: str) -> list[str]:
        return say(key, self.language).split()

    def month(self, day: date) -> str:
        return self.names("ui_months")[day.month - 1]

    def day(self, day: date) -> str:
        return f"{day.day} {self.names('page_months')[day.month - 1]} {day.year}"

    def short(self, day: date) -> str:
        return f"{day.day} {self.names('chart_months_after_day')[day.month - 1]}"

    def weekday(self, day: date) -> str:
        return self.names("ui_journal_weekdays")[day.weekday()]

    def period(self, period: Period) -> str:
        return " – ".join(dict.fromkeys(map(self.day, (period.first, period.last))))


def field_label(name: str, language: Language) -> str:
    """Two names come from apps' exports. Any other is the user's own."""
    plain = name.removeprefix(ESTIMATED)
    keys = {"mood": "trend_mood", "mood_score": "trend_mood", "tags": "ui_journal_tags"}
    label = say(keys[plain], language) if plain in keys else plain.replace("_", " ")
    return name.removesuffix(plain) + label[:1].upper() + label[1:]


@dataclass(frozen=True)
class JournalPage:
    request: PageRequest
    journal: JournalSnapshot

    @classmethod
    async def of(cls, request: PageRequest) -> "JournalPage":
        return cls(request, await request.user.journal_snapshots.current())

    @property
    def dates(self) -> DateWords:
        return DateWords(self.request.language)

    def day(self, name: str, usual: date, suffix: str = "") -> date:
        """From the query. `suffix` completes a month or a year."""
        if not (text := self.request.query(name)):
            return usual
        try:
            day = date.fromisoformat(text + suffix)
        except ValueError:
            raise HTTPException(404) from None
        if day.year > _LAST_YEAR:
            raise HTTPException(404)
        return day

    @property
    def last_day(self) -> date:
        """Today; or, of a journal that has been left for over a month, the day on which it was."""
        today = self.request.today
        is_kept = self.journal.days_in(last_days(32, today))
        return today if is_kept else self.journal.before(today) or today

    def period(self, usual_days: int) -> Period:
        """The last `days`, all of them, or `from` one day `to` another."""
        request, days = self.request, self.journal.days
        whole = Period(days[0], days[-1]) if days else Period(request.today, request.today)
        if request.query("from") or request.query("to"):
            ends = self.day("from", whole.first), self.day("to", whole.last)
            return Period(min(ends), max(ends))
        if request.query("days") == "all":
            return whole
        return last_days(request.count("days") or usual_days, self.last_day)

    def part(self, items: list[T], size: int = PAGE) -> tuple[list[T], dict[str, Any]]:
        """The items of this page, and what the links to its neighbours need."""
        request, last = self.request, max(len(items) - 1, 0) // size * size
        skip = min(request.count("skip"), last)
        shown = items[skip : skip + size]
        return shown, {
            "newer": request.address(skip=max(skip - size, 0)) if skip else "",
            "older": request.address(skip=skip + size) if skip < last else "",
            "first": skip + 1,
            "last": skip + len(shown),
            "total": len(items),
        }

    async def show(self, template: str, **values: Any) -> Response:
        request = self.request
        return await request.page(
            f"journal/{template}.html",
            **values,
            journal=self.journal,
            dates=self.dates,
            today=request.today,
            asked=request.query,
            address=with_query,
            label=lambda name: field_label(name, request.language),
            month_of=lambda day: str(day)[:7],
        )
