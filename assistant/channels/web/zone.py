"""The offer to switch to the browser's time zone, which static/zone.js asks for."""

import asyncio

from starlette.responses import HTMLResponse, Response

from assistant.channels.web.request import PageRequest
from core import clock, zones


async def offer(request: PageRequest) -> Response:
    """A banner; or a button, for a greeting that is asking about the zone already; or nothing."""
    profile, own = request.user.memory.profile, request.user.memory.zone
    found = await asyncio.to_thread(zones.named, request.query("name"))
    if not found or any(zones.keep_same_time(found, zone) for zone in (own, *await profile.offered_zones())):
        return Response(status_code=204)
    in_greeting = bool(request.query("greeting")) and (await profile.get()).zone_asked
    if in_greeting:  # however they answer it, they have been asked
        await profile.add_offered_zone(found)
    there, mine = (
        {"zone": zones.name(zone), "time": f"{clock.now().astimezone(zone):%H:%M}"} for zone in (found, own)
    )
    return HTMLResponse(
        await request.part(
            "zone.html",
            key=found.key,
            there=there,
            mine=mine,
            in_greeting=in_greeting,
            back=request.query("page"),
        )
    )
