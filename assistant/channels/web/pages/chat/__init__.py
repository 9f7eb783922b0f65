"""The chat."""

from assistant.channels.web.pages.chat import thread
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/": thread.page,
    "/news": thread.news,
}
