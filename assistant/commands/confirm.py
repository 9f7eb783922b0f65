"""/yes and /no, which answer a confirmation."""

from typing import Any

from assistant.commands.command import Command, confirmations, on_yes
from assistant.turn.agent import announce
from assistant.user.context import Context
from core.errors import Problem

_AGREEMENTS = ("yes", "ok", "okay", "sure", "go on", "go ahead", "да", "ок", "давай", "продолжай", "ага")


@on_yes("note")
async def _write_note(context: Context, details: dict[str, Any]) -> None:
    version = await context.user.memory.notes.write(details["number"], details["text"], details["message"])
    announce(version, context.reporter)


@Command("yes", "commands", cancellable=False)
async def yes(context: Context, argument: str) -> None:
    kind, details = await _take(context, argument)
    await confirmations[kind](context, details)


@Command("no", "commands")
async def no(context: Context, argument: str) -> None:
    await _take(context, argument)
    context.reporter.notice("cancelled")


async def _take(context: Context, argument: str) -> tuple[str, dict[str, Any]]:
    valid = not argument or (argument.isdecimal() and len(argument) < 12)
    taken = (
        await context.user.memory.confirmations.take(int(argument) if argument else None) if valid else None
    )
    if taken is None:
        raise Problem("nothing_to_confirm")
    return taken


async def in_words(context: Context) -> bool:
    """Take a plain "yes" as the answer, when the question about a cost is the last thing that was said."""
    incoming, memory = context.incoming, context.user.memory
    if incoming.forwarded_from is not None or incoming.text.lower().strip(" .!") not in _AGREEMENTS:
        return False
    waiting, said = await memory.confirmations.latest(), await memory.archive.latest("user")
    if not said or waiting != ("reading", {"message": said.id}):
        return False
    await yes(context, "")
    return True
