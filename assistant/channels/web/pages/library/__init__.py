"""The library's pages."""

from assistant.channels.web.pages.library import books
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/library": books.page,
}
