"""Notifications about new books."""

from collections.abc import Sequence
from datetime import timedelta

from core import clock
from core.events import Reporter
from tools.library.catalogue import Book

_BATCH_GAP = timedelta(seconds=10)  # files that come closer together than this were added together
_FAILURE_WAIT = timedelta(seconds=30)  # failures do not wait longer for the rest of their batch
_MOST_LISTED = 10


def batches(books: Sequence[Book]) -> list[list[Book]]:
    """Oldest first."""
    found: list[list[Book]] = []
    for book in sorted(books, key=lambda book: book.found):
        if not found or book.found - found[-1][-1].found > _BATCH_GAP:
            found.append([])
        found[-1].append(book)
    return found


def due(books: Sequence[Book], working: bool) -> list[Book]:
    """The books to announce now. While a sync is running, a batch may still grow."""
    ready: list[Book] = []
    for batch in batches([book for book in books if not book.announced]):
        age = clock.now() - batch[-1].found
        if all(book.finished for book in batch):
            ready += batch if age > _BATCH_GAP or not working else []
        elif age > _FAILURE_WAIT:
            ready += [book for book in batch if book.problem and not book.copy_of]
    return ready


def with_gap(line: str, book: Book, reporter: Reporter) -> str:
    return f"{line}: {book.gap.say(reporter.language)}" if book.gap else line


def message(books: Sequence[Book], reporter: Reporter) -> str:
    ready = [with_gap(book.name, book, reporter) for book in books if not book.problem]
    failed = [
        f"{book.path}: {book.problem.say(reporter.language)}"
        for book in sorted(books, key=lambda book: bool(book.copy_of))
        if book.problem
    ]
    parts = []
    for heading, lines in (("shelving_ready", ready), ("shelving_refused", failed)):
        more = (
            [reporter.say("shelving_more", count=len(lines) - _MOST_LISTED)]
            if len(lines) > _MOST_LISTED
            else []
        )
        if lines:
            parts.append(
                "\n".join([reporter.say(heading), *(f"• {line}" for line in lines[:_MOST_LISTED]), *more])
            )
    return "\n\n".join(parts)
