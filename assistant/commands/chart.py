"""A chart of the journal's figures."""

import asyncio

from assistant.commands.command import Command, UsageError
from assistant.turn.dates import read_periods
from assistant.user.context import Context
from core.periods.period import union
from tools.journal import statistics, trends
from tools.journal.journal import why_empty


@Command("chart", "journal", "reads", "/chart PERIOD: FIELD=LABEL, …: journal figures, if asked or telling")
async def chart(context: Context, argument: str) -> None:
    words, _, fields = argument.partition(":")
    if not words.strip():
        raise UsageError
    context.conversation.require_storage()
    period, reporter = union(await read_periods(context, words.strip())), context.reporter
    result = await context.user.journal.read_available(period, estimates=True)
    for warning in result.warnings:
        reporter.tell(warning)
    if not result.entries:
        raise why_empty(period, result)
    pairs = (field.partition("=") for field in fields.split(","))
    labels = {name.strip(): label.strip() for name, _, label in pairs if name.strip()}
    reporter.emit(await asyncio.to_thread(trends.draw, result.entries, labels, context.user.files, reporter))
    for caveat in await asyncio.to_thread(statistics.caveats, result.entries):
        reporter.tell(caveat)
