"""The chat model, and what is done when it fails. Heavy: imported only when one is configured."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any

import openai
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from agent.config import ModelConfig
from agent.model.budget import (
    MOST_REPLY_TOKENS,
    REPLY_TOKENS,
    Completion,
    Meter,
    ModelFailed,
    ReplyCap,
)
from agent.model.dialect import Dialect, is_too_long, knows_no_tools, refusal_in
from agent.model.endpoint import Endpoint
from agent.model.faults import FAILURES, asked_wait, cause, timed_out

logger = logging.getLogger("agent.model")

OPENAI_URL = "https://api.openai.com/v1"
FAILURES_UNTIL_DOWN = 3
SLOW_FAILURE_SECONDS = 5
PROBE_SECONDS = (2, 5, 10, 20, 30)
# What a server refused is tried again after these, since servers get mended and models replaced.
NO_TOOLS_SECONDS = 60
DIALECT_SECONDS = 3600


class ChatModel:
    """Calls the model. While it is down, calls fail at once, and a probe waits for its return."""

    def __init__(self, config: ModelConfig, name: str) -> None:
        self._config = config
        self._http = openai.DefaultAsyncHttpxClient()
        options: dict[str, Any] = {} if config.base_url else {"store": False}
        self._endpoint = Endpoint(
            model=name,
            api_key=config.api_key or "none",
            # Left unset, these two are read from the environment, past our settings.
            base_url=config.base_url or OPENAI_URL,
            openai_proxy=None,
            # OpenAI's newer models reason with tools only through Responses; others lack it.
            use_responses_api=not config.base_url,
            reasoning_effort=config.reasoning_effort or None,
            timeout=config.seconds,
            max_retries=0,
            http_async_client=self._http,
            **options,
        )
        # The SDK imports these at first use, which would be on the event loop.
        _ = self._endpoint.root_async_client.chat, self._endpoint.root_async_client.responses
        self.down = False
        self.refuses_tools: bool | None = None
        """None until it has been offered some."""
        self._dialect = Dialect()
        self._cap = ReplyCap()
        self._dialect_until = self._no_tools_until = 0.0
        self._failures = 0
        self._probe: asyncio.Task[None] | None = None

    @property
    def takes_tools(self) -> bool:
        return time.monotonic() >= self._no_tools_until

    async def complete(
        self,
        messages: Sequence[BaseMessage],
        meter: Meter,
        tools: Sequence[dict[str, Any]] = (),
        reply_tokens: int = REPLY_TOKENS,
    ) -> Completion:
        """Returns the model's reply, expected within `reply_tokens`. Raises `ModelFailed`."""
        if self.down:
            raise ModelFailed("the model is down")
        if not meter.has_room:
            raise ModelFailed("the turn's budget is spent")
        started = time.monotonic()
        meter.calls += 1
        try:
            async with asyncio.timeout(min(self._config.seconds, meter.seconds_left)):
                cap = self._cap.choose(reply_tokens)
                reply, dialect = await self._negotiate(messages, tools, cap)
                if self._cap.note(reply, cap) and dialect.cap and cap < MOST_REPLY_TOKENS:
                    meter.count(reply)
                    meter.calls += 1
                    reply, dialect = await self._negotiate(messages, tools, MOST_REPLY_TOKENS)
                    self._cap.note(reply, MOST_REPLY_TOKENS)
        except FAILURES as error:
            self._note_failure(error, time.monotonic() - started, meter)
            raise ModelFailed(cause(error)) from error
        self._failures = 0
        meter.count(reply)
        try:
            return Completion.of(reply, dialect.images and _has_images(messages), dialect.tools)
        except ModelFailed as failure:
            logger.warning("The model failed: %s", failure)
            raise

    async def aclose(self) -> None:
        if self._probe:
            self._probe.cancel()
            await asyncio.wait([self._probe])
        await self._http.aclose()

    async def _negotiate(
        self, messages: Sequence[BaseMessage], tools: Sequence[dict[str, Any]], cap: int
    ) -> tuple[AIMessage, Dialect]:
        """Puts the request another way for as long as the server refuses it and there is one."""
        first = dialect = self._dialect if time.monotonic() < self._dialect_until else Dialect()
        has_results = any(message.type == "tool" for message in messages)
        refusals: list[str] = []
        while True:
            try:
                reply = await self._endpoint.ask(messages, tools, dialect, cap)
                break
            except FAILURES as error:
                refusals.append(refusal_in(error))
                other = dialect.after(
                    refusals[-1], bool(tools or has_results), _has_images(messages)
                )
                if not (refusals[-1] and other):
                    raise
                dialect = other
        if dialect != first and dialect.tools and dialect.images:
            self._learn(dialect, first)
        if not dialect.images:
            logger.warning("The model refused a request with images, and was asked without them")
        if tools and dialect.tools:
            self.refuses_tools = False
        elif tools:
            # A refusal later in a turn is about that turn, not about what the server can do.
            self._note_lost_tools(refusals, is_first_round=not has_results)
        return reply, dialect

    def _learn(self, dialect: Dialect, before: Dialect) -> None:
        self._dialect, self._dialect_until = dialect, time.monotonic() + DIALECT_SECONDS
        logger.info("The model's server needs requests in another form: %s", dialect)
        if before.reasons_with_tools and not dialect.reasons_with_tools:
            logger.warning("The model takes tools here only with reasoning off, so it drafts so")

    def _note_lost_tools(self, refusals: Sequence[str], is_first_round: bool) -> None:
        if is_first_round and any(map(knows_no_tools, refusals)):
            self.refuses_tools, self._no_tools_until = True, time.monotonic() + NO_TOOLS_SECONDS
            logger.warning("The model takes no tools. They are offered again in a minute.")
        else:
            why = "as too long" if is_too_long(refusals[-1]) else "with tools"
            logger.warning("The model refused one request %s, and was asked without tools", why)

    def _note_failure(self, error: Exception, seconds: float, meter: Meter) -> None:
        logger.warning("The model failed: %s", cause(error))
        if meter.calls > 1 and meter.seconds_left <= 0:  # It was hurried.
            return
        self._failures += 1
        keeps_failing = self._failures >= FAILURES_UNTIL_DOWN
        is_slow = seconds >= min(self._config.seconds, SLOW_FAILURE_SECONDS) * 0.9
        wait = asked_wait(error)
        # A refusal may be about one customer's message, so the probe decides.
        is_down = not refusal_in(error) and (timed_out(error) or is_slow or wait or keeps_failing)
        self.down |= bool(is_down)
        if (is_down or keeps_failing) and (not self._probe or self._probe.done()):
            self._probe = asyncio.create_task(self._await_return(wait))

    async def _await_return(self, first_wait: float) -> None:
        waits = iter(PROBE_SECONDS)
        await asyncio.sleep(first_wait or next(waits))
        while not await self._responds():
            self.down = True
            await asyncio.sleep(next(waits, PROBE_SECONDS[-1]))
        if self.down:
            logger.info("The model is back")
        self.down, self._failures = False, 0

    async def _responds(self) -> bool:
        try:
            async with asyncio.timeout(self._config.seconds):
                await self._negotiate([HumanMessage("Reply with OK.")], (), self._cap.choose(1))
        except FAILURES:
            return False
        return True


def _has_images(messages: Sequence[BaseMessage]) -> bool:
    return any(
        message.type == "human" and isinstance(message.content, list) for message in messages
    )
