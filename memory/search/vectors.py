"""What a vector store must do. There are two: Qdrant Edge in a folder, and a Qdrant server."""

from dataclasses import dataclass
from typing import Literal, Protocol

Kind = Literal["message", "answer", "fact", "passage", "entry", "event"]
Dense = list[float]
Sparse = dict[int, float]
IDENTITY_POINT = 0  # belongs to no user, and names this copy of the index


@dataclass(frozen=True)
class Point:
    id: int
    dense: Dense
    sparse: Sparse
    shelf: str
    language: str
    row: int
    time: float

    @property
    def payload(self) -> dict[str, str | float]:
        return {"shelf": self.shelf, "language": self.language, "row": self.row, "time": self.time}


@dataclass(frozen=True)
class Where:
    shelf: str  # one user's points of one kind
    language: str | None = None
    rows: list[int] | None = None
    without_rows: list[int] | None = None
    ids: list[int] | None = None
    between: tuple[float, float] | None = None


class Vectors(Protocol):
    def identity(self) -> str:
        """Differs whenever the store has been made anew, which means that it must be filled again."""

    def upsert(self, points: list[Point]) -> None: ...

    def delete(self, where: Where) -> None: ...

    def nearest(self, query: Dense | Sparse, where: Where, limit: int) -> dict[int, float]:
        """Point ids and their scores, best first."""

    def sample(self, where: Where, limit: int) -> list[Dense]:
        """The vectors with the lowest ids."""

    def count(self, where: Where) -> int: ...

    def close(self) -> None: ...
