"""Puts an audience's private pages before public ones on the same subject.

A page of terms lists many subjects in one passage, which then resembles no question. So its rows
and sentences are compared with the question one by one.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from cachetools import LRUCache

from knowledge.encoders.embedder import Vectors
from knowledge.quotation.spans import excerpts
from knowledge.results import Findings, Passage

COMPARED_PASSAGES = 4
# Closeness, from 0 if unrelated to 1. benchmarks/accounts.py measures these.
SAME_SUBJECT = 0.48
SAME_IF_UNRIVALLED = 0.44
MOST_BEHIND = 0.3
"""A public line that is closer by more than this is on another subject."""
MAY_BEAR = 0.28
_LINES_A_PASSAGE = 20
_LINE_CHARACTERS = 300


class Precedence:
    """Its methods block and are thread-safe."""

    def __init__(self, embed: Callable[[Sequence[str]], Vectors]) -> None:
        self._embed = embed
        self._vectors: LRUCache[tuple[str, str], Vectors] = LRUCache(4000)
        self._lock = threading.Lock()

    def apply(
        self, query: str, found: Findings, private: Findings, generation: str, floor: float
    ) -> Findings:
        """Joins what a search of everything found with what one of the private pages alone did."""
        asked = self._embed([(found.gist or query)[:_LINE_CHARACTERS]])[0]

        def closeness(passage: Passage) -> float:
            cosines = (float(line @ asked) for line in self._lines(passage, generation))
            return (max(cosines, default=floor) - floor) / (1 - floor)

        close = {passage: closeness(passage) for passage in private.passages}
        theirs = sorted(close, key=lambda passage: -close[passage])
        found = replace(found, private=tuple(p for p in theirs if close[p] >= MAY_BEAR))
        best, first = theirs[0], found.passages[0]
        if first.path in private.pages:
            is_on_it = close[best] >= SAME_SUBJECT
            return replace(found, confidence=max(found.confidence, 0.5 * is_on_it))
        least = SAME_SUBJECT if found.confident else SAME_IF_UNRIVALLED
        if close[best] < least or close[best] < closeness(first) - MOST_BEHIND:
            return found
        rest = (p for p in found.passages if (p.path, p.text) != (best.path, best.text))
        return replace(
            found,
            passages=(replace(best, score=first.score), *rest)[: len(found.passages)],
            pages=tuple(dict.fromkeys([best.path, *found.pages])),
            confidence=max(found.confidence, private.confidence, 0.5),
            is_split=False,
        )

    def _lines(self, passage: Passage, generation: str) -> list[Vectors]:
        heading, text = passage.heading.rpartition(" > ")[2], passage.text
        said = (text[part.start : part.end].strip() for part in excerpts(text)[:_LINES_A_PASSAGE])
        keys = [(generation, f"{heading}: {line}"[:_LINE_CHARACTERS]) for line in said]
        with self._lock:
            known = {key: self._vectors[key] for key in keys if key in self._vectors}
        new = [key for key in keys if key not in known]
        known.update(zip(new, self._embed([line for _, line in new]), strict=True))
        with self._lock:
            self._vectors.update(known)
        return list(known.values())
