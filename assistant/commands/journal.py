"""Writing in the journal, and connecting one."""

import asyncio

from assistant import attachments, intake
from assistant.session import Session
from core.periods import ALL_TIME, Period
from core.prompts import paragraphs
from core.texts import Problem
from tools.journal.personal import PersonalSource


async def note(session: Session, text: str) -> None:
    incoming, journal = session.incoming, session.person.journal.builtin
    if not (text or incoming.attachments or incoming.attached):
        raise Problem("usage", usage=Problem("usage_note"))
    if session.private:
        raise Problem("private_note")
    if not await journal.has(incoming.key):  # a second delivery must not pay for its attachments again
        await journal.add(await _with_attachments(session, text), session.written_at, incoming.key)
    session.reporter.notice("journal_noted", day=session.today)


async def _with_attachments(session: Session, text: str) -> str:
    """What cannot be read is named, and the rest is still written down."""
    # Speech comes first, because the user's own words end at the first attachment's label.
    files = sorted(session.incoming.attachments, key=lambda file: file.kind != "voice")
    results = [await attachments.whole_text(session, file) for file in files]
    problems = [result for result in results if isinstance(result, Problem)]
    parts = [result for result in results if isinstance(result, str)]
    entry = paragraphs(text, *parts, *session.incoming.attached)
    last = problems.pop() if problems and not entry else None
    for problem in problems:
        session.reporter.tell(problem)
    if last:
        raise last
    intake.check(entry)
    return entry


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
