"""Fetches all that an audience may read, from docs small enough to show a model whole."""

from knowledge.index.visibility import narrowed
from knowledge.index.writer import PASSAGES
from knowledge.quotation.widening import Spot, sections, tokens_in
from knowledge.results import Passage
from knowledge.search.view import View

_SHORTEST_PASSAGE = 20
"""In tokens, with its title and heading. It spares reading docs that are plainly too long."""


def whole_docs(view: View, tokens: int) -> tuple[Passage, ...]:
    """Returns every section in a fixed order, or none if they hold more than that many tokens."""
    if view.store.count(narrowed(view.visible, PASSAGES)) * _SHORTEST_PASSAGE > tokens:
        return ()
    entries = view.entries()
    twins = [entry.twin for entry in entries if entry.twin]
    if len(set(twins)) < len(twins):  # Only a search knows which version or language is meant.
        return ()
    passages: dict[Spot, Passage] = {}
    for entry in sorted(entries, key=lambda entry: (entry.kind, entry.path)):
        for place, passage in view.passages(entry, range(entry.passages), 0.0).items():
            passages[entry.kind, entry.path, place] = passage
    return sections(passages) if sum(map(tokens_in, passages.values())) <= tokens else ()
