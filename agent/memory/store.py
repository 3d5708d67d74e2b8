"""Stores threads, customers' facts and cached answers, in SQLite or PostgreSQL."""

import json
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import create_checkpoint

from agent.memory.customers import Customers
from agent.memory.database import Database
from agent.memory.move import copy_memory

CACHED_ANSWERS = 5000
CACHE_SECONDS = 24 * 3600


class Memory:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.checkpointer = database.checkpointer
        self.customers = Customers(database)

    async def forget(self, thread: str) -> None:
        """Erases a thread, and the cached answers that were written for it."""
        await self.checkpointer.adelete_thread(thread)
        await self._database.run("DELETE FROM cached_answers WHERE thread = ?", (thread,))
        await self._database.scrub()

    async def rewrite(self, thread: str, change: Callable[[list[Any]], list[Any]]) -> bool:
        """Changes a thread's lines and drops its cached answers. Returns whether any changed.

        No turn may be running in the thread, since it would write the old words back.
        """
        await self._database.run("DELETE FROM cached_answers WHERE thread = ?", (thread,))
        config: RunnableConfig = {"configurable": {"thread_id": thread, "checkpoint_ns": ""}}
        if not (saved := await self.checkpointer.aget_tuple(config)):
            return False
        old = saved.checkpoint["channel_values"].get("lines", [])
        if (lines := change(old)) == old:
            return False
        new = create_checkpoint(saved.checkpoint, None, saved.metadata.get("step", 0))
        version = self.checkpointer.get_next_version(str(new["channel_versions"]["lines"]), None)
        new["channel_values"] = {**new["channel_values"], "lines": lines}
        new["channel_versions"] = {**new["channel_versions"], "lines": version}
        await self.checkpointer.aput(saved.config, new, saved.metadata, {"lines": version})
        await self.keep_latest(thread)
        await self._database.scrub()
        return True

    async def copy_to(self, other: "Memory") -> dict[str, int]:
        """Copies an SQLite memory. Returns each table's count of rows, or raises `NotCopied`."""
        return await copy_memory(self._database, other._database)

    async def evict(self, cache_key: str) -> None:
        await self._database.run("DELETE FROM cached_answers WHERE key = ?", (cache_key,))

    async def keep_latest(self, thread: str) -> None:
        await self._database.keep_latest(thread)

    async def cached(self, cache_key: str) -> dict[str, Any] | None:
        stored = await self._database.run(
            "SELECT answer FROM cached_answers WHERE key = ? AND stored > ?",
            (cache_key, time.time() - CACHE_SECONDS),
        )
        return dict(json.loads(stored)) if stored else None

    async def cache(self, cache_key: str, thread: str, answer: dict[str, Any]) -> None:
        now = time.time()
        await self._database.run(
            "INSERT INTO cached_answers VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE"
            " SET thread = excluded.thread, answer = excluded.answer, stored = excluded.stored",
            (cache_key, thread, json.dumps(answer), now),
        )
        await self._database.run(
            "DELETE FROM cached_answers WHERE stored < ? OR stored <="
            " (SELECT stored FROM cached_answers ORDER BY stored DESC LIMIT 1 OFFSET ?)",
            (now - CACHE_SECONDS, CACHED_ANSWERS),
        )


@asynccontextmanager
async def open_memory(location: Path | str) -> AsyncIterator[Memory]:
    """Opens the memory in an SQLite file, or at a postgresql:// URL."""
    opening: AbstractAsyncContextManager[Database]
    if isinstance(location, str) and re.match(r"postgres\S*://", location):
        from agent.memory.postgres import open_postgres

        opening = open_postgres(location)
    else:
        from agent.memory.sqlite import open_sqlite

        opening = open_sqlite(location)
    async with opening as database:
        yield Memory(database)
