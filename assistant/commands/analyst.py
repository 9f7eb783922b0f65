"""/every, /estimate and /estimates: analysis for which the helper reads each entry."""

import asyncio
import statistics
from collections import Counter
from typing import Any

from assistant.commands.command import Command, UsageError, on_yes, when
from assistant.turn.dates import read_periods
from assistant.turn.direct_errand import find_errand, says_yes, without_yes
from assistant.turn.run import converse
from assistant.user.context import Context
from core.errors import Problem
from core.periods import ALL_TIME
from core.periods.period import union
from helper.analysis.estimates import Estimation, choose_fields, is_same, names_in
from tools.journal.coverage import unread_stretches
from tools.journal.days import ESTIMATED, items
from tools.journal.entries import Entry
from tools.journal.estimates import EstimatedField
from tools.journal.journal import why_empty
from tools.journal.search import by_words
from tools.journal.statistics import figure
from tools.text import one_line

_MATCHES = 10
_DASHES = "-–—"
_SHOWN, _SHOWN_UNASKED, _COMMONEST = 40, 5, 5


@Command(
    "every",
    "analysis",
    "reads",
    "/every [PERIOD |] QUESTION: all entries on it, for how often, when first",
    mcp_may_run=True,
)
async def every(context: Context, argument: str) -> None:
    if not without_yes(argument):
        raise UsageError
    # A period that cannot be read is refused before the message is stored.
    direct = await find_errand(context, context.incoming.text)
    if context.user.models or not direct:
        await converse(context)
        return
    entries = (await context.user.journal.read(union(direct.periods))).entries
    found = [
        f"{each.day}: {one_line(each.text, 300)}" for each in await by_words(entries, direct.task, _MATCHES)
    ]
    say = context.reporter.say
    context.reporter.show(say("no_model_every"), *found or [say("nothing_found")])


@Command("estimate", "analysis", "undoable", "/estimate [FIELD, …]: rate mood etc. from entries")
async def estimate(context: Context, argument: str) -> None:
    context.conversation.require_storage()
    user, names = context.user, names_in(without_yes(argument))
    if not user.models:
        raise Problem("estimate_no_model")
    _, helper = await user.open_models()
    fields = await choose_fields(
        helper, names, await user.journal.estimates.fields(), context.reporter.language
    )
    await _estimate(context, fields, agreed=says_yes(argument) and not context.by_model)


@on_yes("estimate")
async def _confirmed(context: Context, details: dict[str, Any]) -> None:
    context.conversation.require_storage()
    if not context.user.models:
        raise Problem("estimate_no_model")
    await _estimate(context, [EstimatedField(*each) for each in details["fields"]], agreed=True)


async def _estimate(context: Context, fields: list[EstimatedField], agreed: bool) -> None:
    journal, reporter = context.user.journal, context.reporter
    _, helper = await context.user.open_models()
    result = await journal.read(ALL_TIME)
    for warning in result.warnings:
        reporter.tell(warning)
    if not (entries := result.entries):
        raise why_empty(ALL_TIME, result)
    known = await journal.estimates.of(ALL_TIME)
    work = await asyncio.to_thread(Estimation, helper, reporter, fields, entries, known)
    if not agreed and work.cost > context.settings.confirm_above:
        names = ", ".join(each.name for each in work.fields)
        reporter.notice("estimate_costly", count=len(work.wanted), names=names, cost=work.cost)
        await context.ask_to_confirm("estimate", {"fields": [[each.name, each.kind] for each in fields]})
        return
    try:
        await work.run(journal.estimates)
    finally:  # an entry may have been edited or forgotten while it was being read
        now = (await journal.read(ALL_TIME, estimates=True)).entries
        await journal.estimates.remove(await journal.estimates.orphans(now))
    unread, problem = sorted(work.scan.unread), work.scan.problem
    if problem and len(unread) == len(work.wanted):
        raise problem
    read = reporter.say("estimate_done", count=len(work.wanted) - len(unread), total=len(entries))
    lines = [read if work.wanted else reporter.say("estimate_nothing_new")]
    if problem:
        stretches = unread_stretches([entry.day for entry in entries], unread)
        lines.append(reporter.say("entries_unread", period=stretches, reason=problem))
    reporter.show(
        *lines, *(_summary(context, each, now) for each in fields), reporter.say("estimates_meaning")
    )


@Command("estimates", "analysis", when(f"[{_DASHES}]", "destructive"), "/estimates [PERIOD|-]")
async def estimates(context: Context, argument: str) -> None:
    journal, reporter, argument = context.user.journal, context.reporter, without_yes(argument)
    if not (fields := await journal.estimates.fields()):
        raise Problem("estimates_none")
    if argument.startswith(tuple(_DASHES)):
        await _drop(context, fields, names_in(argument[1:]))
        return
    period = union(await read_periods(context, argument)) if argument else ALL_TIME
    entries = (await journal.read(period, estimates=True)).entries
    if not (estimated := [entry for entry in entries if _values(entry)]):
        raise Problem("estimates_none")
    shown = estimated[-(_SHOWN if argument else _SHOWN_UNASKED) :]
    context.outside |= any(entry.has_outside_text for entry in shown)
    lines = [_summary(context, each, entries) for each in fields]
    for entry in shown:
        lines += ["", f"{entry.day}: {one_line(entry.text, 120)}", "; ".join(_values(entry))]
    more = reporter.say("estimates_shown", shown=len(shown), total=len(estimated))
    reporter.show(*lines, "", *[more] * (len(shown) < len(estimated)), reporter.say("estimates_meaning"))


async def _drop(context: Context, fields: list[EstimatedField], names: list[str]) -> None:
    kept = [each.name for each in fields]
    for name in names:
        if not any(is_same(each, name) for each in kept):
            raise Problem("estimates_unknown", name=name, names=", ".join(kept))
    going = [each for each in kept if not names or any(is_same(each, name) for name in names)]
    await context.user.journal.estimates.drop(going)
    context.reporter.notice("estimates_dropped", names=", ".join(going))


def _values(entry: Entry) -> list[str]:
    return [f"{name}: {value}" for name, value in entry.fields.items() if name.startswith(ESTIMATED)]


def _summary(context: Context, field: EstimatedField, entries: list[Entry]) -> str:
    name = ESTIMATED + field.name
    if not (values := [entry.fields[name] for entry in entries if name in entry.fields]):
        return context.reporter.say("estimate_field_empty", name=name)
    if field.kind == "words":
        counts = Counter(item for value in values for item in items(value))
        summary = ", ".join(f"{item} ×{count}" for item, count in counts.most_common(_COMMONEST))
    elif field.kind == "event":
        summary = str(values.count("1"))
    else:
        summary = figure(round(statistics.fmean(map(float, values)), 1))
    return context.reporter.say(f"estimate_field_{field.kind}", name=name, summary=summary, count=len(values))
