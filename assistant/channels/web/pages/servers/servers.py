"""The page of MCP servers."""

from starlette.responses import Response

from assistant.channels.web.request import PageRequest


async def page(request: PageRequest) -> Response:
    servers = request.user.servers
    return await request.page(
        "servers/servers.html", servers=await servers.listing(), problems=(await servers.read()).problems
    )
