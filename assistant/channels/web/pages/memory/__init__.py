"""The memory's pages."""

from assistant.channels.web.pages.memory import facts
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/memory": facts.facts,
    "/memory/facts/{fact}": facts.fact,
    "/memory/notes": facts.notes,
    "/memory/search": facts.search,
    "/memory/messages/{message}": facts.message,
}
