"""Remembers look-ups for a while; callers who come together share one request."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class LookupCache(Generic[T]):
    def __init__(
        self, look_up: Callable[[str], Coroutine[Any, Any, T]], seconds: float, size: int = 1
    ) -> None:
        self._look_up = look_up
        self._seconds = seconds
        self._size = size
        self._entries: dict[str, tuple[float, asyncio.Task[T]]] = {}

    async def get(self, key: str) -> T:
        expires, task = self._entries.get(key, (0.0, None))
        if task is None or (task.done() and (_failed(task) or expires < time.monotonic())):
            task = asyncio.create_task(self._look_up(key))
            # Marks a failure as seen even if every caller has given up.
            task.add_done_callback(_failed)
            self._entries.pop(key, None)
            self._entries[key] = (time.monotonic() + self._seconds, task)
            if len(self._entries) > self._size:
                del self._entries[next(iter(self._entries))]
        return await asyncio.shield(task)


def _failed(task: asyncio.Task[Any]) -> bool:
    return task.cancelled() or task.exception() is not None
