"""/cost and /trace."""

from collections import Counter

from assistant.commands.command import Command, number_in
from assistant.user.billing import cap_day, cap_line, money, purpose_name
from assistant.user.context import Context
from assistant.user.endings import ending_line
from core.errors import Problem
from core.trace import Step
from memory.spending.ledger import starts
from memory.spending.traces import KEPT

_MOST_STEPS = 40
_NAMED_PURPOSES = 3


@Command("cost", "commands", "reads", "/cost")
async def cost(context: Context, argument: str) -> None:
    ledger, settings, reporter = context.user.ledger, context.settings, context.reporter
    lines, zone = [], context.user.memory.zone

    def section(key: str, costs: dict[str, float]) -> None:
        lines.append(reporter.say(key, cost=money(sum(costs.values()), settings)))
        for purpose, dollars in sorted(costs.items(), key=lambda pair: -pair[1]):
            lines.append(f"  {purpose_name(purpose, reporter.language)}: {money(dollars, settings)}")

    for turn in await context.user.memory.traces.latest(this_topic=True):
        purposes = {step.purpose for step in turn.steps} - {""}
        section("cost_turn", {p: sum(s.cost for s in turn.steps if s.purpose == p) for p in purposes})
    day, month = [await ledger.by_purpose(start) for start in starts(zone)]
    section("cost_day", {line.purpose: line.cost for line in day})
    section("cost_month", {line.purpose: line.cost for line in month})
    counts = Counter[str]()
    for line in month:
        counts.update(sent=line.usage.prompt, cached=line.usage.cache_read, returned=line.usage.output)
    if counts["sent"]:
        lines.append(reporter.say("cost_tokens", **counts))
    usages = await ledger.cap_usage()
    if total := sum(line.cost for line in month):
        shares = [
            f"{purpose_name(line.purpose, reporter.language)} {line.cost / total:.0%}"
            for line in month[:_NAMED_PURPOSES]
            if line.cost >= total / 100
        ]
        forecast = money(await ledger.forecast(zone), settings)
        lines.append(reporter.say("cost_forecast", shares=", ".join(shares), cost=forecast))
    caps = [*(cap_line(s, settings) for s in reversed(usages)), cap_day(ledger, zone) if usages else None]
    context.reporter.show(*lines, "", *(line.say(reporter.language) for line in caps if line))


@Command("trace", "commands", "reads")
async def trace(context: Context, argument: str) -> None:
    back = number_in(argument) if argument else 1
    turns = await context.user.memory.traces.latest(min(back, KEPT), this_topic=True)
    if not 0 < back <= len(turns):
        raise Problem("trace_none")
    turn, say = turns[-1], context.reporter.say
    lines = [f"{number}. {_line(context, step)}" for number, step in enumerate(turn.steps, 1)]
    if (extra := len(lines) - _MOST_STEPS) > 0:
        lines[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = [say("and_more", count=extra)]
    heading = say(
        "trace_heading",
        time=turn.time.astimezone(context.user.memory.zone),
        seconds=turn.seconds,
        cost=money(turn.cost, context.settings),
    )
    if (ending := ending_line(turn)) and turn.ending and turn.ending.cause:
        language = context.reporter.language
        heading += f"\n{ending.say(language)} {turn.ending.cause[language]}"
    context.reporter.show(heading, *lines)


def _line(context: Context, step: Step) -> str:
    values = vars(step) | {
        "cost": money(step.cost, context.settings),
        "purpose": purpose_name(step.purpose, context.reporter.language),
    }
    line = context.reporter.say("trace_call" if step.purpose else "trace_tool", **values)
    return f"{line} ✗ {step.cause[context.reporter.language]}" if step.cause else line
