"""The helper's tools for the library."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from core import tokens
from core.errors import Problem
from core.prompts import paragraphs, prompt, tagged
from core.texts import language_of
from helper.chunks import SourceText
from helper.digest import DigestFinding
from helper.errand import ToolFunction, Toolset
from tools.library.catalogue import Book, Chapter, Passage
from tools.library.library import RELATED, UNRELATED, Library
from tools.library.names import find_chapters, select
from tools.library.passages import joined

_PASSAGES = 5
_FARTHEST = 4  # passages on either side of a hit
_LIST_TOKENS, _HINT_TOKENS = 3000, 600
_BACKLOG = 500  # passages, about a minute's indexing: a question does not wait for more
_SHORT_WAIT_SECONDS = 2.0


@dataclass
class BooksToolset(Toolset):
    _shown: set[int] = field(default_factory=set)
    _spans: dict[int, tuple[Passage, Passage]] = field(default_factory=dict)  # each finding's first and last
    _syncing: asyncio.Lock = field(default_factory=asyncio.Lock)
    _synced: bool = False
    _empty: bool = False
    _doubts: list[str] = field(default_factory=list)
    _sure: bool = False

    @property
    def _library(self) -> Library:
        return self.errand.services.library

    async def tools(self) -> list[ToolFunction]:
        async def search_books(query: str) -> str:
            """Search the user's books."""
            with self.errand.telling_problems():
                raise Problem("library_empty", folder=self._library.folder)

        self._empty = await self._library.is_empty()
        if self._empty:
            return [search_books]
        return [self.search_books, self.read_around, self.list_books, self.summarise_book]

    async def guide(self) -> str:
        return "" if self._empty else prompt("helper", "books")

    async def search_books(
        self, query: str, translation: str = "", book: str = "", author: str = "", folder: str = ""
    ) -> str:
        """Find passages in the user's books, by meaning and by words. `translation` is the query in the
        other language. Part of a name is enough."""
        books = await self._books()
        narrowed = bool(book or author or folder)
        within = await self._select(books, book, author, folder) if narrowed else books
        with self.errand.telling_problems():
            self.errand.reporter.progress("searching_books")
            ids = [one.id for one in within] if narrowed else None
            hits = await self._library.find(query[:2000], _PASSAGES, ids, translation[:2000])
        if not all(one.finished for one in within):
            self.errand.tell(Problem("books_not_all_indexed"))
        # Across languages even a passage on the subject is distant, so there only a reader can rule it out.
        asked_in = {language_of(query), language_of(translation)}
        passages = [
            hit.passage
            for hit in hits
            if hit.quoted or hit.closeness >= UNRELATED or language_of(hit.passage.text) not in asked_in
        ]
        if any(hit.quoted or hit.closeness >= RELATED for hit in hits):
            self._doubt(None)
            return self._show(passages)
        doubt = "The {} {} nothing on “{}”.".format(
            "named books" if narrowed else "library",
            "may have" if passages else "have" if narrowed else "has",
            tokens.clip(query, 20),
        )
        self._doubt(doubt)
        return paragraphs(f"{doubt} These are weak matches.", self._show(passages[:3])) if passages else doubt

    async def read_around(self, finding: int, before: int = 1, after: int = 1) -> str:
        """Read the passages before and after a numbered finding of a book, up to 4 each way."""
        if finding not in self._spans:
            return f"Error: finding {finding} is not a passage. Use a number from search_books."
        first, last = self._spans[finding]
        before, after = (min(max(count, 0), _FARTHEST) for count in (before, after))
        stretch = await self._library.catalogue.stretch(
            first.book, first.number - before, last.number + after
        )
        if not (new := [near for near in stretch if near.id not in self._shown]):
            return "You have read all of these already."
        self._keep_originals(stretch)
        return self._keep(_runs(new))

    async def list_books(self, book: str = "", author: str = "", folder: str = "") -> str:
        """List the user's books, or the chapters of one book."""
        books = await self._books()
        chosen = await self._select(books, book, author, folder)
        self.errand.digest.outside = True
        lines = [_line(one) for one in chosen]
        if book and len(chosen) == 1:
            chapters = await self._library.catalogue.chapters(chosen[0].id)
            lines += _contents(chapters, chapters)
        elif not (book or author or folder):
            lines += [f"{b.path}: not read. {b.problem or 'It is waiting.'}" for b in books if not b.title]
        return paragraphs(
            _listing(lines, _LIST_TOKENS), "[This list has no number, so put what is needed in your report.]"
        )

    async def summarise_book(self, book: str, chapter: str = "") -> str:
        """Read a whole book, or one chapter (its number or title), and get notes on all of it."""
        chosen = await self._select(await self._books(), book)
        self.errand.digest.outside = True
        if len(chosen) > 1:
            return f"Error: which book? Give its path.\n{_listing(list(map(_line, chosen)), _HINT_TOKENS)}"
        chapters = await self._library.catalogue.chapters(chosen[0].id)
        meant = [Chapter("", 1, chapters[-1].last)]
        if chapter.strip():
            meant = await asyncio.to_thread(find_chapters, chapters, chapter)
        if len(meant) != 1:
            near = [c for c in chapters if any(span.first <= c.first <= span.last for span in meant)]
            listing = _listing(_contents(chapters, near or chapters), _LIST_TOKENS)
            fault = "several chapters match" if meant else "no such chapter"
            return f"Error: {fault}. Give its #number.\n{listing}"
        name = ", ".join(filter(None, (chosen[0].name, meant[0].title)))
        passages = await self._library.catalogue.stretch(chosen[0].id, meant[0].first, meant[0].last)
        sources = await asyncio.to_thread(_running_texts, passages)
        reader = self.errand.reader("book", focus=name)
        await self.errand.approve(reader, sources)
        self._keep_originals(passages, sources)
        self.errand.reporter.progress("books_reading", name=name)
        with self.errand.telling_problems():
            notes = await reader.read(sources, self.errand.digest.room)
        if gap := chosen[0].gap:
            self.errand.tell(gap)
        if notes.problem:
            lost = sum(len(sources[n].text) for n in notes.unread) / sum(
                len(source.text) for source in sources
            )
            where = {"percent": max(1, round(100 * lost)), "place": sources[notes.unread[0]].heading}
            self.errand.tell(Problem("books_partly_read", name=name, reason=notes.problem, **where))
        return self.errand.keep(notes.text, name)

    async def _books(self) -> list[Book]:
        """The books after a sync, made once in an errand. A long sync is not waited for."""
        with self.errand.telling_problems():
            async with self._syncing:
                if not self._synced:
                    books = await self._library.catalogue.books()
                    backlog = sum(_BACKLOG // 2 if book.unread else book.waiting for book in books)
                    hurry = backlog > _BACKLOG and any(book.finished and book.length for book in books)
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_SHORT_WAIT_SECONDS if hurry else None):
                            await self.errand.services.sync_library(self.errand.reporter)
                    self._synced = True
            books = await self._library.catalogue.books()
            if not any(book.title for book in books):
                raise Problem(
                    "books_none_readable" if books else "library_empty", folder=self._library.folder
                )
        return books

    async def _select(
        self, books: list[Book], book: str = "", author: str = "", folder: str = ""
    ) -> list[Book]:
        try:
            return await asyncio.to_thread(select, books, book, author, folder)
        except Problem as problem:  # the name may be a translation, which the model can match
            self.errand.digest.outside = True
            there = _listing([_line(one) for one in select(books)], _HINT_TOKENS)
            raise Problem("books_instead", problem=problem, books=there) from None

    def _doubt(self, doubt: str | None) -> None:
        """The main model is told of searches that missed, unless one in better words has hit."""
        remarks = self.errand.digest.remarks
        self._sure |= doubt is None
        if self._sure:
            remarks[:] = [remark for remark in remarks if remark not in self._doubts]
        elif doubt:
            self._doubts.append(doubt)
            remarks.append(doubt)

    def _show(self, passages: list[Passage]) -> str:
        if not (new := [passage for passage in passages if passage.id not in self._shown]):
            return "The same passages as before."
        for passage in new:
            self._keep_originals([passage])
        return self._keep([[passage] for passage in new])

    def _keep(self, runs: list[list[Passage]]) -> str:
        findings = [DigestFinding(str(_running_text(run)), (run[0].source,)) for run in runs]
        result = self.errand.keep_each(findings)
        for finding, run in zip(findings, runs, strict=True):
            self._shown.update(passage.id for passage in run)
            self._spans[self.errand.digest.number(finding)] = run[0], run[-1]
        return result

    def _keep_originals(self, passages: Sequence[Passage], sources: Sequence[SourceText] = ()) -> None:
        """Keep each passage as an original, and the running text too, since a quotation may span two."""
        self.errand.digest.long = self.errand.digest.outside = True
        each = [SourceText(passage.source, passage.text) for passage in passages]
        self.errand.digest.originals += dict.fromkeys([*each, *(sources or _running_texts(passages))])


def _runs(passages: Sequence[Passage]) -> list[list[Passage]]:
    """The unbroken runs of passages that have one place."""
    runs = groupby(enumerate(passages), key=lambda pair: (pair[1].source, pair[1].number - pair[0]))
    return [[passage for _, passage in run] for _, run in runs]


def _running_text(run: list[Passage]) -> SourceText:
    return SourceText(run[0].source, joined([passage.text for passage in run]))


def _running_texts(passages: Sequence[Passage]) -> list[SourceText]:
    return list(map(_running_text, _runs(passages)))


def _line(book: Book) -> str:
    return f"{book.name} ({book.path})"


def _contents(chapters: list[Chapter], shown: list[Chapter]) -> list[str]:
    listed = set(shown)
    return [
        f"#{n} {chapter.title or '(untitled)'}" for n, chapter in enumerate(chapters, 1) if chapter in listed
    ]


def _listing(lines: list[str], limit: int) -> str:
    shown = tokens.take(lines, limit)
    more = [f"And {len(lines) - len(shown)} more."] if len(shown) < len(lines) else []
    return tagged("material", "\n".join([*shown, *more]))
