"""Each provider's departures from OpenAI's Chat Completions, as its docs and bug reports give them.

Where reports differ, the stricter rule is kept. None was compared with the live service.
"""

import json
import math
import re
import uuid

from tests.fakes.openai import Cut, FakeOpenAI, Status, text_of

REASONING_TOKENS = 3000


class Provider(FakeOpenAI):
    additions = ()
    """The fields, or kinds of content, that it takes beyond OpenAI's schema."""

    def __init__(self):
        super().__init__()
        self.issued = []
        """Every message with tool calls, as it was sent."""

    def completion(self, body, reply):
        completion = super().completion(body, reply)
        message = completion["choices"][0]["message"]
        self.amend(message)
        if "tool_calls" in message:
            self.issued.append(message)
        return completion

    def amend(self, message):
        pass

    def standard(self, body):
        def strip(part):
            if isinstance(content := part.get("content"), list):
                part["content"] = [p for p in content if p.get("type") not in self.additions]
            return {name: value for name, value in part.items() if name not in self.additions}

        return json.dumps(json.loads(body, object_hook=strip))

    def lost(self, body, part):
        """Whether a message with tool calls came back without the `part` that it was sent with."""
        issued = [part(message) for message in self.issued]
        return any(part(m) not in issued for m in body["messages"] if m.get("tool_calls"))


class OpenAI(Provider):
    """A reasoning model of the gpt-5.6 family, on Chat Completions and on Responses."""

    reasoning_tokens = REASONING_TOKENS

    def objection(self, body):
        if "input" in body:
            return self._responses_objection(body["input"])
        if "max_tokens" in body:
            return Status(
                400,
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
            )
        if "tools" in body and body.get("reasoning_effort") != "none":
            return Status(
                400,
                "Function tools with reasoning_effort are not supported for gpt-5.6 in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set "
                "reasoning_effort to 'none'.",
            )
        return None

    def _responses_objection(self, items):
        calls = [item for item in items if item.get("type") == "function_call"]
        sealed = [item.get("encrypted_content") for item in items]
        phases = [item.get("phase") for item in items]
        if calls and not ("sealed" in sealed and "commentary" in phases):
            return Status(400, "A function_call was provided without its required reasoning item.")
        return None

    def completion(self, body, reply):
        thought = min(body.get("max_completion_tokens", math.inf), self.reasoning_tokens)
        completion = super().completion(body, Cut("") if thought < self.reasoning_tokens else reply)
        for count in ("completion_tokens", "total_tokens"):
            completion["usage"][count] += thought
        return completion

    def response(self, body, reply):
        response = super().response(body, reply)
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
        text = {"type": "output_text", "text": "Let me look into that. ", "annotations": []}
        aside = {"type": "message", "id": "msg_0", "role": "assistant", "content": [text]}
        if body.get("max_output_tokens", math.inf) < self.reasoning_tokens:
            details = {"reason": "max_output_tokens"}
            return response | {"status": "incomplete", "incomplete_details": details, "output": []}
        for count in ("output_tokens", "total_tokens"):
            response["usage"][count] += self.reasoning_tokens
        for item in response["output"]:
            item |= {"phase": "final_answer"} if item["type"] == "message" else {}
        response["output"][:0] = [thought, aside | {"phase": "commentary"}]
        return response


class Azure(OpenAI):
    """A request's prompt and cap count against the quota as it arrives. Its minute never ends."""

    path = "/openai/v1"
    tokens_a_minute = math.inf

    def objection(self, body):
        if refusal := super().objection(body):
            return refusal
        read = sum(len(text_of(message)) for message in body["messages"]) // 4
        self.tokens_a_minute -= read + body.get("max_completion_tokens", 4096)
        return Status(429, "Token rate limit exceeded.") if self.tokens_a_minute < 0 else None


class Anthropic(Provider):
    def objection(self, body):
        if "tools" not in body and any(m["role"] == "tool" for m in body["messages"]):
            return Status(
                400, "Requests which include `tool_use` or `tool_result` blocks must define tools."
            )
        if any(not text_of(m).strip() and not m.get("tool_calls") for m in body["messages"]):
            return Status(400, "text content blocks must be non-empty")
        return None


class Gemini(Provider):
    path = "/v1beta/openai"
    additions = ("extra_content",)

    def amend(self, message):
        for number, call in enumerate(message.get("tool_calls", ())):
            call["id"] = ""
            if number == 0:
                call["extra_content"] = {"google": {"thought_signature": uuid.uuid4().hex}}

    def completion(self, body, reply):
        completion = super().completion(body, reply)
        completion["usage"]["total_tokens"] += REASONING_TOKENS
        return completion

    def objection(self, body):
        where = "tools[0].function_declarations[0].parameters"
        for schema in (tool["function"].get("parameters") for tool in body.get("tools", ())):
            if odd := re.search(r'"(\$\w+|additionalProperties|const)"', json.dumps(schema)):
                return Status(400, f"Unknown name {odd[0]} at '{where}': Cannot find field.")
            if schema is not None and not schema.get("properties"):
                return Status(400, f"{where}.properties: should be non-empty for OBJECT type")
        if self.lost(body, lambda message: message["tool_calls"][0].get("extra_content")):
            return Status(
                400, "Function call is missing a thought_signature in functionCall parts."
            )
        return None


class DeepSeek(Provider):
    path = ""
    additions = ("reasoning_content",)

    def amend(self, message):
        message["reasoning_content"] = f"The price may be $5. {uuid.uuid4().hex}"

    def objection(self, body):
        answers = [message for message in body["messages"] if message["role"] == "assistant"]
        lacks_it = "tools" in body and any("reasoning_content" not in m for m in answers)
        if lacks_it or self.lost(body, lambda message: message.get("reasoning_content")):
            return Status(
                400, "The `reasoning_content` in the thinking mode must be passed back to the API."
            )
        return None


class Mistral(Provider):
    additions = ("thinking",)

    def amend(self, message):
        thought = [{"type": "text", "text": f"The price may be $5. {uuid.uuid4().hex}"}]
        said = [{"type": "text", "text": message["content"]}] if message["content"] else []
        message["content"] = [{"type": "thinking", "thinking": thought}, *said]
        for call in message.get("tool_calls", ()):
            call["id"] = uuid.uuid4().hex[:9]
            del call["type"]

    def objection(self, body):
        known = {"model", "messages", "stream", "max_tokens", "tools", "reasoning_effort"}
        known |= {"role", "content", "tool_calls", "tool_call_id"}
        if odd := {key for part in (body, *body["messages"]) for key in part} - known:
            return Status(422, f"extra_forbidden: {odd}: Extra inputs are not permitted")
        ids = [m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"]
        if not all(re.fullmatch("[a-zA-Z0-9]{9}", id) for id in ids):
            return Status(400, "Tool call id must be a-z, A-Z, 0-9, with a length of 9.")
        if "tool user" in " ".join(message["role"] for message in body["messages"]):
            return Status(400, "Unexpected role 'user' after role 'tool'")
        if self.lost(body, lambda message: message["content"]):
            return Status(400, "The thinking chunk was not sent back.")
        return None


class OpenRouter(Provider):
    path = "/api/v1"
    additions = ("reasoning_details",)
    fails_midway = False

    def amend(self, message):
        detail = {"type": "reasoning.encrypted", "data": uuid.uuid4().hex, "id": None}
        message["reasoning_details"] = [detail]

    def completion(self, body, reply):
        completion = super().completion(body, reply)
        if self.fails_midway:
            error = {"code": 502, "message": "Provider disconnected"}
            completion["choices"][0] |= {"finish_reason": "error", "error": error}
        return completion

    def objection(self, body):
        if self.lost(body, lambda message: message.get("reasoning_details")):
            return Status(400, "Provider returned error")
        return None


class Ollama(Provider):
    """It reads only `max_tokens`, and cuts a prompt to its context without a word."""

    context = 16384

    def completion(self, body, reply):
        completion = super().completion(body, reply)
        usage = completion["usage"]
        usage["prompt_tokens"] = min(usage["prompt_tokens"], self.context)
        usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"]
        return completion

    def objection(self, body):
        return _broken_arguments(body)


class Vllm(Provider):
    context = 8192

    def objection(self, body):
        read = sum(len(text_of(message)) for message in body["messages"]) // 4
        cap = body.get("max_completion_tokens") or body.get("max_tokens") or 0
        if read + cap > self.context:
            large = f"'max_tokens' or 'max_completion_tokens' is too large: {cap}. " * bool(cap)
            return Status(
                400,
                f"{large}This model's maximum context length is {self.context} tokens and your "
                f"request has {read} input tokens.",
            )
        return _broken_arguments(body)


def _broken_arguments(body):
    try:
        for message in body["messages"]:
            for call in message.get("tool_calls", ()):
                json.loads(call["function"]["arguments"])
    except ValueError:
        return Status(400, "invalid tool call arguments")
    return None


PROVIDERS = (OpenAI, Azure, Anthropic, Gemini, DeepSeek, Mistral, OpenRouter, Ollama, Vllm)
