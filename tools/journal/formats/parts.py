"""One file among a journal's many. It is read again only if it has changed, or the answer needs it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date

from core.errors import JournalTooLarge, Problem
from tools.journal.collector import MOST_WARNINGS, EntryCollector
from tools.journal.files import JournalFile
from tools.journal.outline import JournalOutline


@contextmanager
def part_of(file: JournalFile, collector: EntryCollector) -> Iterator[EntryCollector]:
    """One bad file is reported by its name, and the others are still read."""
    part = collector.part()
    try:
        yield part
    except JournalTooLarge:
        raise
    except Problem as problem:
        part.unread.append((problem, 1))
    except OSError as error:
        part.warn("journal_part_unreadable", reason=error.strerror)
    collector.merge(part, str(file.path))


def is_declined(
    file: JournalFile,
    read: Callable[[EntryCollector], bool],
    outline: JournalOutline,
    collector: EntryCollector,
    context: object = None,
) -> bool:
    """Adds what `read` finds in the file, and tells whether it returned False.

    `context` is whatever else `read` depends on.
    """
    stamp = file.content.stamp()
    key, was_read = ("part", str(file.path), stamp, context), None
    if stamp and (was_read := recall(outline, key, collector)) is not None:
        return not was_read
    with part_of(file, collector) as part:
        was_read = read(part)
        if stamp:
            remember(outline, key, part, was_read)
    return was_read is False


def remember(outline: JournalOutline, key: tuple[object, ...], part: EntryCollector, was_read: bool) -> None:
    ordinals = sorted(day.toordinal() for day in part.days)
    outline.put([was_read, ordinals, [rows for _, rows in part.unread]], *key)


def recall(outline: JournalOutline, key: tuple[object, ...], collector: EntryCollector) -> bool | None:
    """Stands in for reading a part, and returns its `was_read`. None if the part has to be read."""
    if not (known := outline.get(*key)):
        return None
    was_read, ordinals, unread = known
    days = list(map(date.fromordinal, ordinals))
    is_quoted = unread and len(collector.unread) < MOST_WARNINGS
    if is_quoted or any(day in collector.period for day in days):
        return None
    for day in days:
        collector.wants(day)
    if unread:
        collector.count_unread(sum(unread))
    return bool(was_read)
