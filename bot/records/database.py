"""Transactions on SQLite or PostgreSQL, off the event loop."""

import asyncio
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session
from sqlalchemy.sql import Executable

from bot.records.tables import Table

P = ParamSpec("P")
T = TypeVar("T")

_POSTGRES_OPTIONS = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 20}
_SQLITE_OUTAGES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


class RecordsError(Exception):
    """The database failed. The text names the cause and holds nothing that was being stored."""

    @classmethod
    def caused_by(cls, error: BaseException) -> "RecordsError":
        cause = error.orig if isinstance(error, DBAPIError) else error
        first_line = str(cause).partition("\n")[0]
        return cls(
            f"The database failed: {first_line}. Check that it is running (DATABASE_URL) "
            "and that its disk has room (DESKHAND_DATA)."
        )


def is_outage(error: BaseException) -> bool:
    """Whether a driver's own error says that its database is down, busy or full."""
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
    import psycopg

    return isinstance(error, psycopg.OperationalError)


class Records:
    def __init__(self, location: Path | str) -> None:
        """Opens an SQLite file or a PostgreSQL URL. Call `migrate` before anything else."""
        self.shared = isinstance(location, str)
        self.file = None if isinstance(location, str) else location
        self.engine = (
            _open_postgres(location, 8) if isinstance(location, str) else _open_sqlite(location)
        )
        self._writing_engine = self.engine.execution_options(deskhand_writes=True)
        # SQLite takes one writer at a time, and a queue is fairer than its sleeping retries.
        writers = 4 if self.shared else 1
        self._writers = ThreadPoolExecutor(writers, "records-write")
        self._unhurried = asyncio.Semaphore(writers)
        self._readers = ThreadPoolExecutor(2, "records-read")
        self.on_work: Callable[[str], None] = lambda key: None
        """Told of each key that a committed transaction left work in."""

    def migrate(self) -> None:
        from bot.records.migrations import upgrade

        with self.transaction() as session:
            lock_for_transaction(session, "migrate")
            upgrade(session.connection())

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[Session]:
        """Blocks. Rows stay readable after it ends."""
        engine = self._writing_engine if writes else self.engine
        with (
            wrap_database_errors(),
            Session(engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    async def write(
        self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        async with self._unhurried:
            return await self.write_urgently(work, *args, **kwargs)

    async def write_urgently(
        self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Passes the other writes that are waiting, for one that an acknowledgement waits on."""
        result, keys = await asyncio.get_running_loop().run_in_executor(
            self._writers, self._run, True, lambda session: work(session, *args, **kwargs)
        )
        for key in keys:
            self.on_work(key)
        return result

    async def read(
        self, work: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        result, _ = await asyncio.get_running_loop().run_in_executor(
            self._readers, self._run, False, lambda session: work(session, *args, **kwargs)
        )
        return result

    def _run(self, writes: bool, work: Callable[[Session], T]) -> tuple[T, set[str]]:
        with self.transaction(writes=writes) as session:
            return work(session), session.info.get("keys", set())

    def queue_engine(self) -> Engine:
        """Opens the engine for DBOS: on SQLite in a file of its own, as each has one writer."""
        url = self.engine.url
        if self.shared:
            engine = _open_postgres(url.render_as_string(hide_password=False), 5)
            event.listen(engine, "handle_error", _fail_to_connect)
            return engine
        path = Path(url.database or "").with_name("queue.sqlite")
        engine = create_engine(url.set(database=str(path)), connect_args={"timeout": 20})
        # The queue is rebuilt from the records, so its commits need not wait for the disk.
        pragmas = ("PRAGMA journal_mode=WAL", "PRAGMA synchronous=NORMAL", "PRAGMA foreign_keys=ON")
        event.listen(engine, "connect", partial(_set_up, pragmas))
        return engine

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        """A PostgreSQL lock among replicas, which ends with its holder's connection. Blocks."""
        with wrap_database_errors(), self.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            held = bool(connection.scalar(select(func.pg_try_advisory_lock(_lock_number(name)))))
            try:
                yield held
            finally:
                if held:
                    connection.invalidate()

    def close(self) -> None:
        self._writers.shutdown(wait=False, cancel_futures=True)
        self._readers.shutdown(wait=False, cancel_futures=True)
        self.engine.dispose()


def wake(session: Session, key: str) -> None:
    """Queues the work on a key's jobs and posts, once this transaction is committed."""
    session.info.setdefault("keys", set()).add(key)


def lock_for_transaction(session: Session, name: str) -> None:
    """Waits for other transactions that took this name. SQLite's writers take turns anyway."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(select(func.pg_advisory_xact_lock(_lock_number(name))))


def insert_new(session: Session, table: type[Table], **values: Any) -> bool:
    """Inserts a row, unless one with the same key is there. Returns whether it did."""
    statement = _insert_new(session.get_bind().dialect.name, table)
    return session.connection().execute(statement, values).first() is not None


@cache
def _insert_new(dialect: str, table: type[Table]) -> Executable:
    insert = postgresql.insert if dialect == "postgresql" else sqlite.insert
    return insert(table).on_conflict_do_nothing().returning(*table.__mapper__.primary_key)


def postgres_url(url: str) -> URL:
    """Hosts hand out `postgres://` and `postgresql://` alike."""
    return make_url(url).set(drivername="postgresql+psycopg")


def _lock_number(name: str) -> int:
    return zlib.crc32(f"deskhand:{name}".encode())


@contextmanager
def wrap_database_errors() -> Iterator[None]:
    """Raises what the database itself reports as `RecordsError`. A wrong query keeps its trace."""
    try:
        yield
    except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
        raise RecordsError.caused_by(error) from error


def _open_postgres(url: str, connections: int) -> Engine:
    engine = create_engine(
        postgres_url(url),
        connect_args=_POSTGRES_OPTIONS,
        pool_size=connections,
        max_overflow=0,
        pool_pre_ping=True,
        pool_timeout=10,
        hide_parameters=True,
    )
    event.listen(engine, "connect", partial(_set_up, ("SET statement_timeout = '60s'",)))
    return engine


def _open_sqlite(path: Path) -> Engine:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 20, "isolation_level": None},
        hide_parameters=True,
    )
    pragmas = ("PRAGMA journal_mode=WAL", "PRAGMA secure_delete=ON")
    event.listen(engine, "connect", partial(_set_up, pragmas))
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _fail_to_connect(context: ExceptionContext) -> None:
    """Raises an error that DBOS doesn't wait out, since its pauses would outlast the outage."""
    if context.connection is None and not context.is_pre_ping:
        raise RecordsError.caused_by(context.original_exception)


def _set_up(statements: tuple[str, ...], driver: Any, _record: object) -> None:
    for statement in statements:
        driver.execute(statement)
    driver.commit()


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns into a writer fails at once if another process wrote in between.
    writes = connection.get_execution_options().get("deskhand_writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
