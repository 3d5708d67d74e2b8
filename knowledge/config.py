"""How a knowledge base is set up."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class SourceConfig:
    kind: str
    """A module of `knowledge.sources`."""
    location: str = field(repr=False)
    """A folder or an address."""
    name: str = ""
    """Its pages' paths begin with it. The main docs have none."""
    seconds: float = 0
    """Between two looks at it; 0 for what is usual for its kind."""
    url: str = ""
    """Where a named source's files are published."""
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The fields of its kind's `Options`."""
    has_audience: bool = True
    """The settings say who may read it. If not, it is read only as an anonymous visitor."""
    has_host_alone: bool = False
    """No other source lies on its host, so none could make a page there private."""
    history: Any = field(default=None, repr=False, compare=False)
    """The `HistoryService` of a `channel`."""


@dataclass(frozen=True)
class PrivateRule:
    path: str
    source: str
    """The name of the source that would publish its pages, if they were under another path."""

    def __str__(self) -> str:
        return f"{self.source}:{self.path}"


def check_header(header: str) -> None:
    if header and not re.fullmatch(r"[\w-]+: *[!-~][ -~]*", header, re.ASCII):
        raise ValueError("must give its header as Name: value, like Authorization: Bearer abc")


def may_hold_token(url: str) -> bool:
    """Returns whether an address has a user name or a query."""
    return bool(re.match(r"[^/]*//[^/]*@|[^#]*\?.", url))


@dataclass(frozen=True)
class QdrantServer:
    url: str
    collection: str
    api_key: str = field(default="", repr=False)


@dataclass(frozen=True)
class KnowledgeConfig:
    docs: Path | SourceConfig | None
    """The main docs. There may be none if there are `sources`."""
    data: Path
    """Where embedded indexes and the copies of remote sources live."""
    models: Path
    """Where prepared models are kept. With them there, no network is needed."""
    docs_url: str = ""
    chunk_size: int = 1000
    """In characters."""
    embedder: str = ""
    """A hub name, a folder, or a model at `embeddings_url`; empty to choose from the docs."""
    reranker: str = ""
    """A hub name, a folder or `off`; empty to choose from the docs."""
    embeddings_url: str = ""
    embeddings_api_key: str = field(default="", repr=False)
    server: QdrantServer | None = None
    copy_index: bool = False
    """Read a copy of the embedded index, which another process may hold."""
    sources: tuple[SourceConfig, ...] = ()
    private: tuple[str, ...] = ()
    """The paths of the private rules, and the names of the private sources."""
    may_be_empty: tuple[str, ...] = ()
    """Those of them that need not match a page."""
    unowned: tuple[str, ...] = ()
    """Those of them that have left the settings, and that nobody may see."""
    released: tuple[str, ...] = ()
    """Paths that are public although their pages came from a private one."""

    @property
    def all_sources(self) -> tuple[SourceConfig, ...]:
        """Every source, the main docs first."""
        main = SourceConfig("folder", str(self.docs)) if isinstance(self.docs, Path) else self.docs
        return (main, *self.sources) if main else self.sources
