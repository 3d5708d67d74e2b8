"""Has the model write each hand-off's summary and suggested reply, once its card is posted."""

import asyncio
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import Select, Text, cast, select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.handoff import Summary
from agent.message.attachments import excerpt
from agent.types import Answer, Question, Remark
from bot.desk.channels.modes import scope_of
from bot.desk.chat.actions import FIELD_CHARACTERS
from bot.desk.chat.controls import job
from bot.desk.chat.markup import shorten
from bot.desk.guidance.rules import guidance_for
from bot.desk.handoffs.cards import card_key, on_card, refresh_summary
from bot.desk.handoffs.handoffs import wants_summary
from bot.desk.handoffs.summary import SUMMARY_CHARACTERS
from bot.desk.policy import Policy
from bot.desk.turns import states
from bot.desk.turns.spend import add_spend, spend_reached
from bot.desk.turns.turns import is_personal
from bot.records.database import Records
from bot.records.tables import Handoff, Outgoing, Turn, now

_AT_ONCE = 4
_FIRST_RETRY = timedelta(seconds=10)
_TURNS = 20
_REMARK_CHARACTERS = 2000


@dataclass
class SummaryWriter:
    _records: Records
    _policy: Policy
    _agent: Agent

    @job("summarise hand-offs", 1)
    async def write_due(self) -> None:
        """A few at a time, among all replicas."""
        if not await self._records.read(lambda session: session.scalar(_due())):
            return
        async with self._records.one_replica("summaries") as is_ours:
            booked = await self._records.write(self._book) if is_ours else []
            # The lock is held until all have ended, also if one of them fails.
            writing = (self._write(*each) for each in booked)
            for failure in filter(None, await asyncio.gather(*writing, return_exceptions=True)):
                raise failure

    def _book(self, session: Session) -> list[tuple[Handoff, Question]]:
        """Counts each attempt and sets the next before it is made, so that a kill loses nothing."""
        booked, may_spend = [], not spend_reached(session, self._policy.limits)
        for handoff in session.scalars(_due().with_for_update(of=Handoff, skip_locked=True)).all():
            handoff.summary_due_at = None
            question = may_spend and wants_summary(handoff) and self._question(session, handoff)
            if question:
                handoff.summary_due_at = now() + _FIRST_RETRY * 2**handoff.summary_attempts
                handoff.summary_attempts += 1
                booked.append((handoff, question))
        return booked

    def _question(self, session: Session, handoff: Handoff) -> Question | None:
        """The conversation, with what its customer may see. None if they have written no words."""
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
            # A message that was answered stays in its place, so that the reply follows it.
            earlier=tuple(remarks[:-1] if last is remarks[-1] else remarks),
        )

    async def _write(self, booked: Handoff, question: Question) -> None:
        summary = await self._agent.summarise(question)
        tokens = summary.input_tokens + summary.output_tokens
        if summary.text or tokens or not self._agent.model_down:  # Else it is tried again.
            await self._records.write(self._store, booked, summary)

    def _store(self, session: Session, booked: Handoff, summary: Summary) -> None:
        self._count_cost(session, booked.turn_id, summary)
        on_card(session, booked.card)  # Locks its hand-offs in order, as drawing the card will.
        handoff = session.get_one(Handoff, booked.id, with_for_update=True)
        if handoff.revision != booked.revision:
            return
        if handoff.summary_due_at == booked.summary_due_at:  # Else the customer has added more.
            handoff.summary_due_at = None
        if summary.text:
            handoff.summary = shorten(summary.text, SUMMARY_CHARACTERS)
            # Half a reply may say the opposite of the whole.
            fits = len(summary.suggested_reply) <= FIELD_CHARACTERS
            handoff.suggested = summary.suggested_reply if fits else ""
            refresh_summary(session, handoff)

    def _count_cost(self, session: Session, turn_id: str, summary: Summary) -> None:
        read, written = summary.input_tokens, summary.output_tokens
        if read or written:
            cost = self._policy.limits.cost(read, written)
            call = Answer("handoff", "", model_calls=1, input_tokens=read, output_tokens=written)
            states.add_cost(session.get_one(Turn, turn_id, with_for_update=True), call, cost)
            add_spend(session, read + written, cost)


def _due() -> Select[Handoff]:
    """Only those whose card is posted, since a summary may have to go under it."""
    carded = select(Handoff).join(Outgoing, Outgoing.key == card_key("") + Handoff.card)
    due = carded.where(Handoff.summary_due_at <= now(), cast(Outgoing.message_ids, Text) != "[]")
    return due.order_by(Handoff.summary_due_at).limit(_AT_ONCE)


def _remarks(session: Session, asked: Turn) -> list[Remark]:
    """The conversation's last messages, and the replies that all its readers saw."""
    read = select(Turn).where(
        Turn.conversation == asked.conversation,
        Turn.todo != "answer",  # It may yet turn out to be staff's, or nothing to keep.
        (Turn.text != "") | (Turn.reply != ""),
    )
    remarks = []
    for turn in session.scalars(read.order_by(Turn.sent_at.desc()).limit(_TURNS)).all()[::-1]:
        reply = (turn.body or turn.reply) if turn.shown and not is_personal(turn) else ""
        remarks += [
            Remark(turn.id, "user", turn.text, by_asker=turn.author == asked.author),
            Remark(f"{turn.id}:reply", "assistant", reply),
        ]
    return [replace(r, text=excerpt(r.text, _REMARK_CHARACTERS)) for r in remarks if r.text]
