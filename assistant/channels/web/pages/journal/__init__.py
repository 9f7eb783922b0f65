"""The journal's pages."""

from assistant.channels.web.pages.journal import analysis, calendar, charts, entries, source
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/journal": calendar.month,
    "/journal/year": calendar.year,
    "/journal/day": entries.one_day,
    "/journal/onthisday": entries.on_this_day,
    "/journal/search": entries.search,
    "/journal/charts": charts.page,
    "/journal/patterns": analysis.patterns,
    "/journal/patterns/days": analysis.pattern_days,
    "/journal/every": analysis.every,
    "/journal/source": source.page,
}
