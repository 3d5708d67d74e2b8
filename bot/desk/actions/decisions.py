"""Handles the buttons on a proposal's card. A press here is the only way to an approval."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.background import Background
from bot.desk.actions import cards
from bot.desk.actions.proposals import (
    Proposals,
    find_proposal,
    has_expired,
    move,
    schedule_next_step,
)
from bot.desk.chat.actions import Action, Field, Form, Note, text_from
from bot.desk.chat.controls import Control
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.markup import bullets, inline, open_link
from bot.desk.handoffs.cards import customer
from bot.desk.policy import Policy
from bot.records.database import Records
from bot.records.tables import Proposal, ProposalState, Turn

Decide = Callable[[Session, Proposal, Action], Note]

_LISTED = 20
_CHECK_SECONDS = 1.5
"""How long a press, which has three seconds, waits for the check. The runner checks again."""
_GONE = Note("That request is no longer on record, so nothing was done.")


@dataclass
class Decisions:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _proposals: Proposals
    _recheck: Callable[[str], Awaitable[None]]

    def __post_init__(self) -> None:
        self._checks = Background(_LISTED, log_failures=False)

    @Control("subcommand", "actions", "List the actions that wait for staff")
    def list_waiting(self, session: Session, _action: Action) -> Note:
        waiting = select(Proposal, Turn).outerjoin(Turn, Turn.id == Proposal.turn_id)
        waiting = waiting.where(Proposal.state.in_(("open", "unknown")))
        rows = session.execute(waiting.order_by(Proposal.proposed_at).limit(1000))
        lines = [_line(proposal, turn) for proposal, turn in rows]
        return Note(bullets(lines, _LISTED) or "No action is waiting.")

    @Control("button", "approve")
    @Control("button", "call_again")
    async def approve(self, action: Action) -> Note:
        """Looks for edits and deletions in the proposal's thread, and then approves it."""
        proposal = await self._records.read(_proposal, action.ref)
        if proposal and not self._checks.full:
            # A check that takes too long goes on unwatched, so that no erasure is cut short.
            check = self._checks.start(self._recheck(proposal.thread_key))
            await asyncio.wait([check], timeout=_CHECK_SECONDS)
        state: ProposalState = "open" if action.name == "approve" else "unknown"
        return await self._press(action, state, self._approve)

    def _approve(self, session: Session, proposal: Proposal, action: Action) -> Note:
        if proposal.voided:
            return _GONE if proposal.erased else _unchanged(proposal)
        move(session, proposal, "approved", action.actor)
        proposal.attempts = 0
        schedule_next_step(session, proposal)
        cards.refresh_card(session, proposal)
        return Note("Approved. The card will show how it went.")

    @Control("button", "decline", opens_form=True)
    async def decline_form(self, action: Action) -> Note | Form:
        may_decline = Note("")
        refusal = await self._press(action, "open", lambda *_: may_decline)
        reason = Field("text", "A reason for the customer, if any", required=False)
        form = Form("send_decline", action.ref, "Decline the request", (reason,))
        return form if refusal is may_decline else refusal

    @Control("form", "send_decline")
    async def decline(self, action: Action) -> Note:
        return await self._press(action, "open", self._decline)

    def _decline(self, session: Session, proposal: Proposal, action: Action) -> Note:
        move(session, proposal, "declined", action.actor)
        quoted = "\n".join(f"> {line}" for line in text_from(action).splitlines())
        self._proposals.tell(session, proposal, "proposal_declined", quoted)
        return Note("Declined. Nothing was called.")

    @Control("button", "was_done")
    @Control("button", "was_not_done")
    async def settle(self, action: Action) -> Note:
        return await self._press(action, "unknown", self._settle)

    def _settle(self, session: Session, proposal: Proposal, action: Action) -> Note:
        state: ProposalState = "done" if action.name == "was_done" else "failed"
        move(session, proposal, state, action.actor)
        proposal.detail = "Staff confirmed that."
        self._proposals.tell(session, proposal, f"proposal_{state}")
        return Note("Recorded.")

    @Control("button", "send_result")
    def send_result(self, session: Session, action: Action) -> Note:
        proposal = find_proposal(session, action.ref)
        if proposal is None or proposal.erased:
            return _GONE
        if proposal.reply and not proposal.told_at:
            self._proposals.send(session, proposal)
        return Note("Sent to the customer.")

    async def _press(self, action: Action, state: ProposalState, decide: Decide) -> Note:
        """Decides on that one proposal, if it is still in that state and theirs to decide."""
        proposal = await self._records.read(_proposal, action.ref)
        config = proposal and self._policy.actions.get(proposal.action)
        if config and config.group:
            platform = self._platforms.platform(action.place.platform)
            if not await platform.in_group(action.actor, config.group):
                group = await platform.name_of_group(config.group) or config.group
                return Note(f"Sorry, only members of {inline(group)} can decide on that.")
        return await self._records.write(self._decide, action, state, decide)

    def _decide(
        self, session: Session, action: Action, state: ProposalState, decide: Decide
    ) -> Note:
        proposal = find_proposal(session, action.ref)
        if proposal is None or (proposal.erased and proposal.state != "unknown"):
            return _GONE
        if has_expired(session, proposal):
            self._proposals.expire(session, proposal)
        if proposal.state != state:
            return _unchanged(proposal)
        return decide(session, proposal, action)


def _proposal(session: Session, id: str) -> Proposal | None:
    return session.get(Proposal, id)


def _unchanged(proposal: Proposal) -> Note:
    return Note(f"Nothing was changed. Its status: {cards.status(proposal)}")


def _line(proposal: Proposal, turn: Turn) -> str:
    if proposal.erased:
        return cards.erased_text(proposal)
    named = f"{inline(proposal.action)} for {customer(proposal, turn)}"
    return f"{named}: {cards.status(proposal)}{open_link(proposal.link)}"
