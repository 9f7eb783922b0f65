"""The connected journal: what it is, and replacing or removing it."""

import asyncio
from pathlib import Path

from starlette.responses import Response

from assistant.channels.web.pages.journal.section import JournalPage
from assistant.channels.web.request import PageRequest
from core.periods import Period
from tools.journal.user_folder import SENT_JOURNAL, UserFolderSource, name_as_sent


async def page(request: PageRequest) -> Response:
    page, source = await JournalPage.of(request), request.user.journal.source
    present: Path | None = None
    previous: Path | None = None
    if isinstance(source, UserFolderSource):
        present, previous = await asyncio.to_thread(lambda: (source.path(), source.previous()))
    days = page.journal.source.count.days
    return await page.show(
        "source",
        can_connect=isinstance(source, UserFolderSource),
        name=present and present.name,
        was_sent=present and present.parent.name == SENT_JOURNAL,
        previous=previous and name_as_sent(previous),
        count=days.total(),
        period=Period(min(days), max(days)) if days else None,
    )
