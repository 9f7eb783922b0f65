"""What this user has connected and switched on, for the main model's cached prefix."""

import asyncio

from assistant.user.context import Context
from core import tokens
from core.events import SILENT
from core.prompts import paragraphs, tagged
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
        user.book_titles(),
        asyncio.to_thread(user.files.names),
        Planner(user.memory, SILENT).reminders.active(),
        user.servers.overview(),
    )
    kinds = {reminder.kind for reminder in planned}
    switches = {
        "web search": user.web,
        "calendar (through the helper)": user.calendar,
    } | {name: kind in kinds for kind, name in _ROUTINES.items()}
    lines = [
        f"Journal: {'their own, and ' if user.has_own_journal else ''}built-in",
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
