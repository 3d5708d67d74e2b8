"""Gathers the passages that may answer a question, with every signal that ranks them."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.chunking import Chunk
from knowledge.index import PAGES, PASSAGES, chunk_in, in_context
from knowledge.manifest import Entry, restore
from knowledge.stores.store import MEANING, PAGE_WORDS, WORDS, Filter, Query, Store, Terms, one_of
from knowledge.visibility import narrowed

NEAREST = 24
ATTEMPTS = 4


@dataclass(frozen=True)
class Probe:
    """One text to search with."""

    meaning: list[float]
    words: Terms


@dataclass(frozen=True)
class Match:
    cosine: float
    words: float
    page_words: float


@dataclass(frozen=True)
class Candidate:
    id: str
    entry: Entry
    chunk: Chunk
    matches: tuple[Match, ...]
    """One for each probe."""

    @property
    def text(self) -> str:
        return in_context(self.entry.title, self.chunk)


class Gatherer:
    """Every query carries the filter, and rarity is counted within it too: what the filter hides
    doesn't even move a score."""

    def __init__(self, store: Store, visible: Filter, probes: Sequence[Probe]) -> None:
        self._store = store
        self._visible = visible
        self._probes = probes
        self._passages = narrowed(visible, PASSAGES)
        self._pages = narrowed(visible, PAGES)

    def gather(self, without_pages: Sequence[str] = ()) -> list[Candidate]:
        """Looks again if a sync replaced a page meanwhile, so that the page isn't missed."""
        earlier = None
        for _ in range(ATTEMPTS):
            candidates, unsettled = self._attempt(without_pages)
            if not unsettled or unsettled == earlier:
                break
            earlier = unsettled
        return candidates

    def twins(self, keys: Sequence[str]) -> list[Entry]:
        found = self._store.scroll(narrowed(self._pages, one_of("twin", keys)))
        return [restore(Entry, point.payload) for point in found]

    def _attempt(self, without_pages: Sequence[str]) -> tuple[list[Candidate], set[str]]:
        excluded = [one_of("page", without_pages)] if without_pages else []
        within = narrowed(self._visible, without=excluded)
        nearest = self._store.query(self._passage_queries(within, NEAREST))
        ids = sorted({point.id for points in nearest for point in points})
        if not ids:
            return [], set()
        chosen = narrowed(self._visible, {"has_id": ids})
        scores = self._scores(self._passage_queries(chosen, len(ids)))
        passages = self._store.fetch(ids)
        chunks = {point.id: chunk_in(point.payload) for point in passages}
        page_ids = sorted({point.payload["page"] for point in passages})
        scores += self._scores(self._page_queries(page_ids))
        entries = {p.id: restore(Entry, p.payload) for p in self._store.fetch(page_ids)}
        unsettled = set(ids) - chunks.keys()
        candidates = []
        for point in sorted(passages, key=lambda point: point.id):
            entry = entries.get(page := point.payload["page"])
            if entry and entry.version == point.payload["version"]:
                matches = self._matches(scores, point.id, page)
                candidates.append(Candidate(point.id, entry, chunks[point.id], matches))
            else:
                unsettled.add(point.id)
        return candidates, unsettled

    def _passage_queries(self, within: Filter, limit: int) -> list[Query]:
        return [
            *(Query(MEANING, probe.meaning, within, limit) for probe in self._probes),
            *(Query(WORDS, probe.words, within, limit, self._passages) for probe in self._probes),
        ]

    def _page_queries(self, ids: list[str]) -> list[Query]:
        within = narrowed(self._visible, {"has_id": ids})
        return [
            Query(PAGE_WORDS, p.words, within, len(ids) or 1, self._pages) for p in self._probes
        ]

    def _scores(self, queries: list[Query]) -> list[dict[str, float]]:
        return [{p.id: p.score for p in points} for points in self._store.query(queries)]

    def _matches(
        self, scores: list[dict[str, float]], passage: str, page: str
    ) -> tuple[Match, ...]:
        step = len(self._probes)
        return tuple(
            Match(cosines.get(passage, 0.0), words.get(passage, 0.0), page_words.get(page, 0.0))
            for cosines, words, page_words in (scores[probe::step] for probe in range(step))
        )
