"""Fetches the text around a passage that was found, as far as an audience may see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from knowledge.index.chunking import Chunk
from knowledge.index.writer import PASSAGES, in_context
from knowledge.results import Passage
from knowledge.search.view import View
from knowledge.stores.manifest import Entry, uuid_of
from knowledge.stores.store import one_of

REACH = 16
"""Passages read on either side, so that a huge page costs no more than a long one."""


@dataclass(frozen=True)
class Surroundings:
    found: Passage
    place: int
    """Of the passage found, among its page's."""
    passages: dict[int, Passage]
    """By place, in page order."""
    whole_page: bool

    def section(self) -> list[int]:
        """Returns the places under the same heading, those under its subheadings included."""
        heading = self.found.heading

        def inside(place: int) -> bool:
            other = self.passages.get(place)
            return bool(other and f"{other.heading} > ".startswith(f"{heading} > "))

        first = last = self.place
        while inside(first - 1):
            first -= 1
        while inside(last + 1):
            last += 1
        return list(range(first, last + 1))


def surroundings(passages: Sequence[Passage], view: View) -> list[Surroundings]:
    """Fetches each passage's neighbours. Skips one whose page is gone or hidden."""
    if not passages:
        return []
    ids = sorted({uuid_of(passage.kind, passage.path) for passage in passages})
    entries = {entry.id: entry for entry in view.entries(one_of("page", ids))}
    return [
        _around(passage, entry, view)
        for passage in passages
        if (entry := entries.get(uuid_of(passage.kind, passage.path)))
    ]


def _around(found: Passage, entry: Entry, view: View) -> Surroundings:
    title = "" if entry.untitled else entry.title
    text = in_context(title, Chunk((found.heading,), "", found.text))
    wanted = [one_of("digest", [uuid_of(text)]), one_of("page", [entry.id]), PASSAGES]
    same = {point.id for point in view.store.scroll({"must": wanted})}
    ids = entry.passage_ids()
    place = next((place for place, key in enumerate(ids) if key in same), None)
    if place is None:  # The page was edited since the search.
        return Surroundings(found, -1, {-1: found}, whole_page=False)
    near = range(max(place - REACH, 0), min(place + REACH + 1, len(ids)))
    passages = view.passages(entry, near, found.score)
    return Surroundings(found, place, passages | {place: found}, len(passages) == len(ids))
