"""The calendar: a month with its entries, and a year."""

from datetime import date, timedelta
from typing import Any

from starlette.responses import Response

from assistant.channels.web.pages.journal import colours
from assistant.channels.web.pages.journal.section import JournalPage
from assistant.channels.web.pages.journal.writing import offered_fields
from assistant.channels.web.request import PageRequest
from core.periods import Period
from core.periods.period import calendar_unit
from tools.journal.day_fields import day_fields

_SHORT_SCALE = 5


async def month(request: PageRequest) -> Response:
    page = await JournalPage.of(request)
    period = calendar_unit(page.day("month", page.last_day, "-01"), "month")
    entries, paging = page.part((await page.journal.read(period, estimates=True)).entries[::-1])
    shown = await page.show(
        "month",
        **await _calendar(page, period),
        entries=entries,
        paging=paging,
        offered=await offered_fields(page),
    )
    request.user.journal_search.start()  # it takes seconds for a long journal, and so does typing a query
    return shown


async def year(request: PageRequest) -> Response:
    page = await JournalPage.of(request)
    period = calendar_unit(page.day("year", page.last_day, "-01-01"), "year")
    months = [period.first.replace(month=number) for number in range(1, 13)]
    return await page.show("year", **await _calendar(page, period), months=months)


async def _calendar(page: JournalPage, period: Period) -> dict[str, Any]:
    journal, language, by = page.journal, page.request.language, page.request.query("by")
    options = colours.options(await journal.derived(day_fields, period), language)
    # Another field does not stand in for the chosen one: its colours would be misread.
    chosen = next((each for each in options if by.casefold() in ("", each.key.casefold())), None)
    colouring = colours.Colouring({}, {})
    if chosen:
        top = max(chosen.field.numbers.values(), default=0)
        if chosen.field.kind == "number" and top <= _SHORT_SCALE:  # it may be a bad month on a scale of ten
            around = await journal.derived(day_fields, calendar_unit(period.first, "year"))
            top = max([top, *(n for f in around if f.name == chosen.field.name for n in f.numbers.values())])
        colouring = colours.colouring(chosen, top, language)
    written = set(journal.days_in(period))
    return {
        "period": period,
        "options": options,
        "chosen": chosen,
        "colouring": colouring,
        "written": written,
        "has_plain_days": bool(written - colouring.days.keys()),
        "earlier": journal.before(period.first),
        "later": journal.after(period.last)
        or (page.request.today if period.last < page.request.today else None),
        "days_of": _days_of,
    }


def _days_of(first: date) -> list[date]:
    return [first + timedelta(n) for n in range(calendar_unit(first, "month").last.day)]
