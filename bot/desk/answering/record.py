"""Stores an answer together with all that follows from it: a gap, a hand-off, its delivery."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.types import ANSWERS, Answer, Step
from bot.desk.accounts import post_overview
from bot.desk.actions.proposals import Proposals, refresh_all
from bot.desk.answering.batch import Batch
from bot.desk.answering.repeats import settle_edit
from bot.desk.channels.modes import mode_now
from bot.desk.handoffs.handoffs import HandoffMessage, Handoffs, open_handoffs
from bot.desk.handoffs.reasons import Reason
from bot.desk.notices.notices import NOTICE
from bot.desk.policy import Mode, Policy
from bot.desk.problems.reporting import Reported, Reporting, withdraw_report
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import Condition
from bot.desk.triage.triage import Need
from bot.desk.turns import states
from bot.desk.turns.open_parts import note_open_part
from bot.desk.turns.spend import add_spend
from bot.desk.turns.turns import HTTP, is_personal
from bot.desk.turns.verdicts import confirmable, record_rejection, record_solved
from bot.records.jobs import find_job
from bot.records.tables import Conversation, Turn
from knowledge.text.words import content_words, share

_SAID_BEFORE = 0.7
"""A reply with this share of its words from earlier ones has nothing new to say."""


@dataclass(frozen=True)
class Sending:
    """How a turn's reply is to reach its asker."""

    mode: Mode
    link: str
    condition: Condition | None
    """The card that the reply waits for."""
    buttons: tuple[str, ...]
    """Buttons to add to those that the reply's outcome gives it."""


Deliver = Callable[[Session, Turn, Sending], None]


@dataclass(frozen=True)
class Response:
    """An answer, and all that was looked up to record it."""

    answer: Answer
    need: Need
    notices: dict[int, str]
    """The notices to show with it, as the customer reads them, by their numbers."""
    reason: Reason | None
    link: str
    for_proposals: Reason | None
    """The names and the link for the cards of proposed actions."""
    wants_action: bool
    """It asks for an action that was not proposed, so an answer from the docs doesn't settle it."""
    report: Reported | None


@dataclass
class AnswerRecorder:
    _policy: Policy
    _handoffs: Handoffs
    _proposals: Proposals
    _composer: Composer
    _reporting: Reporting

    def record(
        self, session: Session, batch: Batch, response: Response, deliver: Deliver
    ) -> Answer | None:
        """Stores the answer and returns it as sent; None if the batch is no longer waiting."""
        if not (turns := still_waiting(session, batch)):
            return None
        lead, *later = turns
        for turn in later:
            states.merge(turn, lead)
        for turn in turns:
            self._handoffs.relay(session, turn)
        if self._policy.actions:
            refresh_all(session, lead.thread_key, ("open",))
        stays_with_staff = lead.direct and open_handoffs(session, lead.thread_key)
        if any(turn.mentions_bot for turn in turns) and not stays_with_staff:
            session.get_one(Conversation, lead.thread_key).silent = False

        answer = response.answer
        cost = add_spend(session, self._policy.limits, answer)
        composer = self._composer if self._handoffs.may_speak(session, lead) else None
        if batch.follows_a_report and answer.report == "":
            withdraw_report(session, lead)
        may_repeat = not later and (response.report is None or response.report.is_repeat)
        if may_repeat and (first := settle_edit(session, lead, answer, response.reason, composer)):
            states.add_cost(first, answer, cost)
            return answer
        answer, is_rejection = self._after_reaction(session, lead, batch, response)
        led_by = [
            Step(NOTICE, 0.0, text) for text, n in batch.notices.items() if n in response.notices
        ]
        states.record_answer(lead, replace(answer, steps=(*answer.steps, *led_by)), cost)
        if answer.is_partial:
            note_open_part(session, lead, answer.open_part)
        if answer.falls_short and answer.outcome != "tool":  # No page could tell of their account.
            states.note_gap(lead)
        recorded = ""
        if response.report:
            lead.link = response.link
            recorded = self._reporting.record(session, lead, response.report)
        if recorded:  # So that the model knows what was asked for, and that it has been recorded.
            states.replace_reply(session, lead, _paragraphs(answer.body, answer.closing, recorded))
        elif is_personal(lead) or response.reason or answer.body != response.answer.body:
            states.replace_reply(session, lead, answer.body)
        # Read again: staff may have paused the channel while the model was thinking.
        mode = mode_now(session, self._policy, lead)
        if mode == "off":
            states.replace_reply(session, lead, "")
            if reason := response.reason:
                self._handoffs.pass_on(session, lead, reason)
            elif answer.outcome != "chat" or is_rejection:
                self._handoffs.watch(session, lead, response.link)
            return answer
        closing = self._bring_in_staff(session, lead, batch, response, mode)
        if recorded:
            if lead.platform == HTTP and not closing.text:  # No news can reach this caller.
                closing = self._handoffs.contact(lead)
            closing = _joined(HandoffMessage(_paragraphs(answer.closing, recorded)), closing)
        else:
            closing = self._closing_line(lead, answer, closing, is_rejection)
        if about := response.for_proposals:
            # The prefix keeps a caller of the API from passing for somebody in chat.
            user = batch.asker or (f"{lead.platform}:{lead.author}" if batch.customer else "")
            asked, proposed = self._proposals.propose(session, lead, user, answer.proposed, about)
            answer = replace(answer, proposed=proposed)
            closing = closing if mode == "draft" else _joined(closing, asked)
        if batch.unasked and lead.outcome != "docs" and not (is_rejection or recorded):
            if lead.outcome == "advice" and self._policy.staff_channel and not response.notices:
                mode = "draft"
            else:
                answer = replace(answer, notes=(), body="", sources=(), closest=())
                closing = closing if response.reason or answer.proposed else HandoffMessage("")
        notes = (*response.notices.values(), *answer.notes)
        answer = replace(answer, notes=notes, closing=closing.text)
        if not answer.text:
            states.replace_reply(session, lead, "")
            return answer
        lead.reply, lead.body = answer.text, answer.body
        lead.notice = max(response.notices, default=None) if mode != "draft" else None
        if condition := closing.condition:
            otherwise = replace(answer, closing=condition.otherwise).text
            condition = replace(condition, otherwise=otherwise)
        is_plain_report = recorded and answer.outcome == "handoff" and not response.reason
        buttons = ["talk_to_person"] * bool(
            is_plain_report or (is_rejection and answer.outcome == "chat")
        )
        if response.need.label == "erasure":  # Customers in a shared channel have no commands.
            buttons += ["memory"] * self._policy.remembers(lead.account) + ["forget"]
        deliver(session, lead, Sending(mode, response.link, condition, tuple(buttons)))
        for account in batch.shows:
            post_overview(session, lead, account)
        return answer

    def _after_reaction(
        self, session: Session, lead: Turn, batch: Batch, response: Response
    ) -> tuple[Answer, bool]:
        """Records how they took the last reply. Returns the answer, and whether they rejected it.

        A complaint is no question of its own: unless it leads to something new, it gets the offer
        of a person, and is neither a second answer nor a gap.
        """
        answer, need = response.answer, response.need
        if need.reaction == "solved" and answer.outcome == "chat":
            is_sure = answer.review in ("kept", "corrected")
            resolutions = confirmable(credits_the_reply=need.credits_the_reply, is_sure=is_sure)
            record_solved(session, lead, resolutions)
        rejected = record_rejection(session, lead) if need.reaction == "rejected" else None
        if response.reason or response.report or answer.proposed or not batch.after_a_reply:
            return answer, False
        is_usable = answer.outcome in (("docs",) if batch.unasked else (*ANSWERS, "clarify"))
        is_repeat = is_usable and _was_said(session, lead, answer.body)
        if rejected is None:
            # Whatever triage made of it, a remark that only gets the same again wasn't helped.
            if is_stuck := is_repeat and not (batch.is_worded_as_question or need.is_thanks):
                lead.resolution = "unhelpful"
            return answer, is_stuck
        if is_usable and not is_repeat:
            return answer, True
        offer = self._offer_person(lead, "offer_person")
        if answer.outcome == "unknown" and answer.reaction and not batch.unasked:
            # The model has heard the complaint, and its words say what it can't do.
            body = f"{answer.body}\n\n{offer}"
            return replace(answer, outcome="chat", body=body, closing=""), True
        blank = replace(answer, sources=(), closest=(), notes=(), closing="")
        return replace(blank, outcome="chat", body=offer), True

    def _closing_line(
        self, lead: Turn, answer: Answer, closing: HandoffMessage, is_rejection: bool
    ) -> HandoffMessage:
        """Chooses the reply's last line. With no staff, the agent knows the contact best."""
        has_staff = self._policy.staff_channel and lead.platform != HTTP
        if closing.text:
            knows_more = not self._policy.contact and (answer.closing or answer.body)
            if knows_more and not self._policy.staff_channel:
                return HandoffMessage(answer.closing)
            return closing
        if is_rejection and answer.outcome != "chat":
            return HandoffMessage(self._offer_person(lead, "if_not_solved"))
        if answer.falls_short and has_staff:
            return HandoffMessage(self._offer_person(lead, "ask_the_team"))
        return HandoffMessage(answer.closing)

    def _offer_person(self, turn: Turn, phrase: str) -> str:
        if turn.platform == HTTP:  # There is no button to press.
            return self._handoffs.contact(turn).text
        return self._composer.offer_person(turn, phrase)

    def _bring_in_staff(
        self, session: Session, lead: Turn, batch: Batch, response: Response, mode: Mode
    ) -> HandoffMessage:
        """Hands off now if there is a reason, or sets a timer if the question stays open."""
        if reason := response.reason:
            closing = self._handoffs.start(session, lead, reason)
            return HandoffMessage("") if mode == "draft" else closing
        is_owed = bool(self._policy.account(lead.account).reply_minutes)
        is_partial = response.answer.is_partial and mode != "draft"  # Staff read a draft anyway.
        if report := response.report:
            # Without a model it may be a question, and an account with a target is owed a person.
            is_doubted = not report.by_model and mode == "auto" and lead.outcome != "docs"
            is_open = (is_doubted or is_owed) and not report.adds_details
        elif batch.unasked:
            is_settled = lead.outcome in ("docs", "chat") or response.answer.proposed
            is_disputed = response.need.reaction == "rejected"
            is_open = not is_settled or is_disputed or is_partial
        else:
            is_watched = is_owed or (mode == "auto" and not lead.direct)
            is_open = is_watched and (is_partial or lead.outcome in ("unknown", "error"))
        if is_open or response.wants_action:
            self._handoffs.watch(session, lead, response.link)
        return HandoffMessage("")


def _was_said(session: Session, turn: Turn, reply: str) -> bool:
    said = select(Turn.body).where(Turn.conversation == turn.conversation, Turn.shown)
    before = content_words("\n".join(session.scalars(said)))
    return share(content_words(reply), before) >= _SAID_BEFORE


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _joined(first: HandoffMessage, second: HandoffMessage) -> HandoffMessage:
    """Joins two messages into one, which waits for the later card."""
    condition = second.condition or first.condition
    otherwise = (m.condition.otherwise if m.condition else m.text for m in (first, second))
    return HandoffMessage(
        f"{first.text}\n\n{second.text}".strip(),
        condition and replace(condition, otherwise="\n\n".join(otherwise).strip()),
    )


def still_waiting(session: Session, batch: Batch) -> list[Turn]:
    """Locks and returns the batch's turns; none if any was answered, edited or erased meanwhile."""
    turns = [session.get_one(Turn, turn.id, with_for_update=True) for turn in batch.turns]
    is_unchanged = all(
        not turn.erased
        and turn.revision == was.revision
        and (turn.platform == HTTP or find_job(session, "answer", turn.id))
        for turn, was in zip(turns, batch.turns, strict=True)
    )
    return turns if is_unchanged else []
