"""A CSV file that is too large to hold. It is scanned once; then only the rows of the period are read."""

import base64
import hashlib
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import chain, islice
from typing import IO

import numpy as np
from numpy.typing import NDArray

from tools.journal.collector import MOST_WARNINGS, EntryCollector
from tools.journal.files import JournalFile
from tools.journal.formats import deciding_rows
from tools.journal.formats.deciding_rows import Span
from tools.journal.formats.table import HEADER_SEARCH_ROWS, SAMPLE_ROWS, Header, JournalTable, table_width
from tools.journal.outline import JournalOutline, short_hash
from tools.readers import rows as splitting
from tools.readers.large_text import HEAD_BYTES, LargeText
from tools.readers.rows import Row, by_dates, find_separator, stream_rows

UNREADABLE, NOT_OWN = 0, -1  # in place of a day's ordinal
LONGEST_RUN = 1000  # rows

Runs = NDArray[np.intc]  # of neighbouring rows with one day: the first line, the day and how many there are


@dataclass(frozen=True)
class TableOutline:
    stamp: str | None
    checksum: str  # of the file
    encoding: str
    offsets: list[int]
    lines: list[int]
    separator: str
    deciding: list[Span]
    decisions: str  # a hash; empty if rows that are appended may change them unnoticed
    runs: str


def read_large_csv(file: JournalFile, outline: JournalOutline, collector: EntryCollector) -> None:
    stamp, stored = file.content.stamp(), outline.get("table", file.path)
    known = TableOutline(**stored) if stored else None
    with file.content.open() as stream:
        if not (known and stamp and known.stamp == stamp):
            known = replace(_brought_up_to_date(known, stream, collector), stamp=stamp)
            outline.put(vars(known), "table", file.path)
        _read(known, LargeText(stream, known.encoding, known.offsets, known.lines), collector)


def _read(known: TableOutline, text: LargeText, collector: EntryCollector) -> None:
    deciding = list(_rows_at(text, known.separator, known.deciding))
    header = Header.among(deciding, collector.options)
    table = JournalTable.of(deciding, collector.options, known.separator)
    conventions = table.conventions(table.own_rows(collector.people), collector)
    firsts, days, counts = _unpacked(known.runs).T
    wanted = [int(day) for day in np.unique(days[days > 0]) if collector.wants(date.fromordinal(day))]
    chosen = np.isin(days, wanted)
    if collector.counted is not None:
        totals = np.bincount(days[chosen], counts[chosen])
        collector.counted.update({date.fromordinal(day): int(totals[day]) for day in wanted})
        chosen[:] = False
    unreadable = np.flatnonzero(days == UNREADABLE)
    chosen[unreadable[:MOST_WARNINGS]] = True
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    spans = ((int(firsts[a]), int(firsts[b]) if b < len(firsts) else None) for a, b in edges)
    rows = table.with_year_in_date(header.body(_rows_at(text, known.separator, spans)))
    table.add(rows, conventions, collector, "journal_line_unread")
    if more := int(counts[unreadable[MOST_WARNINGS:]].sum()):
        collector.count_unread(more)


def _brought_up_to_date(
    known: TableOutline | None, file: IO[bytes], collector: EntryCollector
) -> TableOutline:
    if not known or _checksum(file, known.offsets[-1]) != known.checksum:
        return _scan(LargeText.of(file), collector)
    if not file.read(1):  # it was only touched
        return known
    text = LargeText.of(file, LargeText(file, known.encoding, known.offsets, known.lines))
    # A quote that was left open near the old end may close in what is new. A character has up to four bytes.
    unsettled = text.line_at(known.offsets[-2] - 4 * splitting.LONGEST_STREAMED_ROW)
    runs = _unpacked(known.runs)
    runs = runs[runs[:, 0] <= unsettled]
    if known.decisions and text.encoding == known.encoding and len(runs):
        resume = int(runs[-1, 0])
        earlier = _rows_at(text, known.separator, (span for span in known.deciding if span[0] < resume))
        extended = _scan(text, collector, Settled(list(earlier), runs[:-1], resume))
        if extended.decisions == known.decisions:
            return extended
    return _scan(text, collector)


@dataclass(frozen=True)
class Settled:
    """What is known of the rows above a line."""

    deciding: list[Row]
    runs: Runs
    line: int


def _scan(text: LargeText, collector: EntryCollector, settled: Settled | None = None) -> TableOutline:
    """Each step streams the rows again, since it needs what the one before has decided from all of them."""
    opening = "".join(islice(text.between(1), 32))
    separator, start = find_separator(opening, by_dates)
    first_line = opening.count("\n", 0, start) + 1 + bool(start)
    known = settled or Settled([], np.empty((0, 3), np.intc), first_line)

    def rows() -> Iterator[Row]:
        return chain(known.deciding, stream_rows(text.between(known.line), separator, known.line))

    def body() -> Iterator[Row]:
        return table.with_year_in_date(header.body(rows()))

    def values(name: str) -> Counter[str]:
        counts, spans = deciding_rows.for_filter(body, table, name)
        deciding.update(spans)
        variety.append(len(counts))
        return counts

    head = list(islice(rows(), HEADER_SEARCH_ROWS + SAMPLE_ROWS))
    header = Header.among(head, collector.options)
    picked = deciding_rows.for_columns(header.body(rows()), header, table_width(header, head))
    sample = sorted({row.line: row for row in chain(head, picked)}.values())
    table = JournalTable.of(sample, collector.options, separator)
    deciding, variety = set(map(deciding_rows.span, sample)), [0]

    allowed = table.allowed(values, collector.people)
    own = list(deciding_rows.for_conventions((r for r in body() if table.is_allowed(r, allowed)), table))
    deciding.update(map(deciding_rows.span, own))
    dates = table.conventions(own, collector).dates

    @lru_cache(maxsize=100_000)
    def day_of(written: str) -> int:
        return when.day.toordinal() if (when := dates.read(written)) else UNREADABLE

    new = _runs(
        (row.line, day_of(table.written_date(row)) if table.is_allowed(row, allowed) else NOT_OWN)
        for row in body()
        if row.line >= known.line
    )
    decisions = header, separator, table.names, table.columns, sorted(allowed), dates.order
    return TableOutline(
        None,
        _checksum(text.file, text.offsets[-1]),
        text.encoding,
        text.offsets,
        text.lines,
        separator,
        sorted(deciding),
        short_hash(decisions) if max(variety) <= deciding_rows.MOST_VALUES else "",
        _packed(np.concatenate([known.runs, new])),
    )


def _rows_at(text: LargeText, separator: str, spans: Iterable[tuple[int, int | None]]) -> Iterator[Row]:
    for first, end in spans:
        yield from stream_rows(text.between(first, end), separator, first)


def _runs(days: Iterable[tuple[int, int]]) -> Runs:
    runs = array("i")
    for line, day in days:
        if runs and runs[-2] == day and runs[-1] < LONGEST_RUN:
            runs[-1] += 1
        else:
            runs.extend((line, day, 1))
    return np.frombuffer(runs, np.intc).reshape(-1, 3)


def _packed(runs: Runs) -> str:
    return base64.b64encode(zlib.compress(runs.tobytes(), 1)).decode()


def _unpacked(runs: str) -> Runs:
    return np.frombuffer(zlib.decompress(base64.b64decode(runs)), np.intc).reshape(-1, 3)


def _checksum(file: IO[bytes], size: int) -> str:
    file.seek(0)
    checksum = hashlib.sha256()
    for start in range(0, size, HEAD_BYTES):
        checksum.update(file.read(min(HEAD_BYTES, size - start)))
    return checksum.hexdigest()
