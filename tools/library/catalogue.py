"""The SQL side of a library: its books and their passages."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa

from core import clock
from core.errors import Problem
from core.events import Notice
from memory.queues import notifications
from memory.sql.schema import books, erasures, passages, unembedded
from memory.sql.schema.library import wordings
from memory.sql.store import Condition, Rows, Store, batches, reads, writes
from tools.library.document import Document, Section
from tools.library.folder import SENT
from tools.library.phrases import word_codes

# The row of a book that was removed while its file stays. It has hashes only, not even the file's name.
_EXCLUDED = ".excluded/"
_LISTED = ~books.c.path.startswith(_EXCLUDED)


@dataclass(frozen=True)
class Book:
    """A file in the books folder, whether or not it could be read."""

    id: int
    key: str  # its name in a listing of the user's folders
    stamp: str  # see BookFile.stamp
    file_hash: str
    text_hash: str  # the same in another encoding or format
    title: str
    author: str
    length: int | None  # in passages; None until the file has been read
    waiting: int  # passages that have no vector yet
    problem: Problem | None
    copy_of: int | None
    found: datetime
    announced: bool
    gap: Problem | None = None  # what is missing from a book that was read in part

    @property
    def path(self) -> str:
        """Within its folder."""
        return self.key.removeprefix(SENT)

    @property
    def name(self) -> str:
        return " — ".join(filter(None, (self.title, self.author))) or self.path

    @property
    def unread(self) -> bool:
        return self.length is None

    @property
    def finished(self) -> bool:
        return not self.unread and not self.waiting

    @property
    def fault(self) -> Problem | None:
        """The problem that reading the file again might solve."""
        return None if self.copy_of else self.problem or self.gap

    @property
    def percent(self) -> int:
        return 100 * (self.length - self.waiting) // self.length if self.length else 0


@dataclass(frozen=True)
class Exclusion:
    """A removed book whose file is still in the user's folder, and must not be read again."""

    id: int
    hashed_key: str
    stamp: str
    file_hash: str
    text_hash: str

    def covers(self, file_hash: str, text_hash: str = "") -> bool:
        return bool(
            (file_hash and file_hash == self.file_hash) or (text_hash and text_hash == self.text_hash)
        )


def hashed_key_of(key: str) -> str:
    return _EXCLUDED + hashlib.sha256(key.encode()).hexdigest()


@dataclass(frozen=True)
class Passage:
    id: int
    book: int
    title: str
    author: str
    chapter: str
    page: int | None
    number: int  # within the book, from 1
    text: str

    @property
    def place(self) -> str:
        parts = [self.chapter, f"p. {self.page}" if self.page else ""]
        return ", ".join(filter(None, parts)) or f"§ {self.number}"

    @property
    def source(self) -> str:
        return f"{self.title}{f' ({self.author})' if self.author else ''}, {self.place}"


@dataclass(frozen=True)
class Chapter:
    title: str
    first: int  # numbers of passages
    last: int


class Catalogue(Store):
    """A book may be removed while a sync is reading it, so a change to one that has gone does nothing."""

    @reads
    def books(self, db: Rows) -> list[Book]:
        return _books(db)

    @reads
    def book(self, db: Rows, number: int) -> Book | None:
        return next(iter(_books(db, books.c.id == number)), None)

    @reads
    def newest(self, db: Rows, before: int, limit: int, failed: bool = False) -> list[Book]:
        """Those with a number below `before`, unless it is 0. `failed` leaves those with a problem."""
        where = [books.c.id < before] if before else []
        where += [books.c.problem.is_not(None) | books.c.copy_of.is_not(None)] if failed else []
        return _books(db, *where, order=[books.c.id.desc()], limit=limit)

    @reads
    def named(self, db: Rows, fits: Callable[[str], bool], limit: int) -> list[Book]:
        """The books whose title, author and file name pass the test."""
        rows = db.find(books, _LISTED, columns=[books.c.id, books.c.title, books.c.author, books.c.path])
        ids = [row.id for row in rows if fits(f"{row.title} {row.author} {PurePosixPath(row.path).stem}")]
        return _books(db, books.c.id.in_(ids[:limit]))

    @reads
    def has_exclusions(self, db: Rows) -> bool:
        return db.first(books, ~_LISTED) is not None

    @reads
    def titles(self, db: Rows) -> list[str]:
        """Newest first."""
        found = db.find(books, books.c.title != "", columns=[books.c.title], order=[books.c.id.desc()])
        return list(dict.fromkeys(row.title for row in found))

    @reads
    def exclusions(self, db: Rows) -> list[Exclusion]:
        return [Exclusion(r.id, r.path, r.stamp, r.digest, r.content) for r in db.find(books, ~_LISTED)]

    @reads
    def holding(self, db: Rows, is_in: Callable[[str], bool]) -> set[int]:
        """The books with a passage or a chapter's title that passes the test."""
        found: set[int] = set()
        for row in db.scan(passages):
            if row.book_id not in found and (is_in(row.text) or is_in(row.chapter)):
                found.add(row.book_id)
        return found

    @writes
    def add(self, db: Rows, path: str, stamp: str, file_hash: str) -> None:
        if not _with_path(db, path):  # an upload may have recorded it since the folder was listed
            db.add(books, path=path, stamp=stamp, digest=file_hash)

    @writes
    def add_sent(
        self,
        db: Rows,
        path: str,
        stamp: str,
        file_hash: str,
        document: Document | None,
        text_hash: str,
        sections: Sequence[tuple[Section, str]],
    ) -> Book:
        """With its text, if it has been read: in one step, so that no sync reads it again."""
        book = _with_path(db, path) or db.add(books, path=path, stamp=stamp, digest=file_hash)
        _mark_unread(db, book, stamp, file_hash)
        if document:
            _store(db, book, document, text_hash, sections)
        return _books(db, books.c.id == book)[0]

    @writes
    def mark_unread(self, db: Rows, book: int, stamp: str, file_hash: str) -> None:
        """The next sync reads the book again. Its old passages can be searched until then."""
        _mark_unread(db, book, stamp, file_hash)

    @writes
    def store_text(
        self, db: Rows, book: int, document: Document, text_hash: str, sections: Sequence[tuple[Section, str]]
    ) -> None:
        """Each passage comes with its word codes. An unchanged one keeps its row and its embedding."""
        if db.first(books, books.c.id == book, _LISTED):
            _store(db, book, document, text_hash, sections)

    @writes
    def mark_failed(self, db: Rows, book: int, problem: Problem) -> None:
        _empty(db, book, content="", problem=_stored(problem))

    @writes
    def mark_copy(self, db: Rows, book: int, original: Book) -> None:
        _empty(db, book, content=original.text_hash, copy_of=original.id)

    @writes
    def move(self, db: Rows, book: int, path: str, stamp: str, file_hash: str, replacing: int = 0) -> None:
        """Give the book another file. `replacing` is the copy whose file that was."""
        db.remove(books, books.c.id == replacing, _LISTED)
        _change(db, book, path=path, stamp=stamp, digest=file_hash)

    @writes
    def rename(self, db: Rows, book: int, title: str, author: str) -> None:
        _change(db, book, title=title, author=author)

    @writes
    def remove(self, db: Rows, gone: Sequence[Book], excluded: Sequence[Book] = ()) -> None:
        """The files of the `excluded` are still there, and are not to be read again."""
        for book in gone:
            _empty(db, book.id)
            db.remove(books, books.c.id == book.id, _LISTED)
        for book in excluded:
            _empty(
                db, book.id, path=hashed_key_of(book.key), content=book.text_hash, problem=None, copy_of=None
            )

    @writes
    def restamp(self, db: Rows, exclusion: Exclusion, stamp: str) -> None:
        db.change(books, books.c.id == exclusion.id, stamp=stamp)

    @writes
    def drop_exclusions(self, db: Rows, exclusions: Sequence[Exclusion]) -> None:
        db.remove(books, books.c.id.in_([exclusion.id for exclusion in exclusions]))

    @writes
    def announce(
        self, db: Rows, due: Sequence[Book], compose: Callable[[list[Book]], str] | None = None
    ) -> None:
        """Marks the books as announced, and posts `compose`'s notification of those that are unchanged."""
        wanted = {(book.id, book.stamp) for book in due}
        fresh = [b for b in _books(db) if (b.id, b.stamp) in wanted and b.finished and not b.announced]
        for book in fresh:
            db.change(books, books.c.id == book.id, announced=True)
        if fresh and compose:
            notifications.post(db, [Notice(compose(fresh))])

    @reads
    def passage_ids(self, db: Rows, of: Collection[int]) -> list[int]:
        rows = db.find(passages, passages.c.book_id.in_(of), columns=[passages.c.id], order=())
        return [row.id for row in rows]

    @reads
    def with_phrase(self, db: Rows, phrase: str, of: Collection[int] | None, limit: int) -> list[int]:
        """Passages that probably hold the phrase."""
        where = [wordings.c.marks.like(f"%{word_codes(phrase)}%")]
        if of is not None:
            where.append(wordings.c.book_id.in_(of))
        rows = db.find(wordings, *where, columns=[wordings.c.passage_id], order=(), limit=limit)
        return [row.passage_id for row in rows]

    @reads
    def passages(self, db: Rows, ids: Collection[int]) -> dict[int, Passage]:
        return {passage.id: passage for passage in _passages(db, passages.c.id.in_(ids))}

    @reads
    def stretch(self, db: Rows, book: int, first: int, last: int) -> list[Passage]:
        """A book's passages by their numbers, in reading order."""
        found = _passages(db, passages.c.book_id == book, passages.c.number.between(first, last))
        return sorted(found, key=lambda passage: passage.number)

    @reads
    def chapters(self, db: Rows, book: int) -> list[Chapter]:
        columns = [passages.c.number, passages.c.chapter]
        rows = db.find(passages, passages.c.book_id == book, columns=columns, order=[passages.c.number])
        runs = [list(run) for _, run in groupby(rows, key=lambda row: row.chapter)]
        return [Chapter(run[0].chapter, run[0].number, run[-1].number) for run in runs]

    @reads
    def contents(self, db: Rows, book: int, first: int, limit: int) -> list[tuple[str, int, int | None]]:
        """Each chapter's title, first passage and page, from that passage on."""
        before = passages.alias()
        goes_on = sa.exists().where(
            before.c.user_id == passages.c.user_id,
            before.c.book_id == book,
            before.c.number == passages.c.number - 1,
            before.c.chapter == passages.c.chapter,
        )
        where = (passages.c.book_id == book, passages.c.number >= first, passages.c.chapter != "", ~goes_on)
        columns = [passages.c.chapter, passages.c.number, passages.c.page]
        return list(map(tuple, db.find(passages, *where, columns=columns, order=[columns[1]], limit=limit)))

    @reads
    def last_number(self, db: Rows, book: int) -> int:
        """Unlike `length`, it is known while the book waits to be read again."""
        return int(db.value(passages, sa.func.max(passages.c.number), passages.c.book_id == book) or 0)

    @reads
    def first_on_page(self, db: Rows, book: int, page: int) -> int | None:
        """Or on the next page that has text."""
        where, number = (passages.c.book_id == book, passages.c.page >= page), [passages.c.number]
        return next(
            (row.number for row in db.find(passages, *where, columns=number, order=number, limit=1)), None
        )

    @reads
    def numbers(self, db: Rows, ids: Collection[int]) -> dict[int, int]:
        """Of these passages, each within its book."""
        return db.by_id(passages.c.number, ids)

    @reads
    def first_at(self, db: Rows, source: str) -> Passage | None:
        """The first passage that has this `source`, which is all that a digest keeps of its place."""
        names = [books.c.id, books.c.title, books.c.author]
        for book in db.find(books, books.c.title != "", columns=names):
            if source.startswith(book.title):
                columns = [passages.c.id, passages.c.chapter, passages.c.page, passages.c.number]
                for row in db.find(
                    passages, passages.c.book_id == book.id, columns=columns, order=columns[3:]
                ):
                    place = Passage(
                        row.id, book.id, book.title, book.author, row.chapter, row.page, row.number, ""
                    )
                    if place.source == source:
                        return _passages(db, passages.c.id == row.id)[0]
        return None


def _store(
    db: Rows, book: int, document: Document, text_hash: str, sections: Sequence[tuple[Section, str]]
) -> None:
    before = defaultdict(list)
    for row in db.find(passages, passages.c.book_id == book):
        before[row.text].append(row)
    new = []
    for number, (section, _) in enumerate(sections, 1):
        place = {"number": number, "chapter": section.chapter, "page": section.page}
        if not before.get(section.text):
            new.append({"book_id": book, "text": section.text, **place})
        elif (row := before[section.text].pop(0)) and any(getattr(row, k) != v for k, v in place.items()):
            db.change(passages, passages.c.id == row.id, **place)
    _erase(db, [row.id for rows in before.values() for row in rows])
    db.add_all(passages, new)
    rows = db.find(passages, passages.c.book_id == book, columns=[passages.c.id, passages.c.number])
    db.remove(wordings, wordings.c.book_id == book)
    marks = [{"book_id": book, "passage_id": r.id, "marks": sections[r.number - 1][1]} for r in rows]
    db.add_all(wordings, marks)
    about = {"title": document.title, "author": document.author, "problem": _stored(document.gap)}
    _change(db, book, content=text_hash, length=len(sections), **about)


def _stored(problem: Problem | None) -> dict[str, Any] | None:
    if problem is None:
        return None
    plain = {k: v if isinstance(v, int | float) else str(v) for k, v in problem.values.items()}
    return {"key": problem.key, "values": plain}


def _books(
    db: Rows, *where: Condition, order: Sequence[Any] | None = None, limit: int | None = None
) -> list[Book]:
    waiting = sa.select(sa.func.count()).where(
        passages.c.user_id == books.c.user_id,
        passages.c.indexed == sa.false(),
        passages.c.book_id == books.c.id,
    )
    queued = sa.select(sa.func.count()).where(
        unembedded.c.user_id == books.c.user_id, unembedded.c.book_id == books.c.id
    )
    left = waiting.scalar_subquery() + queued.scalar_subquery()
    rows = db.find(
        books, _LISTED, *where, columns=[*books.c, left.label("waiting")], order=order, limit=limit
    )
    originals = db.among(books.c.id, (row.copy_of for row in rows if row.copy_of))
    paths = {row.id: row.path.removeprefix(SENT) for row in originals if not row.path.startswith(_EXCLUDED)}

    def problem(row: Any) -> Problem | None:
        if row.copy_of:
            return Problem("library_duplicate", name=paths.get(row.copy_of, "?"))
        return Problem.from_json(row.problem["key"], row.problem["values"]) if row.problem else None

    return [
        Book(
            id=row.id,
            key=row.path,
            stamp=row.stamp,
            file_hash=row.digest,
            text_hash=row.content,
            title=row.title,
            author=row.author,
            length=row.length,
            waiting=min(row.waiting, row.length or 0),
            problem=None if row.length else problem(row),
            copy_of=row.copy_of,
            found=row.created_at,
            announced=row.announced,
            gap=problem(row) if row.length else None,
        )
        for row in rows
    ]


def _passages(db: Rows, *where: Condition) -> list[Passage]:
    rows = db.find(passages, *where, order=())
    of = {book.id: book for book in db.find(books, books.c.id.in_({row.book_id for row in rows}))}
    return [
        Passage(r.id, book.id, book.title, book.author, r.chapter, r.page, r.number, r.text)
        for r in rows
        if (book := of.get(r.book_id))
    ]


def _with_path(db: Rows, path: str) -> int | None:
    rows = db.find(books, books.c.path == path, columns=[books.c.id, books.c.path])
    return next((row.id for row in rows if row.path == path), None)  # a server may ignore case


def _mark_unread(db: Rows, book: int, stamp: str, file_hash: str) -> None:
    reset = {"length": None, "problem": None, "copy_of": None, "announced": False}
    _change(db, book, stamp=stamp, digest=file_hash, created_at=clock.now(), **reset)


def _change(db: Rows, book: int, **values: Any) -> None:
    db.change(books, books.c.id == book, _LISTED, **values)


def _empty(db: Rows, book: int, **values: Any) -> None:
    _erase(db, [row.id for row in db.find(passages, passages.c.book_id == book, columns=[passages.c.id])])
    db.remove(wordings, wordings.c.book_id == book)
    _change(db, book, title="", author="", length=0, **values)


def _erase(db: Rows, ids: list[int]) -> None:
    """Also records erasures, which the index applies later, so that a kill leaves no text in it."""
    db.add_all(erasures, [{"kind": "passage", "row_id": row} for row in ids])
    for batch in batches(ids):
        db.remove(passages, passages.c.id.in_(batch))
