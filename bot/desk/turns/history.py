"""Records what happens to a turn after its first answer, as events in order."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.turns import states
from bot.desk.turns.clocks import check_clock, stop_clock
from bot.desk.turns.resolutions import unset_resolution
from bot.records.jobs import add_job
from bot.records.tables import Event, Turn, now

FIRST_REPLY = "said"
"""The kind of event that keeps a reply once another text replaces it."""
VOTED = "voted"
"""The kind of event that dates a vote, and so tells which text it rated."""
BAD_RATING = "not good"
"""The text of the event in which a customer says that a hand-off went badly."""
_CONFIRMATIONS = ("solved", "solved_by_staff", "solved_by_community", "solved_alone")
_BEAR_ON_SOLVED = (*_CONFIRMATIONS, VOTED, "resolved", "rated", "rejected", "corrected")
_BEAR_ON_THE_ANSWER = (
    *("staff_wrote", "replied", "edited", "solved_by_community"),
    *("resolved", "rated", "rejected"),
)
_REPLIES = (
    *("staff_wrote", "replied", "sent", "edited", "corrected", "action_approved"),
    *("action_declined", "followed_up", "notice", "all_clear"),
    *("workaround", "fixed", "added", "not_planned"),
)
"""The kinds of event in which a person at the company answers the customer."""
_STILL_TYPING = timedelta(seconds=3)


def note_event(session: Session, turn_id: str, kind: str, actor: str = "", text: str = "") -> Event:
    event = Event(turn_id=turn_id, kind=kind, actor=actor, text=text)
    session.add(event)
    if (turn := session.get(Turn, turn_id)) is None:
        return event
    if kind in _BEAR_ON_SOLVED:
        mark_solved_later(session, turn)
    if kind in _BEAR_ON_THE_ANSWER:
        suggest_later(session, turn)
    if kind in _REPLIES:
        stop_clock(session, turn, turn.sent_at if kind == "staff_wrote" else now())
    elif turn.account:
        check_clock(session, turn)
    return event


def suggest_later(session: Session, turn: Turn) -> None:
    """Schedules the job that may suggest people's replies in its conversation as an answer."""
    if turn.channel and not turn.erased:
        at = now() + _STILL_TYPING
        add_job(session, "suggest answer", turn.conversation, key="suggestions", at=at)


def mark_solved_later(session: Session, turn: Turn) -> None:
    """Schedules the job that sets or removes the solved tag of the turn's thread."""
    if turn.channel and turn.thread and not turn.direct:
        add_job(session, "mark solved", turn.conversation, key="solved")


def change_reply(session: Session, turn: Turn, kind: str, actor: str, text: str) -> None:
    """Replaces the reply, and keeps the first one in the turn's history."""
    kept = select(Event.number).where(Event.turn_id == turn.id, Event.kind == FIRST_REPLY)
    if session.scalar(kept.limit(1)) is None:
        is_first = not (turn.corrected or turn.draft in ("edited", "discarded"))
        note_event(session, turn.id, FIRST_REPLY, text=turn.reply if is_first else "")
    note_event(session, turn.id, kind, actor, text)
    states.replace_reply(session, turn, text)
    unset_resolution(session, turn.conversation, only="unhelpful")
