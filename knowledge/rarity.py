"""How rare a question's terms are among the passages that the asker may see."""

import math
import threading
from collections import OrderedDict
from collections.abc import Collection

from knowledge.index import PASSAGES
from knowledge.manifest import Header, digest
from knowledge.stores.store import WORDS, Filter, Query, Store
from knowledge.visibility import narrowed

REMEMBERED = 20_000


class Rarity:
    def __init__(self) -> None:
        self._known: OrderedDict[tuple[str, int], float | None] = OrderedDict()
        self._lock = threading.Lock()

    def of(
        self, terms: Collection[int], store: Store, header: Header, visible: Filter, passages: int
    ) -> dict[int, float]:
        """Each term's inverse document frequency, as BM25 has it."""
        corpus = digest(header.generation, visible)
        with self._lock:
            found = {t: self._known[corpus, t] for t in terms if (corpus, t) in self._known}
        missing = [term for term in terms if term not in found]
        within = narrowed(visible, PASSAGES)
        queries = [Query(WORDS, {t: 1.0}, within, 1, within, with_vector=True) for t in missing]
        for term, best in zip(missing, store.query(queries), strict=True):
            # Qdrant doesn't tell the frequency, but a one-term score is it times the weight.
            found[term] = best[0].score / best[0].vectors[WORDS][term] if best else None
        with self._lock:
            self._known.update(((corpus, term), found[term]) for term in missing)
            while len(self._known) > REMEMBERED:
                self._known.popitem(last=False)
        unseen = math.log(2 * passages + 2)
        return {term: rarity or unseen for term, rarity in found.items()}
