"""A table's cells as text, before its columns have types."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest

from core.errors import Problem
from tools.readers.rows import Row
from tools.tables import limits

BLANKS = frozenset(
    {"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none", "н/д", "#н/д", "нет данных"}
)
BATCH_CELLS = 100_000


def pack(cells: Iterable[str]) -> str:
    """Python spends some 60 bytes on each string, so many cells are kept in one. Readers remove NULs."""
    return "\0".join(cells)


def unpack(batch: str) -> list[str]:
    return batch.split("\0")


@dataclass
class Sheet:
    name: str = ""  # within its file
    separator: str = ""  # only of a text file; in other files, a dot in a number is the decimal mark
    header: list[str] = field(default_factory=list)
    above: list[Row] = field(default_factory=list)  # the title
    aside: list[Row] = field(default_factory=list)  # totals, footers and all else that is not data
    notes: list[Problem] = field(default_factory=list)
    about: str = ""  # for the model
    height: int = 0
    _batches: list[tuple[int, list[str]]] = field(default_factory=list)  # a height, and packed columns
    _waiting: list[list[str]] = field(default_factory=list)

    def add(self, cells: list[str]) -> None:
        if len(cells) > limits.COLUMNS:
            raise Problem("table_too_wide", limit=limits.COLUMNS)
        self._waiting.append(cells)
        self.height += 1
        if len(self._waiting) * len(cells) >= BATCH_CELLS:
            self._flush()

    @property
    def width(self) -> int:
        self._flush()
        return max([len(self.header), *(len(columns) for _, columns in self._batches)])

    def column(self, index: int) -> Iterator[list[str]]:
        """Its cells, a batch at a time."""
        self._flush()
        for height, columns in self._batches:
            yield unpack(columns[index]) if index < len(columns) else [""] * height

    def append_column(self, name: str, cells: Iterable[str]) -> None:
        width, cells = self.width, iter(cells)
        self.header = [*self.header, *[""] * (width - len(self.header)), name]
        for height, columns in self._batches:
            columns += [*[pack([""] * height)] * (width - len(columns)), pack(islice(cells, height))]

    def _flush(self) -> None:
        if rows := self._waiting:
            columns = [pack(map(str.strip, cells)) for cells in zip_longest(*rows, fillvalue="")]
            self._batches.append((len(rows), columns))
            self._waiting = []
