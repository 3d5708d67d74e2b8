"""What a source hands to a sync."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol

SourceKind = Literal["docs", "learned", "thread"]


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    """The headings above this text, outermost first, without the page's title."""
    text: str
    """Markdown, cleaned of the source format's markup."""
    anchor: str = ""
    """The URL fragment: a heading's id, or `page=3`."""


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    sections: tuple[Section, ...]
    route: str = ""
    """Where the page is published: relative to the docs URL, or a whole URL."""
    tags: tuple[str, ...] = ()
    dated: date | None = None
    includes: tuple[str, ...] = ()
    """Other files whose text is in this page. If one is private, so is the page."""
    audience: str = ""
    """The one audience that may find the page; empty for all."""
    untitled: bool = False
    """The title is made from the file's name, so a rename changes it."""
    undated: bool = False
    """The date is the file's own, so it differs between copies of the file."""
    due: str = ""
    """The day on which to read it again though it hasn't changed, if there is one."""
    omitted: str = ""
    """What was left out of it, and why. Each sync's report says so."""
    edition: str = ""
    """Its version, such as `next`, if its path would mislead."""


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Listing:
    stamps: Mapping[str, str]
    """Each page's path, with a value that changes whenever the page may have."""
    skipped: tuple[Skipped, ...] = ()
    """Files or folders that are there and can't be read. Their last good version stays."""
    commit: str = ""
    warnings: tuple[str, ...] = ()
    left_out: tuple[Skipped, ...] = ()
    """Pages that are there and are not for the index. Any earlier version leaves it."""
    fetched_at: float = 0
    """When the copy that was listed was made; 0 if the source itself was."""
    advice: str = ""
    """How to set the source up better. Unlike a warning, it doesn't mean that it is failing."""


class PageSource(Protocol):
    """Somewhere pages come from. Its methods block."""

    @property
    def kind(self) -> SourceKind: ...

    @property
    def name(self) -> str:
        """Its name among the sources of its kind. One of each kind may have none."""

    def scan(self) -> Listing:
        """Lists its pages. Raises `SourceUnavailable`."""

    def stamp(self, path: str) -> str:
        """Returns a value that changes when a file does; empty if the file is not there."""

    def read(self, path: str) -> Page:
        """Reads one page. Raises `Unreadable` or `Unpublished`."""


Listed = list[tuple[PageSource, Listing]]


def folded_path(path: str) -> str:
    """Returns a path in the form for comparing: in lower case, without outer slashes."""
    return unicodedata.normalize("NFC", path.casefold()).strip("/")


def lies_in(path: str, place: str) -> bool:
    """Returns whether `path` is the file `place`, or lies below that folder."""
    return f"{folded_path(path)}/".startswith(f"{folded_path(place)}/")


def lies_in_any(path: str | None, places: Iterable[str]) -> bool:
    """Returns whether `path` lies in one of those files or folders. None lies in no folder."""
    return any(lies_in(path or "", place) for place in places)


def source_of(path: str, names: Iterable[str]) -> str:
    """Returns the name of the source that a path belongs to; empty for the main docs."""
    return next((name for name in names if name and lies_in(path, name)), "")
