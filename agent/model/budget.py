"""What a turn has spent, and what a call to the model gives."""

import time
from collections import deque
from dataclasses import dataclass

from langchain_core.messages import AIMessage, ToolCall

from knowledge.text.sentences import split_sentences

MOST_MODEL_CALLS = 7
MOST_TOKENS = 60_000
MOST_CALLS_AT_ONCE = 5
REPLY_TOKENS = 1024
MOST_REPLY_TOKENS = 8192
_FIRST_REASONING_TOKENS = 3072
_REPLIES_REMEMBERED = 30


class ModelFailed(Exception):
    """A call to the model failed. The text is the cause and its remedy."""


class Meter:
    """Counts a turn's calls, tokens and time against its budget."""

    def __init__(self, seconds: float) -> None:
        self.started = time.monotonic()
        self._deadline = self.started + seconds
        self.calls = self.input_tokens = self.output_tokens = 0

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def has_room(self) -> bool:
        tokens = self.input_tokens + self.output_tokens
        return self.calls < MOST_MODEL_CALLS and tokens < MOST_TOKENS and self.seconds_left > 0

    def count(self, reply: AIMessage) -> None:
        if usage := reply.usage_metadata:
            self.input_tokens += usage["input_tokens"]
            self.output_tokens += _written(reply)


class ReplyCap:
    """Chooses a reply's limit from what the model has lately written, reasoning included.

    Azure counts the limit against the account's tokens a minute, however short the reply is.
    """

    def __init__(self) -> None:
        self._lately: deque[int] = deque(maxlen=_REPLIES_REMEMBERED)

    def choose(self, reply_tokens: int) -> int:
        spare = 2 * max(self._lately) if self._lately else _FIRST_REASONING_TOKENS
        return min(reply_tokens + spare, MOST_REPLY_TOKENS)

    def note(self, reply: AIMessage, cap: int) -> bool:
        """Notes a reply's length. Returns whether this cap, not a full context, cut it short."""
        written = _written(reply)
        hit_cap = _is_cut(reply) and (2 * written >= cap or not (written and reply.text))
        self._lately.append(cap if hit_cap else written)
        return hit_cap


def _written(reply: AIMessage) -> int:
    if not (usage := reply.usage_metadata):
        return 0
    # Some servers count reasoning, which is paid for, only in the total.
    return max(usage["output_tokens"], usage["total_tokens"] - usage["input_tokens"])


def _ending(reply: AIMessage) -> str | None:
    details = reply.response_metadata
    reason: str | None = details.get("incomplete_details", {}).get("reason")
    return reason or details.get("finish_reason")


def _is_cut(reply: AIMessage) -> bool:
    is_incomplete = reply.response_metadata.get("status") == "incomplete"
    ending = _ending(reply)
    return ending in ("length", "model_length") or (is_incomplete and ending != "content_filter")


@dataclass(frozen=True)
class Completion:
    text: str
    message: AIMessage
    """To be sent back with its calls' results: servers check that their reasoning returns."""
    saw_images: bool
    took_tools: bool
    """False if the server refused the request until tools were left out."""

    @property
    def calls(self) -> list[ToolCall]:
        return self.message.tool_calls

    @classmethod
    def of(cls, reply: AIMessage, saw_images: bool, took_tools: bool) -> "Completion":
        """Reads a reply. Raises `ModelFailed` if it was stopped before it said anything."""
        # Broken arguments become none, so that the tool can say what it is missing.
        broken = [
            ToolCall(name=call["name"] or "unnamed", args={}, id=call["id"])
            for call in reply.invalid_tool_calls
        ]
        calls = [*reply.tool_calls, *broken][:MOST_CALLS_AT_ONCE]
        content, text = reply.content, str(reply.text)
        if isinstance(content, list):
            ids = [None, *(call["id"] for call in calls)]
            content = [p for p in content if isinstance(p, dict) and p.get("call_id") in ids]
            # Commentary is what a model says while it works.
            said = [p for p in content if isinstance(p, str) or p.get("phase") != "commentary"]
            text = str(AIMessage(said).text)
        if _ending(reply) == "content_filter":
            raise ModelFailed("the provider's content filter stopped the reply")
        if _is_cut(reply):
            if not (text.strip() or calls):
                raise ModelFailed(
                    "it used up its tokens before it answered; set DESKHAND_REASONING_EFFORT=low"
                )
            # Half a sentence may say the opposite of the whole.
            text = "".join(split_sentences(f"{text} …")[:-1])
        update = {"content": content, "tool_calls": calls, "invalid_tool_calls": []}
        return cls(text, reply.model_copy(update=update), saw_images, took_tools)
