"""Lists who is waiting for staff, for `/deskhand open` and the insights page."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import case, select
from sqlalchemy.orm import Session

from bot.desk.handoffs.cards import main_question, status
from bot.desk.policy import Policy
from bot.desk.turns.clocks import IS_RUNNING
from bot.desk.turns.resolutions import WAITS
from bot.desk.turns.turns import question_of
from bot.records.tables import Event, Handoff, Proposal, Turn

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
    least_priority: int
    replied_at: datetime | None
    """When staff last replied, if nobody has written since and nothing else waits for them."""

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
    """Returns every waiting conversation, however old, the longest wait first and the replied last.

    With a policy, each has at least its account's priority.
    """
    policy = policy or Policy()
    still_open = select(Handoff).where(Handoff.resolved_at.is_(None)).order_by(Handoff.priority)
    handoffs = {handoff.turn_id: handoff for handoff in session.scalars(still_open)}
    undecided = select(Proposal).where(Proposal.turn_id.in_(WAITS["action"]))
    proposals = {proposal.turn_id: proposal for proposal in session.scalars(undecided)}
    first: dict[str, tuple[str, Turn]] = {}
    since: dict[str, datetime] = {}
    replied = _last_words_of_staff(session)
    for cause, turn_ids in WAITS.items():
        waiting = select(Turn).where(Turn.id.in_(turn_ids)).order_by(Turn.sent_at).limit(_MOST)
        for turn in session.scalars(waiting):
            if cause != "handoff":
                replied.pop(turn.conversation, None)
            first.setdefault(turn.conversation, (cause, turn))
            # Erasing leaves only the day of a message.
            at = handoffs[turn.id].opened_at if turn.erased else turn.sent_at
            since[turn.conversation] = min(at, since.get(turn.conversation, at))
    dues = dict(
        session.execute(select(Turn.conversation, Turn.reply_due_at).where(IS_RUNNING)).all()
    )
    waits = [
        Wait(
            cause,
            turn,
            since[id],
            handoffs.get(turn.id),
            proposals.get(turn.id),
            dues.get(id),
            policy.account(turn.account).priority,
            replied.get(id),
        )
        for id, (cause, turn) in first.items()
    ]
    return sorted(waits, key=lambda wait: (bool(wait.replied_at), wait.since))


def _last_words_of_staff(session: Session) -> dict[str, datetime]:
    """Returns when staff replied, for each open hand-off in which theirs is the last word."""
    first = select(Turn.conversation, Handoff.first_reply_at).join(Turn, Turn.id == Handoff.turn_id)
    first = first.where(Handoff.resolved_at.is_(None), Handoff.first_reply_at.is_not(None))
    replied = {id: at for id, at in session.execute(first) if at}
    theirs = Turn.conversation.in_(first.with_only_columns(Turn.conversation).correlate(None))
    is_typed = Event.kind == "staff_wrote"
    # A reply with no text only repeats a typed one, at the later time when it was read.
    is_from_card = (Event.kind == "replied") & ((Event.text != "") | Turn.erased)
    replies = select(Turn.conversation, case((is_typed, Turn.sent_at), else_=Event.at))
    replies = replies.join(Event, Event.turn_id == Turn.id).where(theirs, is_typed | is_from_card)
    for id, at in session.execute(replies):
        replied[id] = max(at, replied.get(id, at))
    by_staff = select(Event.number).where(Event.turn_id == Turn.id, is_typed).exists()
    written = select(Turn.conversation, Turn.sent_at).where(theirs, ~by_staff)
    for id, at in session.execute(written):
        if id in replied and at > replied[id]:
            del replied[id]
    return replied


def count_waits(waits: Sequence[Wait]) -> str:
    """Words how many wait, such as "10, of which 4 replied to"."""
    replied = sum(bool(wait.replied_at) for wait in waits)
    return f"{len(waits)}" + f", of which {replied} replied to" * bool(replied)


def asked_in(session: Session, wait: Wait) -> str:
    """Returns what the customer wanted; empty if their words were erased."""
    return (main_question if wait.handoff else question_of)(session, wait.turn)
