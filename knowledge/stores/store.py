"""The interface that the embedded Qdrant and a Qdrant server both implement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from knowledge.errors import KnowledgeError

Filter = dict[str, Any]
"""In Qdrant's own JSON."""
Terms = dict[int, float]
Vector = list[float] | Terms

MEANING = ""
"""A passage's vector has no name, as LangChain's `QdrantVectorStore` expects by default."""
PAGE_MEANING = "meaning"
WORDS = "words"
PAGE_WORDS = "page_words"
THREAD_WORDS = "thread_words"
SPARSE = (WORDS, PAGE_WORDS, THREAD_WORDS)
INDEXED_FIELDS = {
    "role": "keyword",
    "page": "keyword",
    "digest": "keyword",
    "twin": "keyword",
    "audience": "keyword",
    "within": "keyword",
    "draws_on": "keyword",
    "file_type": "keyword",
    "tags": "keyword",
    "day": "integer",
}


class StoreFailed(KnowledgeError):
    pass


class IndexDamaged(StoreFailed):
    pass


@dataclass(frozen=True)
class Point:
    id: str
    payload: dict[str, Any]
    vectors: Mapping[str, Any] = field(default_factory=dict)
    score: float = 0.0


@dataclass(frozen=True)
class Query:
    using: str
    vector: Vector
    within: Filter
    limit: int
    corpus: Filter | None = None
    """The points among which a term's rarity is counted. Without it, deleted ones count too."""
    with_vector: bool = False


class Store(Protocol):
    """One collection. Every method raises `StoreFailed`."""

    def upsert(self, points: Sequence[Point]) -> None: ...

    def amend(self, ids: Sequence[str], payload: dict[str, Any]) -> None: ...

    def delete(self, ids: Sequence[str]) -> None: ...

    def flush(self) -> None:
        """Makes what was written durable before anything that is written later."""

    def query(self, queries: Sequence[Query]) -> list[list[Point]]:
        """Returns the nearest points, without their payloads."""

    def fetch(self, ids: Sequence[str]) -> list[Point]:
        """Returns those of the points that exist, in any order."""

    def scroll(self, within: Filter, *, with_meaning: bool = False) -> Iterator[Point]: ...

    def count(self, within: Filter) -> int: ...


class IndexVersions(Protocol):
    """Holds the store in use, and swaps another in for it."""

    def current(self) -> Store | None: ...

    def create(self, dimensions: int) -> Store:
        """Makes an empty store beside the current one, and drops any that was never published."""

    def publish(self) -> None:
        """Makes the store created last the current one, in one step, and drops the old one."""

    def close(self) -> None: ...


def one_of(key: str, values: Sequence[str]) -> Filter:
    if len(values) == 1:  # Qdrant answers this form several times as fast.
        return {"key": key, "match": {"value": values[0]}}
    return {"key": key, "match": {"any": list(values)}}


def point_from(found: Any, score: float = 0.0) -> Point:
    """Converts a result of either Qdrant library."""
    named = {MEANING: held} if isinstance(held := found.vector, list) else held or {}
    vectors = {
        name: it if isinstance(it, list) else dict(zip(it.indices, it.values, strict=True))
        for name, it in named.items()
    }
    return Point(str(found.id), found.payload or {}, vectors, score)
