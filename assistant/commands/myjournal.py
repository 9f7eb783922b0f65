"""/myjournal: connecting a file as the journal."""

import asyncio
from typing import Any

from assistant.commands.command import Command, on_no, on_yes
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from assistant.user.incoming import Attachment
from core.errors import Problem
from core.periods import Period
from tools.journal.entries import JournalCount
from tools.journal.user_folder import UserFolderSource

# These tell the owner where to point ZAPISKI_JOURNAL. For a file that was sent, a guest's sentence is right.
_ABOUT_THE_SETTING = (
    "journal_kind_unsupported",
    "journal_encrypted",
    "journal_zip_method",
    "journal_too_many_files",
)


@Command("myjournal", "journal", takes_files=True)
async def myjournal(context: Context, argument: str) -> None:
    sent, word = context.incoming.attachments, without_yes(argument).lower()
    if not (sent or word):
        await _report(context, with_help=True)
        return
    source = _own_folder(context)
    if len(sent) == 1:
        await _receive(context, source, sent[0], agreed=says_yes(argument))
    elif not sent and word in ("off", "выкл"):
        await _remove(context, source)
    elif not sent and word in ("undo", "отмена", "отменить"):
        await _go_back(context, source)
    else:
        raise Problem("myjournal_how")


def _own_folder(context: Context) -> UserFolderSource:
    if not isinstance(source := context.user.journal.source, UserFolderSource):
        raise Problem("myjournal_set_by_owner")
    return source


async def _receive(context: Context, source: UserFolderSource, file: Attachment, agreed: bool) -> None:
    context.conversation.require_storage()
    present = await asyncio.to_thread(source.path)
    if await asyncio.to_thread(lambda: present and present.is_file() and present.read_bytes() == file.data):
        await _report(context)
        return
    try:
        new = await asyncio.to_thread(source.hold, file.name, file.data)
    except Problem as problem:
        if problem.key in _ABOUT_THE_SETTING:
            raise Problem(f"guest_{problem.key}", **problem.values) from problem
        raise
    await context.user.memory.confirmations.withdraw("journal")
    if agreed or not present:
        await _connect(context, source)
        return
    try:
        old = _summary(await asyncio.to_thread(source.count))
    except Problem as problem:
        old = problem
    context.reporter.notice(
        "myjournal_ask", old_name=present.name, old=old, name=file.name, new=_summary(new)
    )
    await context.ask_to_confirm(
        "journal", {"file": await asyncio.to_thread(source.held)}, "myjournal_replace"
    )


@on_yes("journal")
async def _confirmed(context: Context, details: dict[str, Any]) -> None:
    context.conversation.require_storage()
    source = _own_folder(context)
    if await asyncio.to_thread(source.held) != details["file"]:
        raise Problem("myjournal_send_again")
    await _connect(context, source)


@on_no("journal")
async def _declined(context: Context, details: dict[str, Any]) -> None:
    source = _own_folder(context)
    if await asyncio.to_thread(source.held) == details["file"]:
        await asyncio.to_thread(source.discard)


async def _connect(context: Context, source: UserFolderSource) -> None:
    await asyncio.to_thread(source.connect)
    context.reporter.notice("myjournal_connected")
    await _report(context)
    if await asyncio.to_thread(source.previous):
        context.reporter.offer("undo", "/myjournal undo")


async def _go_back(context: Context, source: UserFolderSource) -> None:
    context.conversation.require_storage()
    if not await asyncio.to_thread(source.previous):
        raise Problem("myjournal_no_previous")
    await asyncio.to_thread(source.go_back)
    context.reporter.notice("myjournal_back")
    await _report(context)


async def _remove(context: Context, source: UserFolderSource) -> None:
    if not await asyncio.to_thread(source.remove):
        raise Problem("myjournal_nothing_sent")
    context.reporter.notice("myjournal_removed")
    await context.user.memory.chunk_cache.clear()
    await context.user.journal.update_index(0)


async def _report(context: Context, with_help: bool = False) -> None:
    journal, reporter = context.user.journal, context.reporter
    count = await journal.count_available()
    if count.days:
        reporter.tell(_summary(count))
    for warning in count.warnings:
        reporter.tell(warning)
    if with_help and isinstance(journal.source, UserFolderSource):
        reporter.notice("myjournal_how")
    elif not count.days:
        reporter.notice("entries_none")


def _summary(count: JournalCount) -> Problem:
    if not (days := count.days):
        return Problem("entries_none")
    return Problem("myjournal_state", count=days.total(), period=Period(min(days), max(days)))
