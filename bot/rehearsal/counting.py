"""Counts each question's calls to the model, and notices those that failed.

The desk makes do when a call fails, and quotes the docs. Such a reply must get no grade.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from langchain_core.messages import BaseMessage

from agent.model.budget import Completion, Meter, ModelFailed
from bot.rehearsal.rows import Use

if TYPE_CHECKING:
    from agent.model.client import ChatModel


@dataclass
class _Count:
    use: Use = field(default_factory=Use)
    failure: ModelFailed | None = None


_count: ContextVar[_Count] = ContextVar("count")


@contextmanager
def counting() -> Iterator[Use]:
    """Gives what this task asks of `CountedModel`s. Raises `ModelFailed` at the end if one did."""
    _count.set(count := _Count())
    yield count.use
    if count.failure:
        raise count.failure


@dataclass(frozen=True)
class CountedModel:
    _model: "ChatModel"

    def __getattr__(self, name: str) -> object:
        return getattr(self._model, name)

    async def complete(
        self, messages: Sequence[BaseMessage], meter: Meter, *more: Any, **options: Any
    ) -> Completion:
        count, had_room = _count.get(), meter.has_room
        calls, read, written = meter.calls, meter.input_tokens, meter.output_tokens
        try:
            return await self._model.complete(messages, meter, *more, **options)
        except ModelFailed as failure:
            if had_room:  # A turn that spends its budget would do so when serving, too.
                count.failure = count.failure or failure
            raise
        finally:
            count.use.calls += meter.calls - calls
            count.use.input_tokens += meter.input_tokens - read
            count.use.output_tokens += meter.output_tokens - written
