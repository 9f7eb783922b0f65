"""What goes into the index and what comes out of it."""

from typing import NamedTuple, Protocol

from core.tokens import break_before
from memory.search.vectors import Kind

INDEX_VERSION = 1  # raise it when pieces, terms, neutral.txt or point ids change: the index is rebuilt
_PIECE, _LONGEST_PIECE = 1000, 1500  # characters
WORDS_WEIGHT = 0.17  # one rare word in common counts as this much likeness of meaning


class Piece(NamedTuple):
    row: int
    start: int  # within the row's text
    text: str
    time: float = 0


class Query(NamedTuple):
    text: str
    limit: int
    words: str | None = None  # what to match by words, when that differs from the text
    between: tuple[float, float] | None = None
    rows: list[int] | None = None
    without_rows: list[int] | None = None
    own_language: bool = False  # leave out text in the other language


class Hit(NamedTuple):
    row: int
    start: int
    meaning: float  # cosine above that of the user's average text in the same language
    words: float  # BM25, in units of a word that occurs once
    cosine: float = 0  # unadjusted: by `meaning`, a text can stand out on a shelf that is far from the query

    @property
    def score(self) -> float:
        return self.meaning + WORDS_WEIGHT * self.words


class Searcher(Protocol):
    """Every method blocks, and can be repeated without harm."""

    def identity(self) -> str: ...

    def warm_up(self, question: str = "") -> None:
        """Load the model now, and not when it is first needed. Start on a question that is soon to come."""

    def check_ready(self) -> None:
        """Raises IndexPaused if `add` would, for want of the model or of room on the disk."""

    def add_words(self, user: int, kind: Kind, pieces: list[Piece]) -> None:
        """Needs no model. A piece that is in already stays as it is."""

    def add(self, user: int, kind: Kind, pieces: list[Piece]) -> None: ...

    def remove(self, user: int, kind: Kind, rows: list[int]) -> None: ...

    def search(self, user: int, kind: Kind, query: Query) -> list[Hit]: ...

    def holding(self, user: int, kind: Kind, words: str) -> list[int]:
        """Every row that has the stem of one of the words."""

    def resembling(self, user: int, kind: Kind, text: str, limit: int) -> list[tuple[int, int, float]]:
        """Rows, the starts of their pieces and their scores, by what the text is about alone."""

    def likeness(self, texts: list[str], others: list[str]) -> list[list[float]]:
        """The cosine of each text to each of the others. None of them is stored."""

    def close(self) -> None: ...


def piece_end(text: str, start: int) -> int:
    return len(text) if len(text) - start <= _LONGEST_PIECE else break_before(text, start, start + _PIECE)


def spans(text: str) -> list[tuple[int, int]]:
    found, start = [], 0
    while start < len(text):
        found.append((start, piece_end(text, start)))
        start = found[-1][1]
    return found
