"""Closes messages that get no answer, and passes on those that staff have to see."""

from dataclasses import dataclass

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from agent.message.intents import is_greeting
from agent.types import Answer
from bot.desk.answering.batch import Batch
from bot.desk.answering.record import still_waiting
from bot.desk.drafts import redraw_draft
from bot.desk.handoffs.handoffs import Handoffs, open_handoffs
from bot.desk.handoffs.reasons import Reason
from bot.desk.policy import Policy
from bot.desk.triage.triage import Need
from bot.desk.turns import states
from bot.desk.turns.resolutions import WAITS
from bot.desk.turns.spend import add_spend
from bot.desk.turns.states import IS_QUEUED, IS_WATCHED
from bot.desk.turns.turns import drop_thread_if_empty, find_turn, post_before
from bot.desk.turns.verdicts import confirmable, record_rejection, record_solved
from bot.records.tables import Turn


@dataclass
class NoReply:
    _policy: Policy
    _handoffs: Handoffs

    def staff_wrote(self, session: Session, batch: Batch) -> None:
        for turn in still_waiting(session, batch):
            self._handoffs.staff_wrote(session, turn)
            _pass_over(turn)

    def move(self, session: Session, batch: Batch, first: Turn) -> None:
        """Moves the batch into the thread of its writer's earlier post, and queues it there."""
        if (turns := still_waiting(session, batch)) and (stored := find_turn(session, first.id)):
            _move_under(session, turns, stored)

    def close(
        self,
        session: Session,
        batch: Batch,
        need: Need,
        reason: Reason | None = None,
        link: str = "",
    ) -> None:
        """Ends the batch with no reply. Its words are kept only if staff get them, now or later."""
        cost = add_spend(session, self._policy.limits, need)
        if not (turns := still_waiting(session, batch)):
            return
        lead, *later = turns
        is_request = need.kind != "nothing"
        is_over = _record_reaction(session, lead, need)
        is_small_talk = need.is_thanks or is_greeting(batch.text)
        says_more = not (is_request or is_over or is_small_talk or lead.trigger == "aside")
        first = _waiting_post(session, lead) if says_more else None
        if first and batch.is_worded_as_question:  # From someone with no answer yet, it is one.
            first, is_request = None, True
        if first:
            _move_under(session, turns, first)
        elif open_handoffs(session, lead.thread_key):
            if reason:
                self._handoffs.raise_priority(session, lead, reason)
            if need.label == "person":
                self._handoffs.reassure(session, lead)
            for turn in turns:
                states.finish(turn)
                if not self._handoffs.relay(session, turn, from_anyone=is_request):
                    _pass_over(turn)
        elif is_request:
            for turn in later:
                states.merge(turn, lead)
            if reason:
                states.record_answer(lead, Answer("handoff", "", language=""), cost)
                self._handoffs.pass_on(session, lead, reason)
            else:
                states.finish(lead)
                self._handoffs.watch(session, lead, link)
        elif says_more and (request := _their_request(session, lead)):
            for turn in turns:
                states.merge(turn, request)
            redraw_draft(session, request)
        else:
            for turn in turns:
                _pass_over(turn)


def _record_reaction(session: Session, said: Turn, need: Need) -> bool:
    """Records how they took a reply, and returns whether that ends the conversation."""
    if need.reaction == "rejected":
        record_rejection(session, said)
    elif need.reaction == "solved":
        return record_solved(session, said, confirmable(credits_the_reply=need.credits_the_reply))
    elif need.is_grateful:
        return record_solved(session, said, ["community"])
    return False


def _their_request(session: Session, said: Turn) -> Turn | None:
    """Returns the writer's latest request in this thread that waits on a timer or as a draft."""
    waits = IS_WATCHED | (Turn.draft == "open")
    theirs = select(Turn).filter_by(thread_key=said.thread_key, author=said.author).where(waits)
    return session.scalar(theirs.order_by(Turn.sent_at.desc()).limit(1))


def _waiting_post(session: Session, post: Turn) -> Turn | None:
    """Returns the unanswered request that a post at the top of a channel continues, if any."""
    is_open = or_(IS_QUEUED, *(Turn.id.in_(ids) for ids in WAITS.values()))
    return post_before(session, post, is_open)


def _move_under(session: Session, turns: list[Turn], first: Turn) -> None:
    """Queues the turns again, as if they had been written in that post's thread."""
    left = turns[0].thread_key
    for turn in turns:
        turn.thread_key, turn.thread = first.thread_key, first.thread
        turn.conversation = first.conversation
        states.accept(session, turn)
    drop_thread_if_empty(session, left)


def _pass_over(turn: Turn) -> None:
    states.finish(turn)
    turn.text, turn.files = "", []
