"""A store on a Qdrant server, shared by every replica."""

import logging
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from langchain_qdrant.qdrant import QdrantVectorStore, QdrantVectorStoreError
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from knowledge.config import QdrantServer
from knowledge.stores.store import (
    INDEXED_FIELDS,
    MEANING,
    PAGE_MEANING,
    SPARSE,
    Filter,
    Point,
    Query,
    StoreFailed,
    Vector,
    point_from,
)

TIMEOUT_SECONDS = 20
POINTS_A_CALL = 256
OLDEST_SERVER = (1, 19)
# Strict mode, which Qdrant Cloud turns on, refuses a filter on a field without an index.
_NESTED_FIELDS = {"files[].within": "keyword"}

log = logging.getLogger(__name__)


def connect(server: QdrantServer) -> QdrantClient:
    with _call():
        client = QdrantClient(
            url=server.url,
            # With no port in the URL, the client would dial 6333 for HTTPS too.
            port=None if server.url.lower().startswith("https:") else 6333,
            api_key=server.api_key or None,
            timeout=TIMEOUT_SECONDS,
            check_compatibility=False,
        )
    with suppress(StoreFailed), _call():  # The first real call says what is wrong.
        version = client.info().version
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_SERVER:
            log.warning(
                "The Qdrant server is version %s. Before %d.%d it can't weigh words among the "
                "pages that an asker may see, so answers are ranked worse. Upgrade it.",
                version,
                *OLDEST_SERVER,
            )
    return client


class ServerVersions:
    """Keeps the index under an alias on the server, so one call swaps it for all replicas."""

    def __init__(self, client: QdrantClient, alias: str) -> None:
        self._client = client
        self._alias = alias
        self._next = ""

    def current(self) -> "ServerStore | None":
        with _call():
            aliases = self._client.get_aliases().aliases
        names = [alias.collection_name for alias in aliases if alias.alias_name == self._alias]
        return ServerStore(self._client, names[0]) if names else None

    def create(self, dimensions: int) -> "ServerStore":
        self._drop_others()
        self._next = f"{self._alias}-index-{uuid.uuid4().hex[:12]}"
        passages = models.VectorParams(size=dimensions, distance=models.Distance.COSINE)
        pages = models.VectorParams(size=dimensions, distance=models.Distance.DOT, on_disk=True)
        weighted = models.SparseVectorParams(modifier=models.Modifier.IDF)
        with _call():
            self._client.create_collection(
                self._next,
                vectors_config={MEANING: passages, PAGE_MEANING: pages},
                sparse_vectors_config=dict.fromkeys(SPARSE, weighted),
            )
            for name, kind in (INDEXED_FIELDS | _NESTED_FIELDS).items():
                self._client.create_payload_index(self._next, name, models.PayloadSchemaType(kind))
        return ServerStore(self._client, self._next)

    def publish(self) -> None:
        steps: list[models.AliasOperations] = []
        if self.current():
            old = models.DeleteAlias(alias_name=self._alias)
            steps.append(models.DeleteAliasOperation(delete_alias=old))
        new = models.CreateAlias(collection_name=self._next, alias_name=self._alias)
        with _call():
            self._client.update_collection_aliases(
                [*steps, models.CreateAliasOperation(create_alias=new)]
            )
        self._drop_others()

    def close(self) -> None:
        self._client.close()

    def _drop_others(self) -> None:
        current = self.current()
        ours = re.compile(re.escape(self._alias) + r"-index-[0-9a-f]{12}")
        with _call():
            names = [found.name for found in self._client.get_collections().collections]
            if self._alias in names:
                raise StoreFailed(
                    f"The Qdrant server has a collection {self._alias} that Deskhand didn't make. "
                    "Set DESKHAND_COLLECTION to another name."
                )
            for name in filter(ours.fullmatch, names):
                if not current or name != current.name:
                    self._client.delete_collection(name)


class ServerStore:
    def __init__(self, client: QdrantClient, name: str) -> None:
        self._client = client
        self.name = name
        # It needs no embedder, since each query brings its vector.
        self._passages = QdrantVectorStore(
            client, name, validate_embeddings=False, validate_collection_config=False
        )

    def upsert(self, points: Sequence[Point]) -> None:
        for start in range(0, len(points), POINTS_A_CALL):
            with _call():
                batch = list(map(_struct, points[start : start + POINTS_A_CALL]))
                self._client.upsert(self.name, batch)

    def amend(self, ids: Sequence[str], payload: dict[str, Any]) -> None:
        with _call():
            self._client.set_payload(self.name, payload, [*ids])

    def delete(self, ids: Sequence[str]) -> None:
        if ids:
            with _call():
                self._client.delete(self.name, models.PointIdsList(points=[*ids]))

    def flush(self) -> None:
        """Does nothing, since the server has logged each write before it answers."""

    def query(self, queries: Sequence[Query]) -> list[list[Point]]:
        others = [_request(query) for query in queries if query.using != MEANING]
        with _call():
            replies = iter(self._client.query_batch_points(self.name, others) if others else ())
            return [
                self._nearest_passages(query)
                if query.using == MEANING
                else [point_from(found, found.score) for found in next(replies).points]
                for query in queries
            ]

    def fetch(self, ids: Sequence[str]) -> list[Point]:
        with _call():
            return [point_from(found) for found in self._client.retrieve(self.name, ids)]

    def scroll(self, within: Filter, *, with_meaning: bool = False) -> Iterator[Point]:
        offset = None
        while True:
            with _call():
                records, offset = self._client.scroll(
                    self.name,
                    models.Filter(**within),
                    limit=POINTS_A_CALL,
                    offset=offset,
                    with_vectors=[MEANING] if with_meaning else False,
                )
            yield from map(point_from, records)
            if offset is None:
                return

    def count(self, within: Filter) -> int:
        with _call():
            return self._client.count(self.name, models.Filter(**within)).count

    def _nearest_passages(self, query: Query) -> list[Point]:
        assert isinstance(query.vector, list)
        found = self._passages.similarity_search_with_score_by_vector(
            query.vector, query.limit, models.Filter(**query.within)
        )
        return [Point(str(passage.metadata["_id"]), {}, score=score) for passage, score in found]


@contextmanager
def _call() -> Iterator[None]:
    try:
        yield
    except (ApiException, QdrantException, QdrantVectorStoreError, ValueError) as error:
        cause = str(error)
        if isinstance(error, UnexpectedResponse):
            cause = f"HTTP {error.status_code} {error.content[:200].decode(errors='replace')}"
        raise StoreFailed(
            f"The Qdrant server failed: {cause}. Check QDRANT_URL and QDRANT_API_KEY."
        ) from error


def _vector(vector: Vector) -> Any:
    if isinstance(vector, dict):
        return models.SparseVector(indices=list(vector), values=list(vector.values()))
    return vector


def _request(query: Query) -> models.QueryRequest:
    corpus = models.IdfCorpusParams(corpus=models.Filter(**query.corpus)) if query.corpus else None
    return models.QueryRequest(
        query=_vector(query.vector),
        using=query.using,
        filter=models.Filter(**query.within),
        limit=query.limit,
        params=models.SearchParams(idf=corpus),
        with_payload=False,
        with_vector=[query.using] if query.with_vector else False,
    )


def _struct(point: Point) -> models.PointStruct:
    vectors = {name: _vector(vector) for name, vector in point.vectors.items()}
    return models.PointStruct(id=point.id, vector=vectors, payload=point.payload)
