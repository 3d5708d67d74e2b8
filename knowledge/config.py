"""How a knowledge base is set up."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class GitDocs:
    url: str = field(repr=False)
    branch: str = ""
    folder: str = ""


@dataclass(frozen=True)
class QdrantServer:
    url: str
    collection: str
    api_key: str = field(default="", repr=False)


@dataclass(frozen=True)
class KnowledgeConfig:
    docs: Path | GitDocs
    data: Path
    """Where embedded indexes and git checkouts live."""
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
