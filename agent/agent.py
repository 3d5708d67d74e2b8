"""The agent's entry point: answers questions, sums up hand-offs and drafts pages."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, cast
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
from agent.pages.graph import CALL_SECONDS, PAGE_SECONDS, draft_page
from agent.pages.state import Drafting
from agent.pages.types import Brief, DraftedPage
from agent.phrases import Phrases
from agent.prompts import prompts_hash
from agent.results import word_result
from agent.state import Resources, Run, State
from agent.suggestions import Pair, Weighed, weigh
from agent.threads import ThreadJudge
from agent.tools.toolbox import open_toolbox
from agent.types import Answer, Question, Step
from agent.web.engines import WebSearch
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Passage

if TYPE_CHECKING:
    from agent.model.client import ChatModel

MOST_STEPS = 27


class Agent:
    def __init__(self, resources: Resources) -> None:
        # Customers' text goes to no tracing service, whatever the environment says.
        langsmith.configure(enabled=False)
        self.resources = resources
        self.toolbox = resources.toolbox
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

    async def weigh_answer(
        self, said: Pair, passages: Sequence[Passage]
    ) -> tuple[Weighed | None, Answer]:
        """Returns the model's verdict on a person's reply, if it gives one, and what that used."""
        model, meter = self.resources.model, Meter(self.resources.config.turn_seconds)
        weighed = await weigh(model, said, passages, meter) if model else None
        used = Answer("chat", "", model_calls=meter.calls, input_tokens=meter.input_tokens)
        return weighed, replace(used, output_tokens=meter.output_tokens)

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
        toolbox = await stack.enter_async_context(open_toolbox(config))
        web = WebSearch(config.web) if config.web else None
        if web:
            stack.callback(web.close)
        model = polisher = None
        if config.model:
            model = polisher = await _open_model(stack, config.model, config.model.name)
            if config.polish and (name := config.model.polish_name):
                polisher = await _open_model(stack, config.model, name)
        yield Agent(
            Resources(knowledge, config, memory, phrases, toolbox, web, model, polisher, judge)
        )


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
    return replace(
        reply,
        hands_off=reply.outcome == "handoff" and not reply.proposed,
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
