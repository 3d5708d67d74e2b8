"""Keeps track of which index is in use, whether it may be searched, and if its server answers."""

import itertools
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from knowledge.config import PrivateRule
from knowledge.index.visibility import drawing_on
from knowledge.index.writer import read_header
from knowledge.stores.manifest import Header
from knowledge.stores.store import IndexDamaged, IndexVersions, Store, StoreFailed

WATCH_SECONDS = 1.0
SILENT_SECONDS = 4.0


class CurrentIndex:
    """The index as it was last seen. It is thread-safe, and only `look` waits."""

    def __init__(self, versions: IndexVersions, rules: Sequence[PrivateRule]) -> None:
        self._versions = versions
        self._rules = rules
        """Those from the start, which the index may never have been checked against."""
        self._looking = threading.Lock()
        self._looks = itertools.count()
        self._latest_look = -1
        self.header: Header | None = None
        self.unmatched: list[str] = []
        """The paths of the private rules that keep it from being used."""
        self.look()
        self._answered = time.monotonic()

    @property
    def has_answered_lately(self) -> bool:
        """Means something only after `start_watching`."""
        return time.monotonic() - self._answered < SILENT_SECONDS

    def start_watching(self, stop: threading.Event) -> None:
        """Keeps looking in the background, for an index on a server."""
        threading.Thread(target=self._watch, args=(stop,), name="index-watch", daemon=True).start()

    def keep_rules(self, kept: Sequence[PrivateRule]) -> None:
        """Stops checking the rules that have left the settings."""
        self._rules = [rule for rule in self._rules if rule in kept]

    def look(self) -> tuple[Store | None, Header | None]:
        """Finds the current store and its header, which another replica may have changed. An
        index has no header, and so counts as empty, while a rule that is new to it hides nothing
        in it: the rule's pages may be there under another path."""
        look = next(self._looks)
        store, header = self._versions.current(), None
        unmatched: list[str] = []
        with suppress(IndexDamaged):
            if store:
                found = read_header(store)
                new = (rule.path for rule in self._rules if str(rule) not in found.rules)
                unmatched = [path for path in new if not store.count({"must": [drawing_on(path)]})]
                header = None if unmatched else found
        with self._looking:
            if look > self._latest_look:  # A slow reply must not undo a later one.
                self._latest_look, self.header, self.unmatched = look, header, unmatched
        return store, header

    def _watch(self, stop: threading.Event) -> None:
        while not stop.wait(WATCH_SECONDS):
            try:
                self.look()
                self._answered = time.monotonic()
            except StoreFailed:
                self._answered = -math.inf
