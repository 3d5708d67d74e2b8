"""Memory in PostgreSQL, shared by replicas."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.store.postgres.aio import AsyncPostgresStore
from psycopg import AsyncConnection, OperationalError
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from agent.memory.database import CACHE_SCHEMA

Pool = AsyncConnectionPool[AsyncConnection[DictRow]]
SET_UP_LOCK = 0x6465736B6D656D
SECONDS = 10
_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "row_factory": dict_row,
    "prepare_threshold": None,
    "connect_timeout": SECONDS,
    "tcp_user_timeout": 3 * SECONDS * 1000,
}


class PostgresDatabase:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.checkpointer = AsyncPostgresSaver(pool)
        self.store = AsyncPostgresStore(pool)

    async def run(self, statement: str, values: Sequence[object] = ()) -> Any:
        async with self._pool.connection() as connection:
            cursor = await connection.execute(statement.replace("?", "%s"), values)
            row = await cursor.fetchone() if cursor.description else None
        return next(iter(row.values())) if row else None

    async def keep_latest(self, thread: str) -> None:
        await self.checkpointer.aprune([thread], strategy="keep_latest")

    async def scrub(self) -> None:
        """Does nothing, since autovacuum removes dead rows."""


@asynccontextmanager
async def open_postgres(url: str) -> AsyncIterator[PostgresDatabase]:
    url = re.sub(r"^postgres\w*(\+\w+)?://", "postgresql://", url)
    await _set_up(url)

    async def check(connection: AsyncConnection[DictRow]) -> None:
        try:
            await pool.check_connection(connection)
        except OperationalError:
            # After a restart all are dead, and the pool would back off between each of them.
            await pool.drain()
            raise

    pool: Pool = AsyncConnectionPool(
        url,
        kwargs=_OPTIONS,
        min_size=1,
        max_size=4,
        timeout=SECONDS,
        reconnect_timeout=SECONDS / 2,
        check=check,
        open=False,
    )
    async with pool:
        yield PostgresDatabase(pool)


async def _set_up(url: str) -> None:
    connection: AsyncConnection[Any] = await AsyncConnection.connect(url, **_OPTIONS)
    async with connection, asyncio.timeout(120):
        # Polled: CREATE INDEX CONCURRENTLY would deadlock with a replica that waits for the lock.
        lock = "SELECT WHERE pg_try_advisory_lock(%s)"
        while not (await connection.execute(lock, (SET_UP_LOCK,))).rowcount:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await AsyncPostgresSaver(connection).setup()
        await AsyncPostgresStore(connection).setup()
        for statement in CACHE_SCHEMA:
            await connection.execute(statement)
