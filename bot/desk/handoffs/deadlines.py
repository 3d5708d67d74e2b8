"""Warns staff before an account's time to first reply runs out."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.controls import job
from bot.desk.chat.markup import open_link, span
from bot.desk.chat.messages import Place
from bot.desk.handoffs.cards import card_key, post_card
from bot.desk.handoffs.handoffs import open_handoffs
from bot.desk.policy import Policy, Route
from bot.desk.replies.outbox import find_outgoing
from bot.desk.turns.resolutions import WAITING_TURNS
from bot.records.jobs import is_current
from bot.records.tables import Job, Turn, now

_WARN_AT = 0.75
"""The share of the time after which staff are warned."""
_LOOK_AGAIN_SECONDS = 60


@dataclass
class Deadlines:
    _policy: Policy

    @job("reply clock")
    def watch(self, session: Session, job: Job) -> float | None:
        turn, hours = session.get_one(Turn, job.subject, with_for_update=True), self._policy.hours
        if not (turn.clock_from and turn.reply_due_at and is_current(session, job)):
            return None
        waits = select(Turn.id).where(Turn.id.in_(WAITING_TURNS))
        if not session.scalar(waits.where(Turn.conversation == turn.conversation).limit(1)):
            if now() < turn.reply_due_at:  # It needed no reply after all.
                turn.clock_from = turn.reply_due_at = None
            return None
        allowed = hours.between(turn.clock_from, turn.reply_due_at)
        warn_at = hours.after(turn.clock_from, allowed * _WARN_AT)
        if now() < warn_at:
            return min((warn_at - now()).total_seconds(), _LOOK_AGAIN_SECONDS)
        if self._policy.staff_channel and not turn.erased:
            key = f"deadline:{turn.id}:{turn.clock_from.timestamp():.0f}"
            self._warn(session, key, turn, hours.between(now(), turn.reply_due_at))
        return _LOOK_AGAIN_SECONDS

    def _warn(self, session: Session, key: str, turn: Turn, left: timedelta) -> None:
        """Posts once, where the hand-off's card went if there is one."""
        handoff = next(iter(open_handoffs(session, turn.thread_key)), None)
        card = handoff and find_outgoing(session, card_key(handoff.card))
        route = (
            Route(channel=Place.from_key(card.place), group=card.ping_group) if card else Route()
        )
        when = f"due in {span(left)}" if left else "overdue"
        text = f"**A first reply to {turn.account} is {when}.**{open_link((handoff or turn).link)}"
        post_card(session, self._policy, key, turn.id, (text, []), route)
