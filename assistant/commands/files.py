"""/files: the documents, tables and transcripts that the user sent."""

import asyncio
from typing import Any

from assistant.commands.command import Command, UsageError, on_yes, when
from assistant.commands.forget import after_removal
from assistant.commands.replies import day_of
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from tools.files import SentFile, size_text

_SHOWN = 50


@Command("files", "attachments", when("remove", "destructive"), "/files [remove NAME]", asks_first=True)
async def files(context: Context, argument: str) -> None:
    verb, _, name = without_yes(argument).partition(" ")
    if verb.lower() == "remove":
        await _ask_to_remove(context, name.strip(), says_yes(argument))
    else:
        await _list(context, argument.strip())


async def _list(context: Context, part: str) -> None:
    say = context.reporter.say
    found = await asyncio.to_thread(context.user.files.listing, part)
    if not found:
        context.reporter.show(say("file_unknown", name=part[:80]) if part else say("files_none"))
        return
    more = [say("files_more", count=len(found) - _SHOWN)] if len(found) > _SHOWN else []
    context.reporter.show(*(_line(context, file) for file in found[:_SHOWN]), *more, "", say("files_hint"))


async def _ask_to_remove(context: Context, name: str, confirmed: bool) -> None:
    user = context.user
    await user.memory.confirmations.withdraw("remove_file")  # a bare /yes must not confirm an old one
    if not name:
        raise UsageError
    path = await asyncio.to_thread(user.files.find, name)
    if confirmed:
        await _remove(context, {"name": path.name})
        return
    file = await asyncio.to_thread(SentFile.at, path)
    context.reporter.notice("files_remove_ask", file=_line(context, file))
    await context.ask_to_confirm("remove_file", {"name": path.name}, "remove")


@on_yes("remove_file")
async def _remove(context: Context, details: dict[str, Any]) -> None:
    await asyncio.to_thread(context.user.files.remove, details["name"])
    remarks = await after_removal(context, f"/forget --file {details['name']}")
    context.reporter.show(context.reporter.say("files_removed", name=details["name"]), *remarks)


def _line(context: Context, file: SentFile) -> str:
    return f"{file.name} ({size_text(file.size, context.reporter.language)}, {day_of(context, file.time)})"
