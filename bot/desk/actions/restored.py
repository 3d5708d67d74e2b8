"""Updates restored proposals, and their cards, with what happened since the backup."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, make_transient

from bot.desk.actions.cards import UNDER_WAY, card_key, refresh_card
from bot.desk.actions.proposals import has_expired
from bot.desk.actions.voiding import erase_proposal, void
from bot.desk.replies.outbox import find_outgoing
from bot.records.jobs import add_job, drop_job
from bot.records.tables import Job, Outgoing, Proposal, Turn

_OUTCOME = (
    "state decided_by decided_at attempts unsure detail result reply told_at voided fingerprint"
).split()


@dataclass(frozen=True)
class Later:
    """A proposal as the databases that the restore replaced have it."""

    proposal: Proposal
    turn: Turn
    card: Outgoing | None
    due_at: datetime | None


def later_proposals(session: Session) -> list[Later]:
    rows = (
        select(Proposal, Turn, Outgoing, Job.due_at)
        .join(Turn, Turn.id == Proposal.turn_id)
        .outerjoin(Outgoing, Outgoing.key == "action:" + Proposal.id)
        .outerjoin(Job, (Job.kind == "action") & (Job.subject == Proposal.id))
    )
    return [Later(*row) for row in session.execute(rows)]


def copy_endings(session: Session, all_later: Sequence[Later]) -> None:
    """Copies how proposals ended from the databases that the restore replaced.

    Only endings are copied, since those databases may be older than the backup.
    """
    for later in all_later:
        proposal = session.get(Proposal, later.proposal.id)
        if proposal is None:
            _keep_without_its_request(session, later)
        elif proposal.erased or (proposal.told_at and proposal.state not in UNDER_WAY):
            continue
        elif later.proposal.state not in UNDER_WAY:
            for name in _OUTCOME:
                setattr(proposal, name, getattr(later.proposal, name))
            _take_job(session, later)
            _find_card(session, later)
            refresh_card(session, proposal)
        elif later.proposal.voided:
            void(session, proposal, later.proposal.voided)


def redraw_unfinished(session: Session) -> None:
    for proposal in session.scalars(select(Proposal).where(Proposal.state.in_(UNDER_WAY))).all():
        refresh_card(session, proposal)


def _keep_without_its_request(session: Session, later: Later) -> None:
    """Keeps a proposal made after the backup, as erased, so that its call stays on record."""
    proposal = later.proposal
    make_transient(proposal)
    session.add(proposal)
    _take_job(session, later)
    _find_card(session, later)
    if not proposal.erased:
        tell = not has_expired(session, proposal)
        erase_proposal(session, proposal, later.turn, "restored", tell=tell)


def _take_job(session: Session, later: Later) -> None:
    drop_job(session, "action", later.proposal.id)
    if later.due_at:
        add_job(session, "action", later.proposal.id, at=later.due_at)


def _find_card(session: Session, later: Later) -> None:
    """Notes which messages are its card, if they were posted after the backup."""
    if not (later.card and later.card.message_ids):
        return
    posted = later.card
    card = find_outgoing(session, card_key(later.proposal))
    if card is None:
        card = Outgoing(
            key=posted.key, thread_key=posted.thread_key, place=posted.place, text="", pending=False
        )
        session.add(card)
    card.is_card, card.unsure_since = True, None
    card.message_ids, card.deleted_parts = posted.message_ids, posted.deleted_parts
