"""Drafts an answer from the sources, or asks for a tool. With no model, picks what to quote."""

from typing import TYPE_CHECKING

from agent import prompts
from agent.model.budget import Completion, ModelFailed
from agent.model.output import read_draft
from agent.nodes.tools import available_tools
from agent.quotation import docs_excerpt, web_excerpt
from agent.state import Run, State

if TYPE_CHECKING:
    from agent.model.client import ChatModel

TOOL_ROUNDS = 4


async def research(state: State, run: Run) -> State:
    if not (model := run.model(state)):
        return await _without_model(state, run)
    try:
        completion = await _ask(model, state, run)
        seen = State(saw_images=completion.saw_images)
        if completion.calls and _may_call_tools(state):
            exchange = (*state.get("exchange", ()), completion.message)
            return seen | State(exchange=exchange, next="tool call")
        return seen | await run.compute(_read, completion.text, state, run)
    except ModelFailed as failure:
        failed = State(model_failed=True, failed=True, note=str(failure), saw_images=False)
        return await _without_model(state | failed, run) | failed


async def _ask(model: "ChatModel", state: State, run: Run) -> Completion:
    reading, resources = state["reading"], run.resources
    if state.get("searched_web"):
        tools, extra, shown = {}, prompts.WEB, state["sources"]
    else:
        tools = await available_tools(state, run) if model.takes_tools else {}
        extra = prompts.TOOLS.format(language=resources.knowledge.language) if tools else ""
        shown = state["passages"]
    asking = prompts.remembered(run.question.remembered) + prompts.question(reading.asked, shown)
    extra = "\n".join([extra, *run.question.guidance, run.question.tone]).strip()
    messages = [
        prompts.rules(prompts.RESEARCH, resources.config, run.today, extra),
        *prompts.conversation(reading.history, asking, reading.attached.images),
        *state.get("exchange", ()),
    ]
    offered = [tool.definition() for tool in tools.values()] if _may_call_tools(state) else []
    return await model.complete(messages, run.meter, offered)


def _may_call_tools(state: State) -> bool:
    rounds = sum(message.type == "ai" for message in state.get("exchange", ()))
    return rounds < TOOL_ROUNDS and not state.get("searched_web")


def _read(written: str, state: State, run: Run) -> State:
    reading = state["reading"]
    draft = read_draft(written, "\n".join([reading.thread, *(s.text for s in state["sources"])]))
    if draft.kind in ("empty", "garbage"):
        raise ModelFailed(f"the model's reply was {draft.kind}")
    if draft.kind == "not found" or (draft.kind == "question" and not run.may_ask_back(state)):
        return not_found(state) | State(draft=draft)
    return State(draft=draft, next="draft")


async def _without_model(state: State, run: Run) -> State:
    if state.get("searched_web"):
        excerpt = web_excerpt(state)
    else:
        excerpt = await docs_excerpt(state, run) if state["findings"].confident else None
    if not excerpt:
        return not_found(state)
    return State(excerpt=excerpt, next="quotation", note="picked a quotation")


def not_found(state: State) -> State:
    return State(
        next="still nothing" if state.get("searched_web") else "not found", note="not found"
    )
