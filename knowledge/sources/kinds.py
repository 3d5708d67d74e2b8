"""The kinds of source. Each is the module of its name in this package, and has:

- `Options`, a dataclass of its own keys in `[[sources]]`. Its `signs_in(location)` says whether
  the source is read with a login, and so has no default audience;
- `LOCATION = "address"`, if its location must be a web address;
- `open_source(config, copy)`, which gives a `PageSource`. One that lies elsewhere is also a
  `Remote`, and keeps what it fetches in the folder `copy`;
- or else `open_history(config)`, if it holds conversations. It gives a `HistoryFile` or a
  `HistoryService`. Such a kind has no default audience, and needs no `signs_in`.
"""

import pkgutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from types import ModuleType
from typing import Protocol, runtime_checkable

from knowledge import sources
from knowledge.pages import Skipped
from knowledge.threads import Thread

Progress = Callable[[int, int], None]
"""Hears how many are done, and of how many."""


@dataclass(frozen=True)
class Fetch:
    """A request to fetch the remote sources."""

    stop: threading.Event
    progress: Progress = lambda *_: None
    thorough: bool = False
    """A person asked for it, so it is due whenever the last one was."""


@runtime_checkable
class Remote(Protocol):
    """A source that is read from a copy on disk, which only `fetch` changes."""

    seconds: float
    """The usual time between two fetches."""

    def fetch(self, call: Fetch) -> None:
        """Updates the copy. Raises `SourceUnavailable`, or `DocsNotFound` if it never had pages."""


@runtime_checkable
class HistoryFile(Protocol):
    """Conversations in a file. Its methods block."""

    def stamp(self) -> str:
        """Returns a value that changes when the file does. Raises `SourceUnavailable`."""

    def threads(self) -> Iterator[Thread | Skipped]:
        """Yields every thread as it was written, answered or not, and says what it leaves out.
        Raises `SourceUnavailable`, with the cause, for a file that it can't read."""


class HistoryService(Protocol):
    """Conversations that a service holds."""

    def fetch(
        self, call: Fetch, since: datetime | None, keep: Callable[[list[Thread]], None]
    ) -> None:
        """Hands `keep` the threads that changed since then, or all, a batch at a time, answered or
        not. Blocks. Raises `SourceUnavailable` unless it got to the end."""


def holds_threads(kind: str) -> bool:
    return hasattr(kind_named(kind), "open_history")


def kind_named(name: str) -> ModuleType:
    names = [module.name for module in pkgutil.iter_modules(sources.__path__)]
    if name in names and _is_kind(name):
        return import_module(f"{sources.__name__}.{name}")
    raise ValueError(f"has the kind {name!r}: choose from {', '.join(filter(_is_kind, names))}")


def _is_kind(name: str) -> bool:
    module = import_module(f"{sources.__name__}.{name}")
    return hasattr(module, "open_source") or hasattr(module, "open_history")
