"""Spending and traces."""

from assistant.channels.web.pages.spending import costs
from assistant.channels.web.request import Page

PAGES: dict[str, Page] = {
    "/spending": costs.page,
    "/spending/traces/{trace}": costs.trace,
}
