"""Builds the graph of nodes that runs once for each message."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from agent.nodes.check import check
from agent.nodes.polish import polish
from agent.nodes.read import read
from agent.nodes.reply import reply
from agent.nodes.research import research
from agent.nodes.retrieve import retrieve
from agent.nodes.reword import reword
from agent.nodes.tools import tools
from agent.nodes.unknown import unknown
from agent.nodes.verify import verify
from agent.nodes.web import web
from agent.state import Run, State
from agent.types import Step

_BRANCHES: dict[str, dict[Any, str]] = {
    "read": {"question": "retrieve", "nothing to look up": "reply"},
    "retrieve": {
        "passages": "research",
        "long post": "reword",
        "cached": "reply",
        "unsure": "unknown",
    },
    "research": {
        "tool call": "tools",
        "draft": "check",
        "quotation": "polish",
        "fixed phrase": "reply",
        "not found": "web",
        "nothing": "unknown",
    },
    "check": {"found": "polish", "not found": "web"},
    "tools": {"results": "research", "proposed": "reply"},
    "web": {"results": "research", "draft": "polish", "nothing": "unknown"},
    "verify": {"passed": "reply", "nothing to quote": "unknown"},
}
_EDGES = {START: "read", "reword": "research", "polish": "verify", "unknown": "reply", "reply": END}


def build_graph() -> StateGraph[State, Run]:
    graph = StateGraph(State, context_schema=Run)
    nodes = (read, retrieve, reword, research, tools, web, check, polish, verify, unknown, reply)
    for node in nodes:
        graph.add_node(node.__name__, _traced(node))
    for name, branches in _BRANCHES.items():
        graph.add_conditional_edges(name, _chosen, branches)
    for name, following in _EDGES.items():
        graph.add_edge(name, following)
    return graph


def diagram() -> str:
    """Draws the graph in Mermaid."""
    return build_graph().compile().get_graph().draw_mermaid(with_styles=False).replace("&nbsp;", "")


async def _chosen(state: State) -> str:
    return state["next"]


def _traced(node: Callable[[State, Run], Awaitable[State]]) -> Any:
    async def run(state: State, runtime: Runtime[Run]) -> State:
        started = time.monotonic()
        update = await node(state, runtime.context)
        note, failed = update.pop("note", ""), update.pop("failed", False)
        seconds, change = time.monotonic() - started, update.pop("change", "")
        name = node.__name__
        following = _EDGES.get(name) or _BRANCHES[name][update["next"]]
        runtime.context.record(Step(name, seconds, note, failed, change, following=following))
        return update

    return run
