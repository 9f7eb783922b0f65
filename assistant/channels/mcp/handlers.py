"""What another program can do for a user. Only `ask` and the search for facts call a model."""

import asyncio
from dataclasses import dataclass

from assistant.commands.table import COMMANDS, recognise
from assistant.user.backend import Backend
from assistant.user.incoming import Incoming, check, storable
from assistant.user.services import UserServices
from core import clock, tokens
from core.errors import Problem
from core.events import Notice, Reporter
from core.periods import parse_period
from core.prompts import paragraphs
from core.redaction import without_keys
from core.transcript import Transcript
from memory.archive.imports import ImportedMessage, text_hash
from memory.archive.messages import attached
from memory.recall.search import ASKED_RECALL
from tools.journal.entries import Entry
from tools.journal.journal import heading, why_empty

RESULT_TOKENS = 6000
LONGEST_MEMORY, _LONGEST_QUERY = 4000, 2000  # characters
_PASSAGES = 8
_INDEX_SECONDS = 5.0
_CHAT = "MCP"


@dataclass(frozen=True)
class McpHandlers:
    backend: Backend
    user: UserServices
    reporter: Reporter

    async def recall(self, query: str, period: str) -> str:
        query, memory = _checked(query)[:_LONGEST_QUERY], self.user.memory
        days = parse_period(period, clock.today(memory.zone)) if period.strip() else None
        shortfall = await memory.index.freshen(self.reporter, _INDEX_SECONDS)
        found = await memory.recall.search(query, ASKED_RECALL, period=days)
        remark = shortfall.say(self.reporter.language) if shortfall else ""
        return paragraphs(found.text or self.reporter.say("nothing_found"), remark)

    async def remember(self, text: str) -> str:
        """Kept like an imported message: searchable, but never an instruction to the assistant."""
        memory, given = self.user.memory, _checked(text)
        if not self.user.conversation.persistent:
            raise Problem("private_note")
        if len(given) > LONGEST_MEMORY:
            raise Problem("message_too_long", limit=LONGEST_MEMORY)
        text = without_keys(given)
        key = text_hash(f"{_CHAT} {clock.today(memory.zone)} {text}")  # a call that is repeated adds nothing
        record = ImportedMessage(_CHAT, clock.now(), "user", "", text, title=_CHAT, given_key=key)
        if (await memory.imports.add([record])).forgotten:
            raise Problem("mcp_was_forgotten")
        await memory.imports.allow_mining(key)
        self.user.resume_work()
        return paragraphs(
            self.reporter.say("mcp_remembered"), self.reporter.say("key_removed") if text != given else ""
        )

    async def search_books(self, query: str, book: str, author: str) -> str:
        query, library, seen = _checked(query)[:_LONGEST_QUERY], self.user.library, Transcript()
        if await library.is_empty():
            raise Problem("library_empty", folder=library.folder)
        shortfall = await self.user.sync_library(
            Reporter(
                self.reporter.language,
                lambda e: (seen.add if isinstance(e, Notice) else self.reporter.emit)(e),
            )
        )
        if shortfall:
            seen.add(Notice(shortfall.say(self.reporter.language)))
        passages = await library.search(query, _PASSAGES, book=book, author=author)
        found = tokens.take([f"[{passage.source}]\n{passage.text}" for passage in passages], RESULT_TOKENS)
        return paragraphs(*found or [self.reporter.say("nothing_found")], seen.remarks)

    async def read_journal(self, period: str, page: int) -> str:
        say = self.reporter.say
        days = parse_period(period, clock.today(self.user.memory.zone))
        self.reporter.progress("reading_journal", period=days)
        result = await self.user.journal.read_available(days)
        warnings = tokens.clip("\n".join(w.say(self.reporter.language) for w in result.warnings), 200)
        if not result.entries:
            return paragraphs(why_empty(days, result).say(self.reporter.language), warnings)
        pages = await asyncio.to_thread(_pages, result.entries)
        if not 1 <= page <= len(pages):
            raise Problem("mcp_no_page", pages=len(pages))
        place = say("mcp_page", page=page, pages=len(pages)) if len(pages) > 1 else ""
        return paragraphs(pages[page - 1], place, warnings)

    async def ask(self, text: str) -> str:
        text, memory = _checked(text), self.user.memory
        name, _ = recognise(text) or ("", "")
        if name and not (name in COMMANDS and COMMANDS[name].mcp_may_run):
            raise Problem("mcp_no_commands")
        if (
            not self.user.conversation.persistent
        ):  # the answer would draw on that chat, and the program would keep it
            raise Problem("mcp_private_chat")
        # The mark makes the turn treat it as outside text, so that a note or a reminder needs a confirmation.
        incoming = Incoming(
            text,
            attached=(attached("by the system: sent through MCP by the user's program"),),
            by_program=True,
        )
        seen = await self.backend.take_turn(incoming, memory.user, self.reporter.emit)
        if seen.failure:
            raise Problem("verbatim", text=seen.failure)
        confirm = ""
        if any(choice.command.startswith("/yes") for choice in seen.choices):
            confirm = self.reporter.say("mcp_confirm_elsewhere")
            await self.backend.notify(memory.user, [*map(Notice, seen.notices), *seen.choices])
        rest = tokens.clip(paragraphs(seen.remarks, seen.file_lines), RESULT_TOKENS // 4)
        return paragraphs(tokens.clip(seen.answer.strip(), RESULT_TOKENS - tokens.count(rest)), rest, confirm)


def _checked(text: str) -> str:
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
