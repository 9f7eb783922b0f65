"""Patterns and the lists of /every, which both lead to their entries."""

import re
from datetime import timedelta
from typing import TYPE_CHECKING

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.pages.journal.section import JournalPage
from assistant.channels.web.request import PageRequest
from assistant.turn.direct_errand import without_yes
from core.periods import Period, last_days
from core.periods.period import union
from tools.journal.entries import Entry
from tools.journal.every_lists import EveryLists, ListedEntry, full_text

if TYPE_CHECKING:
    from tools.journal.patterns import Patterns

_USUAL_DAYS = 365
_DAYS_ON_A_PAGE, _LISTED_ON_A_PAGE = 15, 20
_AROUND = 100  # characters on each side of a quotation
_COMMAND = re.compile(r"(?i)^/every\S*+\s++(?:[\d.-]++ \| )?")


async def _find_patterns(page: JournalPage, period: Period) -> "Patterns":
    from tools.journal.patterns import find_patterns  # here, so that `serve` starts without NumPy

    return await page.journal.derived(find_patterns, period)


async def patterns(request: PageRequest) -> Response:
    from tools.journal import pattern_report

    page, language = await JournalPage.of(request), request.language
    period = page.period(_USUAL_DAYS)
    tested = await _find_patterns(page, period)
    return await page.show(
        "patterns",
        period=period,
        usual_days=_USUAL_DAYS,
        found=[(each, pattern_report.comparison(each, language)) for each in tested.found],
        remark=pattern_report.remark(tested, language),
        can_estimate=bool(request.user.models and tested.days and not tested.compared),
    )


async def pattern_days(request: PageRequest) -> Response:
    """The days that a pattern is about. For one that shows a day later, each with the day after it."""
    from tools.journal import pattern_report

    page = await JournalPage.of(request)
    period, named = page.period(_USUAL_DAYS), (request.query("of"), request.query("by"), request.count("lag"))
    found = (await _find_patterns(page, period)).found
    if not (pattern := next((p for p in found if (p.outcome.name, p.factor.name, p.lag) == named), None)):
        return await patterns(request)  # with the entries as they are now, it no longer holds
    days, paging = page.part(pattern.marked.days[::-1], _DAYS_ON_A_PAGE)
    spans = [Period(day - timedelta(pattern.lag), day) for day in days]
    entries = (await page.journal.read(union(spans), estimates=True)).entries
    return await page.show(
        "pattern_days",
        period=period,
        comparison=pattern_report.comparison(pattern, request.language),
        groups=[[entry for entry in entries if entry.day in span] for span in spans],
        paging=paging,
    )


async def every(request: PageRequest) -> Response:
    page, memory, today = await JournalPage.of(request), request.user.memory, request.today
    lists, wanted = await EveryLists(memory.database, memory.user).latest(), request.count("list")
    chosen = next((each for each in lists if wanted in (0, each.id)), None)
    if wanted and not chosen:
        raise HTTPException(404)
    listed, paging = page.part(chosen.entries[::-1] if chosen else [], _LISTED_ON_A_PAGE)
    entries = (
        (await page.journal.read(union([Period(e.day, e.day) for e in listed]))).entries if listed else []
    )
    return await page.show(
        "every",
        lists=lists,
        chosen=chosen,
        question=lambda made: _COMMAND.sub("", without_yes(made.asked), count=1),
        hits=[
            (each.day, entry, entry and _quoted(entry, each))
            for each in listed
            for entry in [each.among(entries)]
        ],
        paging=paging,
        # As dates, which need no model and have no language.
        periods={"ui_all_time": f"..{max([today, *page.journal.days[-1:]])}"}
        | {f"ui_journal_last_{n}": f"{last_days(n, today).first}..{today}" for n in (365, 90, 30)},
        has_model=bool(request.user.models),
    )


def _quoted(entry: Entry, listed: ListedEntry) -> Markup:
    text, (start, end) = full_text(entry), listed.span
    before, after = text[:start], text[end:]
    if end <= len(entry.text):
        after = entry.text[end:]
    else:  # it is in a field
        before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    if len(before) > _AROUND:
        before = "…" + before[-_AROUND:].partition(" ")[2]
    if len(after) > _AROUND:
        after = after[:_AROUND].rpartition(" ")[0] + "…"
    return Markup("{}<mark>{}</mark>{}").format(before, text[start:end], after)
