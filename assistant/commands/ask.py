"""The commands that lead to an answer from the model."""

from dataclasses import replace
from typing import Any

from assistant.commands.command import Command, UsageError, number_in, on_yes
from assistant.commands.replies import excerpt
from assistant.turn.direct_errand import find_errand
from assistant.turn.run import answer, converse
from assistant.user.context import Context
from core.errors import Problem
from core.events import SILENT, Choice
from memory.queues.mailbox import Mailbox

_MOST_BUTTONS = 10


@on_yes("reading")
async def read_at_a_cost(context: Context, details: dict[str, Any]) -> None:
    [context.stored] = await context.user.memory.archive.get([details["message"]])
    await answer(context, context.stored, agreed=True)


@Command(
    "journal",
    "journal",
    "reads",
    "/journal PERIOD: fetch entries to analyse",
    mcp_may_run=True,
    takes_files=True,
)
async def journal(context: Context, argument: str) -> None:
    if context.conversation.persistent:  # a period that cannot be read is refused before it is stored
        await find_errand(replace(context, reporter=SILENT), context.incoming.text)
    await converse(context)


@Command("helper", "journal", mcp_may_run=True, takes_files=True)
async def helper(context: Context, task: str) -> None:
    if not task:
        raise UsageError
    await converse(context)


@Command("retry", "commands")
async def retry(context: Context, argument: str) -> None:
    """With a number, an answer that is already stored is shown again: it may never have been delivered."""
    conversation = context.conversation
    if argument:
        message = await conversation.question(number_in(argument))
    elif message := await conversation.last_question():
        message = None if any(step.is_answer for step in await conversation.steps(message)) else message
    if message is None:
        raise Problem("nothing_to_retry")
    context.stored = message
    await answer(context, message)


@Command("stop", "commands")
async def stop(context: Context, argument: str) -> None:
    if argument:
        raise UsageError
    memory, reporter = context.user.memory, context.reporter
    dropped = await memory.archive.get(await Mailbox(memory.database, memory.user, "telegram").give_up())
    reporter.notice("waiting_stopped" if dropped else "nothing_waiting")
    for message in dropped[-_MOST_BUTTONS:]:
        reporter.emit(Choice(excerpt(message.text, length=30), f"/retry {message.id}"))


@Command("again", "commands")
async def again(context: Context, argument: str) -> None:
    if argument:
        raise UsageError
    if not (context.user.models and (message := await context.conversation.reopen())):
        raise Problem("nothing_to_answer_again")
    context.stored = message if context.conversation.persistent else None
    await answer(context, message)
