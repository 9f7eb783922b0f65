"""Qdrant Edge. Only the process that holds the index's file lock may open it."""

import logging
import shutil
import threading
import uuid
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

import qdrant_edge as edge

from core.texts import Language
from memory.search.vectors import IDENTITY_POINT, Dense, Point, Sparse, Where

log = logging.getLogger(__name__)
# Edge checks each further condition point by point, which takes longer than comparing the vectors.
# So a shelf and a language are also stored together, as one section.
_SECTION = "section"
_MOST_SHELVES = 100_000
_POINTS_TO_A_FLUSH = 256


class EdgeVectors:
    def __init__(self, folder: Path, name: str, size: int) -> None:
        """Opens the shard with this name, and removes those left by another model or database."""
        folder.mkdir(parents=True, exist_ok=True)
        for other in folder.iterdir():
            if other.name != name and other.is_dir():
                shutil.rmtree(other)
        self._lock = threading.Lock()
        self._unflushed = 0
        self._shard = _load(folder / name) or _create(folder / name, size)

    def identity(self) -> str:
        with self._lock:
            return _identity(self._shard)

    def upsert(self, points: list[Point]) -> None:
        converted = [
            edge.Point(
                point.id,
                {"dense": point.dense, "words": _sparse(point.sparse)},
                point.payload | {_SECTION: _section(point.shelf, point.language)},
            )
            for point in points
        ]
        with self._lock:
            self._shard.update(edge.UpdateOperation.upsert_points(converted))
            # They are safe in the log already, but until a flush each takes twice the memory.
            self._unflushed += len(points)
            if self._unflushed >= _POINTS_TO_A_FLUSH:
                self._shard.flush()
                self._unflushed = 0

    def delete(self, where: Where) -> None:
        with self._lock:
            self._shard.update(edge.UpdateOperation.delete_points_by_filter(_filter(where)))

    def nearest(self, query: Dense | Sparse, where: Where, limit: int) -> dict[int, float]:
        if isinstance(query, dict):
            scoring = edge.Query.Nearest(_sparse(query), using="words")
            params = edge.SearchParams(idf=edge.IdfParams(_filter(Where(where.shelf))))
        else:
            scoring, params = edge.Query.Nearest(query, using="dense"), None
        with self._lock:
            # Quicker than a condition: take as many more as there are to leave out, and drop them after.
            excluded = self._ids(Where(where.shelf, rows=where.without_rows)) if where.without_rows else set()
            within = _filter(replace(where, without_rows=None))
            request = edge.QueryRequest(
                limit + len(excluded), query=scoring, filter=within, params=params, with_payload=False
            )
            found = self._shard.query(request)
        return dict([(int(point.id), point.score) for point in found if point.id not in excluded][:limit])

    def sample(self, where: Where, limit: int) -> list[Dense]:
        request = edge.ScrollRequest(
            limit=limit, filter=_filter(where), with_payload=False, with_vector=["dense"]
        )
        with self._lock:
            records, _ = self._shard.scroll(request)
        return [cast(dict[str, Dense], record.vector)["dense"] for record in records]

    def count(self, where: Where) -> int:
        with self._lock:
            return self._shard.count(edge.CountRequest(filter=_filter(where)))

    def close(self) -> None:
        with self._lock:
            self._shard.close()

    def _ids(self, where: Where) -> set[int]:
        matching = _filter(where)
        count = self._shard.count(edge.CountRequest(filter=matching))
        request = edge.ScrollRequest(limit=count or 1, filter=matching, with_payload=False, with_vector=False)
        return {int(record.id) for record in self._shard.scroll(request)[0]}


def _load(path: Path) -> edge.EdgeShard | None:
    if not path.exists():
        return None
    try:
        shard = edge.EdgeShard.load(str(path))
        _identity(shard)  # written last, so a shard that was never finished has none
        _add_sections(shard)
    except Exception as error:  # Edge raises plain Exception
        log.warning("The search index is damaged and will be rebuilt: %s", error)
        shutil.rmtree(path)
        return None
    return shard


def _create(path: Path, size: int) -> edge.EdgeShard:
    path.mkdir(exist_ok=True)
    config = edge.EdgeConfig(
        vectors={"dense": edge.EdgeVectorParams(size, edge.Distance.Dot)},
        sparse_vectors={"words": edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
    )
    shard = edge.EdgeShard.create(str(path), config)
    kinds = edge.PayloadSchemaType
    fields = {"shelf": kinds.Keyword, "language": kinds.Keyword, "row": kinds.Integer, "time": kinds.Float}
    for field, kind in (fields | {_SECTION: kinds.Keyword}).items():
        shard.update(edge.UpdateOperation.create_field_index(field, kind))
    marker = edge.Point(IDENTITY_POINT, {}, {"identity": uuid.uuid4().hex})
    shard.update(edge.UpdateOperation.upsert_points([marker]))
    shard.flush()
    return shard


def _add_sections(shard: edge.EdgeShard) -> None:
    """Add a section to points that were stored without one. It can be stopped anywhere and run again."""
    if _SECTION not in shard.info().payload_schema:
        shard.update(edge.UpdateOperation.create_field_index(_SECTION, edge.PayloadSchemaType.Keyword))
    lacking = edge.IsEmptyCondition(_SECTION)
    for shelf in shard.facet(edge.FacetRequest("shelf", _MOST_SHELVES, True, edge.Filter([lacking]))).hits:
        for language in get_args(Language):
            alike = edge.Filter([_is("shelf", str(shelf.value)), _is("language", language), lacking])
            section = {_SECTION: _section(str(shelf.value), language)}
            shard.update(edge.UpdateOperation.set_payload_by_filter(alike, section))


def _section(shelf: str, language: str) -> str:
    return f"{shelf}:{language}"


def _is(field: str, value: str) -> edge.FieldCondition:
    return edge.FieldCondition(field, match=edge.MatchValue(value))


def _identity(shard: edge.EdgeShard) -> str:
    (marker,) = shard.retrieve([IDENTITY_POINT], with_payload=True, with_vector=False)
    return str((marker.payload or {})["identity"])


def _sparse(terms: Sparse) -> edge.SparseVector:
    return edge.SparseVector(list(terms), list(terms.values()))


def _filter(where: Where) -> edge.Filter:
    must: list[edge.ConditionType] = [
        _is(_SECTION, _section(where.shelf, where.language)) if where.language else _is("shelf", where.shelf)
    ]
    if where.rows is not None:
        must.append(edge.FieldCondition("row", match=edge.MatchAny(where.rows)))
    if where.ids is not None:
        must.append(edge.HasIdCondition(set(where.ids)))
    if where.between:
        must.append(
            edge.FieldCondition("time", range=edge.RangeFloat(gte=where.between[0], lt=where.between[1]))
        )
    if where.without_rows:
        return edge.Filter(
            must, must_not=[edge.FieldCondition("row", match=edge.MatchAny(where.without_rows))]
        )
    return edge.Filter(must)
