"""Finds the earlier threads that are most like a question, and most likely to help."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from knowledge.encoders.choice import Encoders
from knowledge.encoders.embedder import closeness_of
from knowledge.index.threads import THREADS
from knowledge.index.visibility import corpus, narrowed
from knowledge.search.query import parse_query, subject_words
from knowledge.search.view import View
from knowledge.stores.store import PAGE_MEANING, THREAD_WORDS, Filter, Query, Terms
from knowledge.text.keywords import Keywords
from knowledge.text.sentences import sentences
from knowledge.threads import Thread, ThreadStore

NEAREST = 40
MOST_SENTENCES = 30
MOST_TERMS = 80
# Beside the cosine: the words against the best match, the log of the replies, and staff's part.
WORDS, REPLIES, BY_STAFF = 0.7, 0.06, 0.03
IN_A_SENTENCE = 0.3
"""What a word weighs for each sentence that has it. The first one, often a title, adds one."""
SPARE = 4
"""Threads that are read in case others turn out to be erased, or too new."""


@dataclass(frozen=True)
class FoundThread:
    thread: Thread
    closeness: float
    """To the question, in meaning: 0 if they are unrelated, 1 if they are the same."""


@dataclass(frozen=True)
class ThreadSearch:
    _view: View
    _encoders: Encoders
    _store: ThreadStore

    def find(
        self, query: str, earlier: Sequence[str], before: datetime, limit: int
    ) -> list[FoundThread]:
        header = self._view.header
        keywords = Keywords(header.stemming)
        text = parse_query(query, earlier, keywords, header.language).with_context
        meaning = self._encoders.embedder(header).questions([text])[0].tolist()
        words = _weighed_words(text, keywords)
        nearest = self._scores(meaning, words, THREADS, NEAREST)
        if not (ids := sorted({id for scores in nearest for id in scores})):
            return []
        cosines, matches = self._scores(meaning, words, {"has_id": ids}, len(ids))
        best = max(matches.values(), default=1.0)
        scores = {
            (point.id, point.payload["path"]): cosines.get(point.id, 0.0)
            + WORDS * matches.get(point.id, 0.0) / best
            + REPLIES * math.log1p(point.payload["replies"])
            + BY_STAFF * point.payload["by_staff"]
            for point in self._view.store.fetch(ids)
        }
        ranked = sorted(scores, key=lambda key: (-scores[key], key))[: limit + SPARE]
        floor = self._encoders.unrelated_cosine(header)
        closeness = {path: closeness_of(cosines.get(id, 0.0), floor) for id, path in ranked}
        threads = (thread.as_of(before) for thread in self._store.read(list(closeness)))
        return [FoundThread(t, closeness[t.path]) for t in threads if t.replies][:limit]

    def _scores(
        self, meaning: list[float], words: Terms, among: Filter, limit: int
    ) -> list[dict[str, float]]:
        """By meaning, and by words."""
        visible = self._view.visible
        queries = [Query(PAGE_MEANING, meaning, narrowed(visible, among), limit)]
        if words:
            rarity = corpus(visible, THREADS)
            queries.append(Query(THREAD_WORDS, words, narrowed(visible, among), limit, rarity))
        found = [*self._view.store.query(queries), []][:2]
        return [{point.id: point.score for point in points} for points in found]


def _weighed_words(text: str, keywords: Keywords) -> Terms:
    said = [subject_words(sentence, keywords) for sentence in sentences(text)[:MOST_SENTENCES]]
    counts = Counter(term for terms in said for term in terms).most_common(MOST_TERMS)
    return {term: (term in said[0]) + IN_A_SENTENCE * count for term, count in counts}
