"""Runs the model's tool calls. A failure is a result like any other."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, cast

from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from agent import prompts
from agent.state import Run, State
from agent.tools.calculator import calculator
from agent.tools.tool import Result, Tool, ToolFailed, argument, text_parameters
from agent.types import Answer, Step


async def tools(state: State, run: Run) -> State:
    offered = await available_tools(state, run)
    calls = cast(AIMessage, state["exchange"][-1]).tool_calls
    results = await asyncio.gather(*(_call(call, offered, run) for call in calls))
    if proposed := tuple(result.proposed for result in results if result.proposed):
        # The model gets no further word, so it can't say that anything was done.
        body = run.resources.phrases.say("proposed", state["reading"].language)
        return State(reply=Answer("handoff", body, proposed=proposed), next="proposed")
    sources = list(state["sources"])
    messages = []
    for call, result in zip(calls, results, strict=True):
        new = [one for one in result.sources if not any(old.holds(one) for old in sources)]
        sources += new
        text = result.text or prompts.show_sources(new, sources) or "Nothing new was found."
        messages.append(ToolMessage(text, tool_call_id=call["id"], name=call["name"]))
    return State(sources=tuple(sources), exchange=(*state["exchange"], *messages), next="results")


async def available_tools(state: State, run: Run) -> dict[str, Tool]:
    async def search(arguments: Mapping[str, Any]) -> Result:
        findings = await run.search(argument(arguments, "query"))
        return Result("", await run.sections(findings))

    def known() -> str:
        sources = (source.whole for source in state["sources"] if source.kind != "thread")
        return "\n".join([state["reading"].thread, *sources])

    parameters = text_parameters({"query": "What to look for"})
    built_in = [
        Tool("search_docs", "Search the company's docs.", parameters, search),
        calculator(known),
    ]
    return await run.resources.toolbox.granted(run.question, built_in)


async def _call(call: ToolCall, offered: Mapping[str, Tool], run: Run) -> Result:
    started, tool = time.monotonic(), offered.get(call["name"])
    failure = ""
    try:
        if tool is None:
            raise ToolFailed(f"there is no such tool; choose from {', '.join(offered)}")
        async with asyncio.timeout(run.meter.seconds_left):
            result = await tool.run(call["args"])
    except (ToolFailed, TimeoutError) as error:
        failure = str(error) or "out of time"
        result = Result(f"Error: {failure}")
    name = tool.name if tool else "unknown"
    seconds, is_personal = time.monotonic() - started, bool(tool and tool.is_personal)
    run.record(Step(f"tool:{name}", seconds, failed=bool(failure), is_personal=is_personal))
    return result
