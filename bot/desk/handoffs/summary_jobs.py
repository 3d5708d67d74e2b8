"""Decides when the model is asked for a hand-off's summary."""

from datetime import timedelta

from sqlalchemy.orm import Session

from bot.desk.handoffs import cards
from bot.records.jobs import add_job, one_of
from bot.records.tables import Handoff, now

_MOST_SUMMARIES = 8
"""The most model calls for one hand-off's summary, counting failures and rewrites."""
_SUMMARIES_AT_ONCE = 4


def wants_summary(handoff: Handoff) -> bool:
    """Whether a summary would still help staff, and the model has tries left."""
    joined_an_outage = handoff.label == cards.OUTAGE and handoff.card != handoff.id
    is_over = handoff.first_reply_at or handoff.resolved_at or handoff.erased_because
    return not (joined_an_outage or is_over) and handoff.summary_attempts < _MOST_SUMMARIES


def ask_for_summary(session: Session, handoff: Handoff, seconds: float = 0.0) -> None:
    """Schedules the model's summary of a hand-off, unless it is to get no more."""
    if wants_summary(handoff):
        key = one_of(_SUMMARIES_AT_ONCE, "summary", handoff.id)
        add_job(session, "summary", handoff.id, key=key, at=now() + timedelta(seconds=seconds))
