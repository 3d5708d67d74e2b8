"""Puts an audience's private pages before public ones on the same subject.

A page of terms lists many subjects in one passage, which then resembles no question. So its rows
and sentences are compared with the question one by one.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from knowledge.encoders.embedder import Vectors, closeness_of
from knowledge.quotation.spans import excerpts
from knowledge.results import Findings, Passage

COMPARED_PASSAGES = 4
# Closeness, from 0 if unrelated to 1. benchmarks/accounts.py measures these.
SAME_SUBJECT = 0.48
SAME_IF_UNRIVALLED = 0.44
MOST_BEHIND = 0.3
"""A public line that is closer by more than this is on another subject."""
RESTATES = 0.55
"""Between a private line and the public one that answers."""
MAY_BEAR = 0.3
_LINES_A_PASSAGE = 20
_LINE_CHARACTERS = 300


class _Line(NamedTuple):
    passage: Passage
    text: str
    vector: Vectors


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

        def close(line: _Line, to: Vectors = asked) -> float:
            return closeness_of(float(line.vector @ to), floor)

        first = found.passages[0]
        lines = [line for passage in private.passages for line in self._lines(passage, generation)]
        if not lines:
            return found
        lines.sort(key=close, reverse=True)
        bearing = [line for line in lines if close(line) >= MAY_BEAR]
        best, is_theirs = lines[0], first.path in private.pages
        wins = close(best) >= (SAME_SUBJECT if found.confident else SAME_IF_UNRIVALLED)
        rivals = [] if is_theirs else self._lines(first, generation)
        if rival := max(rivals, key=close, default=None):
            wins = wins and close(best) >= close(rival) - MOST_BEHIND
            # Their page may not have the question's words, and yet restate the public answer.
            twin = max(lines, key=lambda line: close(line, rival.vector))
            if found.confident and not wins and close(twin, rival.vector) >= RESTATES:
                best, wins, bearing = twin, True, [twin, *bearing]
        theirs = tuple(dict.fromkeys(line.passage for line in bearing))
        found = replace(found, private=theirs, private_line=bearing[0].text if bearing else "")
        if not wins:
            return found
        found = replace(found, confidence=max(found.confidence, private.confidence, 0.5))
        if is_theirs:
            return found
        won = replace(best.passage, score=first.score)
        rest = (p for p in found.passages if (p.path, p.text) != (won.path, won.text))
        passages, pages = (won, *rest), tuple(dict.fromkeys([won.path, *found.pages]))
        return replace(found, passages=passages[: len(found.passages)], pages=pages, is_split=False)

    def _lines(self, passage: Passage, generation: str) -> list[_Line]:
        heading, text = passage.heading.rpartition(" > ")[2], passage.text
        said = [text[part.start : part.end].strip() for part in excerpts(text)[:_LINES_A_PASSAGE]]
        keys = [(generation, f"{heading}: {line}"[:_LINE_CHARACTERS]) for line in said]
        with self._lock:
            known = {key: self._vectors[key] for key in keys if key in self._vectors}
        new = [key for key in keys if key not in known]
        known.update(zip(new, self._embed([line for _, line in new]), strict=True))
        with self._lock:
            self._vectors.update(known)
        return [_Line(passage, line, known[key]) for line, key in zip(said, keys, strict=True)]
