"""A source of any kind as the settings place it: under its name, and on its own interval."""

import logging
import math
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from knowledge.config import SourceConfig
from knowledge.errors import DocsNotFound, SignInNeeded, SourceUnavailable
from knowledge.pages import Listing, Page, PageSource, Skipped, SourceKind, lies_in
from knowledge.sources.kinds import Fetch, Remote, kind_named
from knowledge.sources.published_addresses import page_url

log = logging.getLogger(__name__)

RETRY_SECONDS = 300
LOCK_SECONDS = 300


class ConfiguredSource:
    """Wraps a source: fetches it when due, and begins its paths with its name."""

    kind: SourceKind = "docs"

    def __init__(
        self, config: SourceConfig, copy: Path, within: Mapping[str, str], names: Sequence[str]
    ) -> None:
        """`within` holds its folders that are the location of another source, with that one's
        name. `names` are those of all the sources, which the main docs can't use for a folder."""
        self.name = config.name
        self._config = config
        self._copy = copy
        self._shadowing = [] if config.name else [n for n in names if n and n not in within]
        self._ceded = {name: name for name in self._shadowing} | dict(within)
        self._prefix = f"{config.name}/" if config.name else ""
        self._source: PageSource = kind_named(config.kind).open_source(config, copy)
        self._remote = self._source if isinstance(self._source, Remote) else None
        self._seconds = config.seconds or (self._remote.seconds if self._remote else 0)
        self._starting = threading.Lock()
        self._fetching: threading.Thread | None = None
        self._failure: SourceUnavailable | DocsNotFound | None = None
        self._tried = -math.inf
        self._listing: Listing | None = None

    def start_fetch(self, call: Fetch) -> threading.Thread | None:
        """Starts a fetch if one is due or the call is thorough. Returns its thread, if any."""
        with self._starting:
            running = self._fetching if self._fetching and self._fetching.is_alive() else None
            if not call.thorough and (running or not self._is_due()):
                return None
            self._tried, self._listing = time.monotonic(), None
            if not self._remote:
                return None
            self._fetching = threading.Thread(
                target=self._fetch, args=(self._remote, call, running), name="fetch", daemon=True
            )
            self._fetching.start()
            return self._fetching

    def scan(self) -> Listing:
        if isinstance(self._failure, SignInNeeded):
            closed = Skipped(self.name, "it needs a sign-in")
            return Listing({}, warnings=(str(self._failure),), left_out=(closed,))
        if not self._remote:
            self._listing = listing = self._listing or self._source.scan()
            if not self._seconds:
                self._listing = None
        elif fetched := self._fetched_at():
            listing = replace(self._source.scan(), fetched_at=fetched)
            if self._failure:
                kept = f"at commit {listing.commit[:12]}" if listing.commit else "as they were"
                listing = replace(listing, warnings=(f"{self._failure} Its pages stay {kept}.",))
        else:
            raise self._failure or SourceUnavailable("Its pages are still being fetched.")
        ceded = set(filter(self._path_elsewhere, listing.stamps))
        shadowed = [
            Skipped(path, f"its folder has the name of the source {name}; rename one of them")
            for path in sorted(ceded)
            for name in self._shadowing
            if lies_in(path, name)
        ]
        return replace(
            listing,
            stamps={self._prefix + p: s for p, s in listing.stamps.items() if p not in ceded},
            skipped=self._own(listing.skipped),
            left_out=(*self._own(listing.left_out), *shadowed),
        )

    def stamp(self, path: str) -> str:
        inside = path.startswith(self._prefix)
        return self._source.stamp(path.removeprefix(self._prefix)) if inside else ""

    def read(self, path: str) -> Page:
        page = self._source.read(path.removeprefix(self._prefix))
        # What it takes from another source's folder is as private as it is there.
        includes = [self._prefix + included for included in page.includes]
        includes += filter(None, map(self._path_elsewhere, page.includes))
        route = (page_url(self._config.url, page.route, "") or "") if self.name else page.route
        return replace(page, path=path, includes=tuple(includes), route=route)

    def _own(self, files: Sequence[Skipped]) -> tuple[Skipped, ...]:
        kept = (file for file in files if not self._path_elsewhere(file.path))
        return tuple(Skipped(self._prefix + file.path, file.reason) for file in kept)

    def _path_elsewhere(self, path: str) -> str:
        """Its path in the innermost other source that it belongs to; empty if it is ours."""
        if not (folders := [folder for folder in self._ceded if lies_in(path, folder)]):
            return ""
        folder = max(folders, key=len)
        below = path.split("/")[folder.count("/") + 1 :]
        return "/".join(filter(None, [self._ceded[folder], *below])) or path

    def _is_due(self) -> bool:
        if self._remote and not self._failure:
            return not 0 <= time.time() - self._fetched_at() < self._seconds
        pause = min(self._seconds, RETRY_SECONDS) if self._failure else self._seconds
        return time.monotonic() - self._tried >= pause

    def _fetched_at(self) -> float:
        """On disk, so that each `ask` doesn't fetch anew."""
        try:
            return float((self._copy / "fetched").read_text(encoding="ascii"))
        except (OSError, ValueError):
            return 0

    def _fetch(self, remote: Remote, call: Fetch, earlier: threading.Thread | None) -> None:
        if earlier:
            earlier.join()
        try:
            self._copy.mkdir(parents=True, exist_ok=True)
            with FileLock(self._copy / "fetch.lock", timeout=LOCK_SECONDS):
                began = time.time()
                try:
                    remote.fetch(call)
                except SignInNeeded:
                    (self._copy / "fetched").unlink(missing_ok=True)
                    raise
                (self._copy / "fetched.new").write_text(repr(began), encoding="ascii")
                (self._copy / "fetched.new").replace(self._copy / "fetched")
            self._failure = None
        except (SourceUnavailable, DocsNotFound) as failure:
            self._failure = failure
        except Timeout:
            self._failure = SourceUnavailable("Another deskhand is still fetching these docs.")
        except OSError as error:
            self._failure = SourceUnavailable(f"Can't write to {self._copy}: {error.strerror}.")
        except Exception as error:
            log.exception("Fetching the source %s failed", self.name or "of the docs")
            self._failure = SourceUnavailable(f"The fetch failed ({type(error).__name__}).")


def fetch_all(sources: Sequence[ConfiguredSource], call: Fetch, seconds: float = math.inf) -> bool:
    """Fetches the sources side by side, and returns whether any began. A fetch that outlasts
    `seconds` goes on, and a later sync finds its pages."""
    counts: dict[str, tuple[int, int]] = {}
    threads = []
    for source in sources:

        def note(done: int, total: int, name: str = source.name) -> None:
            counts[name] = (done, total)

        if thread := source.start_fetch(replace(call, progress=note)):
            threads.append(thread)
    deadline = time.monotonic() + seconds
    for thread in threads:
        while thread.is_alive() and time.monotonic() < deadline and not call.stop.is_set():
            thread.join(0.1)
            if heard := list(counts.values()):
                call.progress(sum(done for done, _ in heard), sum(total for _, total in heard))
    return bool(threads)
