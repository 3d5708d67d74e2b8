"""Puts reports of one outage, or a run of unanswered requests, on one card."""

from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.desk.handoffs import cards
from bot.desk.handoffs.cards import card_key
from bot.desk.handoffs.reasons import Reason, current_outage
from bot.desk.policy import Policy
from bot.records.database import lock_for_transaction
from bot.records.tables import Handoff, Outgoing, Turn, now


def card_to_join(session: Session, policy: Policy, turn: Turn, reason: Reason) -> str:
    """Returns the card that a new hand-off joins; empty if it needs one of its own."""
    if reason.label not in (cards.OUTAGE, cards.UNANSWERED):
        return ""
    lock_for_transaction(session, reason.label)
    if reason.label == cards.OUTAGE:
        return current_outage(session, turn.account)
    # Only a card of its own has Reply, and staff can't write in a DM.
    if turn.direct or turn.account:
        return ""
    since = now() - timedelta(minutes=max(policy.unanswered_minutes, 1))
    place = reason.route.channel or policy.staff_channel
    recent = select(Handoff.id).join(Outgoing, Outgoing.key == card_key("") + Handoff.id)
    recent = recent.join(Turn, Turn.id == Handoff.turn_id).where(
        ~Turn.direct,
        Turn.account == "",
        Handoff.label == cards.UNANSWERED,
        Handoff.resolved_at.is_(None),
        Handoff.claimed_by == "",
        Handoff.opened_at > since,
        Outgoing.place == (place and place.key),
        Outgoing.ping_group == reason.route.group,
    )
    card = session.scalar(recent.order_by(Handoff.opened_at.desc()).limit(1)) or ""
    count = session.scalar(select(func.count()).where(Handoff.card == card)) or 0
    return card if count < cards.ON_ONE_CARD else ""
