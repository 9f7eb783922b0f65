"""What another program can do for a user. Only `ask` and the search for facts call a model."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from assistant import commands, dispatch
from assistant.turn.agent import ASKED_RECALL
from assistant.user.context import Incoming
from assistant.user.incoming import check, storable
from assistant.user.services import UserServices
from assistant.wiring import Runtime
from core import clock, tokens
from core.errors import Problem
from core.events import Notice, Reporter
from core.periods import parse_period
from core.prompts import paragraphs
from core.redaction import without_keys
from core.transcript import Transcript
from memory.archive.imports import ImportedMessage, digest
from memory.archive.messages import MINING_TRIES, attached
from memory.sql.schema import messages
from memory.sql.store import Rows, Store, writes
from tools.journal.entries import Entry
from tools.journal.journal import heading, why_empty

RESULT_TOKENS = 6000
LONGEST_MEMORY, _LONGEST_QUERY = 4000, 2000  # characters
_PASSAGES = 8
_INDEX_PATIENCE = 20.0  # seconds
_CHAT = "MCP"
_QUESTIONS = ("journal", "helper")  # the only commands: a program must not confirm, erase or make tokens


class _Mining(Store):
    @writes
    def allow(self, db: Rows, key: str) -> None:
        db.change(messages, messages.c.key == key, messages.c.mining_tries < 0, mining_tries=MINING_TRIES)


@dataclass(frozen=True)
class McpHandlers:
    runtime: Runtime
    person: UserServices
    reporter: Reporter
    private: bool

    async def recall(self, query: str, period: str) -> str:
        query, memory = _needed(query)[:_LONGEST_QUERY], self.person.memory
        days = parse_period(period, clock.today(memory.zone)) if period.strip() else None
        self.person.indexing.start()
        complete = await self.person.indexing.wait(self.reporter, _INDEX_PATIENCE)
        found = await memory.recall.search(query, ASKED_RECALL, period=days)
        remark = "" if complete else self.reporter.say("mcp_still_indexing")
        return paragraphs(found.text or self.reporter.say("nothing_found"), remark)

    async def remember(self, text: str) -> str:
        """Kept like an imported message: searchable, but never an instruction to the assistant."""
        memory, given = self.person.memory, _needed(text)
        if self.private:
            raise Problem("private_note")
        if len(given) > LONGEST_MEMORY:
            raise Problem("message_too_long", limit=LONGEST_MEMORY)
        text = without_keys(given)
        key = digest(f"{_CHAT} {clock.today(memory.zone)} {text}")  # a call that is repeated adds nothing
        record = ImportedMessage(_CHAT, clock.now(), "user", "", text, title=_CHAT, given_key=key)
        if (await memory.imports.add([record])).forgotten:
            raise Problem("mcp_was_forgotten")
        await _Mining(memory.database, memory.user).allow(key)
        self.person.resume_work()
        return paragraphs(
            self.reporter.say("mcp_remembered"), self.reporter.say("key_removed") if text != given else ""
        )

    async def search_books(self, query: str, book: str, author: str) -> str:
        query, library, seen = _needed(query)[:_LONGEST_QUERY], self.person.library, Transcript()
        if await library.is_empty():
            raise Problem("library_empty", folder=library.folder)
        await self.person.sync_library(
            Reporter(
                self.reporter.language,
                lambda e: (seen.add if isinstance(e, Notice) else self.reporter.emit)(e),
            )
        )
        passages = await library.search(query, _PASSAGES, book=book, author=author)
        found = tokens.take([f"[{passage.source}]\n{passage.text}" for passage in passages], RESULT_TOKENS)
        return paragraphs(*found or [self.reporter.say("nothing_found")], seen.remarks)

    async def read_journal(self, period: str, page: int) -> str:
        say = self.reporter.say
        days = parse_period(period, clock.today(self.person.memory.zone))
        self.reporter.progress("reading_journal", period=days)
        reading = await self.person.journal.read(days)
        warnings = tokens.clip("\n".join(w.say(self.reporter.language) for w in reading.warnings), 200)
        if not reading.entries:
            return paragraphs(why_empty(days, reading).say(self.reporter.language), warnings)
        pages = await asyncio.to_thread(_pages, reading.entries)
        if not 1 <= page <= len(pages):
            raise Problem("mcp_no_page", pages=len(pages))
        place = say("mcp_page", page=page, pages=len(pages)) if len(pages) > 1 else ""
        return paragraphs(pages[page - 1], place, warnings)

    async def ask(self, text: str) -> str:
        text, memory = _needed(text), self.person.memory
        if (command := commands.recognise(text)) and command[0] not in _QUESTIONS:
            raise Problem("mcp_no_commands")
        if self.private:  # the answer would draw on that chat, and the program would keep it
            raise Problem("mcp_private_chat")
        # The mark makes the turn treat it as outside text, so that a note or a reminder needs a confirmation.
        incoming = Incoming(
            text,
            attached=(attached("by the system: sent through MCP by the user's program"),),
            by_program=True,
        )
        seen = Transcript()
        async with aclosing(dispatch.reply(self.runtime, incoming, memory.user)) as events:
            async for event in events:
                seen.add(event)
                self.reporter.emit(event)
        if seen.failure:
            raise Problem("verbatim", text=seen.failure)
        confirm = ""
        if any(choice.command.startswith("/yes") for choice in seen.choices):
            confirm = self.reporter.say("mcp_confirm_elsewhere")
            await memory.notifications.post([*map(Notice, seen.notices), *seen.choices])
            self.person.news.set()
        rest = tokens.clip(paragraphs(seen.remarks, seen.file_lines), RESULT_TOKENS // 4)
        return paragraphs(tokens.clip(seen.answer.strip(), RESULT_TOKENS - tokens.count(rest)), rest, confirm)


def _needed(text: str) -> str:
    text = storable(text).strip()
    check(text)
    return text


def _pages(entries: list[Entry]) -> list[str]:
    """Each part of a long entry has the entry's heading."""
    pages: list[list[str]] = [[]]
    room = RESULT_TOKENS
    for entry in entries:
        title = f"[{tokens.clip(heading(entry), 300)}]"
        for part in tokens.split(entry.text, RESULT_TOKENS - 320) or [""]:
            size = tokens.count(text := f"{title}\n{part}") + 1
            if size > room:
                pages.append([])
                room = RESULT_TOKENS
            pages[-1].append(text)
            room -= size
    return [paragraphs(*page) for page in pages]
