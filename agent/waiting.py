"""Lets the oldest questions compute first."""

import asyncio
from bisect import insort
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from operator import itemgetter


class OldestFirst:
    """A semaphore that admits the oldest question first.

    With equal shares a backlog would all finish late, and a restart would waste all its work.
    """

    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._waiting: list[tuple[float, asyncio.Event]] = []

    @asynccontextmanager
    async def hold(self, asked_at: float) -> AsyncIterator[None]:
        called = asyncio.Event()
        insort(self._waiting, (asked_at, called), key=itemgetter(0))
        try:
            self._call_next()
            await called.wait()
            yield
        finally:
            if called.is_set():
                self._free += 1
                self._call_next()
            else:
                self._waiting.remove((asked_at, called))

    def _call_next(self) -> None:
        if self._free and self._waiting:
            self._free -= 1
            self._waiting.pop(0)[1].set()
