"""The line that stands for an old tool result, and the call that brings the result back."""

import re
from collections.abc import Sequence
from dataclasses import replace

from core.messages import Message, ToolCall
from memory.archive.messages import Archive, StoredMessage


def as_line(result: Message) -> Message:
    """The call before it says what it was. With no id, it does not count as being in the model's view."""
    line = f'[Result left out. If you need it, recall("#{result.id}") brings it back without a new reading.]'
    return replace(result, text=line, id=None)


def number_in(query: object) -> int | None:
    match = re.fullmatch(r"#(\d{1,15})", str(query).strip())
    return int(match[1]) if match else None


def asked_for(calls: Sequence[ToolCall]) -> dict[str, int]:
    """The numbers of the results that these calls bring back, by the calls' ids."""
    recalls = (call for call in calls if call.name == "recall")
    return {call.id: number for call in recalls if (number := number_in(call.arguments.get("query")))}


async def load(archive: Archive, numbers: Sequence[int]) -> dict[int, StoredMessage]:
    found = await archive.get(numbers) if numbers else []
    return {message.id: message for message in found if message.role == "tool" and message.text}


async def filled_in(archive: Archive, messages: Sequence[StoredMessage]) -> list[StoredMessage]:
    """What was brought back is stored as its number alone, so that /forget has no copy to miss."""
    numbers = asked_for([call for message in messages for call in message.calls])
    originals = await load(archive, list(numbers.values()))
    return [
        replace(message, text=original.text, origin=original.origin)
        if (original := originals.get(numbers.get(message.call_id, 0)))
        else message
        for message in messages
    ]
