"""Brings an index in step with the threads of every history."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from knowledge.encoders.choice import Encoders
from knowledge.errors import SourceUnavailable
from knowledge.index.threads import THREADS, point_id, thread_points
from knowledge.index.writer import Index
from knowledge.pages import Listing
from knowledge.sources.history import ThreadSource
from knowledge.sources.kinds import Fetch, Progress
from knowledge.stores.manifest import uuid_of
from knowledge.sync.report import SourceReport, SyncReport
from knowledge.sync.source_sync import SyncStopped
from knowledge.text.keywords import Keywords
from knowledge.threads import ThreadStore

THREADS_A_WRITE = 32
THREADS_A_FLUSH = 1024
_UNFINISHED = "unfinished"


@dataclass(frozen=True)
class ThreadSync:
    _sources: Sequence[ThreadSource]
    _store: ThreadStore
    _encoders: Encoders
    _stop: threading.Event
    _fetch_put_off: Callable[[Progress], None]

    def scan(self, progress: Progress) -> dict[str, Listing]:
        """Lists each history by its name. Raises `SourceUnavailable` if the store fails."""
        with suppress(SourceUnavailable):  # With no history, docs need no store.
            self._store.keep_sources([source.name for source in self._sources])
        self._fetch_put_off(progress)
        return {source.name: source.scan(Fetch(self._stop, progress)) for source in self._sources}

    def follow(
        self, index: Index | None, histories: Mapping[str, Listing], progress: Progress
    ) -> SyncReport:
        wanted = {path: at for listing in histories.values() for path, at in listing.stamps.items()}
        indexed, embedded = wanted, 0
        whole = uuid_of(sorted(wanted.items())) if wanted else ""
        if index and index.header.threads != whole:
            index.note_threads(_UNFINISHED)
            found = index.store.scroll({"must": [THREADS]})
            indexed = {point.payload["path"]: point.payload["version"] for point in found}
            index.store.delete([point_id(path) for path in indexed.keys() - wanted.keys()])
            stale = {path: at for path, at in wanted.items() if indexed.get(path) != at}
            embedded = self._write(index, stale, progress)
            index.store.flush()
            index.note_threads(whole if embedded == len(stale) else _UNFINISHED)
        return _report(histories, indexed, wanted, embedded)

    def _write(self, index: Index, stale: Mapping[str, str], progress: Progress) -> int:
        paths, written = list(stale), 0
        keywords = Keywords(index.header.stemming)
        for start in range(0, len(paths), THREADS_A_WRITE):
            if self._stop.is_set():
                raise SyncStopped
            progress(start, len(paths))
            if threads := self._store.read(paths[start : start + THREADS_A_WRITE]):
                versions = [stale[thread.path] for thread in threads]
                embedder = self._encoders.embedder(index.header)
                index.store.upsert(thread_points(threads, versions, embedder, keywords))
                written += len(threads)
            if start and not start % THREADS_A_FLUSH:
                index.store.flush()
        if paths:
            progress(len(paths), len(paths))
        return written


def _report(
    histories: Mapping[str, Listing], old: Mapping[str, str], new: Mapping[str, str], embedded: int
) -> SyncReport:
    """Counts a thread as a file."""
    added, removed = new.keys() - old.keys(), old.keys() - new.keys()
    updated = {path for path in new.keys() - added if new[path] != old[path]}
    changed = Counter(path.partition("/")[0] for path in added | updated | removed)
    return SyncReport(
        added=tuple(sorted(added)),
        updated=tuple(sorted(updated)),
        removed=tuple(sorted(removed)),
        unchanged=len(new) - len(added) - len(updated),
        skipped=tuple(left for listing in histories.values() for left in listing.left_out),
        passages=len(new),
        embedded=embedded,
        sources=tuple(
            SourceReport(name, len(listing.stamps), changed[name], "", listing.warnings, "thread")
            for name, listing in histories.items()
        ),
        warnings=tuple(
            f"{name}: {warning}" for name, its in histories.items() for warning in its.warnings
        ),
    )
