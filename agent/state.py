"""What the nodes share: the graph's state, and the collaborators of one turn."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, ParamSpec, TypedDict, TypeVar

from cachetools import LRUCache
from langchain_core.messages import BaseMessage
from langgraph.channels import UntrackedValue

from agent.checks.grounds import Grounds
from agent.checks.verdict import Verdict
from agent.config import AgentConfig
from agent.evidence import Evidence
from agent.memory import Memory
from agent.memory.thread import Line
from agent.message.attachments import Attached
from agent.model.budget import Meter
from agent.model.output import Draft, Kind
from agent.phrases import Phrases
from agent.threads import Retold, ThreadJudge, retell
from agent.tools.toolbox import Toolbox
from agent.types import Answer, Question, Review, Step
from agent.waiting import OldestFirst
from agent.web.engines import WebSearch
from knowledge.errors import SourceUnavailable
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Findings
from knowledge.search.threads import FoundThread

if TYPE_CHECKING:
    from agent.model.client import ChatModel

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

_TOKENS_A_PASSAGE = 500
_WIDE_TOKENS = 800
_COMPUTING_AT_ONCE = 4
_THREADS = 3
_PRIVATE_PASSAGES = 3


@dataclass(frozen=True)
class Reading:
    """The message, masked and put in its context."""

    said: Line
    """As it will be remembered."""
    asked: Line
    """What to answer: for a bare mention, the thread's last question."""
    history: tuple[Line, ...]
    attached: Attached
    query: str
    earlier: tuple[str, ...]
    """The queries of the messages before it that had a subject."""
    language: str
    """Of the fixed phrases."""

    @property
    def thread(self) -> str:
        lines = (*self.history, self.asked)
        return "\n".join(f"{line['text']}\n{line.get('attached', '')}" for line in lines)

    @property
    def asked_back(self) -> int:
        """How many questions back in a row came right before this message."""
        outcomes = [line.get("outcome") for line in self.history if line["role"] == "assistant"]
        return len(list(takewhile(lambda outcome: outcome == "clarify", reversed(outcomes))))


class State(TypedDict, total=False):
    """The graph's state. Only `lines` is checkpointed; the rest lasts for one turn."""

    lines: list[Line]
    reading: Annotated[Reading, UntrackedValue]
    other_readings: Annotated[tuple[Reading, ...], UntrackedValue]
    """What else a bare mention may refer to."""
    findings: Annotated[Findings, UntrackedValue]
    ranked: Annotated[Findings, UntrackedValue]
    """The same with more passages, to merge with a long post's other searches."""
    threads: Annotated[tuple[FoundThread, ...], UntrackedValue]
    """The earlier threads that are most like the question."""
    standing: Annotated[tuple[Evidence, ...], UntrackedValue]
    """What the model reads in every turn: small docs whole, or else the asker's short private
    pages and how to reach the team."""
    passages: Annotated[tuple[Evidence, ...], UntrackedValue]
    """With what the first search found."""
    sources: Annotated[tuple[Evidence, ...], UntrackedValue]
    """With what tools or the web added."""
    exchange: Annotated[tuple[BaseMessage, ...], UntrackedValue]
    """The model's tool calls and their results."""
    reworded: Annotated[bool, UntrackedValue]
    searched_web: Annotated[bool, UntrackedValue]
    model_failed: Annotated[bool, UntrackedValue]
    saw_images: Annotated[bool, UntrackedValue]
    draft: Annotated[Draft, UntrackedValue]
    grounds: Annotated[Grounds, UntrackedValue]
    verdict: Annotated[Verdict, UntrackedValue]
    kind: Annotated[Kind, UntrackedValue]
    """What the draft does or, if there is one, its correction."""
    excerpt: Annotated[Evidence, UntrackedValue]
    """With no model, the words to quote."""
    review: Annotated[Review, UntrackedValue]
    correction: Annotated[Verdict, UntrackedValue]
    """The review's own reply, as code judges it."""
    reply: Annotated[Answer, UntrackedValue]
    cache_key: Annotated[str, UntrackedValue]
    cacheable: Annotated[bool, UntrackedValue]
    next: Annotated[str, UntrackedValue]
    """The edge to take."""
    note: Annotated[str, UntrackedValue]
    change: Annotated[str, UntrackedValue]
    failed: Annotated[bool, UntrackedValue]
    """With `note` and `change`, what the trace says of the node."""


@dataclass(frozen=True)
class Resources:
    knowledge: KnowledgeBase
    config: AgentConfig
    memory: Memory
    phrases: Phrases
    toolbox: Toolbox
    web: WebSearch | None
    model: "ChatModel | None"
    polish_model: "ChatModel | None"
    judge: ThreadJudge | None = None
    """Without one, no earlier thread is used."""
    computing: OldestFirst = field(default_factory=lambda: OldestFirst(_COMPUTING_AT_ONCE))
    """Further questions wait their turn here, and not in a thread each."""
    contacts: LRUCache[object, tuple[Evidence, ...]] = field(default_factory=lambda: LRUCache(256))
    """The section that says how to reach the team, by the docs' generation and the scope."""


@dataclass(frozen=True)
class Run:
    question: Question
    resources: Resources
    meter: Meter
    on_step: Callable[[Step], None] | None = None
    steps: list[Step] = field(default_factory=list)
    today: date = field(default_factory=lambda: datetime.now(UTC).date())

    @property
    def guidance(self) -> tuple[str, ...]:
        """Staff's rules for the channel, and then for its account."""
        theirs = self.resources.config.account_guidance.get(self.question.scope.account)
        return (*self.question.guidance, *filter(None, [theirs]))

    def model(self, state: State) -> "ChatModel | None":
        """Returns the model, or None if this turn has to do without."""
        is_usable = self.question.use_model and not state.get("model_failed")
        return self.resources.model if is_usable else None

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs blocking work in a thread, before the work of newer questions."""
        async with self.resources.computing.hold(self.question.asked_at):
            return await asyncio.to_thread(work, *args, **kwargs)

    async def search(self, query: str, earlier: Sequence[str] = (), limit: int = 0) -> Findings:
        return await self.compute(
            self.resources.knowledge.search,
            query,
            scope=self.question.scope,
            earlier=tuple(earlier),
            limit=max(limit, self.resources.config.passages),
        )

    async def find_threads(self, reading: Reading) -> tuple[FoundThread, ...]:
        knowledge, question = self.resources.knowledge, self.question
        if not knowledge.has_threads:
            return ()
        before = datetime.fromtimestamp(question.asked_at, UTC)
        wanted = (reading.query, before, question.scope, reading.earlier, _THREADS + 1)
        try:
            found = await self.compute(knowledge.find_threads, *wanted)
        except SourceUnavailable as error:  # The docs can still answer.
            logger.warning("Earlier threads were not searched: %s", error)
            return ()
        others = (one for one in found if one.thread.place != (question.thread or None))
        return tuple(others)[:_THREADS]

    async def retold(self, state: State, closeness: float) -> list[Retold]:
        """Returns the threads that are at least this close, as this asker may hear of them."""
        if not (judge := self.resources.judge):
            return []
        close = [one.thread for one in state.get("threads", ()) if one.closeness >= closeness]
        given = (self.question, judge, self.resources.knowledge)
        return list(filter(None, [await self.compute(retell, one, *given) for one in close]))

    def source_tokens(self, *, wide: bool) -> int:
        """Returns how many tokens of docs a model is sent: more for whole docs or a long post."""
        return (_WIDE_TOKENS if wide else _TOKENS_A_PASSAGE) * self.resources.config.passages

    async def sections(self, findings: Findings, *, wide: bool = False) -> tuple[Evidence, ...]:
        """Widens the findings to whole sections, since an answer is often beside a passage."""
        tokens = self.source_tokens(wide=wide)
        widen, scope = self.resources.knowledge.widen, self.question.scope
        theirs = findings.private[:_PRIVATE_PASSAGES]
        findings = replace(findings, passages=(*theirs, *findings.passages))
        found = await self.compute(widen, findings, scope, tokens) if findings.passages else ()
        return tuple(map(Evidence.from_passage, found))

    def record(self, step: Step) -> None:
        self.steps.append(step)
        if self.on_step:
            self.on_step(step)
