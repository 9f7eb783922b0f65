"""The pages about running the assistant: spending, traces and MCP servers."""

import asyncio
from datetime import timedelta

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.markup import picture
from assistant.channels.web.request import PageRequest
from assistant.user.billing import cap_line
from memory.spending.traces import KEPT
from tools.charts import Chart, Series

DAYS = 30
_TURNS_SHOWN = 15


async def spending(visit: PageRequest) -> Response:
    ledger, memory, settings = visit.person.ledger, visit.person.memory, visit.site.runtime.settings
    midnight, _ = ledger.caps.starts()
    since = midnight - timedelta(days=DAYS - 1)
    by_day = await visit.browsing.spent_by_day(since, ledger.caps.zone)
    days = [since.date() + timedelta(days=n) for n in range(DAYS)]
    _, rate = settings.currency or ("", 1)
    chart = Chart("", [Series("", days, [by_day.get(day, 0) * rate for day in days], "bars")])
    shown = KEPT if visit.query("all") else _TURNS_SHOWN
    turns = await memory.traces.latest(shown + 1)
    standings = await ledger.standings()
    return await visit.page(
        "spending.html",
        spent=await ledger.spent(),
        caps={s.name.removeprefix("own_"): (s, cap_line(s, settings)) for s in standings},
        days=DAYS,
        by_day=sorted(by_day.items(), reverse=True),
        chart=await asyncio.to_thread(picture, chart, visit.language) if any(by_day.values()) else "",
        purposes=await ledger.by_purpose(since),
        turns=turns[:shown],
        more=len(turns) > shown,
        openings={m.id: m.text for m in await memory.archive.get([turn.message for turn in turns])},
    )


async def trace(visit: PageRequest) -> Response:
    memory, wanted = visit.person.memory, visit.count("trace")
    turn = next((turn for turn in await memory.traces.latest(KEPT) if turn.id == wanted), None)
    if turn is None:
        raise HTTPException(404)
    return await visit.page(
        "trace.html",
        turn=turn,
        seconds=max(step.started + step.seconds for step in turn.steps),
        openings=await memory.archive.get([turn.message]),
    )


async def servers(visit: PageRequest) -> Response:
    servers = visit.person.servers
    return await visit.page(
        "servers.html", servers=await servers.listing(), problems=(await servers.read()).problems
    )
