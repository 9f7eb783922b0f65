"""A user's library: syncs it with their folders, and searches it."""

import asyncio
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from core.errors import BookInterrupted, NeedsOcr, Problem
from core.events import SILENT, Event, Progress, Reporter
from core.loop import together
from core.texts import language_of
from memory.queues.leases import Leases
from memory.search.index import Index
from memory.search.pieces import WORDS_WEIGHT, Hit, Query
from tools.files import clear_drafts, delete
from tools.library.catalogue import Book, Catalogue, Passage
from tools.library.changes import list_files
from tools.library.folder import SENT, Folders
from tools.library.names import select
from tools.library.phrases import has_phrase, phrase_of
from tools.library.sync import Activity, LibrarySync

UNRELATED, RELATED = 0.28, 0.4  # closeness of hits; between them it takes a reader to tell
_CANDIDATES = 30
_RARE_PHRASE = 5  # passages; a phrase that is in more of them is an idiom, not a quotation
_PHRASE_MATCHES = 50
_LONGEST_PHRASE = 1200  # characters; no passage holds more


@dataclass(frozen=True)
class Found:
    passage: Passage
    score: float  # among the library's passages
    closeness: float  # to the query, whatever else the library holds
    quoted: bool  # it holds the query word for word, and few others do


class _Match(NamedTuple):
    hit: Hit
    first: bool
    quoted: bool


@dataclass(frozen=True)
class Library:
    folders: Folders
    catalogue: Catalogue
    index: Index
    leases: Leases
    activity: Activity = field(default_factory=Activity)
    receiving: asyncio.Lock = field(default_factory=asyncio.Lock)
    _retried: set[tuple[int, str]] = field(default_factory=set)

    @property
    def folder(self) -> Path:
        """Where the user puts books by hand."""
        return self.folders.own

    def file_of(self, book: Book) -> Path:
        return self.folders.path_of(book.key)

    def was_sent(self, book: Book) -> bool:
        """Whether its file is our copy, as opposed to the user's own."""
        return self.folders.was_sent(book.key)

    async def sync(self, reporter: Reporter = SILENT) -> None:
        """Reads what is new or changed and drops what is gone. A bad file is recorded with its reason."""

        def emit(event: Event) -> None:
            if isinstance(event, Progress):
                self.activity.progress = event
            reporter.emit(event)

        self.activity.running, self.activity.progress = True, None
        self.activity.started.set()
        try:
            async with self.leases.lease("books"):
                await self._retry_recoverable()
                watched = Reporter(reporter.language, emit)
                await LibrarySync(self.folders, self.catalogue, self.index, watched, self.activity).run()
        finally:
            self.activity.running = False

    async def retry(self) -> int:
        """Have the next sync read the files that failed, wholly or in part. Returns their number."""
        failed = [book for book in await self.catalogue.books() if book.fault]
        for book in failed:
            await self.catalogue.mark_unread(book.id, book.stamp, book.file_hash)
        return len(failed)

    async def unlisted(self) -> list[str]:
        """Files that the catalogue does not have yet."""
        known = {book.key for book in await self.catalogue.books()}
        listing, _ = await list_files(self.folders, self.catalogue)
        return [name.removeprefix(SENT) for name in listing.files if name not in known]

    async def holding(self, is_in: Callable[[str], bool]) -> list[Book]:
        """The books whose title, author, file name or text passes the test, and their copies."""
        await asyncio.to_thread(clear_drafts, self.folders.sent)
        books, ids = await self.catalogue.books(), await self.catalogue.holding(is_in)
        found = [b for b in books if b.id in ids or any(map(is_in, (b.title, b.author, b.path)))]
        return [book for book in books if any(_is_same_book(book, other) for other in found)]

    async def with_copies(self, book_id: int) -> list[Book]:
        """What `remove` would take: the book, then the copies that would otherwise take its place."""
        books = await self.catalogue.books()
        found = [book for book in books if book.id == book_id]
        return found + [b for b in books for book in found if b != book and _is_same_book(b, book)]

    async def remove(self, book_id: int) -> None:
        """A file that was sent is deleted. One of the user's own stays where it is, and is not read again."""
        removed = await self.with_copies(book_id)
        sent = [book for book in removed if self.was_sent(book)]
        for path in map(self.file_of, reversed(sent)):  # copies first, or after a kill one would take over
            await asyncio.to_thread(delete, path)
        await self.catalogue.remove(sent, [book for book in removed if book not in sent])
        with suppress(Problem):  # the erasures are recorded, and the next sync carries them out
            await self.index.erase_forgotten()

    async def excluded(self) -> dict[int, Path]:
        """The files of removed books that are still there, by the number that `restore` takes."""
        _, names = await list_files(self.folders, self.catalogue)
        return {number: self.folders.path_of(name) for number, name in names.items()}

    async def restore(self, number: int) -> bool:
        """Have the next sync read a removed book and its copies again. False if there is no such book."""
        exclusions = await self.catalogue.exclusions()
        if chosen := next((one for one in exclusions if one.id == number), None):
            same = [one for one in exclusions if one.covers(chosen.file_hash, chosen.text_hash)]
            await self.catalogue.drop_exclusions([chosen, *same])
        return bool(chosen)

    async def is_empty(self) -> bool:
        """Whether there is neither a book nor a file that may become one."""
        try:
            return not await self.catalogue.books() and not await self.unlisted()
        except Problem:  # a sync will say what is wrong
            return False

    async def search(
        self,
        query: str,
        limit: int,
        floor: float | None = None,
        *,
        book: str = "",
        author: str = "",
        folder: str = "",
    ) -> list[Passage]:
        """Best first. A book, author or subfolder that the library lacks is a Problem."""
        within = None
        if book or author or folder:
            chosen = await asyncio.to_thread(select, await self.catalogue.books(), book, author, folder)
            within = [one.id for one in chosen]
        hits = await self.find(query, limit if floor is None else limit + _RARE_PHRASE, within)
        return [hit.passage for hit in hits if floor is None or hit.score >= floor][:limit]

    async def find(
        self, query: str, limit: int, within: Collection[int] | None = None, translation: str = ""
    ) -> list[Found]:
        """`search` with scores, among the books that have these ids. The embedding model is much surer
        within a language, so the query and its translation each search the books in their own."""
        rows = None if within is None else await self.catalogue.passage_ids(within)
        texts = [text for text in (query, translation) if text.strip()] if rows != [] else []
        paired = {language_of(text) for text in texts} == {"ru", "en"}
        searches = (Query(text, max(limit, _CANDIDATES), rows=rows, own_language=paired) for text in texts)
        results = await together(self._matches(search, within) for search in searches)
        matches = sorted((match for result in results for match in result), key=_rank)
        best: dict[int, _Match] = {}
        for match in matches[: 3 * limit]:
            best.setdefault(match.hit.row, match)
        passages = await self.catalogue.passages(best)
        distinct: dict[str, Found] = {}  # two editions may share a passage
        for row, (hit, _, quoted) in best.items():
            if passage := passages.get(row):
                closeness = hit.cosine + WORDS_WEIGHT * hit.words
                distinct.setdefault(passage.text, Found(passage, hit.score, closeness, quoted))
        return list(distinct.values())[:limit]

    async def _matches(self, query: Query, within: Collection[int] | None) -> list[_Match]:
        phrase = phrase_of(query.text)
        hits, exact = await asyncio.gather(
            self.index.search("passage", query), self._with_phrase(phrase, within)
        )
        rare = len(exact) <= _RARE_PHRASE
        if rare:
            hits += [Hit(row, 0, 0, 0) for row in exact - {hit.row for hit in hits}]
        # Someone who quotes a line wants that line first. Two words are a line only if they are rare.
        first = exact if rare or phrase.count(" ") > 1 else set()
        return [_Match(hit, hit.row in first, rare and hit.row in first) for hit in hits]

    async def _with_phrase(self, phrase: str, within: Collection[int] | None) -> set[int]:
        wanted = phrase and len(phrase) <= _LONGEST_PHRASE
        rows = await self.catalogue.with_phrase(phrase, within, _PHRASE_MATCHES) if wanted else []
        passages = await self.catalogue.passages(rows) if rows else {}
        return {row for row, passage in passages.items() if has_phrase(passage.text, phrase)}

    async def _retry_recoverable(self) -> None:
        """Rereads books that were interrupted, or lacked OCR that is now there. Once for each cause."""
        languages: list[str] | None = None
        for book in await self.catalogue.books():
            if not (problem := book.fault) or (attempt := (book.id, problem.key)) in self._retried:
                continue
            if isinstance(problem, NeedsOcr):
                languages = await asyncio.to_thread(_ocr_languages) if languages is None else languages
                wanted = problem.values.get("language")
                ready = wanted in languages if wanted else bool(languages)
            else:
                ready = isinstance(problem, BookInterrupted)
            if ready:
                self._retried.add(attempt)
                await self.catalogue.mark_unread(book.id, book.stamp, book.file_hash)


def _is_same_book(book: Book, original: Book) -> bool:
    not_yet_marked = book.unread and bool(book.file_hash) and book.file_hash == original.file_hash
    return original.id in (book.id, book.copy_of) or not_yet_marked


def _ocr_languages() -> list[str]:
    if not shutil.which("tesseract"):  # then there is no need to load the PDF library
        return []
    from tools.library.formats import ocr

    try:
        return ocr.installed_languages()
    except Problem:
        return []


def _rank(match: _Match) -> tuple[bool, float, int]:
    return not match.first, -match.hit.score, match.hit.row
