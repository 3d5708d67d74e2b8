"""What a reply is checked against, and what a check finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property

from agent.evidence import Evidence


@dataclass(frozen=True)
class Objection:
    cause: str
    """In our own words, fit for a trace."""
    what: str
    is_fault: bool = False
    """No review overrules a fault. Anything else is a doubt."""

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.cause, self.what[:120]]))


@dataclass(frozen=True)
class Grounds:
    sources: tuple[Evidence, ...]
    asked: str = ""
    """What customers wrote. It may be repeated, but it proves nothing."""
    background: str = ""
    """The operator's words and earlier answers. They may be relied on, but not cited."""
    company: str = ""
    today: date = field(default_factory=lambda: datetime.now(UTC).date())
    concerns_us: Callable[[str], float] = lambda _: 0.0
    """How much a sentence and the question are about the company, from about -2 to 2."""
    shown: tuple[Evidence, ...] = ()
    """The sources as they are numbered, with any earlier threads, which vouch for no fact."""

    @cached_property
    def threads(self) -> tuple[Evidence, ...]:
        return tuple(source for source in self.shown if source.kind == "thread")

    @cached_property
    def mentioned(self) -> str:
        """Where advice may have found the name of a menu."""
        return "\n".join([self.everything, *(thread.text for thread in self.threads)])

    @cached_property
    def trusted(self) -> str:
        """The text that may vouch for links and commands. Of a web page, only its address does."""
        pages = (source.whole for source in self.sources if source.kind != "web")
        own = (f"{s.citation.url or ''} {s.citation.path or ''}" for s in self.sources)
        return "\n".join([*pages, *own])

    @cached_property
    def everything(self) -> str:
        return "\n".join([*(source.whole for source in self.sources), self.asked, self.background])
