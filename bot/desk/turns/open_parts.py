"""Keeps which part of a question an answer left open, so that its gap is about that part."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.desk.turns.history import note_event
from bot.desk.turns.resolutions import IN_PART
from bot.desk.turns.turns import questions_of
from bot.records.tables import Event, Turn


def note_open_part(session: Session, turn: Turn, part: str) -> None:
    """Marks the turn as answered in part. Only its own words are kept, which are erased with it."""
    note_event(session, turn.id, IN_PART, text=part if _is_in(part, turn) else "")


def forget_open_part(session: Session, turn: Turn) -> None:
    """Drops the words of the open part if an edit has taken them out."""
    part = open_parts(session, [turn.id]).get(turn.id, "")
    if not _is_in(part, turn):
        session.execute(update(Event).filter_by(turn_id=turn.id, kind=IN_PART).values(text=""))


def open_parts(session: Session, ids: Sequence[str]) -> dict[str, str]:
    """Returns those of the turns that were answered in part, each with the open part if known."""
    noted = select(Event.turn_id, Event.text).where(Event.kind == IN_PART, Event.turn_id.in_(ids))
    return dict(session.execute(noted).all())


def open_questions(session: Session, ids: Sequence[str]) -> dict[str, str]:
    """Returns what each turn still asks: its open part, or else its whole question."""
    parts = open_parts(session, ids)
    return {id: parts.get(id) or text for id, text in questions_of(session, ids).items()}


def open_question(session: Session, turn: Turn) -> str:
    return open_questions(session, [turn.id])[turn.id]


def _is_in(part: str, turn: Turn) -> bool:
    return part.casefold().rstrip("?？.") in turn.text.casefold()
