"""The knowledge base as the rest of Deskhand sees it."""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TypeVar

import numpy as np

from knowledge.config import KnowledgeConfig
from knowledge.encoders.choice import Encoders
from knowledge.encoders.embedder import Vectors
from knowledge.errors import RuleUnmatched
from knowledge.index.current import CurrentIndex
from knowledge.index.visibility import narrowed, visible
from knowledge.index.writer import PAGES
from knowledge.locations import (
    docs_sources,
    index_name,
    open_versions,
    rules_to_match,
    thread_sources,
)
from knowledge.pages import PageSource, SourceKind, source_of
from knowledge.quotation.precedence import COMPARED_PASSAGES, Precedence
from knowledge.quotation.select import quote
from knowledge.quotation.surroundings import surroundings
from knowledge.quotation.whole import leading_pages, short_pages, whole_docs
from knowledge.quotation.widening import widen
from knowledge.results import Filters, Findings, Passage, Quotation
from knowledge.scope import Scope
from knowledge.search.gist import with_gist
from knowledge.search.idf import Idf
from knowledge.search.query import parse_query
from knowledge.search.search import NOTHING, Search
from knowledge.search.threads import FoundThread, ThreadSearch
from knowledge.search.view import View
from knowledge.sources.fetching import fetch_all
from knowledge.sources.kinds import Fetch, Progress
from knowledge.sources.published_addresses import Links
from knowledge.stores.manifest import Header, uuid_of
from knowledge.stores.store import PAGE_WORDS, IndexDamaged, Query, StoreFailed
from knowledge.sync.privacy import Ledger, Privacy
from knowledge.sync.report import SyncReport
from knowledge.sync.source_sync import SyncStopped
from knowledge.sync.sync import Sources, Sync
from knowledge.sync.thread_sync import ThreadSync
from knowledge.text.keywords import Keywords
from knowledge.text.language import language_of
from knowledge.threads import ThreadStore

T = TypeVar("T")

SEARCHES_AT_ONCE = 4
CLOSE_SECONDS = 2.0
FETCH_SECONDS = 5.0
"""How long a sync waits for a remote source, once there is an index to answer from."""
HISTORY_SECONDS = 30.0
"""A channel's first reading can take an hour, and the docs must not wait for it."""
MAX_LIMIT = 200
_EVERYONE = Scope()
_EVERYTHING = Filters()


class KnowledgeBase:
    """Syncs and searches the docs. Its methods block and are thread-safe, and its properties never
    wait. All failures are `KnowledgeError`s."""

    def __init__(
        self,
        config: KnowledgeConfig,
        extra_sources: Sequence[PageSource] = (),
        ledger: Ledger | None = None,
        threads: ThreadStore | None = None,
    ) -> None:
        """Opens the index. Raises `IndexInUse` or `DocsNotFound`."""
        self._encoders = Encoders(config)
        self._extra_sources, self._ledger, self._threads = extra_sources, ledger, threads
        self._take(config)
        self._lapsed: tuple[str, ...] = ()
        """Private paths that have left the settings since the last sync."""
        self._put_off: tuple[Fetch, float] | None = None
        self._versions = open_versions(config)
        self._stop = threading.Event()
        self._syncing = threading.Lock()
        self._changing = threading.Lock()
        # More at once would only slow each other, and the event loop that shares their GIL.
        self._searching = threading.Semaphore(SEARCHES_AT_ONCE)
        self._sync = Sync(self._versions, self._encoders, config.chunk_size, self._stop)
        self._rarity = Idf()
        self._precedence = Precedence(self.embed)
        self._index = CurrentIndex(self._versions, rules_to_match(config))
        if config.server:
            self._index.start_watching(self._stop)

    @property
    def config(self) -> KnowledgeConfig:
        return self._config

    @property
    def generation(self) -> str:
        """A value that changes whenever the indexed content does."""
        return uuid_of(self._header and self._header.generation, self._config.docs_url)

    @property
    def language(self) -> str:
        return self._header.language if self._header else "en"

    @property
    def passages(self) -> int:
        return self._header.passages if self._header else 0

    @property
    def ready(self) -> bool:
        """Whether the index has docs or threads, and its store answers."""
        answers = not self._config.server or self._index.has_answered_lately
        return answers and bool(self._header and (self._header.languages or self._header.threads))

    @property
    def has_threads(self) -> bool:
        return bool(self._histories and self._header and self._header.threads)

    def check_rules(self) -> None:
        """Raises `RuleUnmatched` if the index can't be used until a sync has checked a rule."""
        if self._index.unmatched:
            raise RuleUnmatched(self._index.unmatched)

    def reconfigure(self, config: KnowledgeConfig) -> None:
        """Takes other sources and private rules, once `unmatched_rules` has none of them.

        Until a sync has followed, the index may hold a private page under its old rule's path, so
        that path stays hidden.
        """
        with self._changing:
            before = dict.fromkeys((*self._lapsed, *self._config.private))
            self._lapsed = tuple(path for path in before if path not in config.private)
            self._index.keep_rules(rules_to_match(config))
            self._take(config)

    def fetch(
        self, *, at_once: bool = False, progress: Progress | None = None, patient: bool = True
    ) -> bool:
        """Waits for the remote sources whose time has come or, `at_once`, for all of them, but
        only if `patient` for a long history. Returns whether there were any. A sync then takes in
        what they fetched."""
        call = Fetch(self._stop, progress or (lambda *_: None), at_once)
        seconds = math.inf if patient else HISTORY_SECONDS
        return fetch_all(self._docs, call) | self._fetch_histories(call, seconds)

    def sync(
        self,
        *,
        full: bool = False,
        only: SourceKind | None = None,
        progress: Progress | None = None,
        fetch: bool = True,
    ) -> SyncReport:
        """Updates the index from all sources, or `only` one kind. `progress` counts files."""
        if fetch and only in (None, "docs"):
            call = Fetch(self._stop)
            fetch_all(self._docs, call, FETCH_SECONDS if self.passages else math.inf)
            self._fetch_histories(call, FETCH_SECONDS if self.has_threads else HISTORY_SECONDS)
        with self._syncing:
            if self._stop.is_set():
                raise SyncStopped
            with self._changing:
                config, sources = self._config, self._to_sync(only)
            try:
                report = self._sync.sync(
                    sources, only or "docs", full, progress or (lambda *_: None)
                )
                with self._changing:
                    if config is self._config and only in (None, "docs"):
                        self._lapsed = ()
                return report
            finally:
                with suppress(StoreFailed):
                    self._index.look()

    def search(
        self,
        query: str,
        *,
        scope: Scope = _EVERYONE,
        earlier: Sequence[str] = (),
        limit: int = 5,
        filters: Filters = _EVERYTHING,
    ) -> Findings:
        """Finds the best passages. `earlier` holds the thread's user turns, oldest first.

        Unless there are filters, a page that is private to the audience wins over a public one.
        """

        def find(scope: Scope, filters: Filters, limit: int) -> Findings:
            def within(view: View) -> Findings:
                search = Search(view, self._encoders, self._rarity)
                return search.find(query, earlier, min(limit, MAX_LIMIT))

            return (query.strip() and self._read(within, scope, filters)) or NOTHING

        found, theirs = find(scope, filters, limit), self._private_docs(scope)
        if not (theirs and found.passages and filters == _EVERYTHING):
            return found
        if (first := found.passages[0]).kind == "learned":
            for_all = find(replace(scope, audience=""), filters, 1).pages
            if first.path not in for_all:  # Staff saved it for this audience, and so it is newest.
                return found
        if not (private := find(scope, Filters(paths=theirs), COMPARED_PASSAGES)).passages:
            return found
        with self._searching:
            floor = self.unrelated_cosine()
            return self._precedence.apply(query, found, private, self.generation, floor)

    def find_threads(
        self, query: str, before: datetime, scope: Scope, earlier: Sequence[str], limit: int
    ) -> list[FoundThread]:
        """Finds the answered threads that are most like a question, as they stood at that time."""
        names, store = tuple(history.name for history in self._histories), self._threads
        if not (store and names and query.strip()):
            return []
        if scope.paths:  # They narrow the docs, but not a history that is for this audience.
            own = (path for path in scope.granted if source_of(path, names))
            scope = replace(scope, paths=(*scope.paths, *own))

        def find(view: View) -> list[FoundThread]:
            return ThreadSearch(view, self._encoders, store).find(query, earlier, before, limit)

        return self._read(find, scope, Filters(paths=names, until=before.date())) or []

    def whole(self, scope: Scope, tokens: int) -> tuple[Passage, ...]:
        """Returns every section that this audience may read, or none if they exceed `tokens`."""
        return self._read(partial(whole_docs, tokens=tokens), scope) or ()

    def private_pages(self, scope: Scope, tokens: int) -> tuple[Passage, ...]:
        """Returns the audience's private pages if they fit, or else an account's shortest ones."""
        if not (theirs := self._private_docs(scope)):
            return ()
        whole = self._read(partial(whole_docs, tokens=tokens), scope, Filters(paths=theirs))
        if whole or not scope.own:
            return whole or ()
        return (
            self._read(partial(short_pages, tokens=tokens), scope, Filters(paths=scope.own)) or ()
        )

    def leading_pages(self, scope: Scope, first: Sequence[str], count: int) -> list[list[Passage]]:
        """Returns the passages of that many pages, beginning with those of `first`."""
        return self._read(partial(leading_pages, first=first, count=count), scope) or []

    def widen(self, findings: Findings, scope: Scope, tokens: int) -> tuple[Passage, ...]:
        """Grows the findings to whole sections or short pages, in about this many tokens."""
        return widen(self._read(partial(surroundings, findings.passages), scope) or [], tokens)

    def quote(
        self,
        question: str,
        findings: Findings,
        *,
        scope: Scope = _EVERYONE,
        earlier: Sequence[str] = (),
        replied: str = "",
    ) -> Quotation | None:
        """Picks the sentences, steps, rows or code that answer, unless they were just sent."""
        if not findings.passages or findings.is_split or not (header := self._header):
            return None
        asked = parse_query(question, earlier, Keywords(header.stemming), header.language)
        if findings.gist:
            asked = with_gist(asked, findings.gist)
        languages = (asked.language, language_of(findings.passages[0].text, header.language))
        found = self._read(partial(surroundings, findings.passages[:2]), scope)
        with self._searching:
            reranker = self._encoders.reranker(header, languages)
            return quote(asked, found, reranker, replied) if found else None

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Returns a vector of length one for each text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        header = self._header or self._encoders.header_for("", {})
        return self._encoders.embedder(header).questions(texts)

    def unrelated_cosine(self) -> float:
        """Returns the cosine that this index's embedder gives texts with nothing in common."""
        return self._encoders.unrelated_cosine(self._header or self._encoders.header_for("", {}))

    def pages_with(self, word: str, limit: int, scope: Scope = _EVERYONE) -> int:
        """Counts the pages that hold a word, up to the limit. With no scope, private ones too."""

        def count(view: View) -> int:
            terms = Keywords(view.header.stemming).question(word)
            query = Query(PAGE_WORDS, terms, narrowed(view.visible, PAGES), limit)
            return len(view.store.query([query])[0]) if terms else 0

        return self._read(count, scope) or 0

    def is_public(self, word: str) -> bool:
        """Whether several pages that everyone may read have a word, as they do a product's name."""
        return self.pages_with(word, 2, Scope(hidden=self._config.private)) == 2

    def close(self) -> None:
        """Stops a running sync. One that waits for the network fails at its next write."""
        self._stop.set()
        idle = self._syncing.acquire(timeout=CLOSE_SECONDS)
        try:
            self._versions.close()
        finally:
            if idle:
                self._syncing.release()

    @property
    def _header(self) -> Header | None:
        return self._index.header

    def _private_docs(self, scope: Scope) -> tuple[str, ...]:
        histories = [history.name for history in self._histories]
        return tuple(path for path in scope.granted if not source_of(path, histories))

    def _take(self, config: KnowledgeConfig) -> None:
        store = self._threads
        docs = docs_sources(config)
        self._histories = thread_sources(config, store, self.is_public) if store else []
        self._config, self._docs, self._links = config, docs, Links(config)

    def _to_sync(self, only: SourceKind | None) -> Sources:
        config, store = self._config, self._threads
        pages = [s for s in (*self._docs, *self._extra_sources) if only in (None, s.kind)]
        privacy = partial(Privacy, config, rules_to_match(config), self._ledger, index_name(config))
        if store is None:
            return Sources(pages, privacy, None)
        past = ThreadSync(self._histories, store, self._encoders, self._stop, self._fetch_put_off)
        return Sources(pages, privacy, past)

    def _fetch_histories(self, call: Fetch, seconds: float) -> bool:
        """Fetches the histories. With no index yet it puts them off: their cleaning needs it."""
        if self._header:
            return fetch_all(self._histories, call, seconds)
        self._put_off = self._put_off or (call, seconds)
        return any(history.is_remote for history in self._histories)

    def _fetch_put_off(self, progress: Progress) -> None:
        if self._put_off:
            (call, seconds), self._put_off = self._put_off, None
            fetch_all(self._histories, replace(call, progress=progress), seconds)

    def _read(
        self, work: Callable[[View], T], scope: Scope, filters: Filters = _EVERYTHING
    ) -> T | None:
        """Runs `work` on the part of the index that the scope allows. None with no index."""

        def attempt() -> T | None:
            store, header = self._index.look()
            if not store or not header:
                return None
            # Until the next sync, the index has pages of a source whose rules left with it.
            dropped = header.sources.keys() - {"", *(source.name for source in self._docs)}
            hidden = (*scope.hidden, *sorted(dropped), *self._lapsed, *self._config.unowned)
            within = visible(replace(scope, hidden=hidden), filters)
            return work(View(store, header, within, self._links))

        with self._searching:
            with suppress(StoreFailed):  # A rebuilt index may have been swapped in just now.
                return attempt()
            try:
                return attempt()
            except IndexDamaged:
                self._sync.damaged = True
                raise
