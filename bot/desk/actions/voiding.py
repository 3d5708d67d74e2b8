"""Stops the proposals that rest on a message which was edited or erased."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from bot.desk.actions.cards import (
    UNDER_WAY,
    alert_key,
    card_key,
    erased_text,
    fingerprint,
    refresh_card,
)
from bot.desk.actions.proposals import in_thread, move, schedule_next_step
from bot.desk.replies.outbox import revise
from bot.desk.turns.turns import HTTP, place_of
from bot.records.jobs import drop_job
from bot.records.personal import anonymise
from bot.records.tables import Outgoing, Proposal, Turn, VoidedBecause


def proposals_resting_on(session: Session, turn: Turn) -> list[Proposal]:
    """Returns the unfinished proposals that the model made with this message in view."""
    if not (turn.text or turn.files):
        return []
    return [
        proposal
        for proposal in in_thread(session, turn.thread_key, UNDER_WAY)
        if proposal.turn_id in (turn.id, turn.merged_into)
        or turn.sent_at <= session.get_one(Turn, proposal.turn_id).sent_at
    ]


def void(session: Session, proposal: Proposal, why: VoidedBecause, *, tell: bool = True) -> None:
    """Stops a proposal from being called. The runner tells the customer, and ends one in doubt."""
    if proposal.state not in UNDER_WAY:
        return
    proposal.voided = why
    if not proposal.unsure:
        move(session, proposal, "withdrawn")
    if proposal.state == "open" or (tell and proposal.state == "withdrawn"):
        schedule_next_step(session, proposal)
    refresh_card(session, proposal)


def keep_fingerprint(proposal: Proposal, author: str) -> None:
    """Stores a digest of the request before it loses words, so that a repeat is still noticed."""
    if (proposal.unsure or proposal.state == "done") and not proposal.fingerprint:
        proposal.fingerprint = fingerprint(proposal, author)


def erase_proposals(
    session: Session, turns: Sequence[Turn], why: VoidedBecause, *, tell: bool
) -> None:
    """Erases the proposals of turns not yet blanked. `tell` is whether to tell their authors."""
    by_id = {turn.id: turn for turn in turns}
    theirs = select(Proposal).where(Proposal.turn_id.in_(by_id))
    for proposal in session.scalars(theirs.with_for_update()).all():
        erase_proposal(session, proposal, by_id[proposal.turn_id], why, tell=tell)
    for turn in turns if why != "expired" else ():
        for proposal in proposals_resting_on(session, turn):
            void(session, proposal, why)


def erase_proposal(
    session: Session, proposal: Proposal, turn: Turn, why: VoidedBecause, *, tell: bool
) -> None:
    """Erases a proposal but for its name, state, day and card, and its approver if it was tried."""
    was_under_way = proposal.state in UNDER_WAY
    keep_fingerprint(proposal, turn.author)
    proposal.erased = True
    was_called = why != "expired" and (proposal.fingerprint or proposal.attempts)
    approver = {"decided_by": proposal.decided_by} if was_called else {}
    anonymise(proposal, fingerprint=proposal.fingerprint, **approver)
    if was_under_way:
        proposal.place = place_of(turn).key if tell and turn.platform != HTTP else ""
        void(session, proposal, why, tell=tell)
    else:
        drop_job(session, "action", proposal.id)
    if was_under_way or why != "expired":
        _keep_posts(session, proposal)


def drop_old_fingerprints(session: Session, before: datetime) -> None:
    old = update(Proposal).where(Proposal.fingerprint != "", Proposal.proposed_at < before)
    session.execute(old.values(fingerprint=""))


def _keep_posts(session: Session, proposal: Proposal) -> None:
    """A turn's posts are blanked with it, so the card and the alerts are parted from it."""
    alerts = Outgoing.key.startswith(alert_key(proposal))
    theirs = select(Outgoing).where(
        Outgoing.turn_id == proposal.turn_id, (Outgoing.key == card_key(proposal)) | alerts
    )
    for post in session.scalars(theirs).all():
        post.turn_id = ""
        if post.key != card_key(proposal):
            revise(session, post.key, f"**Check the action** {erased_text(proposal)}")
    refresh_card(session, proposal)
