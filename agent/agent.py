"""The agent's entry point: answers questions, sums up hand-offs and drafts pages."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar, cast
from weakref import WeakValueDictionary

import langsmith
from langchain_core.runnables import RunnableConfig

from agent.config import AgentConfig, ModelConfig
from agent.graph import build_graph
from agent.handoff import Summary, summarise
from agent.memory import Memory
from agent.memory.thread import amended
from agent.message.facts import Stated, ask_facts
from agent.model.budget import Meter
from agent.model.output import ReportKind
from agent.pages.graph import CALL_SECONDS, PAGE_SECONDS, draft_page
from agent.pages.state import Drafting
from agent.pages.types import Brief, DraftedPage
from agent.phrases import Phrases
from agent.prompts import prompts_hash
from agent.results import word_result
from agent.state import Resources, Run, State
from agent.threads import ThreadJudge
from agent.tools.toolbox import open_toolbox
from agent.types import Answer, Question, Step
from agent.web.engines import WebSearch
from knowledge.knowledge_base import KnowledgeBase

if TYPE_CHECKING:
    from agent.model.client import ChatModel

T = TypeVar("T")

MOST_STEPS = 27
_TOOLS = ("lookups", "mcp_servers", "actions")


class Agent:
    def __init__(self, resources: Resources, open_tools: AsyncExitStack | None = None) -> None:
        """`open_tools` closes the toolbox, which `reconfigure` may replace."""
        # Customers' text goes to no tracing service, whatever the environment says.
        langsmith.configure(enabled=False)
        self.resources = resources
        self._open_tools = open_tools or AsyncExitStack()
        self._closing: set[asyncio.Task[None]] = set()
        graph = build_graph()
        self._remembering = graph.compile(resources.memory.checkpointer)
        self._forgetful = graph.compile()
        # A running turn would write back the reply that `amend` has just removed.
        self._in_use: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def model_down(self) -> bool:
        return self.resources.model is not None and self.resources.model.down

    @property
    def model_refuses_tools(self) -> bool | None:
        """Whether the model's server refuses tools; None until it has been offered some."""
        return self.resources.model.refuses_tools if self.resources.model else None

    async def reconfigure(self, config: AgentConfig) -> None:
        """Takes other tools, guidance or another contact. Raises like `open_agent`."""
        old, toolbox = self.resources.config, self.resources.toolbox
        if any(getattr(config, key) != getattr(old, key) for key in _TOOLS):
            opened = AsyncExitStack()
            toolbox = await opened.enter_async_context(open_toolbox(config))
            longest = max([old.turn_seconds, *(action.seconds for action in old.actions)])
            closing = asyncio.create_task(_close_after(self._open_tools, longest))
            self._open_tools = opened
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
        self.resources = replace(self.resources, config=config, toolbox=toolbox)

    async def close_tools(self) -> None:
        for closing in self._closing:
            closing.cancel()
        await asyncio.gather(self._open_tools.aclose(), *self._closing, return_exceptions=True)

    def cpu_slot(self, asked_at: float) -> AbstractAsyncContextManager[None]:
        """Waits for a turn at the processor, which older questions get first."""
        return self.resources.computing.hold(asked_at)

    async def answer(
        self, question: Question, on_step: Callable[[Step], None] | None = None
    ) -> Answer:
        """Answers one turn of a thread. Turns must not overlap. Raises only storage errors."""
        run = self._run(question, on_step)
        if not (thread := question.thread):
            state = await self._forgetful.ainvoke(State(), _config(""), context=run)
        else:
            async with self._in_use.setdefault(thread, asyncio.Lock()):
                state = await self._remembering.ainvoke(
                    State(), _config(thread), context=run, durability="exit"
                )
                await self.resources.memory.keep_latest(thread)
        return _answer(cast(State, state), run)

    async def word_result(self, question: Question, action: str, result: str) -> Answer:
        """Puts an action's result into words for the customer who asked for it."""
        run = self._run(question)
        return _answer(await word_result(run, action, result), run)

    async def summarise(self, question: Question) -> Summary:
        """Sums up a conversation for staff. Empty without a model, or if it fails."""
        return await summarise(self._run(question))

    async def facts_in(self, message: str) -> Stated:
        """Returns what a customer says about themselves; nothing without a model. Never raises."""
        if not (model := self.resources.model):
            return Stated({})
        return await ask_facts(model, message, self.resources.config.turn_seconds)

    async def consult(
        self, work: Callable[["ChatModel", Meter], Awaitable[T]]
    ) -> tuple[T | None, Answer]:
        """Returns what the model makes of a side job, or None without one, and what that used."""
        model, meter = self.resources.model, Meter(self.resources.config.turn_seconds)
        result = await work(model, meter) if model else None
        used = Answer("chat", "", model_calls=meter.calls, input_tokens=meter.input_tokens)
        return result, replace(used, output_tokens=meter.output_tokens)

    async def draft_page(self, brief: Brief) -> DraftedPage:
        """Drafts a help page, or only an outline if there is no model or it fails."""
        resources, model = self.resources, None
        async with AsyncExitStack() as stack:
            if (config := resources.config.model) and brief.use_model:
                # A client of its own: a slow page must not have the model taken for down.
                patient = replace(config, seconds=max(config.seconds, CALL_SECONDS))
                model = await _open_model(stack, patient, config.name)
            meter = Meter(PAGE_SECONDS)
            run = Drafting(
                brief, resources.knowledge, resources.config, resources.web, model, meter
            )
            return await draft_page(run)

    async def amend(self, thread: str, question_id: str, text: str | None) -> None:
        """Replaces the remembered reply to a question, or with None removes it."""
        async with self._in_use.setdefault(thread, asyncio.Lock()):
            change = partial(amended, question_id=question_id, text=text)
            await self.resources.memory.rewrite(thread, change)

    def _run(self, question: Question, on_step: Callable[[Step], None] | None = None) -> Run:
        return Run(question, self.resources, Meter(self.resources.config.turn_seconds), on_step)


@asynccontextmanager
async def open_agent(
    knowledge: KnowledgeBase,
    config: AgentConfig,
    memory: Memory,
    phrases: Phrases,
    judge: ThreadJudge | None = None,
) -> AsyncIterator[Agent]:
    """Opens an agent with its tools and models. Raises `ValueError` for an unworkable lookup."""
    async with AsyncExitStack() as stack:
        tools = await stack.enter_async_context(AsyncExitStack())
        toolbox = await tools.enter_async_context(open_toolbox(config))
        web = WebSearch(config.web) if config.web else None
        if web:
            stack.callback(web.close)
        model = polisher = None
        if config.model:
            model = polisher = await _open_model(stack, config.model, config.model.name)
            if config.polish and (name := config.model.polish_name):
                polisher = await _open_model(stack, config.model, name)
        agent = Agent(
            Resources(knowledge, config, memory, phrases, toolbox, web, model, polisher, judge),
            tools,
        )
        stack.push_async_callback(agent.close_tools)
        yield agent


async def _close_after(opened: AsyncExitStack, seconds: float) -> None:
    """The calls that are under way get their time."""
    async with opened:
        await asyncio.sleep(seconds)


async def _open_model(stack: AsyncExitStack, config: ModelConfig, name: str) -> "ChatModel":
    client = await asyncio.to_thread(import_module, "agent.model.client")
    model: ChatModel = await asyncio.to_thread(client.ChatModel, config, name)
    stack.push_async_callback(model.aclose)
    return model


def _config(thread: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread}, "recursion_limit": MOST_STEPS}


def _answer(state: State, run: Run) -> Answer:
    reply, findings = state["reply"], state.get("findings")
    threads = (found.thread.path for found in state.get("threads", ()))
    meter, config = run.meter, run.resources.config
    model = config.model.name if config.model and (meter.calls or reply.cache_key) else ""
    report = _report_in(state) if run.question.can_report else ""
    return replace(
        reply,
        hands_off=reply.outcome == "handoff" and not (reply.proposed or report),
        report=report,
        language=state["reading"].language,
        phrases=run.resources.phrases,
        confidence=findings.confidence if findings else 0.0,
        retrieved=(*(findings.pages if findings else ()), *threads),
        steps=tuple(run.steps),
        review=state.get("review"),
        seconds=time.monotonic() - meter.started,
        model_calls=meter.calls,
        input_tokens=meter.input_tokens,
        output_tokens=meter.output_tokens,
        model=model,
        prompts_hash=prompts_hash(run) if model else "",
    )


def _report_in(state: State) -> ReportKind | None:
    """What the model's label says. A bare NOT_FOUND, like no label, is how a weak one gives up."""
    if state["reply"].cache_key or state["reply"].proposed:
        return ""
    verdict = state.get("correction") or state.get("verdict")
    if not verdict or (draft := verdict.draft).kind == "plain":
        return None
    return draft.report if draft.text or draft.subject or draft.kind == "handoff" else None
