"""The brief that a page is drafted from, and the drafted page."""

from dataclasses import dataclass, field

from agent.citations import Citation
from knowledge.scope import Scope


@dataclass(frozen=True)
class Exchange:
    """A customer's question, with what staff replied to it."""

    id: str
    question: str
    replies: tuple[str, ...] = ()
    is_private: bool = False
    """Then it reaches neither the model nor the web. Its question can head an outline's section."""


@dataclass(frozen=True)
class Brief:
    topic: str = ""
    """Empty to go by `asked` alone."""
    asked: tuple[Exchange, ...] = ()
    others: tuple[Exchange, ...] = ()
    """Used if they turn out to be on the topic."""
    people: tuple[str, ...] = ()
    """The names and ids of those who asked, which the page must not hold."""
    scope: Scope = field(default_factory=Scope)
    """The public's."""
    use_model: bool = True
    chosen: str = ""
    """Replies from private places that staff have chosen for this page."""


@dataclass(frozen=True)
class DraftedPage:
    title: str
    body: str
    """What staff would publish, once they have settled its open points."""
    notes: str
    """For staff alone: the sources, or the passages nearest to an outline's questions."""
    questions: tuple[str, ...]
    sources: tuple[Citation, ...]
    drawn_from: tuple[str, ...]
    """The ids of the exchanges that were used."""
    why_outline: str = ""
    """Empty if a model wrote it."""
    sent_back: int = 0
    model: str = ""
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
