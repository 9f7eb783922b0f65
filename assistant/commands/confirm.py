"""/yes and /no, which answer a confirmation."""

import re
from dataclasses import replace
from typing import Any

from assistant.commands.command import Command, confirmations, on_yes, refusals
from assistant.turn.agent import announce
from assistant.turn.command_tool import question_status
from assistant.user.context import Context
from core.errors import Problem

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
    await _answer(context, [_number(argument)], agreed=True)


@Command("no", "commands")
async def no(context: Context, argument: str) -> None:
    await _answer(context, [_number(argument)], agreed=False)


def _number(argument: str) -> int | None:
    if argument and not (argument.isdecimal() and len(argument) < 12):
        raise Problem("nothing_to_confirm")
    return int(argument) if argument else None


async def _answer(context: Context, numbers: list[int | None], agreed: bool) -> None:
    memory = context.user.memory
    found = [await memory.confirmations.take(number) for number in numbers]
    if not (taken := [each for each in found if each and each.kind in confirmations]):
        raise Problem("nothing_to_confirm")
    incoming = context.incoming
    for place, (number, kind, details) in enumerate(taken):
        if place:  # each may begin a turn of its own
            context.incoming, context.stored = replace(incoming, key=None), None
        if agreed:
            await confirmations[kind](context, details)
        elif kind in refusals:
            await refusals[kind](context, details)
        await memory.archive.amend_results(question_status(number), question_status(number, agreed))
    if not agreed:
        context.reporter.notice("cancelled")


async def in_words(context: Context, asked: list[int]) -> bool:
    """Whether the message was a plain yes or no to the confirmations that were just asked."""
    incoming = context.incoming
    if not asked or incoming.forwarded_from is not None or len(incoming.text) > _LONGEST_ANSWER:
        return False
    words = " ".join(re.sub(r"[.,!)]", " ", incoming.text.lower().replace("’", "'")).split()) + " "
    agreed = next((answer for answer, pattern in _ANSWERS.items() if pattern.fullmatch(words)), None)
    if agreed is None:
        return False
    await _answer(context, list(asked), agreed)
    return True
