"""Has the model write each hand-off's summary and suggested reply, once its card is posted."""

from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.handoff import Summary
from agent.message.attachments import excerpt
from agent.types import Answer, Question, Remark
from bot.desk.channels.modes import scope_of
from bot.desk.chat.actions import FIELD_CHARACTERS
from bot.desk.chat.controls import job
from bot.desk.chat.markup import shorten
from bot.desk.chat.platform import Unreachable
from bot.desk.guidance.rules import guidance_for
from bot.desk.handoffs.cards import card_key, on_card, refresh_summary
from bot.desk.handoffs.sent import staff_replies
from bot.desk.handoffs.summary import SUMMARY_CHARACTERS
from bot.desk.handoffs.summary_jobs import wants_summary
from bot.desk.policy import Policy
from bot.desk.turns.spend import charge_turn, spend_reached
from bot.desk.turns.states import IS_QUEUED
from bot.desk.turns.turns import is_personal
from bot.records.database import Records
from bot.records.tables import Handoff, Job, Outgoing, Turn

_RETRY_SECONDS = (10, 20, 40, 80, 160, 320, 640)
_TURNS = 20
_REMARK_CHARACTERS = 2000


@dataclass
class SummaryWriter:
    _records: Records
    _policy: Policy
    _agent: Agent

    @job("summary", _RETRY_SECONDS)
    async def write(self, job: Job) -> None:
        if not (begun := await self._records.write(self._begin, job.subject)):
            return
        handoff, question = begun
        summary = await self._agent.summarise(question)
        tokens = summary.input_tokens + summary.output_tokens
        if self._agent.model_down and not (summary.text or tokens):
            raise Unreachable("The model is down.")
        await self._records.write(self._store, handoff, summary)

    def _begin(self, session: Session, id: str) -> tuple[Handoff, Question] | None:
        """Counts an attempt and returns what to summarise; None if no summary is due yet."""
        handoff = session.get(Handoff, id, with_for_update=True)
        card = handoff and session.scalar(select(Outgoing).filter_by(key=card_key(handoff.card)))
        if not (handoff and card and card.message_ids and wants_summary(handoff)):
            return None
        may_spend = not spend_reached(session, self._policy.limits)
        if not (question := may_spend and self._question(session, handoff)):
            return None
        handoff.summary_attempts += 1
        return handoff, question

    def _question(self, session: Session, handoff: Handoff) -> Question | None:
        """Returns the conversation, with what its customer may see; None if they wrote nothing."""
        turn = session.get_one(Turn, handoff.turn_id)
        remarks = _remarks(session, turn)
        if not (last := next((each for each in reversed(remarks) if each.by_asker), None)):
            return None
        return Question(
            id=handoff.id,
            thread="",
            text=last.text,
            scope=replace(scope_of(session, self._policy, turn), tools=frozenset(), web=False),
            guidance=guidance_for(session, turn.channel, turn.thread),
            tone=self._policy.tone_in(turn.channel),
            can_hand_off=True,
            has_staff=True,
            # A message that was answered stays in its place, so that the reply follows it.
            earlier=tuple(remarks[:-1] if last is remarks[-1] else remarks),
        )

    def _store(self, session: Session, booked: Handoff, summary: Summary) -> None:
        read, written = summary.input_tokens, summary.output_tokens
        if read or written:
            call = Answer("handoff", "", model_calls=1, input_tokens=read, output_tokens=written)
            charge_turn(session, self._policy.limits, booked.turn_id, call)
        on_card(session, booked.card)  # Locks its hand-offs in order, as drawing the card will.
        handoff = session.get_one(Handoff, booked.id, with_for_update=True)
        if handoff.revision != booked.revision:
            return
        if summary.text:
            handoff.summary = shorten(summary.text, SUMMARY_CHARACTERS)
            # Half a reply may say the opposite of the whole.
            fits = len(summary.suggested_reply) <= FIELD_CHARACTERS
            handoff.suggested = summary.suggested_reply if fits else ""
            refresh_summary(session, handoff)


def _remarks(session: Session, asked: Turn) -> list[Remark]:
    """The conversation's last messages, and the replies that all its readers saw."""
    read = select(Turn).where(
        Turn.conversation == asked.conversation,
        ~IS_QUEUED,  # It may yet turn out to be staff's, or nothing to keep.
        (Turn.text != "") | (Turn.reply != ""),
    )
    said = []
    for turn in session.scalars(read.order_by(Turn.sent_at.desc()).limit(_TURNS)).all()[::-1]:
        reply = turn.body if turn.shown and not is_personal(turn) else ""
        said += [
            (turn.sent_at, Remark(turn.id, "user", turn.text, turn.author == asked.author)),
            (turn.sent_at, Remark(f"{turn.id}:reply", "assistant", reply)),
        ]
    said = sorted([*said, *staff_replies(session, asked)], key=lambda each: each[0])
    return [replace(r, text=excerpt(r.text, _REMARK_CHARACTERS)) for _, r in said if r.text]
