"""Gathers the passages that may answer a question, with every signal that ranks them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from knowledge.encoders.embedder import closeness_of
from knowledge.index.chunking import Chunk
from knowledge.index.visibility import corpus, narrowed
from knowledge.index.writer import PAGES, PASSAGES, chunk_in, chunks_of, in_context
from knowledge.search.view import View
from knowledge.stores.manifest import Entry, restore
from knowledge.stores.store import (
    MEANING,
    PAGE_MEANING,
    PAGE_WORDS,
    WORDS,
    Filter,
    Point,
    Query,
    Store,
    Terms,
    one_of,
)

NEAREST = 36
FEWEST_PAGES = 6
ATTEMPTS = 4
# Past this many, comparing a question with every passage takes longer than the rest of a search.
MANY_PASSAGES = 25_000
NEAREST_PAGES = 48


@dataclass(frozen=True)
class Probe:
    """What to search with. Either part may be empty."""

    meaning: list[float]
    words: Terms


@dataclass(frozen=True)
class Match:
    cosine: float
    page_cosine: float
    words: float
    page_words: float


@dataclass(frozen=True)
class Candidate:
    id: str
    entry: Entry
    chunk: Chunk
    own: Match
    context: Match
    """With the thread's earlier words, and with the meaning of the message restated: as its gist,
    or else as a follow-up after the turn before it."""

    @cached_property
    def text(self) -> str:
        return in_context(self.entry.title, self.chunk)

    @property
    def heading(self) -> str:
        return (self.entry.title, *self.chunk.headings)[-1]

    @property
    def opens_page(self) -> bool:
        return self.id == self.entry.passage_id(0)

    def following(self, store: Store, most: int) -> list[Chunk]:
        """Returns the next passages of the same version of its page, so as visible as it is."""
        after = self.entry.passage_ids().index(self.id) + 1
        places = range(after, self.entry.passages)[:most]
        found = chunks_of(store, self.entry, places)
        return list(found.values()) if len(found) == len(places) else []


@dataclass(frozen=True)
class Gatherer:
    """Finds a question's candidates in the store.

    Every query and count of rarity carries the filter, so a hidden page doesn't move a score.
    """

    view: View
    _own: Probe
    _context: Probe
    floor: float
    """The cosine of unrelated texts, which becomes zero."""
    least: int
    """The fewest passages to find."""

    def gather(self, without_pages: Sequence[str] = ()) -> list[Candidate]:
        """Returns the candidates. Looks again if a sync replaced a page meanwhile."""
        earlier = None
        for _ in range(ATTEMPTS):
            candidates, unsettled = self._attempt(without_pages)
            if not unsettled or unsettled == earlier:
                break
            earlier = unsettled
        return candidates

    def cosine(self, candidate: Candidate, meaning: list[float]) -> float:
        query = Query(MEANING, meaning, self._only([candidate.id]), 1)
        return self.above_floor(self._scores([query])[0].get(candidate.id, 0.0))

    def page_terms(self, candidate: Candidate) -> Terms:
        """Returns all the terms of its page; none if the page has no word of the question."""
        within = self._only([candidate.entry.id])
        query = Query(PAGE_WORDS, self._own.words, within, 1, with_vector=True)
        return next((point.vectors[PAGE_WORDS] for point in self.view.store.query([query])[0]), {})

    def _attempt(self, without_pages: Sequence[str]) -> tuple[list[Candidate], set[str]]:
        excluded = [one_of("page", without_pages)] if without_pages else []
        ids, passages = self._nearest_passages(narrowed(self.view.visible, without=excluded))
        if not passages:
            return [], ids
        chunks = {point.id: chunk_in(point.payload) for point in passages}
        page_ids = sorted(set(map(_page_of, passages)))
        own, context = (self._matches(p, passages, page_ids) for p in (self._own, self._context))
        entries = {p.id: restore(Entry, p.payload) for p in self.view.store.fetch(page_ids)}
        candidates = []
        for point in sorted(passages, key=lambda point: point.id):
            entry = entries.get(point.payload["page"])
            if entry and entry.version == point.payload["version"]:
                key = point.id
                candidates.append(Candidate(key, entry, chunks[key], own[key], context[key]))
        return candidates, ids - {candidate.id for candidate in candidates}

    def _nearest_passages(self, allowed: Filter) -> tuple[set[str], list[Point]]:
        """Their ids, and those of them that are still there when they are read."""
        own, context, among = self._own, self._context, corpus(self.view.visible, PASSAGES)
        within, nearest = narrowed(allowed, PASSAGES), max(NEAREST, self.least)
        together = context.words and context.words | own.words
        queries = [
            *(self._closest(v, allowed, nearest) for v in (own.meaning, context.meaning)),
            *(Query(WORDS, words, within, nearest, among) for words in (own.words, together)),
        ]
        ids = {key for scores in self._scores(queries) for key in scores}
        passages: list[Point] = []
        fresh = ids
        while fresh:
            passages += self.view.store.fetch(sorted(fresh))
            # One long page can fill every place: ask for others until there is a choice.
            if len(pages := {_page_of(point) for point in passages}) >= FEWEST_PAGES:
                break
            others = narrowed(allowed, without=[one_of("page", sorted(pages))])
            fresh = self._scores([self._closest(own.meaning, others, FEWEST_PAGES)])[0].keys() - ids
            ids |= fresh
        return ids, passages

    def _closest(self, meaning: list[float], allowed: Filter, limit: int) -> Query:
        """Asks for the passages closest in meaning; in large docs, of the closest pages alone."""
        if self.view.header.passages > MANY_PASSAGES:
            most = max(NEAREST_PAGES, limit)
            query = Query(PAGE_MEANING, meaning, narrowed(allowed, PAGES), most)
            if pages := self._scores([query])[0]:
                allowed = narrowed(allowed, one_of("page", sorted(pages)))
        return Query(MEANING, meaning, narrowed(allowed, PASSAGES), limit)

    def _matches(self, probe: Probe, passages: list[Point], pages: list[str]) -> dict[str, Match]:
        queries = []
        for ids, meaning, using, role in (
            ([p.id for p in passages], MEANING, WORDS, PASSAGES),
            (pages, PAGE_MEANING, PAGE_WORDS, PAGES),
        ):
            within, among = self._only(ids), corpus(self.view.visible, role)
            queries.append(Query(meaning, probe.meaning, within, len(ids)))
            queries.append(Query(using, probe.words, within, len(ids), among))
        cosines, words, page_cosines, page_words = self._scores(queries)
        return {
            point.id: Match(
                cosine=self.above_floor(cosines.get(point.id, 0.0)),
                page_cosine=self.above_floor(page_cosines.get(_page_of(point), 0.0)),
                words=words.get(point.id, 0.0),
                page_words=page_words.get(_page_of(point), 0.0),
            )
            for point in passages
        }

    def _only(self, ids: list[str]) -> Filter:
        return narrowed(self.view.visible, {"has_id": ids})

    def _scores(self, queries: list[Query]) -> list[dict[str, float]]:
        asked = [query for query in queries if query.vector]
        found = iter(self.view.store.query(asked) if asked else ())
        return [{p.id: p.score for p in next(found)} if q.vector else {} for q in queries]

    def above_floor(self, cosine: float) -> float:
        return closeness_of(cosine, self.floor)


def _page_of(passage: Point) -> str:
    return str(passage.payload.get("page", ""))
