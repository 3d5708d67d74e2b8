"""Finds which group of messages a new one belongs to: a gap, a bug or a request."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from cachetools import LRUCache

from bot.desk.gaps.names import names_differ, names_in, terms_in
from knowledge.encoders.embedder import Vectors, closeness_of
from knowledge.knowledge_base import KnowledgeBase
from knowledge.text.words import content_words

COMPARED_CHARACTERS = 300
COMPARED_QUESTIONS = 3000
_SAME_MEANING = 0.55
"""The mean closeness to a gap's questions. benchmarks/gaps.py measures it."""
_SAME_FIELD = 0.25
"""Enough between questions that share a name which the docs lack."""
_EMBEDDED_CHARACTERS = 4000
"""For each new question, so that the first after a start needn't wait for a year's gaps."""
_PASSAGES_A_MENTION = 200
"""Large docs mention in passing even what they don't cover."""
_MOST_NAMES = 8

Gaps = Mapping[str, Sequence[str]]
"""Each gap's questions."""


class Matcher:
    def __init__(self, knowledge: KnowledgeBase) -> None:
        self._knowledge = knowledge
        self._generation = ""
        self._vectors: LRUCache[str, Vectors] = LRUCache(2 * COMPARED_QUESTIONS)

    def matches(self, question: str, gaps: Gaps) -> list[str]:
        """Returns the question's gap, or several if it shows that they are one. Blocks."""
        named = self._sharing_a_name(question, gaps)
        likely = [text for texts in named.values() for text in texts]
        closeness = self._closeness(question, likely, gaps)
        related = [
            gap
            for gap, texts in named.items()
            if max(closeness.get(text, 0) for text in texts) >= _SAME_FIELD
        ]
        means = {
            gap: fmean(compared)
            for gap, texts in gaps.items()
            if (compared := [closeness[text] for text in texts if text in closeness])
        }
        close = sorted((g for g in means if means[g] >= _SAME_MEANING), key=lambda g: -means[g])
        alike = (gap for gap in close if not _mostly_differ(question, gaps[gap]))
        return related or [gap for gap in [next(alike, "")] if gap]

    def nearest(self, text: str, groups: Gaps, count: int, least: float) -> list[str]:
        """Returns the groups with a message at least that close, the closest first. Blocks."""
        closeness = self._closeness(text, [], groups)
        best = {id: max(closeness.get(each, 0) for each in texts) for id, texts in groups.items()}
        return sorted((id for id in best if best[id] >= least), key=lambda id: -best[id])[:count]

    def _sharing_a_name(self, question: str, gaps: Gaps) -> dict[str, list[str]]:
        """The gaps that are about a name of this question's, with their questions that hold it."""
        everything = "\n".join([question, *(text for texts in gaps.values() for text in texts)])
        names = sorted(filter(str.isalpha, terms_in(question) & names_in(everything)))
        found = defaultdict[str, list[str]](list)
        for name in filter(self._docs_lack, names[:_MOST_NAMES]):
            spelled_out = r"[a-z]*[\s-]+".join(name)
            may_hold = re.compile(rf"\b(?:{name}|{spelled_out})", re.IGNORECASE | re.ASCII).search
            for gap, texts in gaps.items():
                holding = [text for text in texts if may_hold(text) and name in terms_in(text)]
                if 3 * len(holding) >= len(texts):
                    found[gap] += holding
        return found

    def _docs_lack(self, name: str) -> bool:
        in_passing = min(self._knowledge.passages // _PASSAGES_A_MENTION, 2)
        return self._knowledge.pages_with(name, limit=in_passing + 1) <= in_passing

    def _closeness(self, question: str, likely: list[str], gaps: Gaps) -> dict[str, float]:
        """Of the questions embedded so far, and of as many more as share most words with it."""
        if self._generation != (generation := self._knowledge.generation):
            self._generation = generation  # It may have another embedder.
            self._vectors.clear()
        known = dict.fromkeys(text for texts in gaps.values() for text in texts)
        words = content_words(question)
        by_words = sorted(
            (text for text in known if text not in self._vectors),
            key=lambda text: -sum(map(text.lower().__contains__, words)),
        )
        missing, room = [], _EMBEDDED_CHARACTERS
        for text in dict.fromkeys([question, *likely, *by_words]):
            if text not in self._vectors and len(text) <= room:
                missing.append(text)
                room -= len(text)
        self._vectors.update(zip(missing, self._knowledge.embed(missing), strict=True))
        asked, floor = self._vectors[question], self._knowledge.unrelated_cosine()
        return {
            text: closeness_of(float(self._vectors[text] @ asked), floor)
            for text in known
            if text in self._vectors
        }


def _mostly_differ(question: str, texts: Sequence[str]) -> bool:
    return 2 * sum(names_differ(question, text) for text in texts) >= len(texts)
