"""The spending page, and each turn's trace."""

import asyncio
from datetime import timedelta

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.markup import picture
from assistant.channels.web.request import PageRequest
from assistant.user.billing import cap_day, cap_line
from assistant.user.endings import ending_line
from memory.spending.ledger import starts
from memory.spending.traces import KEPT
from tools.charts import Chart, Series

DAYS = 30
_TURNS_SHOWN = 15


async def page(request: PageRequest) -> Response:
    ledger, memory, settings = request.user.ledger, request.user.memory, request.site.backend.settings
    midnight, _ = starts(memory.zone)
    since = midnight - timedelta(days=DAYS - 1)
    by_day = await ledger.by_day(since)
    days = [since.date() + timedelta(days=n) for n in range(DAYS)]
    _, rate = settings.currency or ("", 1)
    chart = Chart("", [Series("", days, [by_day.get(day, 0) * rate for day in days], "bars")])
    shown = KEPT if request.query("all") else _TURNS_SHOWN
    turns = await memory.traces.latest(shown + 1)
    usages = await ledger.cap_usage()
    return await request.page(
        "spending/costs.html",
        spent=await ledger.spent(memory.zone),
        caps={s.name.removeprefix("own_"): (s, cap_line(s, settings)) for s in usages},
        cap_day=cap_day(ledger, memory.zone) if usages else None,
        days=DAYS,
        by_day=sorted(by_day.items(), reverse=True),
        chart=await asyncio.to_thread(picture, chart, request.language) if any(by_day.values()) else "",
        purposes=await ledger.by_purpose(since),
        turns=turns[:shown],
        ending=ending_line,
        more=len(turns) > shown,
        questions={m.id: m.text for m in await memory.archive.get([turn.message for turn in turns])},
    )


async def trace(request: PageRequest) -> Response:
    memory = request.user.memory
    turn = await memory.traces.get(request.count("trace"))
    if turn is None:
        raise HTTPException(404)
    return await request.page(
        "spending/trace.html",
        turn=turn,
        ending=ending_line(turn),
        questions=await memory.archive.get([turn.message]),
    )
