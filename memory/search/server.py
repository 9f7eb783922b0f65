"""A Qdrant server, through qdrant-client."""

import uuid
from typing import Any, cast

from qdrant_client import QdrantClient, models

from memory.search.vectors import IDENTITY_POINT, Dense, Point, Sparse, Where


class ServerVectors:
    def __init__(self, client: QdrantClient, prefix: str, name: str) -> None:
        """Uses the collection `prefix + name`. Others with that prefix were made by another model."""
        self._client = client
        self._prefix = prefix
        self._collection = prefix + name
        self._dense = False  # whether it is known to have a place for dense vectors

    @classmethod
    def at(cls, url: str, key: str, prefix: str, name: str) -> "ServerVectors":
        port = 443 if url.lower().startswith("https:") else 6333  # if the URL has none
        client = QdrantClient(url=url, port=port, api_key=key or None, timeout=10, check_compatibility=False)
        return cls(client, prefix, name)

    def identity(self) -> str:
        if not self._client.collection_exists(self._collection):
            for other in self._client.get_collections().collections:
                if other.name.startswith(self._prefix) and other.name != self._collection:
                    self._client.delete_collection(other.name)
            self._dense = False
            self._client.create_collection(
                self._collection,
                vectors_config={},
                sparse_vectors_config={"words": models.SparseVectorParams(modifier=models.Modifier.IDF)},
            )
        for marker in self._client.retrieve(self._collection, [IDENTITY_POINT]):
            return str((marker.payload or {})["identity"])
        kinds = models.PayloadSchemaType
        fields = {
            "shelf": kinds.KEYWORD,
            "language": kinds.KEYWORD,
            "row": kinds.INTEGER,
            "time": kinds.FLOAT,
        }
        for field, kind in fields.items():
            self._client.create_payload_index(self._collection, field, kind)
        identity = uuid.uuid4().hex
        point = models.PointStruct(id=IDENTITY_POINT, vector={}, payload={"identity": identity})
        self._client.upsert(self._collection, [point])
        return identity

    def check_room(self) -> None:
        """The server's disk is its own concern."""

    def insert(self, points: list[Point]) -> None:
        converted = list(map(_point, points))
        self._client.upsert(self._collection, converted, update_mode=models.UpdateMode.INSERT_ONLY)

    def upsert(self, points: list[Point]) -> None:
        if not self._has_dense():
            dense = models.DenseVectorConfig(size=len(points[0].dense or ()), distance=models.Distance.DOT)
            config = models.DenseVectorNameConfig(dense=dense)
            self._client.create_vector_name(self._collection, "dense", config)
        self._client.upsert(self._collection, list(map(_point, points)))

    def delete(self, where: Where) -> None:
        self._client.delete(self._collection, _filter(where))

    def nearest(self, query: Dense | Sparse, where: Where, limit: int) -> dict[int, float]:
        by_words = isinstance(query, dict)
        own_words = models.SearchParams(idf=models.IdfCorpusParams(corpus=_filter(Where(where.shelf))))
        found = self._client.query_points(
            self._collection,
            _sparse(query) if isinstance(query, dict) else query,
            using="words" if by_words else "dense",
            query_filter=_filter(where),
            search_params=own_words if by_words else None,
            limit=limit,
            with_payload=False,
        )
        return {int(point.id): point.score for point in found.points}

    def sample(self, where: Where, limit: int) -> list[Dense]:
        if not self._has_dense():
            return []
        embedded = models.Filter(must=[_filter(where), models.HasVectorCondition(has_vector="dense")])
        records, _ = self._client.scroll(
            self._collection, embedded, limit=limit, with_payload=False, with_vectors=["dense"]
        )
        return [cast(dict[str, Dense], record.vector)["dense"] for record in records]

    def count(self, where: Where) -> int:
        return self._client.count(self._collection, _filter(where)).count

    def close(self) -> None:
        self._client.close()

    def _has_dense(self) -> bool:
        if not self._dense:
            self._dense = bool(self._client.get_collection(self._collection).config.params.vectors)
        return self._dense


def _point(point: Point) -> models.PointStruct:
    vectors: dict[str, Any] = {"dense": point.dense} if point.dense else {}
    vectors["words"] = _sparse(point.sparse)
    return models.PointStruct(id=point.id, vector=vectors, payload=point.payload)


def _sparse(terms: Sparse) -> models.SparseVector:
    return models.SparseVector(indices=list(terms), values=list(terms.values()))


def _filter(where: Where) -> models.Filter:
    must: list[models.Condition] = [
        models.FieldCondition(key="shelf", match=models.MatchValue(value=where.shelf))
    ]
    if where.language:
        must.append(models.FieldCondition(key="language", match=models.MatchValue(value=where.language)))
    if where.rows is not None:
        must.append(models.FieldCondition(key="row", match=models.MatchAny(any=where.rows)))
    if where.ids is not None:
        must.append(models.HasIdCondition(has_id=list(where.ids)))
    if where.between:
        must.append(
            models.FieldCondition(key="time", range=models.Range(gte=where.between[0], lt=where.between[1]))
        )
    if where.without_rows:
        excluded = models.FieldCondition(key="row", match=models.MatchAny(any=where.without_rows))
        return models.Filter(must=must, must_not=[excluded])
    return models.Filter(must=must)
