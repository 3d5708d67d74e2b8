"""What the memory needs from SQLite or PostgreSQL."""

from collections.abc import Sequence
from typing import Any, Protocol

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore

CACHE_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS cached_answers (key TEXT PRIMARY KEY, thread TEXT NOT NULL,"
    " answer TEXT NOT NULL, stored DOUBLE PRECISION NOT NULL)",
    "CREATE INDEX IF NOT EXISTS cached_answers_stored ON cached_answers (stored)",
)


class Database(Protocol):
    @property
    def checkpointer(self) -> BaseCheckpointSaver[str]: ...

    @property
    def store(self) -> BaseStore: ...

    async def run(self, statement: str, values: Sequence[object] = ()) -> Any:
        """Runs SQL with `?` placeholders. Returns the first row's first column, if any."""

    async def keep_latest(self, thread: str) -> None:
        """Deletes all of a thread's checkpoints but the last."""

    async def scrub(self) -> None:
        """Leaves as little of deleted rows on disk as the database allows."""
