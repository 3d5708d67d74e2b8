"""Records what happens to a turn after its first answer, as events in order."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.turns import states
from bot.desk.turns.resolutions import unset_resolution
from bot.records.tables import Event, Turn

FIRST_REPLY = "said"
"""The kind of event that keeps a reply once another text replaces it."""
VOTED = "voted"
"""The kind of event that dates a vote, and so tells which text it rated."""


def note_event(session: Session, turn_id: str, kind: str, actor: str = "", text: str = "") -> Event:
    event = Event(turn_id=turn_id, kind=kind, actor=actor, text=text)
    session.add(event)
    return event


def change_reply(session: Session, turn: Turn, kind: str, actor: str, text: str) -> None:
    """Replaces the reply, and keeps the first one in the turn's history."""
    kept = select(Event.number).where(Event.turn_id == turn.id, Event.kind == FIRST_REPLY)
    if session.scalar(kept.limit(1)) is None:
        is_first = not (turn.corrected or turn.draft in ("edited", "discarded"))
        note_event(session, turn.id, FIRST_REPLY, text=turn.reply if is_first else "")
    note_event(session, turn.id, kind, actor, text)
    states.replace_reply(session, turn, text)
    unset_resolution(session, turn.conversation, only="unhelpful")
