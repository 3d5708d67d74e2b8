"""Copies the records from SQLite to PostgreSQL, in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import JSON, MetaData, Table, func, select, text
from sqlalchemy.orm import Session

from bot.records.database import Records, RecordsError, lock_for_transaction
from bot.records.tables import Replica, now

_AT_A_TIME = 1000
_VERSION = "deskhand_version"
# Starting Deskhand on an empty database is enough to write to these.
_BOOKKEEPING = ("marks", "replicas", "channels", "jobs")
_ALIVE = timedelta(seconds=30)


class CannotMove(RecordsError):
    """The records can't be moved, and nothing in them was changed."""


@contextmanager
def copied_records(source: Records, target: Records) -> Iterator[dict[str, int]]:
    """Copies all tables and yields their counts of rows. It commits if the block ends well."""
    with source.transaction(writes=False) as old, target.transaction() as new:
        for setting in ("statement_timeout", "idle_in_transaction_session_timeout"):
            new.execute(text(f"SET LOCAL {setting} = 0"))
        lock_for_transaction(new, "migrate")  # No other Deskhand starts meanwhile.
        # Read from the databases, so that no table of a later migration can be overlooked.
        theirs, ours = _tables(old), _tables(new)
        if unknown := sorted(theirs.keys() - ours.keys()):
            raise CannotMove(f"Deskhand has no table {unknown[0]}. Drop it from {source.file}.")
        tables = [table for name, table in ours.items() if name in theirs]
        _check_unused(new, tables)
        yield {table.name: _copy(old, theirs[table.name], new, table) for table in tables}


def _tables(session: Session) -> dict[str, Table]:
    """Those that others refer to come first."""
    schema = MetaData()
    schema.reflect(session.connection())
    for table in schema.tables.values():
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type = JSON(none_as_null=column.nullable is True)
    return {table.name: table for table in schema.sorted_tables if table.name != _VERSION}


def _check_unused(session: Session, tables: list[Table]) -> None:
    for table in tables:
        if table.name not in _BOOKKEEPING and _count(session, table):
            raise CannotMove(
                f"The database at DATABASE_URL has rows in {table.name} already. "
                "Give an empty one, since two installations can't be merged."
            )
    if session.scalar(select(Replica.id).where(Replica.seen_at > now() - _ALIVE).limit(1)):
        raise CannotMove("A deskhand is serving from DATABASE_URL. Stop it, and wait 30 seconds.")


def _copy(old: Session, source: Table, new: Session, target: Table) -> int:
    new.execute(target.delete())
    rows = old.execute(select(source).execution_options(yield_per=_AT_A_TIME))
    for batch in rows.mappings().partitions():
        new.execute(target.insert(), [dict(row) for row in batch])
    if (expected := _count(old, source)) != (arrived := _count(new, target)):
        raise CannotMove(f"Of {expected:,} rows of {source.name}, {arrived:,} arrived.")
    if (column := target.autoincrement_column) is not None:
        # SQLite also remembers the numbers of deleted rows, which are never given out again.
        given = text("SELECT seq FROM sqlite_sequence WHERE name = :name")
        last = max(
            old.scalar(given, {"name": source.name}) or 0,
            new.scalar(select(func.max(column))) or 0,
        )
        sequence = func.pg_get_serial_sequence(target.name, column.name)
        new.execute(select(func.setval(sequence, last + 1, False)))
    return arrived


def _count(session: Session, table: Table) -> int:
    return session.scalar(select(func.count()).select_from(table)) or 0
