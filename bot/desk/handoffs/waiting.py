"""Lists who is waiting for staff, for `/deskhand open` and the insights page."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.handoffs.cards import main_question, status
from bot.desk.policy import NORMAL, Policy
from bot.desk.turns.clocks import IS_RUNNING
from bot.desk.turns.resolutions import WAITS
from bot.desk.turns.turns import question_of
from bot.records.tables import Handoff, Proposal, Turn

_MOST = 5000
"""The most turns listed for each cause, the oldest first."""
CAUSES = {
    "handoff": "Handed off",
    "action": "An action waits for staff",
    "draft": "A draft waits for approval",
    "timer": "No answer yet",
}


@dataclass(frozen=True)
class Wait:
    """A conversation that is waiting for staff, with the most pressing of its causes."""

    cause: str
    """A key of `CAUSES`."""
    turn: Turn
    since: datetime
    handoff: Handoff | None
    proposal: Proposal | None
    due: datetime | None
    """When its account is to have a first reply."""
    least_priority: int = NORMAL

    @property
    def priority(self) -> int:
        return self.handoff.priority if self.handoff else self.least_priority

    @property
    def link(self) -> str:
        return (self.handoff or self.proposal or self.turn).link

    @property
    def status(self) -> str:
        """Its status as Markdown. A hand-off's is the one on its card."""
        return status(self.handoff) if self.handoff else CAUSES[self.cause].lower()


def who_waits(session: Session, policy: Policy | None = None) -> list[Wait]:
    """Returns every waiting conversation, however old, the longest wait first.

    With a policy, each has at least its account's priority.
    """
    still_open = select(Handoff).where(Handoff.resolved_at.is_(None)).order_by(Handoff.priority)
    handoffs = {handoff.turn_id: handoff for handoff in session.scalars(still_open)}
    undecided = select(Proposal).where(Proposal.turn_id.in_(WAITS["action"]))
    proposals = {proposal.turn_id: proposal for proposal in session.scalars(undecided)}
    first: dict[str, tuple[str, Turn]] = {}
    since: dict[str, datetime] = {}
    for cause, turn_ids in WAITS.items():
        waiting = select(Turn).where(Turn.id.in_(turn_ids)).order_by(Turn.sent_at).limit(_MOST)
        for turn in session.scalars(waiting):
            first.setdefault(turn.conversation, (cause, turn))
            # Erasing leaves only the day of a message.
            at = handoffs[turn.id].opened_at if turn.erased else turn.sent_at
            since[turn.conversation] = min(at, since.get(turn.conversation, at))
    dues = dict(
        session.execute(select(Turn.conversation, Turn.reply_due_at).where(IS_RUNNING)).all()
    )
    waits = [
        Wait(cause, turn, since[id], handoffs.get(turn.id), proposals.get(turn.id), dues.get(id))
        for id, (cause, turn) in first.items()
    ]
    if policy:
        waits = [replace(w, least_priority=policy.account(w.turn.account).priority) for w in waits]
    return sorted(waits, key=lambda wait: wait.since)


def asked_in(session: Session, wait: Wait) -> str:
    """Returns what the customer wanted; empty if their words were erased."""
    return (main_question if wait.handoff else question_of)(session, wait.turn)
