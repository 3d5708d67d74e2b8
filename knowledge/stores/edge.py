"""A store in this process, on Qdrant Edge."""

import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from knowledge.stores.mapped_files import page_out
from knowledge.stores.store import (
    INDEXED_FIELDS,
    MEANING,
    PAGE_MEANING,
    SPARSE,
    Filter,
    IndexDamaged,
    Point,
    Query,
    StoreFailed,
    Vector,
    point_from,
)

# Edge holds the GIL, so each call is kept to a few milliseconds.
POINTS_A_WRITE = 32
POINTS_A_READ = 256
# A shard has one segment and one caller at a time, so further threads would only spin.
SEARCH_THREADS = 1
SPARE_BYTES = 16 * 2**20
POINTS_BEFORE_PAGE_OUT = 16384
_UUID_FIELDS = ("page", "digest")
# Edge gives each point room for every dense vector, so passages and pages share one.
_SHARED = {PAGE_MEANING: MEANING}


class EdgeStore:
    def __init__(self, folder: Path, dimensions: int | None = None) -> None:
        """Opens the store in `folder`, or with `dimensions` creates it."""
        self.folder = folder
        self._lock = threading.Lock()
        self._closed = False
        with self._call(IndexDamaged if dimensions is None else StoreFailed):
            self._shard = _create(folder, dimensions) if dimensions else _load(folder)
            self._touched: int = self._shard.info().points_count
        self._release_memory()

    def upsert(self, points: Sequence[Point]) -> None:
        for start in range(0, len(points), POINTS_A_WRITE):
            batch = [_edge_point(point) for point in points[start : start + POINTS_A_WRITE]]
            self._update(edge.UpdateOperation.upsert_points(batch))
        self._touched += len(points)

    def amend(self, ids: Sequence[str], payload: dict[str, Any]) -> None:
        for start in range(0, len(ids), POINTS_A_WRITE):
            batch = ids[start : start + POINTS_A_WRITE]
            self._update(edge.UpdateOperation.set_payload([*batch], payload))

    def delete(self, ids: Sequence[str]) -> None:
        for start in range(0, len(ids), POINTS_A_WRITE):
            self._update(edge.UpdateOperation.delete_points([*ids[start : start + POINTS_A_WRITE]]))

    def flush(self) -> None:
        with self._call(StoreFailed):
            self._shard.flush()
        self._release_memory()

    def query(self, queries: Sequence[Query]) -> list[list[Point]]:
        return [self._nearest(query) for query in queries]

    def fetch(self, ids: Sequence[str]) -> list[Point]:
        with self._call(IndexDamaged):
            return [point_from(found) for found in self._shard.retrieve([*ids], True, False)]

    def scroll(self, within: Filter, *, with_meaning: bool = False) -> Iterator[Point]:
        offset = None
        while True:
            request = edge.ScrollRequest(
                offset, POINTS_A_READ, _filter(within), True, [MEANING] if with_meaning else False
            )
            with self._call(IndexDamaged):
                records, offset = self._shard.scroll(request)
            yield from map(point_from, records)
            if offset is None:
                return

    def count(self, within: Filter) -> int:
        with self._call(IndexDamaged):
            return self._shard.count(edge.CountRequest(True, _filter(within)))

    def close(self) -> None:
        with self._call(StoreFailed):
            self._closed = True
            self._shard.close()

    def _nearest(self, query: Query) -> list[Point]:
        request = edge.QueryRequest(
            query.limit,
            query=edge.Query.Nearest(_vector(query.vector), _SHARED.get(query.using, query.using)),
            filter=_filter(query.within),
            params=edge.SearchParams(
                idf=edge.IdfParams(_filter(query.corpus)) if query.corpus else None
            ),
            with_payload=False,
            with_vector=[query.using] if query.with_vector else False,
        )
        with self._call(IndexDamaged):
            return [point_from(found, found.score) for found in self._shard.query(request)]

    def _release_memory(self) -> None:
        """A search reads every dense vector, but only a few points of the other files."""
        if self._touched >= POINTS_BEFORE_PAGE_OUT:
            self._touched = 0
            page_out(self.folder.name, except_in="vector_storage")

    def _update(self, operation: edge.UpdateOperation) -> None:
        with self._call(StoreFailed):
            _require_room(self.folder)
            self._shard.update(operation)

    @contextmanager
    def _call(self, failure: type[StoreFailed]) -> Iterator[None]:
        # Searches wait on this lock, not on the GIL, where they would crowd out the event loop.
        with self._lock:
            if self._closed:
                raise StoreFailed("The index is closed.")
            try:
                yield
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # Edge raises bare Exceptions, and Rust's panics.
                cause = str(error).partition("\n")[0]
                raise failure(f"The index in {self.folder} failed: {cause}") from error
            time.sleep(0)


def _require_room(folder: Path) -> None:
    """Edge writes to mapped files, where a full disk is no error but a signal that kills."""
    if shutil.disk_usage(folder).free < SPARE_BYTES:
        raise OSError("the disk is full. Make room on it, or set DESKHAND_DATA to another.")


def _load(folder: Path) -> edge.EdgeShard:
    return edge.EdgeShard.load(str(folder))


def _create(folder: Path, dimensions: int) -> edge.EdgeShard:
    _require_room(folder.parent)
    folder.mkdir()
    weighted = edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)
    halved = edge.VectorStorageDatatype.Float16
    config = edge.EdgeConfig(
        vectors={MEANING: edge.EdgeVectorParams(dimensions, edge.Distance.Dot, datatype=halved)},
        sparse_vectors=dict.fromkeys(SPARSE, weighted),
        max_search_threads=SEARCH_THREADS,
        wal_enabled=False,  # It only ever grows, and a sync flushes in its own order.
    )
    shard = edge.EdgeShard.create(str(folder), config)
    for name, kind in INDEXED_FIELDS.items():
        time.sleep(0)  # Each of these waits for the disk.
        schema = getattr(edge.PayloadSchemaType, "Uuid" if name in _UUID_FIELDS else kind.title())
        shard.update(edge.UpdateOperation.create_field_index(name, schema))
    return shard


def _vector(vector: Vector) -> Any:
    if isinstance(vector, dict):
        return edge.SparseVector(list(vector), list(vector.values()))
    return vector


def _edge_point(point: Point) -> edge.Point:
    vectors = {_SHARED.get(name, name): _vector(vector) for name, vector in point.vectors.items()}
    return edge.Point(point.id, vectors, point.payload)


def _filter(clauses: Filter) -> edge.Filter:
    must, must_not = (
        [_condition(condition) for condition in clauses.get(clause, ())] or None
        for clause in ("must", "must_not")
    )
    return edge.Filter(must=must, must_not=must_not)


def _condition(condition: Filter) -> Any:
    match condition:
        case {"key": key, "match": {"any": values}}:
            return edge.FieldCondition(key, match=edge.MatchAny(values))
        case {"key": key, "match": {"value": value}}:
            return edge.FieldCondition(key, match=edge.MatchValue(value))
        case {"key": key, "range": bounds}:
            return edge.FieldCondition(key, range=edge.RangeFloat(**bounds))
        case {"has_id": ids}:
            return edge.HasIdCondition(set(ids))
        case {"nested": {"key": key, "filter": clauses}}:
            return edge.NestedCondition(key, _filter(clauses))
        case {"must": _} | {"must_not": _}:
            return _filter(condition)
    raise ValueError(f"Not a condition that the embedded store knows: {condition}")
