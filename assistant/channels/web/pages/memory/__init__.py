"""The memory's pages."""

from assistant.channels.web.pages.memory import events, facts, message, notes, people, search
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/memory": facts.listed,
    "/memory/facts/{fact}": facts.one,
    "/memory/people": people.listed,
    "/memory/people/{person}": people.one,
    "/memory/events": events.listed,
    "/memory/events/{event}": events.one,
    "/memory/notes": notes.page,
    "/memory/search": search.page,
    "/memory/messages/{message}": message.page,
}
