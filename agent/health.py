"""Tries the model, the tools and the web search, as `deskhand doctor` reports them."""

import asyncio
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import aclosing, closing
from typing import TYPE_CHECKING, Any, NamedTuple

import langsmith
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from agent.config import AgentConfig, ModelConfig
from agent.model.budget import Completion, Meter, ModelFailed
from agent.model.output import read_draft
from agent.tools.tool import Result, Tool, ToolFailed, text_parameters
from agent.tools.toolbox import Toolbox
from agent.types import Question
from agent.web.engines import SearchFailed, WebSearch
from knowledge.scope import Scope

if TYPE_CHECKING:
    from agent.model.client import ChatModel
    from agent.tools.lookups import Lookup
    from agent.tools.mcp_servers import McpConnection

TRIAL_TOOL = "get_test_word"
_TRIAL_WORD = "marmalade"
# A word is at least a token. A long turn takes about this many, and Ollama starts with 4,096.
CONTEXT_WORDS = 6000
_NO_DEADLINE = math.inf
"""Each call has a time-out of its own."""
# With an earlier answer in it, as a follow-up question has.
_THREAD = (
    SystemMessage("This is a test of the connection. Be brief."),
    HumanMessage("Hello."),
    AIMessage("Hello."),
)


class Finding(NamedTuple):
    subject: str
    ok: bool
    detail: str


async def check_tools(toolbox: Toolbox) -> list[Finding]:
    async def attempt(subject: str, tool: "Lookup | McpConnection") -> Finding:
        try:
            return Finding(subject, True, await tool.check())
        except ToolFailed as failure:
            return Finding(subject, False, str(failure))

    return await asyncio.gather(
        *(attempt(f"Lookup {lookup.name}", lookup) for lookup in toolbox.lookups),
        *(attempt(f"MCP server {server.name}", server) for server in toolbox.servers.values()),
    )


async def check_model(config: AgentConfig, toolbox: Toolbox) -> list[Finding]:
    if not config.model:
        none = "None, so answers quote the docs. Set OPENAI_API_KEY or OPENAI_BASE_URL for one."
        return [Finding("Model", True, none)]
    from agent.model.client import ChatModel

    async def word(_: Mapping[str, Any]) -> Result:
        return Result(_TRIAL_WORD)

    parameters = text_parameters({"language": "The word's language"})
    trial = Tool(TRIAL_TOOL, "Gives the test word.", parameters, word)
    names = [one.name for one in config.lookups] + [one.name for one in config.mcp_servers]
    scope = Scope(tools=frozenset([*names, *(action.name for action in config.actions)]))
    tools = await toolbox.granted(Question("", "", "", scope=scope), [trial])
    langsmith.configure(enabled=False)
    async with aclosing(ChatModel(config.model, config.model.name)) as model:
        findings = await _try_model(model, config.model, tools)
    if config.polish and (name := config.model.polish_name):
        async with aclosing(ChatModel(config.model, name)) as model:
            findings.append(await _try_reviewer(model, name))
    return findings


async def check_web(config: AgentConfig) -> Finding:
    if not config.web:
        return Finding("Web search", True, "Off.")
    try:
        with closing(WebSearch(config.web)) as web:
            found = await web.search("help", 60)
    except SearchFailed as failure:
        return Finding("Web search", False, str(failure))
    nothing = "a test search found nothing; check the engine and DESKHAND_WEB_SITES"
    return Finding("Web search", bool(found), f"{config.web.engine} answers." if found else nothing)


async def _try_model(
    model: "ChatModel", config: ModelConfig, tools: Mapping[str, Tool]
) -> list[Finding]:
    """The company's tools are offered too, since a server may refuse a schema. None is run."""
    offered = [tool.definition() for tool in tools.values()]
    messages = [*_THREAD, HumanMessage(f"Call {TRIAL_TOOL} for English, then tell me the word.")]
    meter = Meter(_NO_DEADLINE)
    try:
        first = await _ask(model, messages, meter, offered)
        short, found = meter.input_tokens, f"{config.name} answers"
        if not first.took_tools:
            refused = (
                f"{found}, but its server refuses the tools, so it can't look anything up or "
                "calculate. See docs/models.md."
            )
            finding = Finding("Model", len(tools) == 1, refused)
        elif not first.calls:
            finding = Finding("Model", True, f"{found}, but did not call a tool when asked to.")
        else:
            messages.append(first.message)
            for call in first.calls:
                result = _TRIAL_WORD if call["name"] == TRIAL_TOOL else "Not run."
                messages.append(ToolMessage(result, tool_call_id=call["id"]))
            if not (await _ask(model, messages, meter, offered)).took_tools:
                raise ModelFailed("it calls a tool, but its server then refuses the result")
            finding = Finding("Model", True, f"{found}, calls a tool and takes its result.")
    except ModelFailed as failure:
        return [Finding("Model", False, str(failure))]
    return [finding, *(await _try_context(model, short) if config.base_url else ())]


async def _try_context(model: "ChatModel", short: int) -> list[Finding]:
    """Ollama cuts a long prompt and says nothing, but its count of tokens gives it away."""
    from agent.model.faults import TOO_LONG

    meter = Meter(_NO_DEADLINE)
    try:
        await model.complete([HumanMessage(f"{'word ' * CONTEXT_WORDS}\nReply with OK.")], meter)
    except ModelFailed as failure:
        if TOO_LONG in str(failure):
            return [Finding("Model context", False, TOO_LONG)]
        if not meter.input_tokens:
            return [Finding("Model context", True, f"Not measured: {failure}")]
    if meter.input_tokens <= short:  # The server doesn't count.
        return []
    if meter.input_tokens < CONTEXT_WORDS:
        cut = f"a long prompt was cut to {meter.input_tokens:,} tokens, so {TOO_LONG}"
        return [Finding("Model context", False, cut)]
    return [Finding("Model context", True, f"A prompt of {CONTEXT_WORDS:,} words is read whole.")]


async def _try_reviewer(model: "ChatModel", name: str) -> Finding:
    try:
        await _ask(model, [*_THREAD, HumanMessage("Reply with OK.")], Meter(_NO_DEADLINE))
    except ModelFailed as failure:
        fault = re.sub(r"DESKHAND_MODEL\b", "DESKHAND_POLISH_MODEL", str(failure))
        return Finding("Review model", False, fault)
    return Finding("Review model", True, f"{name} answers.")


async def _ask(
    model: "ChatModel",
    messages: Sequence[BaseMessage],
    meter: Meter,
    tools: Sequence[dict[str, Any]] = (),
) -> Completion:
    completion = await model.complete(messages, meter, tools)
    if not completion.calls and read_draft(completion.text).kind == "empty":
        raise ModelFailed("its reply holds no answer; check DESKHAND_MODEL and the server's log")
    return completion
