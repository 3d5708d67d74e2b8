"""Runs the work that a request starts, so that it goes on if the caller hangs up."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from fastapi import HTTPException

from bot.background import Background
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
        self._background = Background(AT_ONCE, log_failures=False)
        self._anonymous = Background(AT_ONCE, log_failures=False)
        self._stopping = False

    async def wait_until_open(self) -> None:
        for _ in range(int(_OPENING_SECONDS / _LOOK_SECONDS)):
            if self._desk.taking_work or self._stopping:
                return
            await asyncio.sleep(_LOOK_SECONDS)
        raise HTTPException(503, "Deskhand is starting or stopping. See /readyz.", _RETRY)

    def start(
        self, job: Callable[[], Awaitable[T]], *, anonymous: bool = False
    ) -> asyncio.Future[T]:
        """Starts a job. Anonymous callers are counted apart, so they can't lock the others out."""
        background = self._anonymous if anonymous else self._background
        if self._stopping:
            raise HTTPException(503, _STOPPING, _RETRY)
        if background.full:
            raise HTTPException(429, f"{AT_ONCE} requests are in work already.", _RETRY)
        return background.start(job())

    async def finish(self, task: asyncio.Future[T]) -> T:
        await asyncio.wait([task])
        if task.cancelled():
            raise HTTPException(503, _STOPPING, _RETRY)
        return task.result()

    async def run(self, job: Callable[[], Awaitable[T]]) -> T:
        return await self.finish(self.start(job))

    async def stop(self, seconds: float) -> None:
        """Waits that long for the work in hand. Callers of the rest are told to try again."""
        self._stopping = True
        await asyncio.gather(self._background.finish(seconds), self._anonymous.finish(seconds))
