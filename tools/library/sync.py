"""Syncs a library with its folders, in small steps, so that a kill loses only the current one."""

import asyncio
import hashlib
import logging
import os
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.errors import Problem
from core.events import Progress, Reporter
from memory.search.index import Index
from memory.search.terms import words
from memory.search.vectors import IndexPaused
from tools.library.catalogue import Book, Catalogue, Exclusion
from tools.library.changes import FolderChanges, find_changes, is_current
from tools.library.document import Document, Section
from tools.library.folder import SENT, BookFile, Folders, file_at, size_in
from tools.library.formats.isolated import parser, read_isolated
from tools.library.formats.title_guess import named
from tools.library.notifications import batches
from tools.library.passages import cut
from tools.library.phrases import word_codes
from tools.sandbox import Child

log = logging.getLogger(__name__)
COPY_SECONDS = 60.0  # how long to wait for a file that is being copied when there is nothing else to do
_RESCAN_SECONDS = 3.0  # between scans of the folder, while there is work
_POLL_SECONDS = 0.25
_QUICK_BYTES = 5_000_000  # a larger file may be a scan, which can take an hour


@dataclass
class Activity:
    """The state of this process's sync, for those who watch it or wait for it."""

    started: asyncio.Event = field(default_factory=asyncio.Event)
    running: bool = False
    progress: Progress | None = None
    searchable_as_of: float = 0  # what was in the folders at this monotonic time can be found by its words


@dataclass
class LibrarySync:
    """One run, under the user's lease."""

    folders: Folders
    catalogue: Catalogue
    index: Index
    reporter: Reporter
    activity: Activity
    _paused: IndexPaused | None = None
    _parser: Child = field(default_factory=parser)

    async def run(self) -> None:
        async with aclosing(self._parser):
            await self._run()

    async def _run(self) -> None:
        last_work = time.monotonic()
        while True:
            scanned = time.monotonic()
            changes = await find_changes(self.folders, self.catalogue)
            for book, file in changes.moved:
                await self._retitle(book, file)
            if await self._work(changes, scanned):
                last_work = time.monotonic()
            elif changes.copying and time.monotonic() - last_work < COPY_SECONDS:
                self.reporter.progress("shelving_copying", name=changes.copying[0].removeprefix(SENT))
                await asyncio.sleep(_POLL_SECONDS)
            else:
                break
        if changes.problem:
            self.reporter.tell(changes.problem)
        if self._paused:
            raise self._paused

    async def _work(self, changes: FolderChanges, scanned: float) -> bool:
        """Reads and indexes until the next scan is due. False if there was nothing to do."""
        until, worked = time.monotonic() + _RESCAN_SECONDS, False
        await self.index.erase_forgotten()
        if any(book.length for book in await self.catalogue.books()):
            await self.index.check()
        while not worked or time.monotonic() < until:
            books = await self.catalogue.books()
            if any(book.waiting for book in books) and await self._add_words():
                worked = True
                continue
            unread = [book for book in books if book.unread and is_current(book, changes.files)]
            left = unread + [book for book in books if book.waiting and not self._paused]
            if not left:
                break
            # A book just sent does not wait for a backlog, and no quick reading waits for vectors.
            quick = [book for book in unread if size_in(book.stamp) < _QUICK_BYTES]
            book = min(batches(quick or left)[-1], key=_priority)
            worked = True
            if book.unread:
                self.reporter.progress("shelving_reading", name=book.path, left=len(left))
                if not await self._read(book, changes.files[book.key], books):
                    break
            else:
                await self._parser.aclose()  # it would sit idle for as long as the vectors take
                if not unread and not changes.copying:
                    self.activity.searchable_as_of = scanned
                self.reporter.progress(
                    "shelving_indexing", name=book.title, percent=book.percent, left=len(left)
                )
                try:
                    await self.index.add_vectors("passage", book=book.id)
                except IndexPaused as problem:  # the other books can still be read
                    self._paused = problem
        return worked

    async def _add_words(self) -> bool:
        await self.index.check()
        return await self.index.add_words("passage")

    async def _read(self, book: Book, file: BookFile, books: list[Book]) -> bool:
        """False if the file changed meanwhile, so that what was read may be half of it."""
        exclusions = await self._exclusions_for(book)
        if same := next((one for one in exclusions if one.covers(book.file_hash)), None):
            await self.catalogue.remove([], [replace(book, text_hash=same.text_hash)])
            return True
        originals = [other for other in books if other.length]
        if original := next(
            (other for other in originals if book.file_hash and other.file_hash == book.file_hash), None
        ):
            await self.catalogue.mark_copy(book.id, original)
            return True

        def scanning(done: int, total: int) -> None:
            self.reporter.progress("shelving_scanning", name=book.path, done=done, total=total)

        problem = None
        try:
            document = await read_isolated(file.path, scanning, self._parser)
            text_hash, sections = await asyncio.to_thread(prepare, document)
        except Problem as failure:
            problem = failure
        except Exception as error:  # else this file would stop every sync, and the books behind it
            log.exception("Could not read %s", book.path)
            problem = Problem("book_unreadable", reason=type(error).__name__)
        if await asyncio.to_thread(file_at, file.path) != file:
            return False
        if problem:
            await self.catalogue.mark_failed(book.id, problem)
        elif any(one.covers(book.file_hash, text_hash) for one in exclusions):
            await self.catalogue.remove([], [replace(book, text_hash=text_hash)])
        elif original := next((other for other in originals if other.text_hash == text_hash), None):
            await self.catalogue.mark_copy(book.id, original)
        else:
            await self.catalogue.store_text(book.id, document, text_hash, sections)
        return True

    async def _exclusions_for(self, book: Book) -> list[Exclusion]:
        """A removed book stays out under any name, unless the user sends it again.
        A book that is being reread is not excluded because a copy of it was removed."""
        if self.folders.was_sent(book.key):
            return []
        exclusions = await self.catalogue.exclusions()
        return [one for one in exclusions if not (book.title and one.text_hash == book.text_hash)]

    async def _retitle(self, book: Book, file: BookFile) -> None:
        """After a rename, redoes a title that may have come from the file's name. Nothing is embedded."""
        before = Path(book.path)
        if (
            not book.length
            or before.name == file.path.name
            or not {*words(book.title)} <= {*words(before.name)}
        ):
            return
        with suppress(Problem):
            try:
                document = await read_isolated(file.path, stop_scanning)
            except ScanError:  # too slow to read again for a title, and scans seldom have one inside
                stem = os.fsencode(file.path.stem).decode(errors="replace")
                document = named(Document("", book.author, []), stem)
            await self.catalogue.rename(book.id, document.title, document.author)


class ScanError(Exception):
    """The book is a scan, and whoever was reading it does not wait for OCR."""


def stop_scanning(done: int, total: int) -> None:
    raise ScanError


def _priority(book: Book) -> tuple[int, int]:
    """Reading comes first, since it finds the bad files, unless it would hold up the other books."""
    size = size_in(book.stamp)
    return (1, book.waiting) if not book.unread else (0 if size < _QUICK_BYTES else 2, size)


def prepare(document: Document) -> tuple[str, list[tuple[Section, str]]]:
    """The hash of the text, which is the same in another encoding or wrapper, and the passages."""
    text_hash = hashlib.sha256()
    for section in document.sections:
        text_hash.update("".join(section.text.split()).encode(errors="replace"))
    return text_hash.hexdigest(), [(section, word_codes(section.text)) for section in cut(document)]
