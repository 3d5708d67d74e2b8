"""Does what is due: expires proposals, calls approved ones, and words their results.

A try is booked before it is made. Until its time is up no other replica takes it, and after a
crash it counts as one that may have arrived.
"""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.types import Answer, Question
from bot.background import Background
from bot.desk.actions.calls import Attempt, call, fit_to_show
from bot.desk.actions.cards import may_call, refresh_card
from bot.desk.actions.proposals import Proposals, asked_for, find_proposal, move
from bot.desk.chat.controls import job
from bot.desk.chat.platform import Unreachable
from bot.desk.guidance.rules import guidance_for
from bot.desk.policy import Policy
from bot.desk.turns import states
from bot.desk.turns.edits import other_versions
from bot.desk.turns.spend import add_spend, spend_reached
from bot.desk.turns.turns import find_turn
from bot.logs import current_turn
from bot.records.database import Records
from bot.records.tables import Proposal, Turn, now

logger = logging.getLogger(__name__)

_AT_ONCE = 20
_RETRY_SECONDS = (1, 3, 10, 20, 30, 60, 120)
_TRIES_IN_DOUBT = 4
"""Fewer, since staff should hear soon that a call may have taken effect."""
_SPARE_SECONDS = 5
_WORDING_SECONDS = 20
"""After so long the customer gets the result as it stands."""
_UNCHECKED = "The customer's messages could not be read again, to see that the request stands."
_CHECK_AGAIN_SECONDS = 2
_CHECKED_WITHIN = timedelta(days=1)
_INTERRUPTED = "The call was interrupted."


@dataclass
class ActionRunner:
    _records: Records
    _policy: Policy
    _agent: Agent
    _proposals: Proposals
    _recheck: Callable[[str], Awaitable[None]]
    """Has a thread's platform show its edits and deletions, which void what rests on them."""

    def __post_init__(self) -> None:
        self._calls = Background(_AT_ONCE)
        self._checking: set[str] = set()
        self._is_closing = False

    @job("carry out actions", 0.5)
    async def work(self) -> None:
        for due in await self._records.read(_due):
            if self._calls.full or self._is_closing:
                return
            if due.id not in self._checking:
                self._checking.add(due.id)
                self._calls.start(self._attend(due))

    async def close(self, seconds: float) -> None:
        self._is_closing = True
        await self._calls.finish(seconds)

    async def _attend(self, due: Proposal) -> None:
        booked = None
        try:
            if due.state == "approved" and may_call(due):
                await self._recheck(due.thread_key)
            booked = await self._records.write(self._take, due)
        except Unreachable as failure:
            await self._records.write(self._put_off, due, failure.retry_after)
        finally:
            self._checking.discard(due.id)
        if booked:
            await self._carry_out(*booked)

    def _put_off(self, session: Session, due: Proposal, seconds: float) -> None:
        if not (proposal := _still_due(session, due)):
            return
        if now() - (proposal.decided_at or proposal.proposed_at) > _CHECKED_WITHIN:
            self._proposals.leave_unknown(session, proposal, _UNCHECKED)
            return
        proposal.due_at = now() + timedelta(seconds=max(seconds, _CHECK_AGAIN_SECONDS))
        if not proposal.detail:
            proposal.detail = f"{_UNCHECKED} Trying again."
            refresh_card(session, proposal)

    def _take(self, session: Session, due: Proposal) -> tuple[Proposal, bool] | None:
        """The proposal to call now, if it is one, and whether an earlier try may have arrived."""
        if not (proposal := _still_due(session, due)):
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
            proposal.due_at = now() + timedelta(seconds=action.seconds + _SPARE_SECONDS)
            return proposal, was_unsure
        return None

    def _tell_withdrawn(self, session: Session, proposal: Proposal) -> None:
        """Unless the request was edited into another proposal, or they never heard of this one."""
        asked = find_turn(session, proposal.turn_id) if proposal.voided == "edited" else None
        edits = other_versions(session, asked) if asked else []
        again = select(Proposal.id).where(
            Proposal.turn_id.in_([edit.id for edit in edits]),
            Proposal.proposed_at > proposal.proposed_at,
        )
        if any(edit.todo == "answer" for edit in edits):
            proposal.due_at = now() + timedelta(seconds=_CHECK_AGAIN_SECONDS)
        elif asked and edits and (not asked.shown or session.scalar(again.limit(1))):
            proposal.due_at = None
        else:
            self._proposals.tell(session, proposal, "proposal_withdrawn")

    async def _carry_out(self, booked: Proposal, was_unsure: bool) -> None:
        current_turn.set(booked.turn_id)
        attempt = await call(self._policy.actions[booked.action], booked, self._agent.toolbox)
        if attempt.kind != "done":
            logger.warning("The action %s has not gone through: %s", booked.action, attempt.kind)
        if asked := await self._records.write(self._note, booked, attempt, was_unsure):
            question, result = asked
            answer = await self._agent.word_result(question, booked.action, result)
            await self._records.write(self._tell, booked, answer)

    def _note(
        self, session: Session, booked: Proposal, attempt: Attempt, was_unsure: bool
    ) -> tuple[Question, str] | None:
        """Stores how the try went. Returns what was asked and the result, if that needs wording."""
        proposal = find_proposal(session, booked.id)
        if proposal is None or proposal.state not in ("approved", "unknown"):
            return None
        secrets = self._policy.secrets
        result, detail = fit_to_show(attempt.result, secrets), fit_to_show(attempt.detail, secrets)
        if proposal.erased or proposal.arguments != booked.arguments:
            # The service may repeat the words that were taken back during the call.
            result = detail = ""
        if attempt.kind == "done":  # This counts however late it comes.
            return self._done(session, proposal, result)
        if proposal.state != "approved" or proposal.due_at != booked.due_at:
            return None  # Its time was up, and another try has begun.
        proposal.unsure = was_unsure or attempt.kind in ("unsure", "unclear")
        # After a try that may have arrived, a refusal may only mean "that one is still running".
        may_help = attempt.kind != "unclear" and (proposal.unsure or attempt.kind == "not sent")
        if may_help and may_call(proposal) and not _is_spent(proposal):
            wait = max(_RETRY_SECONDS[proposal.attempts - 1], attempt.retry_after)
            proposal.due_at = now() + timedelta(seconds=wait)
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
        proposal.result, proposal.due_at = result, now() + timedelta(seconds=_WORDING_SECONDS)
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
        cost = self._policy.limits.cost(answer.input_tokens, answer.output_tokens)
        states.add_cost(session.get_one(Turn, booked.turn_id, with_for_update=True), answer, cost)
        add_spend(session, answer.input_tokens + answer.output_tokens, cost)
        proposal = find_proposal(session, booked.id)
        if proposal and proposal.due_at:
            self._proposals.tell(session, proposal, "proposal_result", answer.body)


def _is_spent(proposal: Proposal) -> bool:
    return proposal.attempts >= (_TRIES_IN_DOUBT if proposal.unsure else len(_RETRY_SECONDS) + 1)


def _still_due(session: Session, due: Proposal) -> Proposal | None:
    """None if anything has happened to it since it was read."""
    proposal = find_proposal(session, due.id)
    is_same = proposal and (proposal.state, proposal.due_at) == (due.state, due.due_at)
    return proposal if is_same else None


def _due(session: Session) -> list[Proposal]:
    due = select(Proposal).where(Proposal.due_at <= now()).order_by(Proposal.due_at)
    return list(session.scalars(due.limit(100)))
