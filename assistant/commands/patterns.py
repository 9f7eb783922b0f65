"""/patterns: what goes with what in the journal."""

import asyncio

from assistant.commands.command import Command
from assistant.turn.dates import read_periods
from assistant.user.context import Context
from core.periods import ALL_TIME
from core.periods.period import union
from tools.journal.journal import why_empty
from tools.journal.statistics import caveats

_MOST_SHOWN = 10


@Command("patterns", "analysis", "reads", "/patterns [PERIOD]: what affects what")
async def patterns(context: Context, argument: str) -> None:
    # Here, so that other commands start without NumPy.
    from tools.journal import pattern_report
    from tools.journal.associations import FEWEST_DAYS
    from tools.journal.patterns import find_patterns

    user, reporter = context.user, context.reporter
    period = union(await read_periods(context, argument)) if argument else ALL_TIME
    result = await user.journal.read_available(period, estimates=True)
    for warning in result.warnings:
        reporter.tell(warning)
    if not result.entries:
        raise why_empty(period, result)
    tested = await asyncio.to_thread(find_patterns, result.entries)
    found = tested.found
    if any(column.estimated for column in tested.compared):  # names that a model took from the entries
        context.outside |= any(entry.has_outside_text for entry in result.entries)
    lines = [
        f"{n}. {pattern_report.sentence(p, reporter.language)}" for n, p in enumerate(found[:_MOST_SHOWN], 1)
    ]
    if more := found[_MOST_SHOWN:]:
        lines.append(reporter.say("patterns_more", count=len(more)))
    reporter.show(*lines, "", pattern_report.remark(tested, reporter.language))
    if not tested.compared and tested.days >= FEWEST_DAYS and user.models:
        reporter.notice("estimate_offer")
        reporter.offer("estimate_button", "/estimate")
    if found:
        for caveat in await asyncio.to_thread(caveats, result.entries):
            reporter.tell(caveat)
    if found and context.conversation.persistent:  # a chart is a stored file
        reporter.emit(await asyncio.to_thread(pattern_report.draw, found, user.files, reporter))
