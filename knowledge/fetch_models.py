"""Downloads the search models ahead of their first use."""

from contextlib import suppress
from threading import Event

from knowledge.config import KnowledgeConfig
from knowledge.encoders.choice import Encoders, languages_of
from knowledge.encoders.preparation import prepare
from knowledge.errors import DocsNotFound, SourceUnavailable
from knowledge.locations import docs_sources
from knowledge.pages import Listed
from knowledge.sources.fetching import fetch_all
from knowledge.sources.kinds import Fetch


def fetch_models(config: KnowledgeConfig) -> list[str]:
    """Downloads and prepares the local models that these docs need. Returns their names."""
    sources = docs_sources(config)
    fetch_all(sources, Fetch(Event()))
    listed: Listed = []
    for source in sources:
        # An image is often built before its docs are mounted.
        with suppress(SourceUnavailable, DocsNotFound):
            listed.append((source, source.scan()))
    languages = languages_of(listed, Event())
    encoders = Encoders(config)
    header = encoders.header_for("", languages)
    names = ["" if header.remote else header.embedder, encoders.reranker_name(languages)]
    for name in filter(None, names):
        prepare(name, config.models)
    return list(filter(None, names))
