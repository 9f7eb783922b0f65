"""Runs a command for the main model. What cannot be undone is only ever proposed."""

import hashlib
from dataclasses import replace
from typing import Any

from assistant.commands import table
from assistant.commands.command import on_yes
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import CommandOutput, Context
from assistant.user.incoming import Incoming, storable
from core.errors import Problem
from core.events import Choice, Event, File, Progress
from core.redaction import without_keys


def usage() -> str:
    return "\n".join(each.model_usage for each in table.COMMANDS.values() if each.model_usage)


async def run(turn: Context, text: str, show: bool) -> CommandOutput:
    """A receipt or a question always reaches the user. What was only read does so with `show`."""
    text = "/" + without_keys(storable(text)).strip().removeprefix("/")
    name, argument = table.recognise(text) or ("", "")
    command = table.COMMANDS.get(name)
    if command is None or not command.model_usage:
        raise Problem("command_users_only" if command else "command_not_listed", name=name)
    effect = command.effect_of(argument)
    output = CommandOutput(name, effect != "reads", show or effect != "reads", command.secret_argument)

    def emit(event: Event) -> None:
        if isinstance(event, Choice) and effect != "reads":  # the way to undo, where there are no buttons too
            event = replace(event, button_only=False)
        output.transcript.add(event)
        if output.shown or isinstance(event, Progress | File):
            turn.reporter.emit(event)

    # The same key when the turn is tried again, so that nothing is written twice.
    key = hashlib.sha256(f"{turn.stored.id} {text}".encode()).hexdigest() if turn.stored else None
    context = replace(
        turn,
        incoming=Incoming(text, key=key, written_at=turn.written_at),
        reporter=replace(turn.reporter, emit=emit),
        by_model=True,
    )
    if effect in ("reads", "undoable") or (effect == "standing" and not turn.outside):
        await table.run(context, name, argument)
    elif command.asks_first:
        while says_yes(argument):
            argument = without_yes(argument)
        await table.run(context, name, argument)
    else:
        question = "command_held" if effect == "standing" else "command_proposed"
        context.reporter.notice(question, command=text, does=command.help(turn.reporter.language))
        context.reporter.ask(await turn.conversation.propose("command", {"name": name, "argument": argument}))
    turn.reporter = replace(turn.reporter, language=context.reporter.language)
    output.outside = context.outside and not turn.outside
    return output


@on_yes("command")
async def _confirmed(context: Context, details: dict[str, Any]) -> None:
    await table.run(context, details["name"], details["argument"])
