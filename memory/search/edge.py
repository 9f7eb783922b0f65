"""Qdrant Edge. Only the process that holds the index's file lock may open it."""

import logging
import shutil
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args

import qdrant_edge as edge

from core.errors import IndexUnavailable
from core.texts import Language
from memory.search.soundness import damage, seal
from memory.search.vectors import IDENTITY_POINT, Dense, IndexPaused, Point, Sparse, Where

log = logging.getLogger(__name__)
# Edge checks each further condition point by point, which takes longer than comparing the vectors.
# So a shelf and a language are also stored together, as one section.
_SECTION = "section"
_MOST_SHELVES = 100_000
_VALUES_TO_A_FLUSH = 100_000
# Edge maps sparse files, so on a full disk even a read can kill the process. Adding stops much sooner,
# which leaves room for searching, for forgetting, and for SQL.
_MEGABYTES_TO_ADD, _MEGABYTES_TO_OPEN = 64, 8


class EdgeVectors:
    def __init__(self, folder: Path, name: str) -> None:
        """Uses the shard with this name, and removes those left by another model or database."""
        if not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir(parents=True)
        for other in folder.iterdir():
            if other.name != name and other.is_dir():
                shutil.rmtree(other)
        self._path = folder / name
        self._lock = threading.Lock()
        self._unflushed = 0
        self._dense = False  # whether it is known to have a place for dense vectors
        self._shard: edge.EdgeShard | None = None

    def identity(self) -> str:
        with self._open() as shard:
            (marker,) = shard.retrieve([IDENTITY_POINT], with_payload=True, with_vector=False)
            return str((marker.payload or {})["identity"])

    def check_room(self, megabytes: int = _MEGABYTES_TO_ADD) -> None:
        self._path.parent.mkdir(exist_ok=True)  # someone may have deleted it
        if shutil.disk_usage(self._path.parent).free < megabytes * 2**20:
            raise IndexPaused("index_no_room", path=self._path.parent, megabytes=_MEGABYTES_TO_ADD)

    def insert(self, points: list[Point]) -> None:
        self._write(points, edge.UpdateMode.InsertOnly)

    def upsert(self, points: list[Point]) -> None:
        self._write(points, edge.UpdateMode.Upsert)

    def delete(self, where: Where) -> None:
        with self._open() as shard:
            seal(self._path, 0)
            shard.update(edge.UpdateOperation.delete_points_by_filter(_filter(where)))

    def nearest(self, query: Dense | Sparse, where: Where, limit: int) -> dict[int, float]:
        if isinstance(query, dict):
            scoring = edge.Query.Nearest(_sparse(query), using="words")
            params = edge.SearchParams(idf=edge.IdfParams(_filter(Where(where.shelf))))
        else:
            scoring, params = edge.Query.Nearest(query, using="dense"), None
        with self._open() as shard:
            # Quicker than a condition: take as many more as there are to leave out, and drop them after.
            excluded = _ids(shard, Where(where.shelf, rows=where.without_rows)) if where.without_rows else ()
            within = _filter(replace(where, without_rows=None))
            request = edge.QueryRequest(
                limit + len(excluded), query=scoring, filter=within, params=params, with_payload=False
            )
            found = shard.query(request)
        return dict([(int(point.id), point.score) for point in found if point.id not in excluded][:limit])

    def sample(self, where: Where, limit: int) -> list[Dense]:
        embedded = _filter(where, edge.HasVectorCondition("dense"))
        request = edge.ScrollRequest(limit=limit, filter=embedded, with_payload=False, with_vector=["dense"])
        with self._open() as shard:
            records, _ = shard.scroll(request)
        return [cast(dict[str, Dense], record.vector)["dense"] for record in records]

    def count(self, where: Where) -> int:
        with self._open() as shard:
            return shard.count(edge.CountRequest(filter=_filter(where)))

    def close(self) -> None:
        with self._lock:
            if shard := self._shard:
                self._shard, points = None, _size(shard)
                try:
                    shard.close()
                except BaseException as error:  # it stays unsealed, and is checked at the next start
                    log.warning("The search index did not close: %s", error)
                else:
                    seal(self._path, points, closed=True)

    def _write(self, points: list[Point], mode: edge.UpdateMode) -> None:
        self.check_room()
        converted, size = list(map(_point, points)), len(points[0].dense or ())
        with self._open() as shard:
            if size and not self._dense:  # which does nothing if it is there
                shard.update(edge.UpdateOperation.create_dense_vector("dense", size, edge.Distance.Dot))
                self._dense = True
            shard.update(edge.UpdateOperation.upsert_points(converted, update_mode=mode))
            # They are safe in the log already, but until a flush each takes twice the memory.
            self._unflushed += sum(size + len(point.sparse) for point in points)
            if self._unflushed >= _VALUES_TO_A_FLUSH:
                shard.flush()
                self._unflushed = 0
                seal(self._path, _size(shard))

    @contextmanager
    def _open(self) -> Iterator[edge.EdgeShard]:
        """After a failure the shard is opened afresh, which finds out whether it is damaged."""
        with self._lock:
            self.check_room(_MEGABYTES_TO_OPEN)
            try:
                self._shard = self._shard or self._load()
                yield self._shard
            except BaseException as error:
                shard, self._shard, self._dense = self._shard, None, False
                with suppress(BaseException):
                    if shard:
                        shard.close()
                if type(error).__name__ != "PanicException":  # which is no Exception, and has no module
                    raise
                _discard(self._path, error)
                raise IndexUnavailable("index_failed", reason=str(error)[:200]) from None

    def _load(self) -> edge.EdgeShard:
        if self._path.exists() and (reason := damage(self._path)):
            self.check_room()  # for want of which a sound one may have failed
            _discard(self._path, reason)
        if self._path.exists():
            try:
                shard = edge.EdgeShard.load(str(self._path))
            except Exception:
                seal(self._path, 0)  # so that the next try checks it
                raise
            _add_sections(shard)
        else:
            self.check_room()
            shard = _create(self._path)
        seal(self._path, _size(shard))
        return shard


def _discard(path: Path, reason: object) -> None:
    """No copy is kept: SQL has it all, and /forget could not reach into one."""
    log.warning("The search index is damaged and will be rebuilt: %s", reason)
    if path.is_dir():
        shutil.rmtree(path.rename(path.with_name(f"damaged-{uuid.uuid4().hex}")))
    else:
        path.unlink(missing_ok=True)


def _create(path: Path) -> edge.EdgeShard:
    path.mkdir()
    config = edge.EdgeConfig(
        sparse_vectors={"words": edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)}
    )
    shard = edge.EdgeShard.create(str(path), config)
    kinds = edge.PayloadSchemaType
    fields = {"shelf": kinds.Keyword, "language": kinds.Keyword, "row": kinds.Integer, "time": kinds.Float}
    for field, kind in (fields | {_SECTION: kinds.Keyword}).items():
        shard.update(edge.UpdateOperation.create_field_index(field, kind))
    marker = edge.Point(IDENTITY_POINT, {}, {"identity": uuid.uuid4().hex})
    shard.update(edge.UpdateOperation.upsert_points([marker]))  # last, so an unfinished shard has none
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


def _size(shard: edge.EdgeShard) -> int:
    return shard.info().points_count - 1  # less the identity


def _ids(shard: edge.EdgeShard, where: Where) -> set[int]:
    matching = _filter(where)
    count = shard.count(edge.CountRequest(filter=matching))
    request = edge.ScrollRequest(limit=count or 1, filter=matching, with_payload=False, with_vector=False)
    return {int(record.id) for record in shard.scroll(request)[0]}


def _point(point: Point) -> edge.Point:
    vectors: dict[str, Any] = {"dense": point.dense} if point.dense else {}
    vectors["words"] = _sparse(point.sparse)
    return edge.Point(point.id, vectors, point.payload | {_SECTION: _section(point.shelf, point.language)})


def _sparse(terms: Sparse) -> edge.SparseVector:
    return edge.SparseVector(list(terms), list(terms.values()))


def _filter(where: Where, *more: "edge.ConditionType") -> edge.Filter:
    must: list[edge.ConditionType] = [
        _is(_SECTION, _section(where.shelf, where.language)) if where.language else _is("shelf", where.shelf),
        *more,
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
