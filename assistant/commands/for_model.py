"""Runs a command for the main model. What cannot be undone is only ever proposed."""

import hashlib
from dataclasses import replace
from typing import Any

from assistant.commands import table
from assistant.commands.command import on_yes
from assistant.commands.routine import MAY_RUN
from assistant.user.context import CommandOutput, Context
from assistant.user.incoming import Incoming
from core import trace
from core.errors import Problem
from core.events import Choice, Event, File, Progress


def usage() -> str:
    return "\n".join(each.model_usage for each in table.COMMANDS.values() if each.model_usage)


async def run(turn: Context, text: str, show: bool) -> CommandOutput:
    """A receipt or a question always reaches the user. What was only read does so with `show`."""
    name, argument = table.recognise(text) or ("", "")
    command = table.COMMANDS.get(name)
    if command is None or not command.model_usage:
        raise Problem("command_users_only" if command else "command_not_listed", name=name)
    effect, in_routine = command.effect_of(argument), trace.routine() is not None
    if in_routine and effect == "standing":
        raise Problem("routine_by_routine")
    # The receipt for a reminder or a switch holds nothing that the user has not just said.
    private = effect == "reads" or command.page in ("journal", "analysis", "memory")
    output = CommandOutput(
        name, effect != "reads", show or effect != "reads", command.secret_argument, private
    )

    def emit(event: Event) -> None:
        if isinstance(event, Choice) and effect != "reads":  # the way to undo, where there are no buttons too
            event = replace(event, button_only=False)
        output.transcript.add(event)
        if output.shown or isinstance(event, Progress | File):
            turn.reporter.emit(event)

    # The same key when the turn is tried again, so that nothing is written twice.
    key = hashlib.sha256(f"{turn.stored.id} {text}".encode()).hexdigest() if turn.stored else None
    # A reading starts clean, so that its result is marked even if older outside text is in view.
    outside = turn.outside and effect != "reads"
    context = replace(
        turn,
        incoming=Incoming(text, key=key, written_at=turn.written_at, in_telegram=turn.incoming.in_telegram),
        reporter=replace(turn.reporter, emit=emit),
        by_model=True,
        outside=outside,
    )
    attended = not turn.incoming.by_program  # or the receipt and its undo would never reach the user
    is_safe = effect == "undoable" or (effect == "standing" and not outside)
    if in_routine:  # its receipts do reach the user, but later
        may_change = name in MAY_RUN and not outside
    else:
        may_change = (is_safe and attended) or (effect == "destructive" and command.asks_first)
    if effect == "reads" or may_change:
        await table.run(context, name, argument)
    else:
        question = "command_held" if effect == "standing" and attended else "command_proposed"
        context.reporter.notice(question, command=text, does=command.help(turn.reporter.language))
        context.reporter.ask(await turn.conversation.propose("command", {"name": name, "argument": argument}))
    turn.reporter = replace(turn.reporter, language=context.reporter.language)
    output.outside = context.outside and not outside
    return output


@on_yes("command")
async def _confirmed(context: Context, details: dict[str, Any]) -> None:
    name, argument = details["name"], details["argument"]
    context.incoming = replace(context.incoming, text=f"/{name} {argument}")  # as if they had typed it
    await table.run(context, name, argument)
