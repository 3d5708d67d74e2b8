"""What an index knows of itself and of each page. It is stored in the index, as points."""

import hashlib
import json
import uuid
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar

from knowledge.pages import PageSource, SourceKind
from knowledge.stores.store import IndexDamaged

LAYOUT_VERSION = 4
"""Raise it when points hold other fields, or the same text gives another vector."""


def uuid_of(*parts: object) -> str:
    """Hashes the parts into a UUID, which is what Qdrant takes for a point's id."""
    return str(uuid.UUID(bytes=hashlib.sha256(json.dumps(parts).encode()).digest()[:16]))


@dataclass(frozen=True)
class Header:
    recipe: str
    """The versions and settings that shaped the passages, the embedder aside."""
    embedder: str
    remote: bool
    weights: str
    """Tells apart two models in the same folder."""
    chosen: bool
    """The embedder was chosen from the docs, not named in a setting."""
    stemming: str
    languages: dict[str, int] = field(default_factory=dict)
    """Pages in each."""
    generation: str = ""
    passages: int = 0
    writing: bool = False
    """A sync began to write and hasn't finished."""
    revision: str = ""
    """Changes with every sync that writes anything."""
    sources: dict[str, float] = field(default_factory=dict)
    """Each source of docs, with when the copy that its pages last came from was fetched."""
    rules: list[str] = field(default_factory=list)
    """The private rules that the last sync checked its pages against."""
    threads: str = ""
    """A hash of the threads that the index has; empty with none."""

    @property
    def embedding(self) -> tuple[str, str, bool]:
        """A value that is equal for two indexes that give a passage the same vector."""
        return self.recipe.partition(".")[0], self.weights, self.remote

    @property
    def language(self) -> str:
        return max(sorted(self.languages), key=self.languages.__getitem__, default="en")


@dataclass(frozen=True)
class Entry:
    """One file. Writing it commits a version: passages of any other version are ignored."""

    kind: SourceKind
    path: str
    source: str = ""
    """Its source's name. No two sources of a kind have the same path."""
    stamp: str = ""
    includes: list[str] = field(default_factory=list)
    problem: str = ""
    """Why the file, as stamped, was skipped."""
    version: str = ""
    """A hash of the content; empty if none was ever readable."""
    passages: int = 0
    title: str = ""
    untitled: bool = False
    route: str = ""
    language: str = ""
    twin: str = ""
    edition: str = ""
    labels: dict[str, Any] = field(default_factory=dict)
    due: str = ""
    """As a page's."""
    omitted: str = ""
    """As a page's."""

    @property
    def is_due(self) -> bool:
        return bool(self.due) and self.due <= str(datetime.now(UTC).date())

    @cached_property
    def id(self) -> str:
        return uuid_of(self.kind, self.path)

    def is_from(self, source: PageSource) -> bool:
        return (self.kind, self.source) == (source.kind, source.name)

    def passage_id(self, place: int) -> str:
        return uuid_of(self.id, self.version, place)

    def passage_ids(self) -> list[str]:
        return [self.passage_id(place) for place in range(self.passages)]


Stored = TypeVar("Stored", Header, Entry)


def restore(kind: type[Stored], payload: dict[str, Any]) -> Stored:
    try:
        return kind(**{item.name: payload[item.name] for item in fields(kind)})
    except KeyError as error:
        raise IndexDamaged("The index is from another release, or incomplete.") from error
