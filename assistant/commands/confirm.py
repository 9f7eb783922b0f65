"""/yes and /no, which answer a confirmation."""

import re
from typing import Any

from assistant.commands.command import Command, confirmations, on_yes
from assistant.turn.agent import announce
from assistant.user.context import Context
from core.errors import Problem
from core.events import Choice

_YES = (
    "yes|yeah|yep|y|ok|okay|sure|go on|go ahead|do it|confirm|delete it|erase it|👍"
    "|да|ага|угу|ок|окей|хорошо|конечно|давай|давайте|продолжай|подтверждаю|удаляй|удали|стирай"
)
_NO = (
    "no|nope|n|cancel|don't|do not|never mind|keep it|no thanks"
    "|нет|не|не надо|не нужно|не стоит|отмена|отмени|оставь"
)


def _only(answers: str) -> re.Pattern[str]:
    return re.compile(rf"(?:please )?(?:(?:{answers}) )+(?:(?:please|пожалуйста) )?")


_ANSWERS = {True: _only(_YES), False: _only(_NO)}
_LONGEST_ANSWER = 40  # characters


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
    if taken is None or taken[0] not in confirmations:
        raise Problem("nothing_to_confirm")
    return taken


async def in_words(context: Context, asked: list[int]) -> bool:
    """Whether the message was a plain yes or no to the confirmations that were just asked."""
    incoming = context.incoming
    if not asked or incoming.forwarded_from is not None or len(incoming.text) > _LONGEST_ANSWER:
        return False
    words = " ".join(re.sub(r"[.,!)]", " ", incoming.text.lower().replace("’", "'")).split()) + " "
    agreed = next((answer for answer, pattern in _ANSWERS.items() if pattern.fullmatch(words)), None)
    if agreed is None:
        return False
    if not agreed:
        for number in asked:
            await context.user.memory.confirmations.take(number)
        context.reporter.notice("cancelled")
    elif len(asked) == 1:
        await yes(context, str(asked[0]))
    else:
        context.reporter.notice("confirm_which")
        for place, number in enumerate(asked, 1):
            context.reporter.emit(Choice(f"{context.reporter.say('confirm')} {place}", f"/yes {number}"))
    return True
