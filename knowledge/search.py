"""From a question to ranked passages and a confidence."""

import math
from collections.abc import Sequence

from knowledge.candidates import Gatherer, Probe
from knowledge.encoders.choice import Encoders
from knowledge.keywords import Keywords
from knowledge.language import language_of
from knowledge.manifest import Header
from knowledge.passages import Findings, Passage
from knowledge.sources.routes import page_url
from knowledge.stores.store import Filter, Store

NOTHING = Findings((), (), 0.0)


class Search:
    def __init__(self, encoders: Encoders, docs_url: str) -> None:
        self._encoders = encoders
        self._docs_url = docs_url

    def find(
        self,
        store: Store,
        header: Header,
        visible: Filter,
        query: str,
        earlier: Sequence[str],
        limit: int,
    ) -> Findings:
        texts = [query, " ".join(earlier[-2:])] if earlier else [query]
        keywords = Keywords(header.stemming)
        vectors = self._encoders.embedder(header).questions(texts).tolist()
        probes = [Probe(v, keywords.question(t)) for v, t in zip(vectors, texts, strict=True)]
        candidates = Gatherer(store, visible, probes).gather()
        if not candidates:
            return NOTHING
        scores = dict.fromkeys((c.id for c in candidates), 0.0)
        for number, weight in enumerate((1.0, 0.5)[: len(probes)]):
            for signal in ("cosine", "words", "page_words"):
                values = [getattr(c.matches[number], signal) for c in candidates]
                for candidate, value in zip(candidates, values, strict=True):
                    scores[candidate.id] += weight * value / max(*values, 1e-6) / 3
        candidates.sort(key=lambda c: -scores[c.id])
        odds = 12 * (max(m.cosine for c in candidates for m in c.matches[:1]) - 0.45)
        if reranker := self._encoders.reranker(header, language_of(query, header.language)):
            odds = (
                odds / 2 + 0.4 * max(reranker.scores(query, [c.text for c in candidates[:4]])) + 1
            )
        passages = tuple(
            Passage(
                c.entry.kind,
                c.entry.path,
                c.entry.title,
                " > ".join(c.chunk.headings),
                page_url(self._docs_url, c.entry.route, c.chunk.anchor),
                c.chunk.text,
                scores[c.id],
            )
            for c in candidates[:limit]
        )
        pages = tuple(dict.fromkeys(c.entry.path for c in candidates))
        return Findings(passages, pages, 1 / (1 + math.exp(-odds)))
