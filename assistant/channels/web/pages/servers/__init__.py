"""MCP servers and tokens."""

from assistant.channels.web.pages.servers import servers
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/servers": servers.page,
}
