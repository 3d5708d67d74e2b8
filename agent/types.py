"""What the agent is asked, and what it answers."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from agent.citations import Citation, listed
from agent.memory.customers import Recollection
from agent.model.output import Reaction, ReportKind
from agent.phrases import Phrases
from knowledge.scope import Scope

Outcome = Literal["docs", "web", "advice", "tool", "chat", "clarify", "handoff", "unknown", "error"]
ANSWERS = ("docs", "web", "advice", "tool")
"""The outcomes that answer a question."""
Review = Literal["kept", "corrected", "withdrawn", "unusable"]


@dataclass(frozen=True)
class Remark:
    """Something said in the thread that the agent may not have seen."""

    id: str
    role: Literal["user", "assistant"]
    text: str
    by_asker: bool = False
    attached: str = ""
    """The text of its files, with secrets masked."""


@dataclass(frozen=True)
class Attachment:
    name: str
    media_type: str
    content: bytes | None = field(repr=False)
    """None if it could not be fetched or was too large; the reply then says so."""


@dataclass(frozen=True)
class Question:
    id: str
    """Asking again under the same id replaces that turn in the thread's memory."""
    thread: str
    """Empty for a question that leaves no memory."""
    text: str
    scope: Scope = field(default_factory=Scope)
    asker: str = ""
    """The asker's id on their platform, for lookups bound to it."""
    earlier: tuple[Remark, ...] = ()
    """Oldest first. Those already remembered under the same id are passed over."""
    remembered: tuple[Recollection, ...] = ()
    """What the asker said before, oldest first. It is never searched for on the web, nor cached."""
    attachments: tuple[Attachment, ...] = ()
    guidance: tuple[str, ...] = ()
    """Staff's rules for this channel."""
    tone: str = ""
    """The channel's own; empty for the company's."""
    can_hand_off: bool = False
    """Whether the model may pass the conversation on to staff."""
    has_staff: bool = False
    """Whether staff can be called into this chat."""
    can_report: bool = False
    """Whether staff take reports of bugs and requests from here."""
    follows_a_report: bool = False
    """One was made earlier in this conversation."""
    is_handed_off: bool = False
    """It goes to staff anyway, and the reply only adds what the docs say."""
    use_model: bool = True
    only_if_confident: bool = False
    """Unless the search is confident, end as `unknown`. A quotation then names no other page."""
    use_cache: bool = True
    is_shared: bool = False
    """People of another company read along, as in Slack Connect."""
    is_thanks: bool = False
    """Read by itself, it thanks and asks for nothing."""
    asked_at: float = field(default_factory=time.time)
    """Of earlier threads, it sees what was written before then."""


@dataclass(frozen=True)
class Step:
    name: str
    """A node of the graph, or `tool:` and a tool's name."""
    seconds: float
    note: str = ""
    """What happened, in words of ours: never a customer's or a model's."""
    failed: bool = False
    change: str = ""
    """Sentences taken out (-) and put in (+). A model's unverified words: for staff alone."""
    is_personal: bool = False
    """It read the asker's own data, so the reply is for them alone."""
    following: str = ""
    """The node that runs next."""


@dataclass(frozen=True)
class Proposed:
    """An action that the model would like staff to approve."""

    action: str
    arguments: Mapping[str, Any]
    id: str = ""
    """Set once the desk has stored it."""


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    body: str
    """The verified reply in Markdown, with nothing before or after it."""
    sources: tuple[Citation, ...] = ()
    closest: tuple[Citation, ...] = ()
    """Pages offered in place of an answer."""
    notes: tuple[str, ...] = ()
    """Paragraphs that lead the body."""
    closing: str = ""
    """What happens next."""
    proposed: tuple[Proposed, ...] = ()
    omits_a_part: bool = False
    """The model left open a part of the question that only the company could answer."""
    open_part: str = ""
    """That part as the model copied it from the question, unchecked."""
    hands_off: bool = False
    """The model passes the conversation on to staff."""
    report: ReportKind | None = None
    """Whether the model takes the message for a bug or a request; None if no model has said."""
    reaction: Reaction = ""
    """How the customer took the last reply, as the model and its review read it."""
    language: str = "en"
    phrases: Phrases = field(default_factory=Phrases, repr=False, compare=False)
    """They word the lists of pages, in that language."""
    confidence: float = 0.0
    retrieved: tuple[str, ...] = ()
    """Distinct paths that the search found, best first, and then those of earlier threads."""
    steps: tuple[Step, ...] = ()
    review: Review | None = None
    """What the review did with the draft, if there was one."""
    seconds: float = 0.0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    model: str = ""
    prompts_hash: str = ""
    cache_key: str = ""
    """Set when the answer went into the cache or came out of it."""

    @property
    def text(self) -> str:
        """The whole reply as the customer reads it: notes, body, sources and closing."""
        sources = listed("sources", self.sources, self.phrases, self.language)
        closest = listed("closest_pages", self.closest, self.phrases, self.language)
        return "\n\n".join(filter(None, (*self.notes, self.body, sources, closest, self.closing)))

    @property
    def is_partial(self) -> bool:
        return self.omits_a_part and self.outcome in ANSWERS

    @property
    def falls_short(self) -> bool:
        """Whether something that was asked is left for a person to answer."""
        return self.outcome == "unknown" or self.is_partial

    def with_calls(self, calls: int, input_tokens: int, output_tokens: int) -> "Answer":
        """Returns it with further model calls counted, which were made for the same turn."""
        return replace(
            self,
            model_calls=self.model_calls + calls,
            input_tokens=self.input_tokens + input_tokens,
            output_tokens=self.output_tokens + output_tokens,
        )

    def as_json(self) -> dict[str, Any]:
        """Returns the public form, shared by `ask --json` and `POST /query`."""
        return {
            "outcome": self.outcome,
            "answer": self.text,
            "sources": [asdict(source) for source in self.sources],
            "confidence": round(self.confidence, 4),
            "model_calls": self.model_calls,
            **({"partial": True} if self.is_partial else {}),
        }
