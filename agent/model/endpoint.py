"""LangChain's client, taught to send back what a server sent, and to speak its dialect.

That takes two private methods of langchain-openai. No other module touches one.
"""

import json
import uuid
from collections.abc import Sequence
from typing import Any

import openai
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall
from langchain_core.outputs import ChatResult
from langchain_core.utils.json_schema import dereference_refs
from langchain_openai import ChatOpenAI

from agent.model.budget import MOST_CALLS_AT_ONCE
from agent.model.dialect import Dialect

_AS_SENT = "as_sent"
_BROKEN_OFF = ("error", "insufficient_system_resource")
_PLAIN_KEYS = ("type", "description", "properties", "required", "items", "enum", "anyOf")


class ErrorInReply(ValueError):
    """A failure reported under status 200, as OpenRouter does once it has begun to reply."""

    def __init__(self, error: Any) -> None:
        super().__init__(str(error))
        code = error.get("code") if isinstance(error, dict) else None
        self.status_code = code if isinstance(code, int) else 502


class Endpoint(ChatOpenAI):
    async def ask(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[dict[str, Any]],
        dialect: Dialect,
        cap: int,
    ) -> AIMessage:
        options: dict[str, Any] = {"max_completion_tokens": cap} if dialect.cap else {}
        if not dialect.images:
            messages = [HumanMessage(m.text) if m.type == "human" else m for m in messages]
        if not dialect.tools:
            messages = _results_as_text(messages)
        elif tools:
            options["tools"] = list(map(_plain_tool, tools) if dialect.plain_schemas else tools)
            if not dialect.reasons_with_tools:
                options["reasoning_effort"] = "none"
        return await self.ainvoke(list(messages), dialect=dialect, **options)

    def _get_request_payload(self, input_: Any, **options: Any) -> dict[str, Any]:
        dialect: Dialect = options.pop("dialect")
        payload = super()._get_request_payload(input_, **options)
        if "messages" not in payload:  # Responses, which LangChain sends back whole.
            for item in payload["input"]:
                # In parts, a reply needs the id and status that LangChain leaves out.
                if item.get("role") == "assistant" and isinstance(parts := item["content"], list):
                    item["content"] = "".join(p.get("text") or p.get("refusal", "") for p in parts)
            return payload
        if dialect.cap:
            payload[dialect.cap] = payload.pop("max_completion_tokens")
        for message, written in zip(input_, payload["messages"], strict=True):
            # Gemini's thought signatures, DeepSeek's and Mistral's reasoning, OpenRouter's details.
            written.update(message.additional_kwargs.get(_AS_SENT, {}))
            if dialect.blank_reasoning and written["role"] == "assistant":
                written.setdefault("reasoning_content", "")
        return payload

    def _create_chat_result(self, response: Any, generation_info: Any = None) -> ChatResult:
        if isinstance(response, openai.BaseModel):
            response = response.model_dump(exclude_none=True, warnings=False)
        if error := response.get("error") or response["choices"][0].get("error"):
            raise ErrorInReply(error)
        choice = response["choices"][0]
        if choice.get("finish_reason") in _BROKEN_OFF:
            raise ErrorInReply(choice["finish_reason"])
        sent = choice["message"] = choice.get("message", {}) | {"role": "assistant"}
        if calls := sent.get("tool_calls"):
            sent["tool_calls"] = [_well_formed(call) for call in calls[:MOST_CALLS_AT_ONCE]]
        result = super()._create_chat_result(response, generation_info)
        result.generations[0].message.additional_kwargs[_AS_SENT] = sent
        return result


def _well_formed(call: dict[str, Any]) -> dict[str, Any]:
    """Servers refuse to be sent their own broken arguments, or a call without an id."""
    arguments = call["function"].get("arguments", "")
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    try:
        is_whole = isinstance(json.loads(written), dict)
    except ValueError:
        is_whole = False
    name = call["function"].get("name") or "unnamed"
    function = {"name": name, "arguments": written if is_whole else "{}"}
    # Mistral's models take only ids of nine letters and digits.
    id = call.get("id") or uuid.uuid4().hex[:9]
    return call | {"id": id, "type": "function", "function": function}


def _results_as_text(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Some servers refuse calls and their results in a request that offers no tools."""
    calls: dict[str | None, ToolCall] = {}
    results, kept = [], []
    for message in messages:
        if isinstance(message, AIMessage) and message.tool_calls:
            calls |= {call["id"]: call for call in message.tool_calls}
        elif call := calls.get(getattr(message, "tool_call_id", "")):
            arguments = json.dumps(call["args"], ensure_ascii=False)
            results.append(f"\n\nThe tool {call['name']}, given {arguments}, said:\n{message.text}")
        else:
            kept.append(message)
    if results:
        asked, told = kept[-1].content, "".join(results)
        parts = asked + told if isinstance(asked, str) else [*asked, {"type": "text", "text": told}]
        kept[-1] = HumanMessage(parts)
    return kept


def _plain_tool(tool: dict[str, Any]) -> dict[str, Any]:
    function = dict(tool["function"])
    schema = _plain_schema(dereference_refs(function.pop("parameters")))
    if schema.get("properties"):
        function["parameters"] = schema
    return tool | {"function": function}


def _plain_schema(schema: Any) -> dict[str, Any]:
    plain = {key: schema[key] for key in _PLAIN_KEYS if isinstance(schema, dict) and key in schema}
    if "properties" in plain:
        plain["properties"] = {name: _plain_schema(s) for name, s in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _plain_schema(plain["items"])
    if "anyOf" in plain:
        plain["anyOf"] = list(map(_plain_schema, plain["anyOf"]))
    return plain
