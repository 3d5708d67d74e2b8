"""Measures how rare a question's terms are among the passages that the asker may see."""

import math
import threading
from collections.abc import Collection

from cachetools import LRUCache

from knowledge.index.visibility import corpus, narrowed
from knowledge.index.writer import PASSAGES
from knowledge.search.view import View
from knowledge.stores.manifest import uuid_of
from knowledge.stores.store import WORDS, Query

REMEMBERED = 20_000
UNSEEN = -1
"""Stands for any term that no passage holds."""


class Idf:
    def __init__(self) -> None:
        self._known: LRUCache[tuple[str, int], float] = LRUCache(REMEMBERED)
        self._lock = threading.Lock()

    def of(self, terms: Collection[int], view: View) -> dict[int, float]:
        """Returns each term's inverse document frequency, as BM25 has it, and that of `UNSEEN`."""
        key = uuid_of(view.header.generation, view.visible)
        with self._lock:
            found = {t: self._known[key, t] for t in (*terms, UNSEEN) if (key, t) in self._known}
        within, among = narrowed(view.visible, PASSAGES), corpus(view.visible, PASSAGES)
        if UNSEEN not in found:
            found[UNSEEN] = math.log(2 * view.store.count(among) + 2)
        missing = [term for term in terms if term not in found]
        queries = [Query(WORDS, {t: 1.0}, within, 1, among, with_vector=True) for t in missing]
        for term, best in zip(missing, view.store.query(queries), strict=True):
            # Qdrant doesn't tell the frequency, but a one-term score is it times the weight.
            found[term] = best[0].score / best[0].vectors[WORDS][term] if best else found[UNSEEN]
        with self._lock:
            self._known.update(((key, term), rarity) for term, rarity in found.items())
        return found
