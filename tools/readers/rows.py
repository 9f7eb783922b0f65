"""Splits CSV and other delimited text into rows of cells."""

import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tools.readers.dates import is_date, looks_like_date
from tools.readers.numbers import read_number

LONGEST_STREAMED_ROW = 2_000_000  # characters; a quote that is still open after them was never closed
_NO_SEPARATOR = "\x1f"  # for a file of one column
_SEPARATORS = f"\t;|,{_NO_SEPARATOR}"  # the first wins a tie; a comma is the likeliest to be punctuation
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t]*(?=\n|$)', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"[ :]*---[ :-]*")  # under the header of a Markdown table


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def has_date(self) -> bool:
        return len(self.cells) > 1 and any(map(looks_like_date, self.cells))


def is_value(cell: str) -> bool:
    """Whether a cell is a number, a date or a time, and so not a name."""
    return bool(read_number(cell) or re.fullmatch(r"\d+|\d\d?:\d\d(?::\d\d)?", cell) or is_date(cell))


def filled_cells(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def unix_lines(text: str) -> str:
    # Python's csv module on Windows is known for doubling the carriage return.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def by_dates(rows: list[Row], _separator: str) -> float:
    """Scores a separator for a diary, whose text is full of punctuation: dated rows, then even widths."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return sum(row.has_date for row in rows) + max(widths.values(), default=0) / (len(rows) + 1)


def by_shape(rows: list[Row], separator: str) -> float:
    """Scores a separator for any table: rows of the usual width, and less so cells that are values."""
    if separator == _NO_SEPARATOR:
        # A single column of 7,5 and 8,25 has commas, but not in its header.
        lines = [row.cells[0].strip() for row in rows]
        return len(rows) * (2 if lines and "," not in lines[0] and all(map(read_number, lines[1:])) else 0.25)
    if not (widths := Counter(len(row.cells) for row in rows if len(row.cells) > 1)):
        return 0
    width, count = widths.most_common(1)[0]
    cells = [cell.strip() for row in rows[:30] if len(row.cells) == width for cell in row.cells[:30]]
    torn = sum(any(other in cell for other in ";\t") for cell in cells) / max(len(cells), 1)
    values = sum(map(is_value, cells)) / max(len(cells), 1)
    return (count + widths.total()) / 2 * (1 - torn / 2) + values / 10


def split_rows(text: str, score: Callable[[list[Row], str], float]) -> tuple[Iterator[Row], str]:
    """The rows that are not empty, and the separator: the declared one, or the one that scores best."""
    text = unix_lines(text).rstrip("\x00\x1a")
    separator, start = find_separator(text, score)
    return _rows(text, separator, start, 1 + text.count("\n", 0, start)), separator


def find_separator(text: str, score: Callable[[list[Row], str], float]) -> tuple[str, int]:
    """The separator, from the beginning of a text with Unix lines, and where the rows start."""
    if declared := _SEPARATOR_LINE.match(text):
        return declared[1], declared.end()
    sample = text[:200_000]
    return max(_SEPARATORS, key=lambda each: score(list(islice(_rows(sample, each), 100)), each)), 0


def stream_rows(pieces: Iterable[str], separator: str, line: int) -> Iterator[Row]:
    """The rows of a text that comes in pieces of whole Unix lines, the first of which is `line`."""
    held: list[str] = []
    length = 0
    for piece in pieces:
        held.append(piece)
        if (length := length + len(piece)) > 2 * LONGEST_STREAMED_ROW:
            text = "".join(held)
            stop = length - LONGEST_STREAMED_ROW
            start, line = yield from _rows(text, separator, 0, line, stop)
            held, length = [text[start:]], length - start
    yield from _rows("".join(held), separator, 0, line, length)


def _rows(
    text: str, separator: str, start: int = 0, line: int = 1, stop: int | None = None
) -> Generator[Row, None, tuple[int, int]]:
    """With `stop`, only the rows that begin before it, and of a limited length. Returns where it ended."""
    # Not the csv module: after a quote that someone left open, it swallows the following rows into
    # one cell. Here quotes count only when they close at the end of a cell.
    ends = re.escape(separator) + r"\n"
    cell = re.compile(
        rf'(?: *"(?P<quoted>(?:[^"]++|"")*+)" *| *"(?P<escaped>(?:[^"\\]++|\\.)*+)" *|(?P<bare>[^{ends}]*+))'
        rf"(?P<end>[{ends}]|\Z)"
    )
    between = f'"{separator}"'
    while start < (len(text) if stop is None else stop):
        end = text.find("\n", start)
        row = text[start:] if end < 0 else text[start:end]
        end = start + len(row) + 1
        # The two usual cases are much faster than the pattern: no quotes, or plain ones around every cell.
        if '"' not in row:
            cells = row.split(separator)
        elif row[0] == row[-1] == '"' and row.count('"') == 2 * row.count(between, 1, -1) + 2:
            cells = row[1:-1].split(between)
        else:
            cells = []
            limit = 0 if stop is None else text.find("\n", start + LONGEST_STREAMED_ROW) + 1
            for found in cell.finditer(text, start, limit or len(text)):
                quoted, escaped, bare, after = found.groups()
                cells.append(bare or (quoted or "").replace('""', '"') or (escaped or "").replace('\\"', '"'))
                if after != separator:
                    end = found.end()
                    break
        if any(map(str.strip, cells)) and not (separator == "|" and _MARKDOWN_RULE.fullmatch("".join(cells))):
            yield Row(line, cells)
        line += text.count("\n", start, end)
        start = end
    return start, line
