"""The journal's pages."""

from assistant.channels.web.pages.journal import entries
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/journal": entries.page,
}
