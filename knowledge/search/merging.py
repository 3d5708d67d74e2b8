"""Joins the findings of several searches for one question."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from knowledge.results import Findings

T = TypeVar("T", bound=Hashable)

PASSAGES_A_SEARCH = 12
MOST_PASSAGES = 24
# Small, so that each search's first places come before what all of them found far down.
_PLACES_AHEAD = 3


def merged(every: Sequence[Findings]) -> Findings:
    """Merges findings by rank, since their scores don't compare. The confidence is the first's."""
    passages = _by_place([replace(p, score=0.0) for p in found.passages] for found in every)
    pages = _by_place(found.pages for found in every)
    return replace(every[0], passages=passages[:MOST_PASSAGES], pages=pages)


def _by_place(rankings: Iterable[Sequence[T]]) -> tuple[T, ...]:
    votes: dict[T, float] = defaultdict(float)
    for ranking in rankings:
        for place, item in enumerate(ranking):
            votes[item] += 1 / (_PLACES_AHEAD + place)
    return tuple(sorted(votes, key=lambda item: -votes[item]))
