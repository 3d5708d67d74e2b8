"""Erases and exports personal data by what each column declares in `tables.py`."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import Column, delete, or_, select, union
from sqlalchemy.orm import Session

from bot.records.tables import ContextMessage, Holds, Table, Turn, UtcTime

_ERASED: tuple[Holds, ...] = ("author", "actor", "words", "detail", "notes", "derived")


def columns(table: type[Table], *kinds: Holds) -> list[Column[Any]]:
    """Returns the table's columns that are declared as one of those kinds."""
    return [column for column in table.__mapper__.columns if column.info.get("holds") in kinds]


def _tables() -> list[type[Table]]:
    return sorted((mapper.class_ for mapper in Table.registry.mappers), key=str)


def _declared(kind: Holds) -> Iterator[tuple[type[Table], Column[Any]]]:
    return ((table, column) for table in _tables() for column in columns(table, kind))


def anonymise(row: Table, **kept: object) -> None:
    """Empties a row's personal columns, except that those in `kept` get the values given."""
    for column in columns(type(row), *_ERASED):
        value = kept[column.key] if column.key in kept else _empty(column, getattr(row, column.key))
        setattr(row, column.key, value)


def _empty(column: Column[Any], value: Any) -> object:
    if column.nullable:
        return None
    if isinstance(value, datetime):  # The day stays, for the figures.
        return value.replace(hour=0, minute=0, second=0, microsecond=0)
    if column.primary_key:  # As of a vote, which still counts.
        return uuid4().hex
    return value and column.info.get("stand_in", type(value)())


def erase_rows_of(session: Session, turn_ids: Collection[str]) -> None:
    """Deletes the rows that belong to those turns."""
    for table, turn_id in _declared("turn"):
        if not table.has_own_erasure:
            session.execute(delete(table).where(turn_id.in_(turn_ids)))


def erase_person(session: Session, user: str) -> None:
    """Deletes the rows that a person wrote, and takes their id off what they did."""
    for table, author in _declared("author"):
        if not table.has_own_erasure:
            session.execute(delete(table).where(author == user))
    for table, actor in _declared("actor"):
        for row in session.scalars(select(table).where(actor == user).with_for_update()).all():
            setattr(row, actor.key, _empty(actor, user))


def erase_rows_before(session: Session, moment: datetime) -> None:
    """Deletes the rows that have an author and a time of their own, if that is earlier."""
    for table, since in _declared("since"):
        has_author = (author != "" for author in columns(table, "author"))
        session.execute(delete(table).where(since < moment, *has_author))


def clean_rows_of(session: Session, turn_ids: Collection[str], clean: Callable[[str], str]) -> None:
    """Applies `clean` to the words and notes in the rows that belong to those turns."""
    for table, turn_id in _declared("turn"):
        if table is not Turn and (texts := columns(table, "words", "notes")):
            for row in session.scalars(select(table).where(turn_id.in_(turn_ids))).all():
                for column in texts:
                    setattr(row, column.key, cleaned(getattr(row, column.key), clean))


def cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    """Returns a text or JSON value with `clean` applied to each of its parts."""
    if isinstance(value, dict):
        return {name: cleaned(part, clean) for name, part in value.items()}
    if isinstance(value, list):
        return [cleaned(part, clean) for part in value]
    return value if (text := clean(str(value))) == str(value) else text


def everyone(session: Session) -> Collection[str]:
    """Returns the ids of all the people whom the records name."""
    ids = (select(column) for table in _tables() for column in columns(table, "author", "actor"))
    return session.scalars(union(*ids)).all()


def export_person(session: Session, user: str) -> dict[str, Any]:
    """Returns, by table, a person's own rows and the bare facts of those that they acted on."""
    by_a_form = select(ContextMessage.id).where(ContextMessage.author == user)
    turns = select(Turn.id).where((Turn.author == user) | Turn.id.in_(by_a_form)).correlate(None)
    own, acted_on = {}, {}
    for table in _tables():
        theirs = [column == user for column in columns(table, "author")]
        theirs += [column.in_(turns) for column in columns(table, "turn")]
        if theirs and columns(table, "words", "detail"):
            shown = columns(table, "turn", "since", "words", "detail", "fact")
            own[table.__tablename__] = _export(session, table, theirs, shown)
        if acted := [column == user for column in columns(table, "actor")]:
            acted_on[table.__tablename__] = _export(session, table, acted, columns(table, "fact"))
    return {"actions": own.pop("proposals"), "records": own, "acted_on": acted_on}


def _export(
    session: Session, table: type[Table], any_of: list[Any], shown: list[Column[Any]]
) -> list[dict[str, Any]]:
    oldest_first = (column for column in shown if isinstance(column.type, UtcTime))
    rows = session.scalars(select(table).where(or_(*any_of)).order_by(*oldest_first))
    return [
        {c.key: _as_json(getattr(row, c.key)) for c in shown if c.key not in row.withheld()}
        for row in rows
    ]


def _as_json(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else value
