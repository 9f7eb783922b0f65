"""An ordinary message: stored, then answered by the model or, with no model, by search."""

from assistant.turn import agent, attachments, no_model
from assistant.turn.direct_errand import DirectErrand, find_errand, says_yes
from assistant.user.context import Context
from core.errors import TransientModelError
from core.periods.period import union
from helper.errand import CostNeedsConfirmation
from memory.archive.messages import StoredMessage


async def converse(context: Context) -> None:
    if not context.incoming.attachments or await attachments.take_in(context):
        await answer(context, await context.store())


async def answer(
    context: Context, message: StoredMessage, agreed: bool = False, direct: DirectErrand | None = None
) -> None:
    if context.incoming.behind and context.may_wait:
        raise TransientModelError("provider_awaited")
    # Worked out from the stored message, so that /retry starts the same errand.
    typed = message.own_words if message.origin in ("typed", "routine") else ""
    direct = direct or await find_errand(context, typed, context.settings.helper_words)
    if context.user.models:
        try:
            async with context.user.memory.working.lock():
                await agent.answer(context, message, direct, agreed or says_yes(typed))
        except CostNeedsConfirmation as question:
            await _ask_about_cost(context, message, question)
    elif direct and direct.periods:
        context.reporter.notice("no_model_journal")
        await no_model.entries(context, union(direct.periods))
    else:
        context.reporter.notice("no_model" if context.stored else "no_model_private")
        await no_model.matches(context, direct.task if direct else message.text, unasked=message)


async def _ask_about_cost(context: Context, message: StoredMessage, question: CostNeedsConfirmation) -> None:
    context.reporter.tell(question)
    if context.stored:
        await context.ask_to_confirm("reading", {"message": message.id})
    else:
        context.reporter.notice("reading_costly_private")
