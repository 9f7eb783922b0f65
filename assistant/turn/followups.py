"""Tells the main model, once, of the promises that have come due."""

from assistant.user.context import Context
from core.prompts import prompt, tagged
from memory.archive.messages import StoredMessage
from memory.events import LifeEvent
from memory.working.sittings import SITTING_PAUSE

_MOST = 2


async def due_in(context: Context, message: StoredMessage, before: list[StoredMessage]) -> list[LifeEvent]:
    """None unless the user is talking, in a chat that is stored, and not in answer to a question."""
    if message.origin != "typed" or context.incoming.by_program or not context.conversation.persistent:
        return []
    if before and "?" in before[-1].text and message.time - before[-1].time < SITTING_PAUSE:
        return []
    memory = context.user.memory
    return await memory.followups.due(memory.zone, _MOST)


def hint(context: Context, due: list[LifeEvent]) -> str:
    listed = "\n".join(f"- {promise.as_told(context.user.memory.zone)}" for promise in due)
    return prompt("assistant", "followups", promises=tagged("promises", listed)) if due else ""
