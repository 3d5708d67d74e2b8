"""A history as the settings place it: read when it changes, cleaned, and kept in the store."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

from knowledge.config import SourceConfig
from knowledge.errors import SignInNeeded, SourceUnavailable
from knowledge.pages import Listing, Skipped, lies_in
from knowledge.sources.fetching import Fetched
from knowledge.sources.kinds import Fetch, HistoryFile, kind_named
from knowledge.stores.manifest import uuid_of
from knowledge.text.anonymous import CLEANER_VERSION, anonymous_thread
from knowledge.threads import Thread, ThreadStore

SERVICE_SECONDS = 3600
WHOLE_EVERY = timedelta(days=1)
"""Only reading all of a service shows what was deleted there."""
QUICK = timedelta(minutes=1)
"""A service that is read whole within this time is, whenever a person asks."""
OVERLAP = timedelta(minutes=5)
"""For a service whose clock differs from ours."""
THREADS_A_WRITE = 100
MOST_LEFT_OUT = 100
MOST_POSTS = 60
LONGEST_POST = 8000


@dataclass(frozen=True)
class _Mark:
    """How far a history has been read."""

    identity: str = ""
    stamp: str = ""
    since: str = ""
    whole_at: str = ""
    is_quick: bool = False
    left_out: list[list[str]] = field(default_factory=list)


class ThreadSource(Fetched):
    """Keeps the store in step with one history. One with no location is filled by the desk."""

    def __init__(
        self,
        config: SourceConfig,
        copy: Path,
        store: ThreadStore,
        kept_links: Sequence[str],
        rules: Sequence[str],
        is_public: Callable[[str], bool],
    ) -> None:
        """`rules` are the private rules that must match one of its threads."""
        self._store = store
        self._kept_links = kept_links
        self._rules = rules
        self._is_public = is_public
        options = {name: value for name, value in config.options.items() if name != "token"}
        self._identity = uuid_of(config.kind, config.location, repr(options))
        self._recipe = uuid_of(CLEANER_VERSION, kept_links, config.url)
        self._history = kind_named(config.kind).open_history(config) if config.location else None
        is_service = self._history and not isinstance(self._history, HistoryFile)
        seconds = config.seconds or SERVICE_SECONDS
        fetch = self._read_service if is_service else None
        super().__init__(config.name, copy / self._identity, seconds, fetch)

    def scan(self, call: Fetch) -> Listing:
        """Reads a file that has changed, and lists the threads. Raises `SourceUnavailable`."""
        failure, mark = self._failure, self._mark()
        if isinstance(self._history, HistoryFile):
            try:
                mark = self._read_file(self._history, mark, call)
            except SourceUnavailable as error:
                failure = error
        versions = self._store.versions(self.name)
        warnings = [f"{failure}{' Its threads stay as they were.' * bool(versions)}"] * bool(
            failure
        )
        for rule in self._rules:
            if versions and not any(lies_in(path, rule) for path in versions):
                unmatched = f"The private path {rule} matches no thread, so none of them is used."
                return Listing({}, warnings=(f"{unmatched} Correct it in deskhand.toml.",))
        left_out = tuple(Skipped(f"{self.name}/{path}", reason) for path, reason in mark.left_out)
        return Listing(versions, warnings=tuple(warnings), left_out=left_out)

    def check(self) -> None:
        """Reads a little of it, and stores nothing. Raises `SourceUnavailable`."""
        if isinstance(self._history, HistoryFile):
            next(self._history.threads(), None)
        elif self._history:
            self._history.fetch(Fetch(Event()), datetime.now(UTC), lambda _: None)

    def _mark(self) -> _Mark:
        """Returns how far it was read. If its location or options changed, drops its threads first.

        They go at once because they may be private.
        """
        mark = _Mark(**json.loads(self._store.mark(self.name) or "{}"))
        if mark.identity == self._identity or not self._history:
            return mark
        self._store.keep_only(self.name, ())
        return self._note(_Mark(self._identity))

    def _note(self, mark: _Mark) -> _Mark:
        self._store.set_mark(self.name, json.dumps(asdict(mark)))
        return mark

    def _read_file(self, file: HistoryFile, mark: _Mark, call: Fetch) -> _Mark:
        if (stamp := uuid_of(file.stamp(), self._recipe)) == mark.stamp:
            return mark
        seen: set[str] = set()
        left_out: list[list[str]] = []
        batch: list[Thread] = []
        for found in file.threads():
            if isinstance(found, Skipped):
                left_out += [list(astuple(found))] * (len(left_out) < MOST_LEFT_OUT)
                continue
            batch.append(found)
            if len(batch) == THREADS_A_WRITE:
                seen |= self._keep(batch, call)
                batch = []
        self._store.keep_only(self.name, seen | self._keep(batch, call))
        return self._note(replace(mark, stamp=stamp, left_out=left_out))

    def _read_service(self, call: Fetch) -> None:
        assert self._history
        mark, began = self._mark(), datetime.now(UTC)
        is_old = mark.whole_at < (began - WHOLE_EVERY).isoformat()
        is_whole = is_old or mark.stamp != self._recipe or (call.thorough and mark.is_quick)
        since = None if is_whole else datetime.fromisoformat(mark.since) - OVERLAP
        seen: set[str] = set()
        try:
            self._history.fetch(call, since, lambda batch: seen.update(self._keep(batch, call)))
        except SignInNeeded:
            self._store.keep_only(self.name, ())
            self._note(_Mark(self._identity))
            raise
        if is_whole:
            self._store.keep_only(self.name, seen)
            is_quick = datetime.now(UTC) - began < QUICK
            mark = replace(mark, stamp=self._recipe, whole_at=began.isoformat(), is_quick=is_quick)
        self._note(replace(mark, since=began.isoformat()))

    def _keep(self, threads: Iterable[Thread], call: Fetch) -> set[str]:
        if call.stop.is_set():
            raise SourceUnavailable("The reading was stopped.")
        cleaned = [anonymous_thread(bounded(t), self._is_public, self._kept_links) for t in threads]
        self._store.keep(self.name, cleaned, is_live=self.is_remote)
        return {thread.path for thread in cleaned}


def bounded(thread: Thread) -> Thread:
    """Shortens a very long thread to its first and last posts, and a long post between words."""
    half = MOST_POSTS // 2
    posts = [
        p
        for n, p in enumerate(thread.posts)
        if p.is_answer or not half <= n < len(thread.posts) - half
    ]
    for number, post in enumerate(posts):
        if len(post.text) > LONGEST_POST:
            posts[number] = replace(post, text=post.text[:LONGEST_POST].rsplit(None, 1)[0])
    return replace(thread, posts=tuple(posts))
