"""Work that a request starts, and that goes on if its caller hangs up."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from fastapi import HTTPException

from bot.desk.desk import Desk

T = TypeVar("T")

AT_ONCE = 128
_OPENING_SECONDS = 5.0
_LOOK_SECONDS = 0.05
_RETRY = {"Retry-After": "5"}
_STOPPING = "Deskhand is stopping. Try again in a moment."


class Work:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._tasks: set[asyncio.Task[Any]] = set()
        self._stopping = False

    async def wait_until_open(self) -> None:
        for _ in range(int(_OPENING_SECONDS / _LOOK_SECONDS)):
            if self._desk.taking_work or self._stopping:
                return
            await asyncio.sleep(_LOOK_SECONDS)
        raise HTTPException(503, "Deskhand is starting or stopping. See /readyz.", _RETRY)

    def start(self, job: Callable[[], Awaitable[T]]) -> asyncio.Task[T]:
        if self._stopping:
            raise HTTPException(503, _STOPPING, _RETRY)
        if len(self._tasks) >= AT_ONCE:
            raise HTTPException(429, f"{AT_ONCE} requests are in work already.", _RETRY)
        task = asyncio.ensure_future(job())
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def finish(self, task: asyncio.Task[T]) -> T:
        await asyncio.wait([task])
        if task.cancelled():
            raise HTTPException(503, _STOPPING, _RETRY)
        return task.result()

    async def run(self, job: Callable[[], Awaitable[T]]) -> T:
        return await self.finish(self.start(job))

    async def stop(self, seconds: float) -> None:
        """Callers whose work takes longer than that are told to try again."""
        self._stopping = True
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        for task in self._tasks:
            task.cancel()

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # There may be no caller left to hear of it.
