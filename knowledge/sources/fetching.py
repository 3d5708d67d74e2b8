"""Fetches remote sources in the background, each when its time has come."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from knowledge.errors import DocsNotFound, SignInNeeded, SourceUnavailable
from knowledge.sources.kinds import Fetch

log = logging.getLogger(__name__)

RETRY_SECONDS = 300
LOCK_SECONDS = 300


class Fetched:
    """A source with an interval of its own. If it has a `fetch`, that runs in a thread."""

    def __init__(
        self, name: str, copy: Path, seconds: float, fetch: Callable[[Fetch], None] | None
    ) -> None:
        self.name = name
        self._copy = copy
        self._seconds = seconds
        self._remote = fetch
        self._starting = threading.Lock()
        self._fetching: threading.Thread | None = None
        self._failure: SourceUnavailable | DocsNotFound | None = None
        self._tried = -math.inf

    @property
    def is_remote(self) -> bool:
        return self._remote is not None

    def start_fetch(self, call: Fetch) -> threading.Thread | None:
        """Starts a fetch if one is due or the call is thorough. Returns its thread, if any."""
        with self._starting:
            running = self._fetching if self._fetching and self._fetching.is_alive() else None
            if not call.thorough and (running or not self._is_due()):
                return None
            self._tried = time.monotonic()
            if not self._remote:
                return None
            self._fetching = threading.Thread(
                target=self._fetch, args=(self._remote, call, running), name="fetch", daemon=True
            )
            self._fetching.start()
            return self._fetching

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

    def _fetch(
        self, fetch: Callable[[Fetch], None], call: Fetch, earlier: threading.Thread | None
    ) -> None:
        if earlier:
            earlier.join()
        try:
            self._copy.mkdir(parents=True, exist_ok=True)
            with FileLock(self._copy / "fetch.lock", timeout=LOCK_SECONDS):
                began = time.time()
                try:
                    fetch(call)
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


def fetch_all(sources: Sequence[Fetched], call: Fetch, seconds: float = math.inf) -> bool:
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
