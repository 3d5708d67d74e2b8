"""Grows the passages found to whole sections and short pages, for a chat model to read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from knowledge.quotation.surroundings import Surroundings
from knowledge.results import Passage

BYTES_A_TOKEN = 3.5
"""Chat models' tokenizers need about 4 bytes for a token of English, and 3 of Chinese."""
SHORT_PAGE_TOKENS = 1200

Spot = tuple[str, str, int]
"""A page's kind and path, and a place in it."""


def widen(found: Sequence[Surroundings], tokens: int) -> tuple[Passage, ...]:
    """Returns one passage a section: the best page first, its sections in page order.

    The best passage is given even if it alone is over the budget.
    """
    taken: dict[Spot, Passage] = {}
    left = float(tokens)
    for around, places in _wishes(found):
        for place in places:
            if (spot := _spot(around, place)) in taken or place not in around.passages:
                continue
            if (cost := tokens_in(around.passages[place])) > left and taken:
                break
            taken[spot] = around.passages[place]
            left -= cost
    pages = list(dict.fromkeys(_spot(around, 0)[:2] for around in found))
    in_order = sorted(taken, key=lambda at: (pages.index(at[:2]), at))
    return sections({at: taken[at] for at in in_order})


def sections(passages: Mapping[Spot, Passage]) -> tuple[Passage, ...]:
    """Joins the passages that follow each other under one heading."""

    def section_of(numbered: tuple[int, Spot]) -> tuple[object, ...]:
        number, spot = numbered
        return spot[:2], spot[2] - number, passages[spot].heading

    runs = ([passages[at] for _, at in run] for _, run in groupby(enumerate(passages), section_of))
    return tuple(replace(run[0], text="\n\n".join(each.text for each in run)) for run in runs)


def _wishes(found: Sequence[Surroundings]) -> Iterator[tuple[Surroundings, list[int]]]:
    """What to add, the most wanted first. Each list runs outwards from the passage found."""
    for around in found:
        yield around, [around.place]
    for around in found:
        is_short = sum(map(tokens_in, around.passages.values())) <= SHORT_PAGE_TOKENS
        whole = list(around.passages) if around.whole_page and is_short else around.section()
        # A long section leaves room for the others'. An answer more often follows than precedes.
        places = sorted(whole, key=lambda n: max(n - around.place, (around.place - n) * 1.5))
        while sum(tokens_in(around.passages[n]) for n in places) > SHORT_PAGE_TOKENS:
            places.pop()
        yield around, places
    for around in found:
        yield around, [around.place + 1, around.place - 1]
    for around in found:
        yield around, [place for place in around.section() if place > around.place]


def _spot(around: Surroundings, place: int) -> Spot:
    return around.found.kind, around.found.path, place


def tokens_in(passage: Passage) -> float:
    text = f"{passage.title}\n## {passage.heading}\n\n{passage.text}"
    return len(text.encode(errors="replace")) / BYTES_A_TOKEN
