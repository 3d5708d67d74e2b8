"""Going back to the customer: when a gap is filled, staff can tell everyone who was waiting."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from agent.types import Answer
from bot.desk.channels.modes import mode_now
from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control
from bot.desk.chat.markup import bullets, counted, inline
from bot.desk.chat.messages import Button
from bot.desk.gaps.askers import askers_answered, is_news
from bot.desk.gaps.gaps import Gap, open_gaps
from bot.desk.gaps.replay import Replayer, answer_digest
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.policy import Policy
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import find_outgoing, note_quoted, revise, say
from bot.desk.turns import states
from bot.desk.turns.history import change_reply
from bot.desk.turns.turns import find_turn, question_of
from bot.digest import digest
from bot.records.database import Records, insert_new
from bot.records.tables import Conversation, Offer, Turn

_MOST_REPLAYS = 200
_REPLAYS_FOR_A_GAP = 5
_MOST_READERS = 1000
_CLOSED = "That card has already been dealt with."


@dataclass
class FollowUps:
    _records: Records
    _policy: Policy
    _composer: Composer
    _replayer: Replayer
    _handoffs: Handoffs

    async def find_filled(self) -> None:
        replays_left = _MOST_REPLAYS
        for gap in await self._records.read(_gaps_without_offer):
            if replays_left <= 0:
                return
            replays_left -= await self._look_again(gap.id, gap.turn_ids)

    async def _look_again(self, gap: str, turn_ids: Sequence[str]) -> int:
        """Offers the first new answer to any of its questions. Returns how many it tried."""
        turns = await self._records.read(_latest, turn_ids)
        sample_turns, filled = _sample_turns(turns), set[str]()
        for turn in sample_turns:
            if turn.id in filled:
                continue
            answer = await self._replayer.quotation(turn)
            if is_news(turn, answer):
                readers = await askers_answered(self._replayer, turns, turn, answer)
                if await self._records.write(self._offer, gap, turn, answer, list(readers)):
                    break
                filled.update(readers)
        return len(sample_turns)

    def _offer(
        self, session: Session, gap: str, turn: Turn, answer: Answer, readers: list[str]
    ) -> bool:
        """False if there is nobody to tell, so that their questions are simply closed."""
        waiting = _waiting(session, readers)
        if not waiting or self._policy.staff_channel is None:
            _mark_filled(session, readers)
            return False
        id = digest(gap, answer.text, *readers)
        if insert_new(
            session, Offer, id=id, gap=gap, turn_id=turn.id, answer_digest=answer_digest(answer)
        ):
            text = _card(session, id, answer, waiting)
            say(
                session,
                _key(id),
                self._policy.staff_channel,
                text,
                _buttons(id),
                turn_id=turn.id,
                is_card=True,
            )
        return True

    @Control("button", "send_offer")
    @Control("button", "dismiss_offer")
    async def press(self, action: Action) -> Note:
        sending = action.name == "send_offer"
        return Note("Sending…" if sending else "Dismissing…", lambda: self._decide(action))

    async def _decide(self, action: Action) -> str:
        """Asks the index again first: the page, or who may see it, may have changed."""
        found = await self._records.read(_open_offer, action.ref)
        if found is None:
            return _CLOSED
        gap, turns, turn = found
        answer = await self._replayer.quotation(turn)
        is_new = is_news(turn, answer)
        readers = await askers_answered(self._replayer, turns, turn, answer) if is_new else {}
        outcome = await self._records.write(self._carry_out, action, answer, readers)
        # The docs may give the gap's other questions an answer of their own.
        for left in await self._records.read(_gaps_without_offer, [Turn.gap == gap]):
            await self._look_again(gap, left.turn_ids)
        return outcome

    def _carry_out(
        self, session: Session, action: Action, answer: Answer, own_answers: dict[str, str]
    ) -> str:
        readers = list(own_answers)
        offer = session.get(Offer, action.ref, with_for_update=True)
        if offer is None or offer.closed:
            return _CLOSED
        if not readers:
            return _close(
                session, offer, "The docs no longer give this answer, so nothing was sent."
            )
        if action.name == "dismiss_offer":
            _rule_out(session, own_answers)
            return _close(
                session, offer, f"Dismissed by {inline(action.actor)}. The gap stays open."
            )
        waiting = _waiting(session, readers)
        if answer_digest(answer) != offer.answer_digest:
            offer.answer_digest = answer_digest(answer)
            card = _card(session, offer.id, answer, waiting)
            revise(session, _key(offer.id), card, _buttons(offer.id))
            return "The answer has changed since. Nothing was sent: read the card and press again."
        if paused := self.send(session, waiting, answer, action.actor):
            readers = [id for id in readers if id not in {turn.id for turn in paused}]
        _mark_filled(session, readers)
        sent = f"Sent to {counted(len(waiting) - len(paused), 'waiting thread')}"
        if paused:
            return f"{sent}. {len(paused)} more are paused or off: press again later."
        return _close(session, offer, f"{sent} by {inline(action.actor)}", answer.text)

    def send(self, session: Session, turns: list[Turn], answer: Answer, actor: str) -> list[Turn]:
        """Returns those that were passed over, since their channel is paused or off."""
        paused = [turn for turn in turns if self._is_off(session, turn)]
        for turn in turns:
            if turn not in paused:
                self._tell(session, turn, answer, actor)
        return paused

    def _is_off(self, session: Session, turn: Turn) -> bool:
        return mode_now(session, self._policy, turn) == "off"

    def _tell(self, session: Session, turn: Turn, answer: Answer, actor: str) -> None:
        text = f"{self._composer.phrase('follow_up', turn)}\n\n{answer.text}"
        marked = self._composer.marked(turn, text, "reviewed_mark")
        self._composer.tell(
            session,
            f"follow_up:{turn.id}",
            turn,
            marked,
            self._composer.buttons(turn, with_votes=False),
        )
        session.get_one(Conversation, turn.thread_key).joined = True
        change_reply(session, turn, "followed_up", actor, answer.text)
        self._handoffs.answered_later(session, turn, actor)


def _key(id: str) -> str:
    return f"offer:{id}"


def _buttons(id: str) -> list[Button]:
    return [
        Button("send_offer", id, "Send to those waiting"),
        Button("dismiss_offer", id, "Dismiss"),
    ]


def keep_offer(session: Session, id: str, others: Sequence[Turn]) -> None:
    """A question on its card was erased. The answer isn't stored, so a press has to fetch it."""
    offer, card = session.get(Offer, id, with_for_update=True), find_outgoing(session, _key(id))
    if offer is None or offer.closed:
        return
    if not (waiting := [turn for turn in others if turn.waiting]):
        _close(session, offer, "The question on this card was erased.")
        return
    offer.turn_id, offer.answer_digest = waiting[0].id, ""
    if card:
        card.turn_id = offer.turn_id
    hint = "A question on this card was erased. Press Send to see the answer again first."
    revise(session, _key(id), f"{_heading(session, waiting)}\n\n{hint}", _buttons(id))


def _card(session: Session, id: str, answer: Answer, waiting: Sequence[Turn]) -> str:
    note_quoted(session, _key(id), [turn.id for turn in waiting])
    return f"{_heading(session, waiting)}\n\n{answer.text}"


def _heading(session: Session, waiting: Sequence[Turn]) -> str:
    lines = [
        inline(question_of(session, turn))
        + (
            " (a person has taken over there)"
            if session.get_one(Conversation, turn.thread_key).silent
            else ""
        )
        for turn in waiting
    ]
    questions = list(dict.fromkeys(lines))
    return f"**A gap is filled.** {len(waiting)} waiting:\n{bullets(questions, 10)}"


def _latest(session: Session, turn_ids: Sequence[str]) -> Sequence[Turn]:
    query = select(Turn).where(Turn.id.in_(turn_ids[-_MOST_READERS:]), Turn.gap_state == "open")
    return session.scalars(query.order_by(Turn.sent_at)).all()


def _sample_turns(turns: Sequence[Turn]) -> list[Turn]:
    """A few of the gap's questions that differ in wording or audience, the waiting ones first."""
    turns = sorted(turns, key=lambda turn: not turn.waiting)
    distinct = {(turn.text, turn.channel): turn for turn in reversed(turns)}
    return [turn for turn in turns if turn in distinct.values()][:_REPLAYS_FOR_A_GAP]


def _gaps_without_offer(session: Session, where: Sequence[ColumnElement[bool]] = ()) -> list[Gap]:
    offered = set(session.scalars(select(Offer.gap).where(~Offer.closed)))
    return [gap for gap in open_gaps(session, where) if gap.id not in offered]


def _open_offer(session: Session, id: str) -> tuple[str, Sequence[Turn], Turn] | None:
    """Its gap, that gap's turns, and the one that the answer was found for."""
    offer = session.get(Offer, id)
    if offer is None or offer.closed:
        return None
    turn_ids = [id for gap in open_gaps(session, [Turn.gap == offer.gap]) for id in gap.turn_ids]
    return offer.gap, _latest(session, turn_ids), session.get_one(Turn, offer.turn_id)


def _waiting(session: Session, readers: list[str]) -> list[Turn]:
    """One turn for each thread."""
    turns = (find_turn(session, id) for id in readers)
    return list({turn.thread_key: turn for turn in turns if turn and turn.waiting}.values())


def _mark_filled(session: Session, readers: list[str]) -> None:
    for turn in session.scalars(select(Turn).where(Turn.id.in_(readers)).with_for_update()):
        states.fill_gap(turn)


def _rule_out(session: Session, own_answers: dict[str, str]) -> None:
    for id, own_answer in own_answers.items():
        if turn := find_turn(session, id):
            states.rule_out(turn, own_answer)


def _close(session: Session, offer: Offer, outcome: str, sent: str = "") -> str:
    offer.closed = True
    revise(session, _key(offer.id), f"{outcome}:\n\n{sent}" if sent else outcome)
    return outcome
