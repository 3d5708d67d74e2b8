"""Works out the response to a batch, for chat and HTTP: the answer, a hand-off, any notices."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.agent import Agent
from agent.memory import Memory
from agent.model.output import ReportKind
from agent.phrases import reply_language
from agent.types import ANSWERS, Answer, Question, Step
from bot.desk.actions.proposals import PROPOSED
from bot.desk.alerts import Alerts
from bot.desk.answering.accounts import instead_of_unknown
from bot.desk.answering.batch import Batch, combine, joined_text
from bot.desk.answering.context import Context
from bot.desk.answering.record import AnswerRecorder, Deliver, Response
from bot.desk.chat.logged_in import Platforms
from bot.desk.customers import RECALLED, CustomerMemory
from bot.desk.guidance.rules import with_guidance_step
from bot.desk.handoffs.cards import OUTAGE
from bot.desk.handoffs.reasons import (
    PASSED_ON,
    Reason,
    Reasons,
    current_outage,
    outage_notices,
    reason_in,
)
from bot.desk.metrics import Metrics
from bot.desk.policy import Policy
from bot.desk.problems.reporting import Reporting
from bot.desk.replies.compose import Composer
from bot.desk.triage.reactions import Reaction
from bot.desk.triage.triage import Need, Said, Triage
from bot.desk.turns.resolutions import IS_VOTED_DOWN
from bot.desk.turns.spend import add_spend
from bot.desk.turns.turns import HTTP, place_of
from bot.records.database import Records, RecordsError, is_outage
from bot.records.scrubbing import note_deletion
from bot.records.tables import ContextMessage, Turn
from knowledge.text.words import content_words

logger = logging.getLogger(__name__)

OnStep = Callable[[Step], None] | None

MOST_ATTEMPTS = 8
"""A message that has been in work during this many crashes is taken to be their cause."""
_SECOND_TRY_SECONDS = 1.0
_CARD_WAITS_SECONDS = 15.0
_DOCS_MAY_HELP = ("billing_dispute", "leaving", "account_takeover")
_OWN_PAGES = Step("account's pages", 0.0, is_personal=True)


class Outdated(Exception):
    """The settings have changed since the batch was gathered, and may hide what it would show."""


@dataclass
class Responder:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _triage: Triage
    _reasons: Reasons
    _agent: Agent
    _memory: Memory
    _customers: CustomerMemory
    _composer: Composer
    _recorder: AnswerRecorder
    _alerts: Alerts
    _reporting: Reporting
    _follow_settings: Callable[[], Awaitable[None]]

    def __post_init__(self) -> None:
        self.metrics = Metrics()

    async def check_settings(self, batch: Batch) -> None:
        """Waits for any edit of the settings to apply. Raises `Outdated` if there was one."""
        await self._follow_settings()
        if batch.revision != self._policy.revision:
            raise Outdated

    async def triage(self, batch: Batch, before: Sequence[Said] = ()) -> Need:
        addressed = not (batch.unasked or batch.listens_only)
        if not batch.text or batch.attempts >= MOST_ATTEMPTS:
            return Need("answer" if addressed or batch.text else "nothing")
        return await self._triage.need(
            batch.text,
            addressed=addressed,
            before=before,
            use_model=batch.use_model,
            after_a_reply=batch.after_a_reply,
        )

    async def respond(
        self, batch: Batch, need: Need, context: Context, deliver: Deliver, on_step: OnStep = None
    ) -> Answer:
        """Answers and records it. Raises `Outdated`, or `RecordsError`, to be tried again."""
        lead, is_draft = batch.lead, batch.mode == "draft"
        reason = reason_in(need)
        kind: ReportKind = ""
        if reason:
            answer = await self._add_to_hand_off(batch, need, context, on_step)
        else:
            answer = await self._answer(batch, need, context, on_step)
            reason = PASSED_ON if answer.hands_off else None
            need = _as_the_model_read_it(need, answer, batch)
            if self._reporting.takes(lead):
                kind = await self._reporting.kind_of(
                    lead, batch.text, answer, batch.follows_a_report
                )
        if batch.is_about_accounts and answer.outcome == "unknown":
            knowledge = self._agent.resources.knowledge
            answer = await asyncio.to_thread(instead_of_unknown, answer, batch.scope, knowledge)
        # Only a model can propose an action.
        had_no_model = lead.platform != HTTP and not (answer.output_tokens or answer.cache_key)
        answer = answer.with_calls(need.model_calls, need.input_tokens, need.output_tokens)
        if answer.outcome == "unknown" or (kind and not reason):
            was_asked = not (batch.unasked or is_draft or kind)
            reason = await self._reasons.after_a_miss(lead, batch.text, was_asked=was_asked)
            kind = "" if reason else kind  # It is the outage that staff know of.
        is_stuck = answer.outcome in ("unknown", "clarify") and not batch.is_worded_as_question
        if (
            not reason
            and batch.after_a_reply
            and ((is_stuck and not kind) or need.reaction == "rejected")
        ):
            reason = await self._reasons.after_a_complaint(lead)
            if reason and not answer.proposed:
                answer = replace(answer, outcome="handoff", body="", sources=(), closest=())
        elif reason == PASSED_ON and need.reaction == "rejected":
            reason = await self._reasons.after_a_complaint(lead) or reason
        reason = reason and await self._reasons.addressed(reason, lead)
        wants_action = (batch.unasked or had_no_model) and await self._wants_action(batch, answer)
        may_wait = (
            is_draft
            or wants_action
            or kind
            or need.reaction == "rejected"
            or answer.is_partial
            or answer.outcome not in (*ANSWERS, "chat", "handoff")
        )
        link = await self.link(lead) if may_wait else ""
        notices = {} if answer.outcome == "chat" else await self._notices(batch, reason)
        asker = await self._reasons.addressed(PROPOSED, lead) if answer.proposed else None
        async with self._reporting.recognised(kind, lead, batch.text, answer) as (report, answer):
            response = Response(answer, need, notices, reason, link, asker, wants_action, report)
            said = await self._record(batch, response, deliver)
        if said:
            self.metrics.observe(said, lead.platform)
            if need.reaction == "rejected":
                await self.evict_rejected(lead)
            for turn in () if need.label == "person" and not need.topic else batch.turns:
                await self._customers.note(batch.customer, turn)
        if (context.earlier or not said) and await self._records.read(_was_erased, batch, context):
            await self._memory.forget(batch.thread)  # The agent wrote to it after the erasure.
            await self._records.write(note_deletion)
        await self._alerts.after_answer(answer, could_spend=batch.use_model)
        return said or answer

    async def _record(self, batch: Batch, response: Response, deliver: Deliver) -> Answer | None:
        try:
            await self.check_settings(batch)
        except Outdated:
            await self._records.write(add_spend, self._policy.limits, response.answer)
            raise
        return await self._records.write(self._recorder.record, batch, response, deliver)

    async def link(self, turn: Turn) -> str:
        return await self._platforms.link(place_of(turn), turn.message_id)

    async def evict_rejected(self, said: Turn) -> None:
        """Drops the conversation's rejected answers from the cache, so nobody else gets them."""
        for key in await self._records.read(_rejected_keys, said.conversation):
            await self._memory.evict(key)

    async def _wants_action(self, batch: Batch, answer: Answer) -> bool:
        """Whether it asks for something to be done that nothing has proposed."""
        if answer.proposed or answer.outcome == "handoff":
            return False
        return await self._triage.asks_for_action(batch.text, list(batch.actions.values()))

    async def _add_to_hand_off(
        self, batch: Batch, need: Need, context: Context, on_step: OnStep
    ) -> Answer:
        """Answers a message that goes to staff anyway. Its card won't wait long for that."""
        says_more = not self._policy.staff_channel or _says_more(batch.text)
        may_help = need.label in _DOCS_MAY_HELP or (need.label == "person" and says_more)
        if need.label == OUTAGE:  # Once it has a card, staff's notice says more than the docs.
            may_help = not await self._records.read(current_outage)
        use_model = batch.use_model and may_help and not (need.topic or batch.unasked)
        batch = replace(batch, use_model=use_model, scope=replace(batch.scope, tools=frozenset()))
        # A slow model is left out, so that a pasted secret still gets its warning.
        for attempt in (batch, *[replace(batch, use_model=False)] * use_model):
            with suppress(TimeoutError):
                async with asyncio.timeout(_CARD_WAITS_SECONDS):
                    answer = await self._answer(attempt, need, context, on_step)
                    if answer.outcome in ("error", "chat", "clarify"):
                        answer = replace(answer, body="")
                    return replace(answer, outcome="handoff", closest=())
        return Answer("handoff", "", language=reply_language(batch.text))

    async def _answer(self, batch: Batch, need: Need, context: Context, on_step: OnStep) -> Answer:
        if batch.attempts >= MOST_ATTEMPTS:
            logger.error("Gave up a message after %d interrupted attempts", batch.attempts)
            return self._apology(batch.text)
        # An action is only proposed, so it is safe to offer unasked.
        docs_only = replace(batch.scope, web=False, tools=frozenset(batch.actions))
        answers = []
        for turns in batch.questions():
            question = Question(
                id=turns[0].id,
                thread=batch.thread,
                text=joined_text(turns),
                scope=docs_only if batch.unasked else batch.scope,
                asker=batch.asker,
                earlier=(*batch.news, *context.earlier),
                attachments=context.attachments.get(turns[0].id, ()),
                can_hand_off=bool(self._policy.staff_channel) and not batch.unasked,
                has_staff=bool(self._policy.staff_channel) and batch.lead.platform != HTTP,
                can_report=self._reporting.takes(batch.lead)
                and need.kind == "answer"
                and not need.is_thanks,
                follows_a_report=batch.follows_a_report,
                is_handed_off=reason_in(need) is not None,
                guidance=batch.guidance,
                tone=batch.tone,
                use_model=batch.use_model,
                is_shared=await self._is_shared(batch.lead),
                is_thanks=need.is_thanks,
                asked_at=batch.lead.sent_at.timestamp(),
            )
            answer = with_guidance_step(await self._ask_agent(question, batch, on_step), question)
            # What may be said of a proposal depends on its card, so the record words that.
            answers.append(replace(answer, body="") if answer.proposed else answer)
        answer, marks = combine(answers), [_OWN_PAGES] * batch.is_personal
        return replace(answer, steps=(*answer.steps, *marks))

    async def _is_shared(self, turn: Turn) -> bool:
        """Only a link to an earlier thread depends on it."""
        platform = self._platforms.logged_in.get(turn.platform)
        has_threads = self._agent.resources.knowledge.has_threads
        return bool(platform and has_threads and await platform.is_shared(turn.channel))

    async def _ask_agent(self, question: Question, batch: Batch, on_step: OnStep) -> Answer:
        """Asks the agent, twice if need be. If it still fails, the customer gets an apology."""
        for is_last_try in (False, True):
            try:
                remembered = await self._customers.recall(batch.customer, batch.lead)
                answer = await self._agent.answer(replace(question, remembered=remembered), on_step)
                recalled = [Step(RECALLED, 0.0)] if remembered else []
                return replace(answer, steps=(*recalled, *answer.steps))
            except Exception as error:
                if not is_outage(error):
                    logger.exception("The agent failed")
                elif is_last_try:
                    raise RecordsError.caused_by(error) from error
                if not is_last_try:
                    # A database that has restarted fails each old connection once.
                    await asyncio.sleep(_SECOND_TRY_SECONDS)
        return self._apology(question.text)

    def _apology(self, asked: str) -> Answer:
        return Answer(
            "error", self._composer.phrase("error", asked), language=reply_language(asked)
        )

    async def _notices(self, batch: Batch, reason: Reason | None) -> dict[int, str]:
        close = await self._triage.notices_about(batch.text, list(batch.notices))
        # An update, such as "a fix is on its way", names no subject to be close to.
        joins_outage = reason and reason.label == OUTAGE
        given = await self._records.read(outage_notices) if joins_outage else set()
        return {
            number: self._composer.phrase("notice", batch.text, text=text)
            for text, number in batch.notices.items()
            if text in close or number in given
        }


def _says_more(text: str) -> bool:
    """Whether there is room in it for more than "a person, please"."""
    has_clauses = bool(re.search(r"[,.;!?，。！？]\s*\w", text))
    return len(content_words(text)) > (3 if has_clauses else 5)


def _as_the_model_read_it(need: Need, answer: Answer, batch: Batch) -> Need:
    """Adds the answering model's reading of a reaction to triage's: it saw the whole thread."""
    if not (answer.reaction and batch.after_a_reply) or need.reaction == "rejected":
        return need
    reaction: Reaction = "rejected" if answer.reaction == "rejected" else "solved"
    return replace(need, reaction=reaction, credits_the_reply=answer.reaction == "solved")


def _rejected_keys(session: Session, conversation: str) -> Sequence[str]:
    cached = select(Turn.cache_key).where(Turn.conversation == conversation, Turn.cache_key != "")
    return session.scalars(cached.where(IS_VOTED_DOWN)).all()


def _was_erased(session: Session, batch: Batch, context: Context) -> bool:
    """Whether one of the batch's messages, or its context, was erased or edited meanwhile."""
    changed = Turn.erased | ((Turn.id == batch.lead.id) & (Turn.revision != batch.lead.revision))
    erased = select(Turn.id).where(Turn.id.in_([turn.id for turn in batch.turns]), changed)
    read = select(ContextMessage.id).where(ContextMessage.place == place_of(batch.lead).key)
    is_gone = bool(context.earlier) and not session.scalar(read.limit(1))
    return is_gone or bool(session.scalar(erased.limit(1)))
