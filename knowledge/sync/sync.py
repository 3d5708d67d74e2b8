"""One whole sync: which sources can be trusted now, whether to rebuild, and what to report."""

import itertools
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from knowledge.encoders.choice import ENGLISH, NOTABLE_SHARE, Encoders, english_share, languages_of
from knowledge.errors import DocsNotFound, SourceUnavailable
from knowledge.index.chunking import CHUNKER_VERSION
from knowledge.index.writer import Index, PreparedPage, read_header, write_header
from knowledge.pages import Listed, PageSource, Skipped, SourceKind
from knowledge.sources.kinds import Progress
from knowledge.stores.manifest import LAYOUT_VERSION, Entry, Header
from knowledge.stores.store import IndexDamaged, IndexVersions
from knowledge.sync.privacy import Privacy
from knowledge.sync.report import SourceReport, SyncReport
from knowledge.sync.source_sync import Sightings, SourceSync, SyncStopped, unlisted
from knowledge.sync.thread_sync import ThreadSync
from knowledge.text.keywords import KEYWORDS_VERSION

log = logging.getLogger(__name__)

_KEPT = "Nothing was removed from the index."


@dataclass(frozen=True)
class Sources:
    """What a sync reads, and what guards it."""

    pages: Sequence[PageSource]
    privacy: Callable[[], Privacy]
    threads: ThreadSync | None


class Sync:
    def __init__(
        self, versions: IndexVersions, encoders: Encoders, chunk_size: int, stop: threading.Event
    ) -> None:
        self._versions = versions
        self._encoders = encoders
        self._chunk_size = chunk_size
        self._stop = stop
        self._recipe = f"{LAYOUT_VERSION}.{CHUNKER_VERSION}.{KEYWORDS_VERSION}.{chunk_size}"
        self._sightings: Sightings = {}
        self._index: Index | None = None
        """As the last sync left it."""
        self.damaged = False
        """Set by whoever fails to read the index."""

    def sync(
        self, sources: Sources, counted: SourceKind, full: bool, progress: Progress
    ) -> SyncReport:
        try:
            return self._sync(self._open(), sources, counted, full, progress)
        except IndexDamaged as error:
            log.warning("Rebuilding the index. %s", error)
            # Replicas of an earlier release may be answering from it.
            return self._sync(None, sources, counted, full, progress, beside=True)

    def _sync(
        self,
        index: Index | None,
        given: Sources,
        counted: SourceKind,
        full: bool,
        progress: Progress,
        beside: bool = False,
    ) -> SyncReport:
        before, sources = dict(index.entries) if index else {}, given.pages
        listed, warnings = _scan(sources, index)
        privacy = given.privacy() if counted == "docs" else None
        if privacy:
            listed = privacy.guard(listed, index)
            if index:
                index.keep_sources([source.name for source in sources if source.kind == "docs"])
        index, embedded = self._update(index, listed, full, progress, beside)
        if privacy and index:
            privacy.remember(index)
        after = index.entries if index else {}
        report = _report(counted, sources, listed, warnings, before, after)
        if index and report.changed:
            _advise(index.header)
        report = replace(
            report,
            passages=index.header.passages if index else 0,
            embedded=embedded,
            privacy=privacy.notices if privacy else (),
        )
        if given.threads and counted != "learned":
            histories = given.threads.scan(progress)
            if not index and any(listing.stamps for listing in histories.values()):
                index = self._create([], {}, None)
                self._publish()
                index.finish()
            report = report.joined(given.threads.follow(index, histories, progress))
        self._index = index
        return report

    def _open(self) -> Index | None:
        last, self._index = self._index, None
        if self.damaged or not (store := self._versions.current()):
            return None
        # Reading every entry is most of a sync that finds no change.
        index = last if last and last.header == read_header(store) else Index(store)
        index.repair()
        return index

    def _update(
        self, index: Index | None, listed: Listed, full: bool, progress: Progress, beside: bool
    ) -> tuple[Index | None, int]:
        docs = [pair for pair in listed if pair[0].kind == "docs" and pair[1].stamps]
        if index and not (docs and (full or self._outdated(index, docs))):
            return index, self._follow(index, listed, progress)
        if not any(listing.stamps for _, listing in listed):
            return None, 0
        old = index
        index = self._create(docs, old.header.languages if old and not full else {}, old)
        if not (old or beside):
            # In place from the start: it answers as it fills, and a kill loses little.
            self._publish()
            return index, self._follow(index, listed, progress)
        index.borrow_vectors(None if full else old)
        embedded = self._follow(index, listed, progress, old)
        self._publish()
        index.borrow_vectors(None)
        return index, embedded

    def _publish(self) -> None:
        self._versions.publish()
        self.damaged = False

    def _outdated(self, index: Index, docs: Listed) -> bool:
        header = index.header
        if header.recipe != self._recipe or not self._encoders.fit(header):
            return True
        if header.languages:
            return False
        # The embedder and the stemmer were chosen before there were any docs to go by.
        known = {entry.path: entry.stamp for entry in index.entries.values()}
        return not all(listing.stamps.items() <= known.items() for _, listing in docs)

    def _create(self, docs: Listed, languages: Mapping[str, int], old: Index | None) -> Index:
        languages = languages or languages_of(docs, self._stop)
        header = self._encoders.header_for(self._recipe, languages)
        if self._stop.is_set():
            raise SyncStopped
        store = self._versions.create(self._encoders.embedder(header).passages(["size"]).shape[1])
        if old:
            header = replace(header, sources=old.header.sources, rules=old.header.rules)
        write_header(store, replace(header, writing=True))
        return Index(store)

    def _follow(
        self, index: Index, listed: Listed, progress: Progress, old: Index | None = None
    ) -> int:
        embedder = partial(self._encoders.embedder, index.header)
        sync = SourceSync(index, embedder, self._chunk_size, self._sightings, self._stop)
        stale = [sync.stale(source, listing) for source, listing in listed]
        total, done = sum(map(len, stale)), itertools.count()

        def counting(paths: list[str]) -> Iterator[str]:
            for path in paths:
                progress(next(done), total)
                yield path

        for (source, listing), paths in zip(listed, stale, strict=True):
            if paths and source.kind == "docs":
                index.note_source(source.name, listing.fetched_at)
            sync.follow(source, listing, counting(paths))
        if old:
            sync.write(_irreplaceable(old, index, listed, sync.unreadable))
        index.finish()
        if total:
            progress(total, total)
        return sync.embedded


def _scan(
    sources: Sequence[PageSource], index: Index | None
) -> tuple[Listed, dict[PageSource, tuple[str, ...]]]:
    listed: Listed = []
    warnings: dict[PageSource, tuple[str, ...]] = {}
    missing: list[DocsNotFound] = []
    for source in sources:
        try:
            listing = source.scan()
        except (SourceUnavailable, DocsNotFound) as error:
            missing += [error] if isinstance(error, DocsNotFound) else []
            warnings[source] = (f"{error} {_KEPT}" if index else str(error),)
            continue
        warnings[source] = listing.warnings
        if source.kind == "docs" and not (listing.stamps or listing.skipped or listing.left_out):
            if index and any(e.is_from(source) and e.version for e in index.entries.values()):
                lost = "The docs folder is suddenly empty, as after a lost mount."
                warnings[source] += (f"{lost} {_KEPT}",)
                continue
            warnings[source] += ("The docs folder is empty: it has no pages to index.",)
        # A replica that shares the index may have filled it from a newer copy than ours.
        if not (index and 0 < listing.fetched_at < index.header.sources.get(source.name, 0)):
            listed.append((source, listing))
    if missing and not index and len(missing) == sum(source.kind == "docs" for source in sources):
        raise missing[0]
    return listed, warnings


def _irreplaceable(
    old: Index, new: Index, listed: Listed, unreadable: set[str]
) -> Iterator[PreparedPage]:
    """Pages that a rebuild couldn't read from their source, as the old index has them."""
    for key, entry in old.entries.items():
        if key in unreadable:
            entry = replace(entry, stamp=new.entries[key].stamp, problem=new.entries[key].problem)
        elif key in new.entries or any(
            entry.is_from(source) and not unlisted(entry.path, listing)
            for source, listing in listed
        ):
            continue
        if entry.version and (page := old.stored_page(entry)):
            yield page


def _report(
    kind: SourceKind,
    sources: Sequence[PageSource],
    listed: Listed,
    warnings: Mapping[PageSource, tuple[str, ...]],
    before: Mapping[str, Entry],
    after: Mapping[str, Entry],
) -> SyncReport:
    old, new = (
        {e.path: e for e in entries.values() if e.kind == kind and e.version}
        for entries in (before, after)
    )
    listings = {source.name: listing for source, listing in listed if source.kind == kind}
    skipped = {e.path: e.problem for e in after.values() if e.kind == kind and e.problem}
    for listing in listings.values():
        skipped |= {file.path: file.reason for file in (*listing.left_out, *listing.skipped)}
    added, removed = new.keys() - old.keys(), old.keys() - new.keys()
    updated = {path for path in new.keys() - added if new[path].version != old[path].version}
    files = Counter(entry.source for entry in new.values())
    changed = Counter((new.get(path) or old[path]).source for path in added | updated | removed)
    commits = {name: listing.commit for name, listing in listings.items()}
    return SyncReport(
        added=tuple(sorted(added)),
        updated=tuple(sorted(updated)),
        removed=tuple(sorted(removed)),
        unchanged=len(new.keys() - added - updated - skipped.keys()),
        skipped=tuple(Skipped(*file) for file in sorted(skipped.items())),
        omitted=tuple(sorted(f"{e.path} was {e.omitted}." for e in new.values() if e.omitted)),
        advice=tuple(listing.advice for listing in listings.values() if listing.advice),
        sources=tuple(
            SourceReport(
                s.name, files[s.name], changed[s.name], commits.get(s.name, ""), warnings[s]
            )
            for s in sources
            if s.kind == kind
        ),
        warnings=tuple(
            f"{source.name}: {warning}" if source.name else warning
            for source in sources
            for warning in warnings[source]
        ),
    )


def _advise(header: Header) -> None:
    # Well past where the choice turns, since it was made from a sample.
    outgrown = english_share(header.languages) < 1 - 2 * NOTABLE_SHARE
    if header.chosen and header.embedder == ENGLISH and outgrown:
        log.warning(
            "The index was made for English docs, and they now hold other languages. "
            "Run `deskhand index --full` to switch to the multilingual embedder."
        )
