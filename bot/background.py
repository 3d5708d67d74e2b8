"""Runs tasks that outlive the call that started them."""

import asyncio
import logging
from collections.abc import Awaitable
from typing import Any, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")


class Background:
    """A set of running tasks. To stay within `most`, check `full` or wait for room first."""

    def __init__(self, most: int, *, log_failures: bool = True) -> None:
        self._log_failures = log_failures
        self._most = most
        self._tasks: set[asyncio.Future[Any]] = set()

    @property
    def full(self) -> bool:
        return len(self._tasks) >= self._most

    def start(self, work: Awaitable[T]) -> asyncio.Future[T]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    async def wait_for_room(self) -> None:
        while self.full:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def finish(self, seconds: float) -> None:
        """Waits that long for the tasks to end, and cancels the rest."""
        try:
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=seconds)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _forget(self, task: asyncio.Future[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and self._log_failures:
            log.error("Background work failed: %s", describe(error))


def describe(error: BaseException) -> str:
    """Returns an error's first line only: a database's goes on to quote what it was storing."""
    return f"{type(error).__name__}: {error}".splitlines()[0]
