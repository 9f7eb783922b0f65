"""Writing in the journal, and connecting one."""

import asyncio

from assistant.commands.command import Command, UsageError
from assistant.turn import attachments
from assistant.user.context import Context
from assistant.user.incoming import check
from core.errors import Problem
from core.periods import ALL_TIME, Period
from core.prompts import paragraphs
from tools.journal.user_folder import UserFolderSource


@Command("note", "journal", "undoable", "/note TEXT: write in the journal, in their words", takes_files=True)
async def note(context: Context, text: str) -> None:
    incoming, journal = context.incoming, context.user.journal.builtin
    if not (text or incoming.attachments or incoming.attached):
        raise UsageError
    context.conversation.require_storage()
    if not await journal.has(incoming.key):  # a second delivery must not pay for its attachments again
        await journal.add(await _with_attachments(context, text), context.written_at, incoming.key)
    context.reporter.notice("journal_noted", day=context.today)


async def _with_attachments(context: Context, text: str) -> str:
    """What cannot be read is named, and the rest is still written down."""
    # Speech comes first, because the user's own words end at the first attachment's label.
    files = sorted(context.incoming.attachments, key=lambda file: file.kind != "voice")
    results = [await attachments.whole_text(context, file) for file in files]
    problems = [result for result in results if isinstance(result, Problem)]
    parts = [result for result in results if isinstance(result, str)]
    entry = paragraphs(text, *parts, *context.incoming.attached)
    last = problems.pop() if problems and not entry else None
    for problem in problems:
        context.reporter.tell(problem)
    if last:
        raise last
    check(entry)
    return entry


@Command("myjournal", "journal", takes_files=True)
async def myjournal(context: Context, argument: str) -> None:
    journal, reporter, sent = context.user.journal, context.reporter, context.incoming.attachments
    source = journal.source
    if sent or argument:
        if not isinstance(source, UserFolderSource):
            raise Problem("myjournal_set_by_owner")
        if not sent and argument.lower() in ("off", "выкл"):
            if not await asyncio.to_thread(source.remove):
                raise Problem("myjournal_nothing_sent")
            reporter.notice("myjournal_removed")
            await context.user.memory.chunk_cache.clear()
            await journal.update_index(0)
            return
        if len(sent) != 1:
            raise Problem("myjournal_how")
        context.conversation.require_storage()
        await asyncio.to_thread(source.replace, sent[0].name, sent[0].data)
    result = await journal.read(ALL_TIME)
    if entries := result.entries:
        reporter.notice("myjournal_state", count=len(entries), period=Period(entries[0].day, entries[-1].day))
    for warning in result.warnings:
        reporter.tell(warning)
    if isinstance(source, UserFolderSource) and not sent:
        reporter.notice("myjournal_how")
    elif not entries:
        reporter.notice("entries_none")
