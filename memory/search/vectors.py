"""What a vector store must do. There are two: Qdrant Edge in a folder, and a Qdrant server."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from core.errors import Problem

Kind = Literal["message", "answer", "fact", "passage", "entry", "event"]
Dense = list[float]
Sparse = dict[int, float]
IDENTITY_POINT = 0  # belongs to no user, and names this copy of the index


class IndexPaused(Problem):
    """Indexing waits for the embedding model, or for room on the disk. What is in can still be searched."""

    keys = ("embedding_pending", "embedding_download", "embedding_unusable", "index_no_room")


class Point(NamedTuple):
    id: int
    dense: Dense | None  # None until it is embedded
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

    def check_room(self) -> None:
        """Raises IndexPaused if nothing can be added."""

    def insert(self, points: list[Point]) -> None:
        """For points without a dense vector. One that is there already is left alone, as it may have one."""

    def upsert(self, points: list[Point]) -> None:
        """For points with one. The first of them tells the store the size of the model's vectors."""

    def delete(self, where: Where) -> None: ...

    def nearest(self, query: Dense | Sparse, where: Where, limit: int) -> dict[int, float]:
        """Point ids and their scores, best first. A dense query needs a store that has dense vectors."""

    def sample(self, where: Where, limit: int) -> list[Dense]:
        """The dense vectors with the lowest ids."""

    def count(self, where: Where) -> int: ...

    def close(self) -> None: ...
