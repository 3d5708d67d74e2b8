"""What a search takes and gives."""

from dataclasses import dataclass
from datetime import date

from knowledge.pages import SourceKind


@dataclass(frozen=True)
class Filters:
    """The searcher's own narrowing, within the scope. An empty field lets everything through."""

    paths: tuple[str, ...] = ()
    file_types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None


@dataclass(frozen=True)
class Passage:
    kind: SourceKind
    path: str
    title: str
    heading: str
    url: str | None
    text: str
    score: float
    includes: tuple[str, ...] = ()
    """Other files whose text is in its page. If one is private, so is the passage."""


@dataclass(frozen=True)
class Findings:
    passages: tuple[Passage, ...]
    """Best first."""
    pages: tuple[str, ...]
    """Distinct paths, best first. May run on past the last passage's page."""
    confidence: float
    """The estimated chance that the docs hold the answer."""
    gist: str = ""
    """Of a long message, the sentence that asks. Empty for a short one."""
    is_split: bool = False
    """A long message fits several pages about as well, so none can be quoted as its answer."""
    private: tuple[Passage, ...] = ()
    """Of the pages that are private to this audience, the passages that may bear on it."""
    private_line: str = ""
    """The row or sentence of the first of them that comes closest."""

    @property
    def confident(self) -> bool:
        return self.confidence >= 0.5


@dataclass(frozen=True)
class Quotation:
    text: str
    """The sentences, steps or table rows that answer, in the passage's own words."""
    passage: Passage
