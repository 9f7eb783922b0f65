"""The spending page, and each turn's trace."""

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


async def page(request: PageRequest) -> Response:
    ledger, memory, settings = request.user.ledger, request.user.memory, request.site.backend.settings
    midnight, _ = ledger.caps.starts()
    since = midnight - timedelta(days=DAYS - 1)
    by_day = await request.views.spent_by_day(since, ledger.caps.zone)
    days = [since.date() + timedelta(days=n) for n in range(DAYS)]
    _, rate = settings.currency or ("", 1)
    chart = Chart("", [Series("", days, [by_day.get(day, 0) * rate for day in days], "bars")])
    shown = KEPT if request.query("all") else _TURNS_SHOWN
    turns = await memory.traces.latest(shown + 1)
    usages = await ledger.cap_usage()
    return await request.page(
        "spending/costs.html",
        spent=await ledger.spent(),
        caps={s.name.removeprefix("own_"): (s, cap_line(s, settings)) for s in usages},
        days=DAYS,
        by_day=sorted(by_day.items(), reverse=True),
        chart=await asyncio.to_thread(picture, chart, request.language) if any(by_day.values()) else "",
        purposes=await ledger.by_purpose(since),
        turns=turns[:shown],
        more=len(turns) > shown,
        questions={m.id: m.text for m in await memory.archive.get([turn.message for turn in turns])},
    )


async def trace(request: PageRequest) -> Response:
    memory, wanted = request.user.memory, request.count("trace")
    turn = next((turn for turn in await memory.traces.latest(KEPT) if turn.id == wanted), None)
    if turn is None:
        raise HTTPException(404)
    return await request.page(
        "spending/trace.html",
        turn=turn,
        seconds=max(step.started + step.seconds for step in turn.steps),
        questions=await memory.archive.get([turn.message]),
    )
