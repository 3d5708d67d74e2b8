"""Answers questions from chat platforms, which the queue hands over a batch at a time."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

from sqlalchemy import update
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.message.intents import is_greeting
from bot.desk.answering.accounts import BatchAccounts
from bot.desk.answering.batch import Batch
from bot.desk.answering.context import Context, ContextReader
from bot.desk.answering.no_reply import NoReply
from bot.desk.answering.record import Sending
from bot.desk.answering.respond import MOST_ATTEMPTS, OnStep, Outdated, Responder
from bot.desk.answering.status import PaneStatus
from bot.desk.drafts import Drafts
from bot.desk.handoffs.reasons import Reasons, reason_in
from bot.desk.replies.compose import Composer
from bot.desk.triage.recent import RecentPosts
from bot.desk.triage.triage import Need
from bot.desk.turns.turns import message_of
from bot.records.database import Records
from bot.records.tables import Conversation, Job, Turn

_NAMES_LOOKED_UP = 3


@dataclass
class ChatQuestions:
    _records: Records
    _agent: Agent
    _context: ContextReader
    _responder: Responder
    _composer: Composer
    _drafts: Drafts
    _recent: RecentPosts
    _reasons: Reasons
    _no_reply: NoReply
    _accounts: BatchAccounts
    _status: PaneStatus

    async def take(self, batch: Batch) -> None:
        """Answers the batch, closes it with no reply, or leaves it to be gathered again.

        Raises `Unreachable` to be retried.
        """
        with suppress(Outdated):
            await self._responder.check_settings(batch)
            if not await self._accounts.assign(batch):
                async with self._status.shown(batch) as on_step:
                    await self._take(batch, on_step)

    async def _take(self, batch: Batch, on_step: OnStep) -> None:
        lead = batch.lead
        # Staff who ask the bot something themselves are askers like any other.
        is_asking = batch.addressed or (batch.from_asker and not batch.unasked)
        if not is_asking and await self._context.is_staff(lead, lead.author):
            await self._records.write(self._no_reply.staff_wrote, batch)
        elif batch.is_switched_off:
            await self._records.write(self._no_reply.close, batch, Need("nothing"))
        else:
            need = await self._responder.triage(batch, self._recent.before(message_of(lead)))
            if need.reaction and batch.answered_before:
                await self._records.write(self._no_reply.move, batch, batch.answered_before)
                return
            if batch.mode == "off" or batch.listens_only or need.kind == "nothing":
                await self._listen(batch, need)
            else:
                await self._answer(batch, need, on_step)

    async def _answer(self, batch: Batch, need: Need, on_step: OnStep) -> None:
        batch, lead, context = await self._accounts.widen(batch), batch.lead, Context()
        if batch.is_about_accounts and reason_in(need):  # "Did Acme report an outage?" is none.
            need = replace(need, kind="answer", label="", topic="")
        # Before the attempt is counted: a download that is retried is no crash.
        if batch.attempts < MOST_ATTEMPTS:
            context = await self._context.read(batch, for_staff=need.kind != "answer")
        # Nor is a crash blamed on the questions that were still waiting to begin.
        is_searched = need.kind == "answer" and not need.is_thanks
        asked_at = lead.sent_at.timestamp()
        async with self._agent.cpu_slot(asked_at) if is_searched else nullcontext():
            await self._records.write(_count_attempt, lead)
        answer = await self._responder.respond(batch, need, context, self._deliver, on_step)
        if answer.text:
            self._recent.drop(message_of(lead))

    async def _listen(self, batch: Batch, need: Need) -> None:
        lead = batch.lead
        reason = reason_in(need)
        is_aside = lead.trigger == "aside" and need.kind == "answer"
        is_to_a_member = is_aside and not await self._is_for_the_company(lead)
        if need.kind == "answer" and (is_to_a_member or need.is_thanks or is_greeting(batch.text)):
            need = replace(need, kind="nothing")
        reason = reason and await self._reasons.addressed(reason, lead)
        may_wait = need.kind == "answer" or (
            lead.trigger == "unasked" and batch.is_worded_as_question
        )
        link = await self._responder.link(lead) if may_wait else ""
        await self._records.write(self._no_reply.close, batch, need, reason, link)
        if need.reaction == "rejected":
            await self._responder.evict_rejected(lead)

    async def _is_for_the_company(self, turn: Turn) -> bool:
        """Whether an aside names staff, or names nobody."""
        named = self._recent.named_in(message_of(turn))[:_NAMES_LOOKED_UP]
        return not named or any([await self._context.is_staff(turn, user) for user in named])

    def _deliver(self, session: Session, turn: Turn, sending: Sending) -> None:
        if sending.mode == "draft":
            self._drafts.offer(session, turn, sending.link)
        else:
            session.get_one(Conversation, turn.thread_key).joined = True
            self._composer.reply(session, turn, "ai_mark", sending.condition, sending.buttons)


def _count_attempt(session: Session, lead: Turn) -> None:
    its_job = update(Job).filter_by(kind="answer", subject=lead.id)
    session.execute(its_job.values(attempts=Job.attempts + 1))
