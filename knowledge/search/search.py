"""Searches the index: ranks passages for a question, and gives a confidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from knowledge.encoders.choice import Encoders
from knowledge.index.editions import versions_named
from knowledge.results import Findings
from knowledge.search.candidates import Gatherer, Probe
from knowledge.search.confidence import CONSIDERED, Signals, Weigher, is_split
from knowledge.search.continuation import LOOK_AHEAD, sequel_of
from knowledge.search.editions import (
    Preference,
    gather_editions,
    one_edition_each,
    without_snippets,
)
from knowledge.search.gist import focused
from knowledge.search.idf import Idf
from knowledge.search.query import ParsedQuery, parse_query
from knowledge.search.ranking import Ranked, blend, fuse, shortlist, spread
from knowledge.search.view import View
from knowledge.text.keywords import Keywords

NOTHING = Findings((), (), 0.0)
SAME_SUBJECT = 0.4
MAX_PAGES = 10
_keywords = cache(Keywords)


@dataclass(frozen=True)
class Search:
    """Searches one index, as one audience sees it."""

    _view: View
    _encoders: Encoders
    _rarity: Idf

    def find(self, query: str, earlier: Sequence[str], limit: int) -> Findings:
        question = self.read(query, earlier)
        ranked, signals = self.rank(question, limit)
        if not signals:
            return NOTHING
        split = bool(question.gist) and is_split(ranked)
        ranked = spread(ranked)
        passages = [
            self._view.passage(r.candidate.entry, r.candidate.chunk, r.score)
            for r in ranked[:limit]
        ]
        best = ranked[0].candidate
        if sequel := sequel_of(best.chunk, best.following(self._view.store, LOOK_AHEAD)):
            second = self._view.passage(best.entry, sequel, ranked[0].score)
            rest = [p for p in passages[1:] if replace(p, score=second.score) != second]
            passages = [*passages[:1], second, *rest][:limit]
        pages = tuple(dict.fromkeys(item.candidate.entry.path for item in ranked))
        pages = pages[: max(limit, MAX_PAGES)]
        return Findings(tuple(passages), pages, signals.confidence, question.gist, split)

    def read(self, query: str, earlier: Sequence[str]) -> ParsedQuery:
        keywords = _keywords(self._view.header.stemming)
        question = parse_query(query, earlier, keywords, self._view.header.language)
        return focused(question, self._view)

    def rank(self, question: ParsedQuery, limit: int) -> tuple[list[Ranked], Signals | None]:
        header = self._view.header
        prefer = Preference(question, header.language, versions_named(question.text))
        floor = self._encoders.unrelated_cosine(header)
        embedder = self._encoders.embedder(header)
        texts = [question.text, question.gist or question.with_context]
        meanings = embedder.questions(list(dict.fromkeys(texts)))
        own = Probe(meanings[0].tolist(), question.words)
        context = Probe(meanings[1:].ravel().tolist(), question.thread_words)
        gatherer = Gatherer(self._view, own, context, floor, limit)
        if not (candidates := without_snippets(gather_editions(gatherer, prefer))):
            return [], None
        rarity = self._rarity.of(question.terms, self._view)
        rarity |= {term: rarity[term] * weight for term, weight in question.weights.items()}
        weigher = Weigher(
            question, meanings[-1 if question.gist else 0], rarity, embedder, gatherer
        )
        ranked = one_edition_each(fuse(candidates, question, rarity), prefer)
        if question.follows_up and question.terms and _changes_subject(ranked, weigher):
            question = replace(question, follows_up=False)
        ranked = self._reranked(question, ranked)
        return ranked, weigher.weigh(ranked, question.follows_up)

    def _reranked(self, question: ParsedQuery, ranked: list[Ranked]) -> list[Ranked]:
        chosen = [item.candidate for item in shortlist(ranked)]
        languages = (question.language, chosen[0].entry.language)
        if not (reranker := self._encoders.reranker(self._view.header, languages)):
            return ranked
        scores = reranker.scores(question.with_context, [candidate.text for candidate in chosen])
        if len(question.terms) == 1:
            # One word lets it tell pages apart, but which passage it likes best is chance.
            scored = list(zip(chosen, scores, strict=True))
            scores = [max(s for c, s in scored if c.entry.path == own.entry.path) for own in chosen]
        return blend(ranked, {c.id: score for c, score in zip(chosen, scores, strict=True)})


def _changes_subject(ranked: list[Ranked], weigher: Weigher) -> bool:
    """A message may only sound like a follow-up. "And can I get a refund?" leads away from the
    thread's pages, and "Is it going to rain?" has words that they lack."""
    return (
        ranked[0].signals["thread"] < SAME_SUBJECT**2
        or weigher.coverage_by(ranked[:CONSIDERED]) < SAME_SUBJECT
        or not weigher.coverage_by(ranked[:1])
    )
