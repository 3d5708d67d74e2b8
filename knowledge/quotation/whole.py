"""Fetches all that an audience may read, from docs small enough to show a model whole."""

from knowledge.index.visibility import narrowed
from knowledge.index.writer import PAGES, PASSAGES
from knowledge.quotation.widening import Spot, sections, tokens_in
from knowledge.results import Passage
from knowledge.search.candidates import chunks_by_id, passage_of
from knowledge.sources.published_addresses import Links
from knowledge.stores.manifest import Entry, restore
from knowledge.stores.store import Filter, Store

_SHORTEST_PASSAGE = 20
"""In tokens, with its title and heading. It spares reading docs that are plainly too long."""


def whole_docs(store: Store, visible: Filter, links: Links, tokens: int) -> tuple[Passage, ...]:
    """Returns every section in a fixed order, or none if they hold more than that many tokens."""
    if store.count(narrowed(visible, PASSAGES)) * _SHORTEST_PASSAGE > tokens:
        return ()
    entries = [restore(Entry, point.payload) for point in store.scroll(narrowed(visible, PAGES))]
    twins = [entry.twin for entry in entries if entry.twin]
    if len(set(twins)) < len(twins):  # Only a search knows which version or language is meant.
        return ()
    passages: dict[Spot, Passage] = {}
    for entry in sorted(entries, key=lambda entry: (entry.kind, entry.path)):
        ids = entry.passage_ids()
        for place, chunk in enumerate(map(chunks_by_id(store, ids).get, ids)):
            if chunk:
                passages[entry.kind, entry.path, place] = passage_of(entry, chunk, links)
    return sections(passages) if sum(map(tokens_in, passages.values())) <= tokens else ()
