"""Brings an index in step with one source."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple, replace

from knowledge.encoders.embedder import Embedder, Vectors, unit
from knowledge.errors import KnowledgeError, Unpublished, Unreadable
from knowledge.index.chunking import chunk_page
from knowledge.index.editions import edition_of
from knowledge.index.visibility import labels
from knowledge.index.writer import Index, PreparedPage
from knowledge.pages import Listing, PageSource
from knowledge.stores.manifest import Entry, uuid_of
from knowledge.text.language import language_of

PASSAGES_A_COMMIT = 128
MOST_PASSAGES_A_COMMIT = 1024
"""Commits grow to this, since each waits for the disk, and Edge stops every thread meanwhile."""
# Added to a passage's vector, in which a long text would drown the heading.
HEADING_SHARE = 0.5
TEXTS_BETWEEN_CHECKS = 32

Sightings = dict[str, tuple[str, str]]
"""For each entry, the stamp that this process last saw and the version that it read there.
Stamps in a shared index may be another replica's."""


class SyncStopped(KnowledgeError):
    def __init__(self) -> None:
        super().__init__("The sync was stopped. The next one carries on from there.")


class SourceSync:
    def __init__(
        self,
        index: Index,
        embedder: Callable[[], Embedder],
        chunk_size: int,
        sightings: Sightings,
        stop: threading.Event,
    ) -> None:
        self._index = index
        self._embedder = embedder
        self._chunk_size = chunk_size
        self._sightings = sightings
        self._stop = stop
        self._failed = threading.Event()
        self.embedded = 0
        self.unreadable: set[str] = set()

    def stale(self, source: PageSource, listing: Listing) -> list[str]:
        """Returns the paths that have to be read."""
        entries = {e.path: e for e in self._index.entries.values() if e.is_from(source)}
        return [
            path
            for path, stamp in listing.stamps.items()
            if path not in entries or self._moved(source, entries[path], stamp)
        ]

    def follow(self, source: PageSource, listing: Listing, paths: Iterable[str]) -> None:
        self.write(self._read(source, path, listing.stamps[path]) for path in paths)
        # Last, so that a renamed file finds its vectors, and is never missing from a search.
        gone = [e for e in self._index.entries.values() if e.is_from(source)]
        gone = [e for e in gone if e.path not in listing.stamps and not unlisted(e.path, listing)]
        if gone and source.kind == "docs":
            self._index.note_source(source.name, listing.fetched_at)
        self._index.remove(gone)
        for entry in gone:
            self._sightings.pop(entry.id, None)

    def write(self, pages: Iterable[PreparedPage]) -> None:
        """Writes pages in batches, reading the next files while the last ones are embedded."""
        with ThreadPoolExecutor(1, "sync") as writer:
            pending: Future[None] | None = None
            try:
                for batch in _batches(pages):
                    if pending:
                        pending.result()
                    pending = writer.submit(self._commit, batch)
                if pending:
                    pending.result()
            except BaseException:
                self._failed.set()
                raise

    def _moved(self, source: PageSource, entry: Entry, stamp: str) -> bool:
        now = full_stamp(source, stamp, entry.includes)
        seen = (now, entry.version + entry.problem)
        return entry.is_due or (now != entry.stamp and self._sightings.get(entry.id) != seen)

    def _read(self, source: PageSource, path: str, stamp: str) -> PreparedPage:
        self._check_stop()
        blank = Entry(source.kind, path, source.name)
        try:
            return _prepare(source, path, stamp, self._chunk_size)
        except Unpublished as reason:
            kept, problem = replace(blank, due=reason.due), str(reason)
        except Unreadable as reason:
            self.unreadable.add(blank.id)
            old = self._index.entries.get(blank.id, blank)
            kept, problem = old if old.is_from(source) else blank, str(reason)
        stamp = full_stamp(source, stamp, kept.includes)
        return PreparedPage(replace(kept, stamp=stamp, problem=problem))

    def _commit(self, pages: list[PreparedPage]) -> None:
        changed = []
        for page in pages:
            old = self._index.entries.get(page.entry.id)
            if old and old.version == page.entry.version:
                self._index.amend(page.entry)
            else:
                changed.append(page)
        if changed:
            self._index.write(changed, self._embed)
        for entry in (page.entry for page in pages):
            self._sightings[entry.id] = (entry.stamp, entry.version + entry.problem)

    def _embed(self, passages: list[tuple[str, str]]) -> list[list[float]]:
        texts = list(dict.fromkeys(text for pair in passages for text in pair))
        found: dict[str, Vectors] = {}
        for start in range(0, len(texts), TEXTS_BETWEEN_CHECKS):
            self._check_stop()
            batch = texts[start : start + TEXTS_BETWEEN_CHECKS]
            found.update(zip(batch, self._embedder().passages(batch), strict=True))
        self.embedded += len(passages)
        vectors = (unit(found[text] + HEADING_SHARE * found[heading]) for text, heading in passages)
        # As the embedded store keeps them, so that a vector read back from it is the same.
        return [vector.astype("float16").tolist() for vector in vectors]

    def _check_stop(self) -> None:
        if self._stop.is_set() or self._failed.is_set():
            raise SyncStopped


def unlisted(path: str, listing: Listing) -> bool:
    """Returns whether the file, or a folder above it, is there but couldn't be looked at."""
    return any(f"{path}/".startswith(f"{skipped.path}/") for skipped in listing.skipped)


def full_stamp(source: PageSource, stamp: str, includes: list[str]) -> str:
    """Returns a value that changes when the file does, or any that it includes."""
    return "|".join([stamp, *map(source.stamp, includes)])


def _prepare(source: PageSource, path: str, stamp: str, chunk_size: int) -> PreparedPage:
    """Raises `Unreadable` or `Unpublished`."""
    page = source.read(path)
    chunks = chunk_page(page, chunk_size)
    if not chunks:
        raise Unpublished("it has no text")
    language = language_of("\n".join([page.title, *(chunk.text for chunk in chunks[:20])]))
    edition = edition_of(path, language)
    includes = list(page.includes)
    # A change in these alone rewrites no passage.
    content = astuple(replace(page, dated=None, due="", omitted="", edition=""))
    entry = Entry(
        kind=source.kind,
        path=path,
        source=source.name,
        stamp=full_stamp(source, stamp, includes),
        includes=includes,
        version=uuid_of(
            source.kind + source.name, content, "" if page.undated else str(page.dated)
        ),
        passages=len(chunks),
        title=page.title,
        untitled=page.untitled,
        route=page.route,
        language=language,
        twin=edition.twin if source.kind == "docs" else uuid_of(source.kind, path),
        edition=page.edition or edition.version,
        labels=labels(source.kind, page),
        due=page.due,
        omitted=page.omitted,
    )
    return PreparedPage(entry, chunks)


def _batches(pages: Iterable[PreparedPage]) -> Iterator[list[PreparedPage]]:
    batch: list[PreparedPage] = []
    size, limit = 0, PASSAGES_A_COMMIT
    for page in pages:
        batch.append(page)
        size += len(page.chunks) or 1
        if size >= limit:
            yield batch
            batch, size, limit = [], 0, min(2 * limit, MOST_PASSAGES_A_COMMIT)
    if batch:
        yield batch
