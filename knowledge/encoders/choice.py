"""Chooses the models that suit the docs, and loads each once."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, cast

from knowledge.config import KnowledgeConfig
from knowledge.encoders.embedder import Embedder
from knowledge.encoders.preparation import identify, prepare
from knowledge.errors import KnowledgeError, Unpublished, Unreadable
from knowledge.pages import Listed
from knowledge.stores.manifest import Header
from knowledge.text.language import language_of

if TYPE_CHECKING:
    from knowledge.encoders.bert import Reranker

T = TypeVar("T")

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SAMPLED_PAGES = 40
NOTABLE_SHARE = 0.1
UNRELATED = (
    "How long should lentils be boiled?",
    "The bridge was finished in 1932.",
    "Select the printer and press Enter.",
    "Who plays the violin in that film?",
    "Interest is paid at the end of each quarter.",
    "Owls hunt at night.",
)


def languages_of(docs: Listed, stop: threading.Event) -> dict[str, int]:
    """Estimates the number of pages in each language, from a sample of each source."""
    languages: Counter[str] = Counter()
    for source, listing in docs:
        paths = sorted(listing.stamps)
        size = min(len(paths), SAMPLED_PAGES)
        sample: Counter[str] = Counter()
        for number in range(size):
            if stop.is_set():
                break
            with suppress(Unreadable, Unpublished):
                page = source.read(paths[number * len(paths) // size])
                sample[language_of("\n".join(section.text for section in page.sections))] += 1
        for language, count in sample.items():
            languages[language] += round(count * len(paths) / sample.total())
    return languages


def english_share(languages: Mapping[str, int]) -> float:
    return languages.get("en", 0) / sum(languages.values()) if languages else 1.0


class Encoders:
    def __init__(self, config: KnowledgeConfig) -> None:
        if config.embeddings_url and not config.embedder:
            raise KnowledgeError("An embeddings URL needs a model's name: set DESKHAND_EMBEDDER.")
        self._config = config
        self._loading: dict[object, threading.Lock] = {}
        self._loaded: dict[object, Any] = {}

    def header_for(self, recipe: str, languages: Mapping[str, int]) -> Header:
        suitable = ENGLISH if english_share(languages) > 1 - NOTABLE_SHARE else MULTILINGUAL
        name = self._config.embedder or suitable
        return Header(
            recipe=recipe,
            embedder=name,
            remote=bool(self._config.embeddings_url),
            weights=identify(name),
            chosen=not self._config.embedder,
            stemming=max(sorted(languages), key=languages.__getitem__, default="en"),
        )

    def fit(self, header: Header) -> bool:
        """Returns whether the index was made with the embedder that the settings ask for."""
        if not self._config.embedder and header.chosen:
            return True
        wanted = self.header_for(header.recipe, header.languages)
        return (wanted.weights, wanted.remote) == (header.weights, header.remote)

    def embedder(self, header: Header) -> Embedder:
        """Returns the embedder that made this index, which the settings may no longer name."""
        return self._once((header.weights, header.remote), lambda: self._load(header))

    def unrelated_cosine(self, header: Header) -> float:
        """Returns the cosine of unrelated texts: near 0 for some embedders, 0.7 for others."""
        embedder = self.embedder(header)
        vectors = self._once(embedder, lambda: embedder.questions(UNRELATED))
        pairs = len(UNRELATED) * (len(UNRELATED) - 1)
        return min(max((float((vectors @ vectors.T).sum()) - len(UNRELATED)) / pairs, 0.0), 0.95)

    def reranker_name(self, languages: Mapping[str, int]) -> str:
        if self._config.reranker:
            return "" if self._config.reranker.lower() == "off" else self._config.reranker
        return ENGLISH_RERANKER if english_share(languages) >= NOTABLE_SHARE else ""

    def reranker(self, header: Header, languages: tuple[str, ...]) -> "Reranker | None":
        name = self.reranker_name(header.languages)
        if not name or (name == ENGLISH_RERANKER and set(languages) != {"en"}):
            return None
        from knowledge.encoders.bert import Reranker

        return self._once(name, lambda: Reranker(name, prepare(name, self._config.models)))

    def _once(self, key: object, make: Callable[[], T]) -> T:
        # A lock for each: searches go on while a rebuild downloads another model.
        with self._loading.setdefault(key, threading.Lock()):
            if key not in self._loaded:
                self._loaded[key] = make()
            return cast(T, self._loaded[key])

    def _load(self, header: Header) -> Embedder:
        config = self._config
        if not header.remote:
            from knowledge.encoders.bert import LocalEmbedder

            return LocalEmbedder(header.embedder, prepare(header.embedder, config.models))
        if not config.embeddings_url:
            raise KnowledgeError(
                f"The index was made with {header.embedder} at an embeddings URL that is no longer "
                "set. Run `deskhand index` to rebuild it."
            )
        from knowledge.encoders.remote import RemoteEmbedder

        return RemoteEmbedder(config.embeddings_url, config.embeddings_api_key, header.embedder)
