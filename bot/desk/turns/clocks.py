"""Starts and stops the clock of an account's time to first reply, in business hours."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.policy import Policy
from bot.records.jobs import add_job, drop_job, subjects
from bot.records.tables import Turn

IS_RUNNING = Turn.id.in_(subjects("reply clock"))
"""Its clock runs. A conversation has one such turn at most."""


def start_clock(session: Session, policy: Policy, turn: Turn, at: datetime) -> None:
    """Notes that a customer has waited for a person since then, unless they did already."""
    minutes = policy.account(turn.account).reply_minutes
    if minutes and not (turn.replied_at or _running(session, turn)):
        turn.clock_from = turn.clock_from or at
        turn.reply_due_at = policy.hours.after(turn.clock_from, timedelta(minutes=minutes))
        add_job(session, "reply clock", turn.id, key="reply clocks")


def stop_clock(session: Session, turn: Turn, at: datetime) -> None:
    """Notes that a person replied in the turn's conversation."""
    if (waiting := _running(session, turn)) and waiting.clock_from:
        waiting.replied_at = max(at, waiting.clock_from)
        drop_job(session, "reply clock", waiting.id)


def check_clock(session: Session, turn: Turn) -> None:
    """Schedules a check of the conversation's clock now, since its wait may be over."""
    if waiting := _running(session, turn):
        add_job(session, "reply clock", waiting.id, key="reply clocks")


def _running(session: Session, turn: Turn) -> Turn | None:
    return session.scalar(select(Turn).where(Turn.conversation == turn.conversation, IS_RUNNING))
