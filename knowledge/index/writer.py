"""Pages and passages as points in a store, written in an order that survives a kill."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from knowledge.encoders.embedder import Vectors, unit
from knowledge.index.chunking import Chunk
from knowledge.stores.manifest import Entry, Header, restore, uuid_of
from knowledge.stores.store import (
    MEANING,
    PAGE_MEANING,
    PAGE_WORDS,
    WORDS,
    IndexDamaged,
    Point,
    Store,
    one_of,
)
from knowledge.text.keywords import Keywords, without_links

HEADER_ID = "00000000-0000-4000-8000-000000000000"
PASSAGES = one_of("role", ["passage"])
PAGES = one_of("role", ["page"])
_ENTRIES = one_of("role", ["page", "skipped"])
PASSAGES_A_WRITE = 64


Embed = Callable[[list[tuple[str, str]]], list[list[float]]]
"""Gives a vector for each pair of a passage and its heading."""


@dataclass(frozen=True)
class PreparedPage:
    """A page's new version, ready to be written."""

    entry: Entry
    chunks: Sequence[Chunk] = ()


def in_context(title: str, chunk: Chunk) -> str:
    """Returns a passage as the models see it: under its page's title and its headings."""
    trail = " > ".join(filter(None, (title, *chunk.headings)))
    return f"{trail}\n{without_links(chunk.text)}".strip()


def chunk_in(payload: dict[str, Any]) -> Chunk:
    try:
        return Chunk(tuple(payload["headings"]), payload["anchor"], payload["page_content"])
    except KeyError as error:
        raise IndexDamaged("The index is damaged: a passage has lost its text.") from error


def chunks_of(store: Store, entry: Entry, places: Iterable[int]) -> dict[int, Chunk]:
    """Reads the passages at these places in a page, as far as the store has them."""
    ids = {entry.passage_id(place): place for place in places}
    found = {point.id: chunk_in(point.payload) for point in store.fetch([*ids])} if ids else {}
    return {place: found[key] for key, place in ids.items() if key in found}


def read_header(store: Store) -> Header:
    found = store.fetch([HEADER_ID])
    return restore(Header, found[0].payload if found else {})


def write_header(store: Store, header: Header) -> None:
    store.upsert([Point(HEADER_ID, {"role": "header", **asdict(header)})])
    store.flush()


class Index:
    """Writes pages to a store. Only one may write to a store at a time."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._vector_stores = [store]
        self.header = read_header(store)
        self._keywords = Keywords(self.header.stemming)
        self.entries = {
            point.id: restore(Entry, point.payload) for point in store.scroll({"must": [_ENTRIES]})
        }

    def borrow_vectors(self, old: "Index | None") -> None:
        """Reuses the vectors of the index being replaced, if it embedded in the same way."""
        self._vector_stores = [self.store]
        if old and old.header.embedding == self.header.embedding:
            self._vector_stores.append(old.store)

    def note_source(self, name: str, fetched_at: float) -> None:
        """Records when a source was fetched. Call it before any of its pages is written."""
        self._note_sources(self.header.sources | {name: fetched_at})

    def note_rules(self, rules: list[str]) -> None:
        """Records the private rules. Call it after every page that they hide is written."""
        self._change(rules=rules)

    def note_threads(self, threads: str) -> None:
        self._change(threads=threads)

    def keep_sources(self, names: Sequence[str]) -> None:
        """Removes the docs of every other source."""
        entries = self.entries.values()
        self.remove([e for e in entries if e.kind == "docs" and e.source not in names])
        self._note_sources({name: at for name, at in self.header.sources.items() if name in names})

    def repair(self) -> None:
        """Drops what an interrupted sync left half done, so that this one does it again."""
        stored = self.store.count({"must": [PASSAGES]})
        if not self.header.writing and stored == self._summary().passages == self.header.passages:
            return
        self._change(writing=True)
        strays = {point.id for point in self.store.scroll({"must": [PASSAGES]})}
        broken = []
        for entry in self.entries.values():
            if strays.issuperset(ids := entry.passage_ids()):
                strays.difference_update(ids)
            else:
                broken.append(entry)
        self.remove(broken)
        self.store.delete(sorted(strays))

    def write(self, pages: Sequence[PreparedPage], embed: Embed) -> None:
        """Writes new passages, then the entries that commit them, then deletes the old ones."""
        self._change(writing=True)
        passages = [
            (point_id, page.entry, chunk)
            for page in pages
            for point_id, chunk in zip(page.entry.passage_ids(), page.chunks, strict=True)
        ]
        vectors: dict[str, list[Vectors]] = defaultdict(list)
        for start in range(0, len(passages), PASSAGES_A_WRITE):
            points = self._passage_points(passages[start : start + PASSAGES_A_WRITE], embed)
            self.store.upsert(points)
            for point in points:
                vectors[point.payload["page"]].append(np.array(point.vectors[MEANING], np.float32))
        self.store.flush()
        self.store.upsert([self._entry_point(page, vectors[page.entry.id]) for page in pages])
        outdated: list[str] = []
        for entry in (page.entry for page in pages):
            old = self.entries.get(entry.id)
            if old and old.version != entry.version:
                outdated += old.passage_ids()
            self.entries[entry.id] = entry
        self._announce()
        self.store.delete(outdated)

    def remove(self, entries: Sequence[Entry]) -> None:
        if not entries:
            return
        self._change(writing=True)
        self.store.delete([entry.id for entry in entries])
        for entry in entries:
            del self.entries[entry.id]
        self._announce()
        self.store.delete([point_id for entry in entries for point_id in entry.passage_ids()])

    def amend(self, entry: Entry) -> None:
        """Notes what changed about a file whose indexed content did not."""
        self._change(writing=True)
        if entry.labels != self.entries[entry.id].labels:
            self.store.amend(entry.passage_ids(), entry.labels)
        self.store.amend([entry.id], entry.labels | asdict(entry))
        self.entries[entry.id] = entry

    def finish(self) -> None:
        if self.header.writing:
            self.store.flush()
            self.header = replace(self.header, writing=False, revision=uuid.uuid4().hex)
            self._announce()

    def stored_page(self, entry: Entry) -> PreparedPage | None:
        """Reads a page back from the store. Returns None if a passage is missing."""
        chunks = list(chunks_of(self.store, entry, range(entry.passages)).values())
        return PreparedPage(entry, chunks) if len(chunks) == entry.passages else None

    def _note_sources(self, sources: dict[str, float]) -> None:
        if sources != self.header.sources:
            self._change(sources=sources, writing=True)

    def _change(self, **fields: Any) -> None:
        """Writes the header if any of these fields differs."""
        if (header := replace(self.header, **fields)) != self.header:
            self.header = header
            write_header(self.store, header)

    def _announce(self) -> None:
        self.header = self._summary()
        write_header(self.store, self.header)

    def _summary(self) -> Header:
        pages = {key: entry for key, entry in self.entries.items() if entry.version}
        languages = Counter(entry.language for entry in pages.values() if entry.kind == "docs")
        # A version's hash covers its path, so their sum stands for the whole content.
        content = sum(int(entry.version.replace("-", ""), 16) for entry in pages.values())
        return replace(
            self.header,
            languages=dict(languages),
            passages=sum(entry.passages for entry in pages.values()),
            generation=uuid_of(self.header.recipe, self.header.weights, content),
        )

    def _passage_points(
        self, passages: list[tuple[str, Entry, Chunk]], embed: Embed
    ) -> list[Point]:
        # Without a title made from the file's name, a renamed file keeps its vectors.
        texts = [in_context("" if e.untitled else e.title, chunk) for _, e, chunk in passages]
        digests = [uuid_of(text) for text in texts]
        vectors = self._known_vectors(digests)
        missing = {
            key: (text, (text.partition("\n")[0], *chunk.headings)[-1])
            for key, text, (_, _, chunk) in zip(digests, texts, passages, strict=True)
            if key not in vectors
        }
        if missing:
            vectors.update(zip(missing, embed(list(missing.values())), strict=True))
        points = []
        for key, (point_id, entry, chunk) in zip(digests, passages, strict=True):
            payload = {
                "role": "passage",
                "page": entry.id,
                "version": entry.version,
                "digest": key,
                "anchor": chunk.anchor,
                "headings": list(chunk.headings),
                # Under the names that LangChain reads.
                "page_content": chunk.text,
                "metadata": {"source": entry.path, "title": entry.title},
            }
            words = self._keywords.passage(in_context(entry.title, chunk))
            points.append(
                Point(point_id, payload | entry.labels, {MEANING: vectors[key], WORDS: words})
            )
        return points

    def _known_vectors(self, digests: Iterable[str]) -> dict[str, list[float]]:
        wanted = {"must": [one_of("digest", sorted(set(digests)))]}
        found = (
            p for store in self._vector_stores for p in store.scroll(wanted, with_meaning=True)
        )
        return {p.payload["digest"]: p.vectors[MEANING] for p in found if MEANING in p.vectors}

    def _entry_point(self, page: PreparedPage, vectors: list[Vectors]) -> Point:
        entry = page.entry
        if not entry.version:
            return Point(entry.id, {"role": "skipped", **asdict(entry)})
        headings = dict.fromkeys(heading for chunk in page.chunks for heading in chunk.headings)
        words = self._keywords.page([entry.title, *headings, *(c.text for c in page.chunks)])
        payload = {"role": "page", "page": entry.id, **entry.labels, **asdict(entry)}
        # What a page is about: half its opening, half all of it.
        meaning = (vectors[0] + unit(np.mean(vectors, axis=0))) / 2
        return Point(entry.id, payload, {PAGE_MEANING: meaning.tolist(), PAGE_WORDS: words})
