"""Runs the admin's SQL lookups, read-only and with bound parameters."""

import asyncio
import logging
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine, make_url, text
from sqlalchemy.exc import SQLAlchemyError

from agent.config import SqlLookup
from agent.tools.tool import (
    NO_ROWS,
    Result,
    Tool,
    ToolFailed,
    argument,
    bound_arguments,
    text_parameters,
)
from agent.types import Question

logger = logging.getLogger(__name__)

LONGEST_VALUE = 500


class Lookup:
    def __init__(self, config: SqlLookup) -> None:
        """Raises `ValueError` for a lookup that can never work."""
        self.name = config.name
        self._config = config
        self._query = text(config.query)
        self._filled = {
            name: description
            for name, description in config.parameters.items()
            if name != config.asker_parameter
        }
        declared = {*self._filled, config.asker_parameter, config.account_parameter} - {""}
        if mismatched := declared ^ set(self._query.compile().params):
            raise ValueError(
                f"lookup {self.name!r}: {', '.join(sorted(mismatched))} must stand both in `query`"
                " (as :name) and in `parameters` or `asker_parameter`"
            )
        self._engine = _engine(config)
        # Threads of its own: a stalled database must not hold up searches.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="lookup")

    def tool(self, question: Question) -> Tool:
        async def run(arguments: Mapping[str, Any]) -> Result:
            values = {name: argument(arguments, name) for name in self._filled}
            rows = await self._look_up(values | bound_arguments(self._config, question))
            return Result.cited_as(self.name, rows) if rows else Result(NO_ROWS)

        parameters, is_personal = text_parameters(self._filled), bool(self._config.asker_parameter)
        return Tool(self.name, self._config.description, parameters, run, is_personal)

    async def check(self) -> str:
        """Runs the query on placeholders. Raises `ToolFailed`, with words for the admin."""
        # Only NULL suits every type in PostgreSQL, and SQLite refuses it as a LIMIT.
        placeholder = "0" if self._engine.dialect.name == "sqlite" else None
        try:
            await self._run(dict.fromkeys(self._query.compile().params, placeholder))
        except TimeoutError:
            raise ToolFailed("It took too long. Check its database, or raise `seconds`.") from None
        except (SQLAlchemyError, ValueError) as error:
            said = str(getattr(error, "orig", None) or error).partition("\n")[0]
            raise ToolFailed(f"{said}. Check its `query` and `database`.") from None
        return "Its query runs."

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _look_up(self, values: dict[str, str]) -> str:
        try:
            return await self._run(values)
        except TimeoutError:
            raise ToolFailed("the lookup took too long") from None
        except (SQLAlchemyError, ValueError) as error:
            # The driver's text may repeat the values, so only its kind is told.
            cause = getattr(error, "orig", None) or error
            kind = getattr(cause, "sqlite_errorname", type(cause).__name__)
            logger.warning("Lookup %s failed (%s): check its query and database", self.name, kind)
            raise ToolFailed("the lookup failed") from None

    async def _run(self, values: Mapping[str, str | None]) -> str:
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(self._config.seconds):
            return await loop.run_in_executor(self._threads, self._rows, values)

    def _rows(self, values: Mapping[str, str | None]) -> str:
        limit = self._config.rows
        with self._engine.connect() as connection:
            _restrain(connection, self._config.seconds)
            streaming = connection.execution_options(stream_results=True)
            with streaming.execute(self._query, values) as result:
                rows = result.mappings().fetchmany(limit + 1)
        lines = [
            "; ".join(f"{column}: {str(value)[:LONGEST_VALUE]}" for column, value in row.items())
            for row in rows[:limit]
        ]
        return "\n".join(lines + ["(more rows not shown)"] * (len(rows) > limit))


def _engine(config: SqlLookup) -> Engine:
    try:
        url = make_url(config.database.replace("postgres://", "postgresql://", 1))
        if url.get_backend_name() == "sqlite":
            path = (url.database or "").removeprefix("file:")
            url = url.set(database=f"file:{path}", query={"mode": "ro", "uri": "true"})
            return create_engine(url, poolclass=NullPool, connect_args={"timeout": config.seconds})
        if url.get_backend_name() == "postgresql":
            url = url.set(drivername="postgresql+psycopg")
            options = {"connect_timeout": max(2, round(config.seconds))}
            return create_engine(url, poolclass=NullPool, connect_args=options)
    except SQLAlchemyError:
        pass
    raise ValueError(
        f"lookup {config.name!r}: `database` must be a sqlite:/// or postgresql:// URL"
    )


def _restrain(connection: Connection, seconds: float) -> None:
    """The database itself refuses to write, and stops the query when its time is up."""
    if connection.dialect.name == "sqlite":
        deadline = time.monotonic() + seconds
        driver: Any = connection.connection.driver_connection
        driver.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        connection.exec_driver_sql("PRAGMA query_only = ON")
    else:
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {max(1, int(seconds * 1000))}")
