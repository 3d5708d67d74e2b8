"""Reads back what was sent to a customer outside an answer, so that the model knows of it."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.types import Remark
from bot.desk.turns.turns import GOES_ON_WITHIN, SAME_VISIT, is_personal
from bot.records.tables import Event, Outgoing, Proposal, Turn

_MOST_REPLIES = 10
_BY_STAFF = "(A person of our team sent this.)"
_SENT = ("replied", "all_clear", "workaround", "fixed", "added", "not_planned")
"""The kinds of event whose text staff have sent."""
_POINTER = select(Outgoing.key).filter_by(turn_id=Event.turn_id)
_WENT_BY_DM = (Event.kind == "replied") & _POINTER.where(
    Outgoing.key.startswith("pointer:staff:")
).exists()


def staff_replies(session: Session, asked: Turn) -> list[tuple[datetime, Remark]]:
    """Returns what staff sent in the turn's conversation, each with its time, the oldest first."""
    replies = (
        select(Event)
        .join(Turn, Turn.id == Event.turn_id)
        .where(Turn.conversation == asked.conversation, Turn.account == asked.account)
        .where(Event.kind.in_(_SENT), Event.text != "", ~_WENT_BY_DM)
    )
    latest = session.scalars(replies.order_by(Event.number.desc()).limit(_MOST_REPLIES)).all()
    return [
        (reply.at, Remark(f"staff-{reply.number}", "assistant", f"{_BY_STAFF}\n{reply.text}"))
        for reply in reversed(latest)
    ]


def sent_by_dm(session: Session, dm: Turn) -> list[tuple[datetime, str]]:
    """Returns what came to a DM within a day from outside this thread, the oldest first.

    Of the plain answers in a pane's other threads, only those of the last minutes count.
    """
    theirs = select(Turn).filter_by(author=dm.author, platform=dm.platform, account=dm.account)
    theirs = theirs.where(Turn.thread_key != dm.thread_key, Turn.sent_at > dm.sent_at - SAME_VISIT)
    asked = session.scalars(theirs.order_by(Turn.sent_at.desc()).limit(_MOST_REPLIES)).all()
    ids, direct = [turn.id for turn in asked], [turn.id for turn in asked if turn.direct]
    results = select(Proposal).where(Proposal.turn_id.in_(ids), Proposal.state == "done")
    came_here = _WENT_BY_DM | (Event.turn_id.in_(direct) & Event.kind.in_(_SENT))
    replies = select(Event).where(Event.turn_id.in_(ids), came_here)
    sent = [
        (turn.sent_at, turn.body)
        for turn in asked
        if turn.shown
        and (is_personal(turn) or (turn.direct and dm.sent_at - turn.sent_at < GOES_ON_WITHIN))
    ]
    sent += [(each.told_at, each.reply) for each in session.scalars(results) if each.told_at]
    sent += [(each.at, each.text) for each in session.scalars(replies)]
    return sorted(each for each in sent if each[1])
