"""`zapiski import`: old chats into the archive, and on request into facts."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from assistant.user import incoming
from assistant.user.services import UserServices
from core.errors import Problem
from core.events import Reporter
from core.redaction import without_keys
from helper.extraction import facts
from memory.archive.imports import ImportedMessage
from tools.chat_exports import read_history
from tools.chat_exports.state import ImportState

_AT_ONCE = 500


async def import_history(
    user: UserServices, path: Path, me: str, reporter: Reporter, own_bot: str = "", date_order: str = ""
) -> None:
    state = ImportState(user.memory.zone, me, own_bot, date_order)
    share = 0.0

    def on_progress(fraction: float) -> None:
        nonlocal share
        share = fraction

    records = _prepared(read_history(path, state, on_progress), state)
    total = added = forgotten = edited = mine = 0
    chats, others = set(), Counter[str]()
    while batch := await asyncio.to_thread(lambda: list(islice(records, _AT_ONCE))):
        done = await user.memory.imports.add(batch, user_named=bool(me))
        total, added = total + len(batch), added + done.new
        forgotten, edited = forgotten + done.forgotten, edited + done.edited
        mine += sum(record.role == "user" for record in batch)
        chats |= {record.chat for record in batch}
        others.update(record.speaker for record in batch if record.role == "other" and not record.forwarded)
        reporter.progress("import_progress", count=total, percent=int(100 * share))
    for note in state.notes:
        reporter.tell(note)
    if state.own_chat:
        reporter.notice("import_own_chat", count=state.own_chat)
    elif not (total or state.without_text or state.notes):
        reason = state.faults[0] if state.faults else ""
        raise Problem("import_unknown_because" if reason else "import_unknown", name=path.name, reason=reason)
    for fault in state.faults:
        reporter.tell(fault)
    known = total - added - forgotten - edited
    counts = {"known": known, "forgotten": forgotten, "empty": state.without_text, "bad": state.bad}
    reporter.notice("import_done", added=added, chats=len(chats), **counts)
    if edited:
        reporter.notice("import_edited", count=edited)
    if others and not mine:
        reporter.notice("import_who", names=", ".join(name for name, _ in others.most_common(5)))


def _prepared(records: Iterator[ImportedMessage], state: ImportState) -> Iterator[ImportedMessage]:
    """Cleaned like any other message. The same words twice in one second are two messages."""
    repeats, moment = Counter[str](), None
    for record in records:
        text = _cleaned(record.text)
        if not text:
            state.without_text += 1
        elif len(text) > incoming.LONGEST_MESSAGE:
            state.fault(str(record.time), Problem("message_too_long", limit=incoming.LONGEST_MESSAGE))
        else:
            if moment != (moment := (record.chat, round(record.time.timestamp()))):
                repeats.clear()
            speaker, title = (
                " ".join(incoming.storable(str(n)).split())[:100] for n in (record.speaker, record.title)
            )
            chat, raw_text = incoming.storable(record.chat), record.raw_text and _cleaned(record.raw_text)
            record = replace(record, text=text, raw_text=raw_text, speaker=speaker, title=title, chat=chat)
            key = record.key
            yield replace(record, repeat=repeats[key])
            repeats[key] += 1


def _cleaned(text: str) -> str:
    return without_keys(incoming.storable(text)).strip()


async def mining_estimate(user: UserServices) -> tuple[int, float]:
    """How many imported messages wait to be mined, and roughly what that would cost."""
    count, characters = await user.memory.imports.unmined()
    if not user.models:
        raise Problem("import_needs_model")
    return count, facts.cost_of(user.models.helper.price, count, characters)
