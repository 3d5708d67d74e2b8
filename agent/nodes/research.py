"""Drafts an answer from the sources, or asks for a tool. With no model, picks what to quote."""

from typing import TYPE_CHECKING

from agent import prompts
from agent.model.budget import Completion, ModelFailed
from agent.model.output import read_draft
from agent.nodes.read import fixed_reply
from agent.nodes.tools import available_tools
from agent.quotation import docs_excerpt, similar_thread, web_excerpt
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
    after_the_web = state.get("searched_web")
    tools = await available_tools(state, run) if model.takes_tools and not after_the_web else {}
    hint = prompts.TOOLS.format(language=run.resources.knowledge.language) if tools else ""
    shown = state["sources" if after_the_web else "passages"]
    messages = prompts.messages(state, run, shown, f"{hint} {prompts.WRITE}".strip())
    offered = [tool.definition() for tool in tools.values()] if _may_call_tools(state) else []
    return await model.complete([*messages, *state.get("exchange", ())], run.meter, offered)


def _may_call_tools(state: State) -> bool:
    rounds = sum(message.type == "ai" for message in state.get("exchange", ()))
    return rounds < TOOL_ROUNDS and not state.get("searched_web")


def _read(written: str, state: State, run: Run) -> State:
    reading = state["reading"]
    draft = read_draft(written, "\n".join([reading.thread, *(s.text for s in state["sources"])]))
    if draft.kind in ("empty", "garbage"):
        raise ModelFailed(f"the model's reply was {draft.kind}")
    return State(draft=draft, next="draft")


async def _without_model(state: State, run: Run) -> State:
    if reply := fixed_reply(state["reading"], run):
        return State(reply=reply, next="fixed phrase")
    if state.get("searched_web"):
        excerpt = web_excerpt(state)
    else:
        excerpt = await docs_excerpt(state, run) if state["findings"].confident else None
        excerpt = excerpt or await similar_thread(state, run)
    if not excerpt:
        return State(next="nothing" if state.get("searched_web") else "not found", note="not found")
    return State(excerpt=excerpt, next="quotation", note="picked a quotation")
