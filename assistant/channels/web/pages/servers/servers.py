"""The page of MCP servers and tokens."""

from starlette.responses import Response

from assistant.channels.web.request import PageRequest
from memory.accounts.tokens import Tokens
from tools.text import one_line


async def page(request: PageRequest) -> Response:
    servers = request.user.servers
    found = await servers.read()
    return await request.page(
        "servers/servers.html",
        servers=found.servers,
        problems=found.problems,
        states=await servers.states(found.servers),
        trying=[server.name for server in found.servers if servers.is_trying(server)],
        one_line=one_line,
        tokens=await Tokens(request.site.backend.database, request.user_id).all(),
    )
