"""The library's pages."""

from assistant.channels.web.pages.library import books, reader
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/library": books.shelf,
    "/library/removed": books.removed,
    "/library/books/{book}": books.book,
    "/library/books/{book}/read": reader.page,
}
