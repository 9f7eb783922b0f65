"""Writing in the journal, and connecting one."""

import asyncio

from assistant.session import Session
from core.periods import ALL_TIME, Period
from core.texts import Problem
from tools.journal.personal import PersonalSource


async def note(session: Session, text: str) -> None:
    if not text:
        raise Problem("usage", usage=Problem("usage_note"))
    if session.private:
        raise Problem("private_note")
    await session.person.journal.builtin.add(text, session.written_at, session.incoming.key)
    session.reporter.notice("journal_noted", day=session.today)


async def myjournal(session: Session, argument: str) -> None:
    journal, reporter, sent = session.person.journal, session.reporter, session.incoming.attachments
    source = journal.source
    if sent or argument:
        if not isinstance(source, PersonalSource):
            raise Problem("myjournal_set_by_owner")
        if not sent and argument.lower() in ("off", "выкл"):
            if not await asyncio.to_thread(source.remove):
                raise Problem("myjournal_nothing_sent")
            reporter.notice("myjournal_removed")
            await session.person.memory.summaries.clear()
            await journal.update_index(0)
            return
        if len(sent) != 1:
            raise Problem("myjournal_how")
        if session.private:
            raise Problem("private_note")
        await asyncio.to_thread(source.replace, sent[0].name, sent[0].data)
    reading = await journal.read(ALL_TIME)
    if entries := reading.entries:
        reporter.notice("myjournal_state", count=len(entries), period=Period(entries[0].day, entries[-1].day))
    for warning in reading.warnings:
        reporter.tell(warning)
    if isinstance(source, PersonalSource) and not sent:
        reporter.notice("myjournal_how")
    elif not entries:
        reporter.notice("entries_none")
