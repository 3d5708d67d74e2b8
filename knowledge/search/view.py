"""The part of an index that one audience may read."""

from collections.abc import Iterable
from dataclasses import dataclass

from knowledge.index.chunking import Chunk
from knowledge.index.visibility import narrowed
from knowledge.index.writer import PAGES, chunks_of
from knowledge.results import Passage
from knowledge.sources.published_addresses import Links
from knowledge.stores.manifest import Entry, Header, restore
from knowledge.stores.store import Filter, Store


@dataclass(frozen=True)
class View:
    store: Store
    header: Header
    visible: Filter
    links: Links

    def entries(self, *must: Filter) -> list[Entry]:
        """Returns the visible pages that meet the conditions."""
        found = self.store.scroll(narrowed(self.visible, *must, PAGES))
        return [restore(Entry, point.payload) for point in found]

    def passages(self, entry: Entry, places: Iterable[int], score: float) -> dict[int, Passage]:
        """Returns a visible page's passages by place, without any that a sync has just removed."""
        chunks = chunks_of(self.store, entry, places)
        return {place: self.passage(entry, chunk, score) for place, chunk in chunks.items()}

    def passage(self, entry: Entry, chunk: Chunk, score: float) -> Passage:
        return Passage(
            kind=entry.kind,
            path=entry.path,
            title=entry.title,
            heading=" > ".join(chunk.headings),
            url=self.links.to(entry, chunk.anchor),
            text=chunk.text,
            score=round(score, 4),
            includes=tuple(entry.includes),
        )
