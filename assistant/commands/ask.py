"""Ordinary messages, and the commands that lead to an answer from the model."""

from typing import Any

from assistant.commands import search
from assistant.commands.replies import offer
from assistant.turn import agent, attachments
from assistant.turn.direct_errand import DirectErrand, direct_errand_of, says_yes
from assistant.user.context import Context
from core.errors import Problem
from core.periods.period import span
from helper.errand import CostNeedsConfirmation
from memory.archive.messages import StoredMessage


async def converse(context: Context) -> None:
    if not context.incoming.attachments or await attachments.take_in(context):
        await _answer(context, await context.store())


async def _answer(context: Context, message: StoredMessage, agreed: bool = False) -> None:
    # Worked out from the stored message, so that /retry starts the same errand.
    typed = message.own_words if message.origin == "typed" else ""
    direct = _opening(context, typed)
    if context.user.models:
        try:
            async with context.user.memory.working.lock():
                await agent.answer(context, message, direct, agreed or says_yes(typed))
        except CostNeedsConfirmation as question:
            await _ask_about_cost(context, message, question)
    elif direct and direct.periods:
        context.reporter.notice("no_model_journal")
        await search.entries(context, span(direct.periods))
    else:
        context.reporter.notice("no_model" if context.stored else "no_model_private")
        await search.matches(context, direct.task if direct else message.text, unasked=message)


def _opening(context: Context, text: str) -> DirectErrand | None:
    return direct_errand_of(text, context.runtime.settings.helper_words, context.today)


async def _ask_about_cost(context: Context, message: StoredMessage, question: CostNeedsConfirmation) -> None:
    context.reporter.tell(question)
    if context.private:
        context.reporter.notice("reading_costly_private")
        return
    action = await context.user.memory.confirmations.propose("reading", {"message": message.id})
    offer(context, "confirm", f"/yes {action}")
    offer(context, "cancel", f"/no {action}")


async def read_at_a_cost(context: Context, details: dict[str, Any]) -> None:
    [context.stored] = await context.user.memory.archive.get([details["message"]])
    await _answer(context, context.stored, agreed=True)


async def journal(context: Context, argument: str) -> None:
    _opening(context, context.incoming.text)  # a mistyped period is refused before it is stored
    await converse(context)


async def helper(context: Context, task: str) -> None:
    if not task:
        raise Problem("usage", usage=Problem("usage_helper"))
    await converse(context)


async def retry(context: Context, argument: str) -> None:
    archive = context.user.memory.archive
    message = None if context.private else await archive.latest("user")
    if message is None or (await archive.turn(message))[-1].is_answer:
        raise Problem("nothing_to_retry")
    context.stored = message
    await _answer(context, message)
