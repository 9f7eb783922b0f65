"""What this user has connected and switched on, for the main model's cached prefix."""

import asyncio
from contextlib import suppress

from assistant.user.context import Context
from core import tokens
from core.errors import Problem
from core.events import SILENT
from core.prompts import paragraphs, tagged
from tools.journal.user_folder import UserFolderSource
from tools.planner.planner import Planner
from tools.text import one_line

_NAMES_TOKENS = 40
_ROUTINES = {
    "brief": "morning brief",
    "review": "weekly review",
    "request": "routines",
    "checkin": "check-in",
    "followup": "follow-ups",
}


async def describe(context: Context) -> str:
    user = context.user
    books, files, planned, servers = await asyncio.gather(
        user.library.catalogue.titles(),
        asyncio.to_thread(user.files.names),
        Planner(user.memory, SILENT).reminders.active(),
        user.servers.overview(),
    )
    if not books:  # nothing has read the folder yet, unless `serve` is running
        with suppress(Problem):
            books = await user.library.unlisted()
    source = user.journal.source
    has_own = not isinstance(source, UserFolderSource) or source.path()
    kinds = {reminder.kind for reminder in planned}
    switches = {
        "web search": user.web,
        "calendar (through the helper)": user.calendar,
    } | {name: kind in kinds for kind, name in _ROUTINES.items()}
    lines = [
        f"Journal: {'their own, and ' if has_own else ''}built-in",
        f"Books: {_some(books)}",
        f"Sent files: {_some(files)}",
        f"On: {', '.join(name for name, on in switches.items() if on) or 'nothing'}",
        *([] if user.web else ["Off: web search"]),
    ]
    return paragraphs(tagged("connected", "\n".join(lines)), servers)


def _some(names: list[str]) -> str:
    shown = tokens.take([one_line(name, 50) for name in names[:_NAMES_TOKENS]], _NAMES_TOKENS)
    more = [f"{len(names) - len(shown)} more"] if len(shown) < len(names) else []
    return "; ".join([*shown, *more]) or "none"
