"""Does what is due: expires proposals, calls approved ones, and words their results.

A try is booked before it is made, so that after a crash it counts as one that may have arrived.
"""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.config import ActionConfig
from agent.types import Answer, Question
from bot.desk.actions.calls import Attempt, call, fit_to_show
from bot.desk.actions.cards import may_call, refresh_card
from bot.desk.actions.proposals import Proposals, asked_for, find_proposal, move, schedule_next_step
from bot.desk.chat.controls import job
from bot.desk.chat.platform import Unreachable
from bot.desk.guidance.rules import guidance_for
from bot.desk.policy import Policy
from bot.desk.turns.edits import other_versions
from bot.desk.turns.spend import charge_turn, spend_reached
from bot.desk.turns.turns import find_turn
from bot.logs import current_turn
from bot.records.database import Records
from bot.records.jobs import find_job, is_current
from bot.records.tables import Job, Proposal, Turn, now

logger = logging.getLogger(__name__)

_RETRY_SECONDS = (1, 3, 10, 20, 30, 60, 120)
_TRIES_IN_DOUBT = 4
"""The most tries once a call may have taken effect: few, since staff should hear of it soon."""
_SPARE_SECONDS = 5
_WORDING_SECONDS = 20
"""After so long the customer gets the result as it stands."""
_UNCHECKED = "The customer's messages could not be read again, to see that the request stands."
_CHECK_AGAIN_SECONDS = 2
_CHECKED_WITHIN = timedelta(days=1)
_INTERRUPTED = "The call was interrupted."


@dataclass(frozen=True)
class _Booked:
    """A call that is about to be made."""

    proposal: Proposal
    action: ActionConfig
    account: str
    was_unsure: bool
    """An earlier try may have arrived."""
    next_try: Job


@dataclass
class ActionRunner:
    _records: Records
    _policy: Policy
    _agent: Agent
    _proposals: Proposals
    _recheck: Callable[[str], Awaitable[None]]
    """Has a thread's platform show its edits and deletions, which void what rests on them."""

    @job("action")
    async def attend(self, job: Job) -> None:
        due = await self._records.read(find_proposal, job.subject)
        try:
            if due and due.state == "approved" and may_call(due):
                await self._recheck(due.thread_key)
        except Unreachable as failure:
            await self._records.write(self._put_off, job, failure.retry_after)
            return
        if booked := await self._records.write(self._take, job):
            await self._carry_out(booked)

    def _put_off(self, session: Session, job: Job, seconds: float) -> None:
        if not (proposal := _still_due(session, job)):
            return
        if now() - (proposal.decided_at or proposal.proposed_at) > _CHECKED_WITHIN:
            self._proposals.leave_unknown(session, proposal, _UNCHECKED)
            return
        schedule_next_step(session, proposal, max(seconds, _CHECK_AGAIN_SECONDS))
        if not proposal.detail:
            proposal.detail = f"{_UNCHECKED} Trying again."
            refresh_card(session, proposal)

    def _take(self, session: Session, job: Job) -> _Booked | None:
        """Does what is due for the proposal. If that is a call, it only books it."""
        if not (proposal := _still_due(session, job)):
            return None
        action = self._policy.actions.get(proposal.action)
        if proposal.state == "open":
            self._proposals.expire(session, proposal)
        elif proposal.state == "done":
            self._proposals.tell(session, proposal, "proposal_result", proposal.result)
        elif proposal.state == "withdrawn":
            self._tell_withdrawn(session, proposal)
        elif proposal.state == "unknown":  # A restore stopped it.
            self._proposals.tell(session, proposal, "proposal_unknown")
            self._proposals.alert(session, proposal)
        elif action is None or action.server != proposal.server:
            self._give_up(session, proposal, "The action is no longer in deskhand.toml.")
        elif not may_call(proposal) or _is_spent(proposal):
            self._give_up(session, proposal, _INTERRUPTED)
        else:
            was_unsure, proposal.unsure = proposal.unsure, True
            proposal.attempts += 1
            schedule_next_step(session, proposal, action.seconds + _SPARE_SECONDS)
            next_try = find_job(session, "action", proposal.id)
            turn = session.get(Turn, proposal.turn_id)
            account = turn.account if turn else ""
            return _Booked(proposal, action, account, was_unsure, next_try) if next_try else None
        return None

    def _tell_withdrawn(self, session: Session, proposal: Proposal) -> None:
        """Tells the customer, unless an edit made a new proposal or they never knew of this one."""
        asked = find_turn(session, proposal.turn_id) if proposal.voided == "edited" else None
        edits = other_versions(session, asked) if asked else []
        again = select(Proposal.id).where(
            Proposal.turn_id.in_([edit.id for edit in edits]),
            Proposal.proposed_at > proposal.proposed_at,
        )
        if any(find_job(session, "answer", edit.id) for edit in edits):
            schedule_next_step(session, proposal, _CHECK_AGAIN_SECONDS)
        elif not (asked and edits) or (asked.shown and not session.scalar(again.limit(1))):
            self._proposals.tell(session, proposal, "proposal_withdrawn")

    async def _carry_out(self, booking: _Booked) -> None:
        booked = booking.proposal
        current_turn.set(booked.turn_id)
        attempt = await call(booking.action, booked, booking.account, self._agent.resources.toolbox)
        if attempt.kind != "done":
            logger.warning("The action %s has not gone through: %s", booked.action, attempt.kind)
        if asked := await self._records.write(self._note, booking, attempt):
            question, result = asked
            answer = await self._agent.word_result(question, booked.action, result)
            await self._records.write(self._tell, booked, answer)

    def _note(
        self, session: Session, booked: _Booked, attempt: Attempt
    ) -> tuple[Question, str] | None:
        """Stores how the try went. Returns what was asked and the result, if that needs wording."""
        proposal = find_proposal(session, booked.proposal.id)
        if proposal is None or proposal.state not in ("approved", "unknown"):
            return None
        secrets = self._policy.secrets
        result, detail = fit_to_show(attempt.result, secrets), fit_to_show(attempt.detail, secrets)
        if proposal.erased or proposal.arguments != booked.proposal.arguments:
            # The service may repeat the words that were taken back during the call.
            result = detail = ""
        if attempt.kind == "done":  # This counts however late it comes.
            return self._done(session, proposal, result)
        if proposal.state != "approved" or not is_current(session, booked.next_try):
            return None  # Its time was up, and another try has begun.
        proposal.unsure = booked.was_unsure or attempt.kind in ("unsure", "unclear")
        # After a try that may have arrived, a refusal may only mean "that one is still running".
        may_help = attempt.kind != "unclear" and (proposal.unsure or attempt.kind == "not sent")
        if may_help and may_call(proposal) and not _is_spent(proposal):
            wait = max(_RETRY_SECONDS[proposal.attempts - 1], attempt.retry_after)
            schedule_next_step(session, proposal, wait)
            doubt = " Its outcome is unknown so far." * proposal.unsure
            proposal.detail = f"{detail}{doubt} Trying again."
            refresh_card(session, proposal)
        elif attempt.kind == "not sent" and not proposal.unsure and proposal.voided:
            move(session, proposal, "withdrawn")
            self._tell_withdrawn(session, proposal)
        elif attempt.kind == "not sent" and not proposal.unsure:
            self._proposals.leave_unknown(session, proposal, detail)
        else:
            self._give_up(session, proposal, detail, result)
        return None

    def _give_up(self, session: Session, proposal: Proposal, detail: str, result: str = "") -> None:
        if proposal.unsure:
            self._proposals.leave_unknown(session, proposal, detail)
            return
        move(session, proposal, "failed")
        proposal.detail, proposal.result = detail, result
        self._proposals.tell(session, proposal, "proposal_failed", result)
        self._proposals.alert(session, proposal)

    def _done(
        self, session: Session, proposal: Proposal, result: str
    ) -> tuple[Question, str] | None:
        move(session, proposal, "done")
        if not result:
            self._proposals.tell(session, proposal, "proposal_done")
            return None
        proposal.result = result
        schedule_next_step(session, proposal, _WORDING_SECONDS)
        refresh_card(session, proposal)
        turn = session.get_one(Turn, proposal.turn_id)
        question = Question(
            proposal.id,
            "",
            asked_for(session, turn),
            guidance=guidance_for(session, turn.channel, turn.thread),
            tone=self._policy.tone_in(turn.channel),
            use_model=not spend_reached(session, self._policy.limits),
        )
        return question, result

    def _tell(self, session: Session, booked: Proposal, answer: Answer) -> None:
        charge_turn(session, self._policy.limits, booked.turn_id, answer)
        proposal = find_proposal(session, booked.id)
        if proposal and find_job(session, "action", proposal.id):
            self._proposals.tell(session, proposal, "proposal_result", answer.body)


def _is_spent(proposal: Proposal) -> bool:
    return proposal.attempts >= (_TRIES_IN_DOUBT if proposal.unsure else len(_RETRY_SECONDS) + 1)


def _still_due(session: Session, job: Job) -> Proposal | None:
    """The job's proposal, locked, unless something has happened to it since the job was read."""
    proposal = find_proposal(session, job.subject)
    return proposal if is_current(session, job) else None
