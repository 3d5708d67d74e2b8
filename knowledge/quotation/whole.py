"""Fetches all that an audience may read, or some of its pages, whole."""

from collections.abc import Sequence

from knowledge.index.visibility import narrowed
from knowledge.index.writer import PASSAGES
from knowledge.quotation.widening import SHORT_PAGE_TOKENS, Spot, sections, tokens_in
from knowledge.results import Passage
from knowledge.search.view import View
from knowledge.stores.manifest import Entry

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
        passages |= _page(view, entry)
    return sections(passages) if sum(map(tokens_in, passages.values())) <= tokens else ()


def short_pages(view: View, tokens: float) -> tuple[Passage, ...]:
    """Returns the sections of the short pages, as many as fit from the shortest up."""
    passages: dict[Spot, Passage] = {}
    for entry in sorted(view.entries(), key=lambda entry: (entry.passages, entry.path)):
        if entry.passages * _SHORTEST_PASSAGE > min(tokens, SHORT_PAGE_TOKENS):
            break
        page = _page(view, entry)
        if (size := sum(map(tokens_in, page.values()))) > tokens:
            break
        if size <= SHORT_PAGE_TOKENS:
            passages, tokens = passages | page, tokens - size
    return sections(passages)


def leading_pages(view: View, first: Sequence[str], count: int) -> list[list[Passage]]:
    """Returns some pages of the docs: those of `first`, then those nearest the top folder."""
    ranks = {path: rank for rank, path in enumerate(first)}
    entries = [entry for entry in view.entries() if entry.kind == "docs" and not entry.untitled]
    entries.sort(key=lambda e: (ranks.get(e.path, len(ranks)), e.path.count("/"), e.path))
    pages = (list(_page(view, entry).values()) for entry in entries[:count])
    return [page for page in pages if page]


def _page(view: View, entry: Entry) -> dict[Spot, Passage]:
    found = view.passages(entry, range(entry.passages), 0.0)
    return {(entry.kind, entry.path, place): passage for place, passage in found.items()}
