"""Finds the gaps that the docs have filled, and sends or dismisses the answers on offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.gaps import misses
from agent.types import Answer
from bot.desk.announcing import Announcer, one_a_thread
from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import counted, inline
from bot.desk.gaps.askers import askers_answered, is_news
from bot.desk.gaps.gaps import open_gaps, turns_in
from bot.desk.gaps.offers import (
    close_offer,
    locked_turns,
    offer_card,
    offer_key,
    open_offer,
    post_offer,
)
from bot.desk.gaps.replay import Replayer, answer_digest
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.policy import Policy
from bot.desk.replies.outbox import quoted_turns, revise
from bot.desk.turns import states
from bot.desk.turns.open_parts import open_question
from bot.desk.turns.spend import consult_for
from bot.digest import digest
from bot.records.database import Records
from bot.records.tables import Offer, SavedAnswer, Turn

_MOST_REPLAYS = 200
_REPLAYS_FOR_A_GAP = 5
_CLOSED = "That card has already been dealt with."


@dataclass
class FollowUps:
    _records: Records
    _policy: Policy
    _announcer: Announcer
    _replayer: Replayer
    _handoffs: Handoffs
    _agent: Agent

    async def find_filled(self) -> None:
        replays_left = _MOST_REPLAYS
        for gap in await self._records.read(_gaps_without_offer):
            if replays_left <= 0:
                return
            replays_left -= await self._look_again(gap)

    async def _look_again(self, gap: str) -> int:
        """Offers the first new answer to any of its questions. Returns how many it tried."""
        turns = await self._records.read(turns_in, gap)
        sample_turns, filled = _sample_turns(turns), set[str]()
        for turn in sample_turns:
            if turn.id in filled:
                continue
            answer = await self._replayer.quotation(turn)
            if is_news(turn, answer) and not await self._is_ruled_out(turn, answer):
                readers = await askers_answered(self._replayer, turns, turn, answer)
                if await self._records.write(self._offer, gap, turn, answer, list(readers)):
                    break
                filled.update(readers)
        return len(sample_turns)

    async def _is_ruled_out(self, turn: Turn, answer: Answer) -> bool:
        """Asks the model, if there is one, since a search also finds pages that are only near."""
        question = await self._records.read(open_question, turn)
        judge = partial(misses, question, turn.body, answer.body)
        is_a_miss = await consult_for(
            turn.id, judge, self._agent, self._records, self._policy.limits
        )
        if is_a_miss:
            await self._records.write(_rule_out, turn.id, answer)
        return bool(is_a_miss)

    def _offer(
        self, session: Session, gap: str, turn: Turn, answer: Answer, readers: list[str]
    ) -> bool:
        """False if there is nobody to tell, so that their questions are simply closed."""
        id, turns = digest(gap, answer.text, *readers), locked_turns(session, readers)
        about = {"gap": gap, "turn_id": turn.id, "answer_digest": answer_digest(answer)}
        if post_offer(session, self._policy, turns, answer.text, id=id, **about):
            return True
        for reader in turns:
            states.fill_gap(reader)
        return False

    @Control("button", "send_offer")
    @Control("button", "dismiss_offer")
    async def press(self, action: Action) -> Note:
        sending = action.name == "send_offer"
        return Note("Sending…" if sending else "Dismissing…", lambda: self._decide(action))

    async def _decide(self, action: Action) -> str:
        """Asks the index again first: the page, or who may see it, may have changed."""
        found = await self._records.read(_offered, action.ref)
        if found is None:
            return _CLOSED
        gap, turn = found
        turns = await self._records.read(turns_in, gap)
        answer = await self._replayer.quotation(turn)
        is_new = is_news(turn, answer)
        readers = await askers_answered(self._replayer, turns, turn, answer) if is_new else {}
        outcome = await self._records.write(self._carry_out, action, answer, readers)
        # The docs may give the gap's other questions an answer of their own.
        if gap in await self._records.read(_gaps_without_offer):
            await self._look_again(gap)
        return outcome

    def _carry_out(
        self, session: Session, action: Action, answer: Answer, own_answers: dict[str, str]
    ) -> str:
        if (offer := open_offer(session, action.ref)) is None:
            return _CLOSED
        if not (turns := locked_turns(session, own_answers)):
            gone = "The docs no longer give this answer, so nothing was sent."
            return close_offer(session, offer, gone)
        if action.name == "dismiss_offer":
            for turn in turns:
                states.rule_out(turn, own_answers[turn.id])
            dismissed = f"Dismissed by {inline(action.actor)}. The gap stays open."
            return close_offer(session, offer, dismissed)
        if answer_digest(answer) != offer.answer_digest:
            offer.answer_digest = answer_digest(answer)
            revise(session, offer_key(offer), *offer_card(session, offer, turns, answer.text))
            return "The answer has changed since. Nothing was sent: read the card and press again."
        return self._send(session, offer, turns, answer.text, action.actor)

    @Control("button", "send_page")
    @Control("button", "dismiss_page")
    def press_for_page(self, session: Session, action: Action) -> Note:
        """Sends or dismisses a saved page, which needs no search."""
        if (offer := open_offer(session, action.ref)) is None:
            return Note(_CLOSED)
        quoted = locked_turns(session, [t.id for t in quoted_turns(session, offer_key(offer))])
        waiting = [turn for turn in quoted if turn.waiting]
        saved = session.get(SavedAnswer, offer.saved)
        if saved and action.name == "send_page":
            # Their channel may have passed to another account since it was saved.
            readers = [turn for turn in waiting if saved.audience in ("", turn.channel)]
            return Note(self._send(session, offer, readers, saved.answer, action.actor))
        for turn in waiting:
            states.stop_waiting(turn)
        dismissed = f"Dismissed by {inline(action.actor)}. The page stays saved."
        gone = "The page has been removed, so nothing was sent."
        return Note(close_offer(session, offer, dismissed if saved else gone))

    def _send(
        self, session: Session, offer: Offer, turns: list[Turn], answer: str, actor: str
    ) -> str:
        waiting = one_a_thread(turn for turn in turns if turn.waiting)
        told = self._announcer.tell(session, waiting, "follow_up", answer, actor)
        for turn in told:
            self._handoffs.answered_later(session, turn, actor)
        paused = [turn for turn in waiting if turn not in told]
        settle = states.stop_waiting if offer.saved else states.fill_gap
        for turn in turns:
            if turn not in paused:
                settle(turn)
        sent = f"Sent to {counted(len(told), 'waiting thread')}"
        if paused:
            return f"{sent}. {len(paused)} more are paused or off: press again later."
        return close_offer(session, offer, f"{sent} by {inline(actor)}", answer)


def _sample_turns(turns: Sequence[Turn]) -> list[Turn]:
    """A few of the gap's questions that differ in wording or audience, the waiting ones first."""
    turns = sorted(turns, key=lambda turn: not turn.waiting)
    distinct = {(turn.text, turn.channel): turn for turn in reversed(turns)}
    return [turn for turn in turns if turn in distinct.values()][:_REPLAYS_FOR_A_GAP]


def _rule_out(session: Session, turn_id: str, answer: Answer) -> None:
    for turn in locked_turns(session, [turn_id]):
        states.rule_out(turn, answer_digest(answer))


def _gaps_without_offer(session: Session) -> list[str]:
    offered = set(session.scalars(select(Offer.gap).where(~Offer.closed)))
    return [gap.id for gap in open_gaps(session) if gap.id not in offered]


def _offered(session: Session, id: str) -> tuple[str, Turn] | None:
    """An open offer's gap, and the turn that its answer was found for."""
    offer = open_offer(session, id)
    return (offer.gap, session.get_one(Turn, offer.turn_id)) if offer else None
