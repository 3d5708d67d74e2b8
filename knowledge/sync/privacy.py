"""Keeps a private page private when it is not at the path that its rule names.

There are two guards. The first needs no memory: while a rule matches nothing, its source publishes
only pages that are known to be public, and with none known the sync stops. The second remembers
private pages, to recognise one that moves while its rule still matches others.

A page that either one stops is held: it is indexed as if it included a private file, so only the
channels of that file's rule see it.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from knowledge.config import KnowledgeConfig, PrivateRule
from knowledge.errors import RuleUnmatched, Unpublished, Unreadable
from knowledge.index.writer import Index
from knowledge.pages import (
    Listed,
    Listing,
    Page,
    PageSource,
    Skipped,
    folded_path,
    lies_in,
    lies_in_any,
    source_of,
)
from knowledge.readers import why_unread
from knowledge.stores.manifest import Entry
from knowledge.sync.likeness import Likeness, sample_of
from knowledge.sync.source_sync import full_stamp

_IN_DOUBT = "/*"
"""Added to a rule's path, it is the origin of pages held only because the rule matches nothing."""
_LEDGER = "all"
_NAMED = 5


class Ledger(Protocol):
    """Keeps text for longer than an index lasts. Raises `KnowledgeError`."""

    def read(self, name: str) -> str: ...

    def write(self, name: str, text: str) -> None: ...


class _Private(NamedTuple):
    """A private page, as last seen."""

    through: str
    """The file that made it private: itself, or one that it includes."""
    version: str
    sample: list[int]


class _Docs:
    """The docs as one sync finds them, beside the pages that the index has."""

    def __init__(self, listed: Listed, index: Index | None) -> None:
        docs = [(source, listing) for source, listing in listed if source.kind == "docs"]
        self.sources = {source.name: source for source, _ in docs}
        self.owners = {path: source for source, listing in docs for path in listing.stamps}
        self.present = {*self.owners, *(f.path for _, listing in docs for f in listing.skipped)}
        self._stamps = {path: at for _, listing in docs for path, at in listing.stamps.items()}
        entries = index.entries.values() if index else ()
        self._entries = {entry.path: entry for entry in entries if entry.kind == "docs"}

    def changed(self, path: str) -> bool:
        entry, stamp = self._entries.get(path), self._stamps[path]
        if not entry or entry.is_due:
            return True
        return entry.stamp != full_stamp(self.owners[path], stamp, entry.includes)

    def texts(self, path: str) -> list[str]:
        page = _read(self.owners[path], path)
        return [section.text for section in page.sections] if page else []


class Privacy:
    """Guards private pages during one sync. It uses the ledger only if there are private rules."""

    def __init__(
        self,
        config: KnowledgeConfig,
        to_match: Sequence[PrivateRule],
        ledger: Ledger | None,
        index_name: str,
    ) -> None:
        self._rules = {folded_path(rule): rule for rule in config.private}
        self._to_match = to_match
        self._released = config.released
        self._names = [source.name for source in config.all_sources]
        self._ledger = ledger = ledger if config.private else None
        # Earlier releases kept a ledger for each index.
        self._stored = (ledger.read(_LEDGER) or ledger.read(index_name)) if ledger else ""
        saved = json.loads(self._stored or "{}")
        self._known: set[str] = set(saved.get("known", ()))
        """The pages that were indexed and not held."""
        self._checked: list[str] = saved.get("rules", [])
        """The rules that those were checked against."""
        self._private = {path: _Private(*page) for path, page in saved.get("private", {}).items()}
        self._held: dict[str, str] = saved.get("held", {})
        self._settled: set[str] = set()
        """The sources that were listed, and whose rules all match."""
        self.notices: tuple[str, ...] = ()

    def guard(self, listed: Listed, index: Index | None) -> Listed:
        """Holds back suspect pages. Call it before any write. Raises `RuleUnmatched`."""
        if not self._rules:
            return listed
        docs, indexed = _Docs(listed, index), _pages(index)
        known = self._known | {entry.path for entry in indexed if not _doubt_of(entry)}
        unlisted = set(self._names) - docs.sources.keys()
        docs.present |= {path for path in known if self._source_of(path) in unlisted}
        unmatched = [rule for rule in self._to_match if self._is_unmatched(rule, docs)]
        public = {rule: self._known_public(rule, docs, index) for rule in unmatched}
        if unknown := [rule.path for rule, pages in public.items() if pages is None]:
            raise RuleUnmatched(unknown)
        if index:
            self._remember(index)
        self._review_held(docs, indexed, known, unmatched)
        self._hold_moved(docs, known)
        for rule, pages in public.items():
            for path in docs.owners.keys() - (pages or ()) - self._private.keys():
                if self._source_of(path) == rule.source and self._has_no_rule(path):
                    self._held.setdefault(path, rule.path + _IN_DOUBT)
        self._known = known - self._held.keys()
        self._settled = docs.sources.keys() - {rule.source for rule in unmatched}
        self._save()
        self.notices = tuple(self._notices(docs.present, unmatched))
        # If several rules match nothing, a page in doubt may be any one's, so nobody sees it.
        rules_of = Counter(rule.source for rule in unmatched)
        unplaced = [
            path
            for path, origin in self._held.items()
            if origin.endswith(_IN_DOUBT) and rules_of[self._source_of(path)] > 1
        ]
        return [
            (held := _Holding(source, self._held), held.marked(_without(listing, unplaced)))
            if source.kind == "docs"
            else (source, listing)
            for source, listing in listed
        ]

    def remember(self, index: Index) -> None:
        """Records the private pages that the sync wrote, to recognise them if they move."""
        self._checked = sorted(map(str, self._to_match))
        index.note_rules(self._checked)
        if self._rules:
            self._remember(index)
            kept = {path for path in self._known if self._source_of(path) not in self._settled}
            self._known = (kept | {entry.path for entry in _pages(index)}) - self._held.keys()
            self._save()

    def _is_unmatched(self, rule: PrivateRule, docs: _Docs) -> bool:
        name = self._source_of(rule.path)
        if name != rule.source:  # A private source within another, which must itself have pages.
            return not any(owner.name == name for owner in docs.owners.values())
        if any(lies_in(path, rule.path) for path in docs.present):
            return False
        if source := docs.sources.get(name):
            return not (why_unread(rule.path) and source.stamp(rule.path))  # A file to include.
        # A source that is down and has never given a page has nothing to publish.
        return name not in self._names or name in map(self._source_of, docs.present)

    def _known_public(self, rule: PrivateRule, docs: _Docs, index: Index | None) -> set[str] | None:
        """The pages that were published beside the rule's own. None if nothing is known."""
        indexed = _pages(index)
        remembered = {p for p in self._known & docs.present if self._source_of(p) == rule.source}
        remembered = remembered if str(rule) in self._checked else set()
        own = (entry for entry in indexed if entry.source == self._source_of(rule.path))
        if (index and str(rule) in index.header.rules) or any(
            lies_in(file, rule.path) for entry in own for file in (entry.path, *entry.includes)
        ):
            return remembered | {entry.path for entry in indexed if not self._through(entry)}
        # Pages that can't be listed can't be held either, so an unchecked index must have none.
        stuck = rule.source not in docs.sources and any(e.source == rule.source for e in indexed)
        return None if stuck else remembered or None

    def _review_held(
        self, docs: _Docs, indexed: list[Entry], known: set[str], unmatched: list[PrivateRule]
    ) -> None:
        """Lets go of the pages that the settings, or the return of a rule's pages, have cleared."""
        doubted = {entry.path: origin for entry in indexed if (origin := _doubt_of(entry))}
        held = self._held = {
            path: origin
            for path, origin in (doubted | self._held).items()
            if self._has_no_rule(path) and self._rule_of(origin)
        }
        for origin in {origin for origin in held.values() if origin.endswith(_IN_DOUBT)}:
            if (rule := self._rule_of(origin)) in [each.path for each in unmatched]:
                continue
            had = {path for path in known if lies_in(path, rule)}
            may_be_empty = rule not in [each.path for each in self._to_match]
            for path in [path for path in held if held[path] == origin]:
                if may_be_empty or (had and had <= docs.present):
                    del held[path]
                else:
                    held[path] = rule
        for path, page in list(self._private.items()):
            if path in held or not self._has_no_rule(path):
                continue
            if not self._rule_of(page.through):
                del self._private[path]
            elif path in docs.owners and docs.changed(path):
                now = _read(_Holding(docs.owners[path], held), path)
                if now and not any(map(self._rule_of, now.includes)):
                    held[path] = page.through  # What it included may have moved, or be pasted in.

    def _hold_moved(self, docs: _Docs, known: set[str]) -> None:
        """Holds the pages that have a private page's text or name, and new pages beside them."""
        if not self._private:
            return
        free = docs.owners.keys() - self._held.keys() - self._private.keys()
        vanished = self._private.keys() - docs.present
        # A public page is read again only when a private one has just vanished.
        suspect = free if vanished & known else free - known
        changed = [
            path for path in sorted(suspect) if self._has_no_rule(path) and docs.changed(path)
        ]
        if not changed:
            return
        likeness = Likeness({path: page.sample for path, page in self._private.items()}, vanished)
        for path in changed:
            texts = docs.texts(path)
            old = likeness.moved_over(texts) if path in known else likeness.original_of(path, texts)
            if old:
                self._held[path] = self._private[old].through
        origins = {at: origin for path, origin in self._held.items() for at in _folders(path)}
        for path in filter(self._has_no_rule, (known & docs.present) - self._held.keys()):
            for folder in _folders(path):
                origins.pop(folder, None)
        new = (path for path in changed if path not in known)
        beside = {path: origins[at] for path in new for at in _folders(path) if at in origins}
        self._held = beside | self._held

    def _remember(self, index: Index) -> None:
        for entry in _pages(index):
            old, through = self._private.get(entry.path), self._through(entry)
            if through.endswith(_IN_DOUBT):
                continue
            if through and not (old and (old.version, old.through) == (entry.version, through)):
                page = index.stored_page(entry)
                sample = sample_of(chunk.text for chunk in page.chunks) if page else []
                self._private[entry.path] = _Private(through, entry.version, sample)
            elif old and not through and entry.path not in self._held:
                del self._private[entry.path]  # It was released, or its rule removed.

    def _notices(self, present: set[str], unmatched: list[PrivateRule]) -> Iterable[str]:
        for rule in dict.fromkeys(rule.path for rule in unmatched):
            yield (
                f"The private path {rule} matches no file, so new pages of its source stay hidden. "
                "Correct or remove its rule, or give it may_be_empty = true."
            )
        held = defaultdict(list)
        for path in sorted(self._held.keys() & present):
            held[self._rule_of(self._held[path])].append(path)
        for rule, paths in held.items():
            more = f" and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else ""
            yield (
                f"These pages may have come from the private path {rule}, so they stay hidden: "
                f"{', '.join(paths[:_NAMED])}{more}. Give them a [[private]] rule in "
                "deskhand.toml or, to publish them, list them in `released`."
            )

    def _rule_of(self, path: str) -> str:
        """Returns the narrowest private rule that covers a path; empty if none does."""
        place = folded_path(path)
        while place and place not in self._rules:
            place = place.rpartition("/")[0]
        return self._rules.get(place, "")

    def _through(self, entry: Entry) -> str:
        """The file that makes an indexed page private."""
        return next(filter(self._rule_of, (entry.path, *entry.includes)), "")

    def _source_of(self, path: str) -> str:
        return source_of(path, self._names)

    def _has_no_rule(self, path: str) -> bool:
        """Whether no private rule covers it, and it is not listed in `released`."""
        return not self._rule_of(path) and not lies_in_any(path, self._released)

    def _save(self) -> None:
        pages = {"known": sorted(self._known), "private": self._private, "held": self._held}
        text = json.dumps({"rules": self._checked, **pages})
        if self._ledger and text != self._stored:
            self._ledger.write(_LEDGER, text)
            self._stored = text


class _Holding:
    """A source whose held files, and the pages that include them, also include their origin."""

    def __init__(self, source: PageSource, held: Mapping[str, str]) -> None:
        self._source = source
        self._held = held
        self.kind, self.name = source.kind, source.name

    def scan(self) -> Listing:
        return self.marked(self._source.scan())

    def marked(self, listing: Listing) -> Listing:
        stamps = {path: stamp + self._held.get(path, "") for path, stamp in listing.stamps.items()}
        return replace(listing, stamps=stamps)

    def stamp(self, path: str) -> str:
        return self._source.stamp(path) + self._held.get(path, "")

    def read(self, path: str) -> Page:
        page = self._source.read(path)
        origins = [self._held[file] for file in (path, *page.includes) if file in self._held]
        return replace(page, includes=tuple(dict.fromkeys([*page.includes, *origins])))


def _without(listing: Listing, paths: Iterable[str]) -> Listing:
    gone = listing.stamps.keys() & paths
    left_out = (Skipped(path, "several private paths match no file") for path in gone)
    stamps = {path: stamp for path, stamp in listing.stamps.items() if path not in gone}
    return replace(listing, stamps=stamps, left_out=(*listing.left_out, *left_out))


def _pages(index: Index | None) -> list[Entry]:
    """Returns the entries of the index's docs pages that have text."""
    return [e for e in index.entries.values() if e.kind == "docs" and e.version] if index else []


def _doubt_of(entry: Entry) -> str:
    return next((file for file in entry.includes if file.endswith(_IN_DOUBT)), "")


def _read(source: PageSource, path: str) -> Page | None:
    try:
        return source.read(path)
    except (Unreadable, Unpublished):
        return None


def _folders(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]
