"""Stores proposals and changes their state, together with their cards and the customer's news."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import get_args
from uuid import uuid4

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent.types import Proposed, Remark
from bot.desk.actions import cards
from bot.desk.actions.cards import UNDER_WAY, card_key, refresh_card
from bot.desk.channels.modes import SPEAKING, chosen_mode, mode_now
from bot.desk.chat.markup import inline, open_link
from bot.desk.chat.messages import Place
from bot.desk.handoffs.cards import post_card, recent_turns
from bot.desk.handoffs.handoffs import HandoffMessage
from bot.desk.handoffs.reasons import Reason
from bot.desk.policy import Policy, Route
from bot.desk.replies.compose import Composer
from bot.desk.replies.outbox import Condition, say
from bot.desk.turns.clocks import start_clock
from bot.desk.turns.history import note_event
from bot.desk.turns.turns import HTTP, question_of
from bot.records.jobs import add_job, drop_job, find_job
from bot.records.tables import Proposal, ProposalState, Turn, now

ALLOWED: dict[str, set[str]] = {
    "open": {"approved", "declined", "expired", "withdrawn", "unknown"},
    "approved": {"done", "failed", "unknown", "withdrawn"},
    "unknown": {"approved", "done", "failed", "withdrawn"},
}
"""The states that each state may become."""
_ALL_STATES = get_args(ProposalState)
_DECIDED = ("done", "failed", "declined")
"""The states whose news is about one person's account, and so goes to them alone."""
_TOLD_PRIVATELY = "Our team has dealt with the request. I sent the outcome in a direct message."

PROPOSED = Reason("action", "asks for an action")


def asked_for(session: Session, turn: Turn) -> str:
    """Returns the request in the asker's recent words: the last may be only an order number."""
    theirs = (asked for asked in recent_turns(session, turn) if asked.author == turn.author)
    return "\n".join(dict.fromkeys(question_of(session, asked) for asked in theirs))


def find_proposal(session: Session, id: str) -> Proposal | None:
    """Returns the proposal, locked, so that two presses or two replicas take turns."""
    return session.get(Proposal, id, with_for_update=True)


def schedule_next_step(session: Session, proposal: Proposal, seconds: float = 0.0) -> None:
    """Schedules its next step: expiry if it is open, a call if approved, else telling the asker."""
    add_job(session, "action", proposal.id, at=now() + timedelta(seconds=seconds))


def has_expired(session: Session, proposal: Proposal) -> bool:
    job = find_job(session, "action", proposal.id)
    return bool(proposal.state == "open" and job and (job.attempts or job.due_at <= now()))


def move(session: Session, proposal: Proposal, to: ProposalState, actor: str = "") -> None:
    if to not in ALLOWED.get(proposal.state, ()):
        raise ValueError(f"a proposal can't go from {proposal.state!r} to {to!r}")
    if actor and not proposal.decided_by:
        proposal.decided_by, proposal.decided_at = actor, now()
    drop_job(session, "action", proposal.id)
    proposal.state, proposal.detail = to, ""
    proposal.reply, proposal.told_at = "", None
    if not proposal.erased:
        note_event(session, proposal.turn_id, f"action_{to}", actor, proposal.action)


def news_for_memory(session: Session, thread_key: str) -> tuple[Remark, ...]:
    """Returns what the thread was told of proposals since its last answer, for the agent to see."""
    answered = (
        select(func.max(Turn.sent_at))
        .where(Turn.thread_key == thread_key, Turn.outcome != "")
        .correlate(None)
    )
    told = (
        select(Proposal, Turn)
        .join(Turn, Turn.id == Proposal.turn_id)
        .where(Proposal.thread_key == thread_key, Proposal.told_at > answered.scalar_subquery())
    )
    return tuple(
        Remark(f"{proposal.id}-{proposal.state}", "assistant", _for_the_thread(proposal, turn))
        for proposal, turn in session.execute(told.order_by(Proposal.told_at).limit(10))
    )


def _for_the_thread(proposal: Proposal, turn: Turn) -> str:
    is_alone = turn.direct or turn.platform == HTTP
    return _TOLD_PRIVATELY if proposal.state in _DECIDED and not is_alone else proposal.reply


def refresh_all(session: Session, thread_key: str, states: Sequence[str] = _ALL_STATES) -> None:
    """Redraws the cards of a thread's proposals, since each quotes the messages around its own."""
    for proposal in in_thread(session, thread_key, states):
        refresh_card(session, proposal)


def in_thread(session: Session, thread_key: str, states: Sequence[str]) -> Sequence[Proposal]:
    query = select(Proposal).where(Proposal.thread_key == thread_key, Proposal.state.in_(states))
    return session.scalars(query.order_by(Proposal.proposed_at).with_for_update()).all()


def _result_key(proposal: Proposal) -> str:
    return f"result:{proposal.id}:{proposal.state}"


@dataclass
class Proposals:
    _policy: Policy
    _composer: Composer

    def propose(
        self, session: Session, turn: Turn, user: str, proposed: Sequence[Proposed], about: Reason
    ) -> tuple[HandoffMessage, tuple[Proposed, ...]]:
        """Stores the proposals, and returns what to tell the customer and each one with its id.

        One that is under way already gets no second card.
        """
        stored, new = [], []
        for one in proposed:
            proposal = self._under_way(session, turn, one)
            if proposal is None:
                new.append(proposal := self._open(session, turn, user, one, about))
            stored.append(proposal)
        with_ids = {p.id: replace(one, id=p.id) for one, p in zip(proposed, stored, strict=True)}
        latest = (new or stored)[-1]
        repeated = "proposal_unknown" if latest.state == "unknown" else "proposal_waiting"
        asked = asked_for(session, turn)
        text = self._composer.phrase("proposed" if new else repeated, asked)
        condition = Condition(card_key(latest), self._composer.phrase("proposal_kept", asked))
        is_sure = turn.platform == HTTP or latest.state != "open"
        return HandoffMessage(text, None if is_sure else condition), tuple(with_ids.values())

    def _under_way(self, session: Session, turn: Turn, proposed: Proposed) -> Proposal | None:
        for proposal in in_thread(session, turn.thread_key, UNDER_WAY):
            is_theirs = session.get_one(Turn, proposal.turn_id).author == turn.author
            if is_theirs and Proposed(proposal.action, proposal.arguments) == proposed:
                return proposal
        return None

    def _open(
        self, session: Session, turn: Turn, user: str, proposed: Proposed, about: Reason
    ) -> Proposal:
        action = self._policy.actions[proposed.action]
        proposal = Proposal(
            id=uuid4().hex,
            turn_id=turn.id,
            thread_key=turn.thread_key,
            action=action.name,
            server=action.server,
            arguments=dict(proposed.arguments),
            user=user,
            link=about.link,
            customer_name=about.customer_name,
            channel_name=about.channel_name,
        )
        session.add(proposal)
        session.flush()
        schedule_next_step(session, proposal, 60 * action.expire_minutes)
        start_clock(session, self._policy, turn, turn.sent_at)
        note_event(session, turn.id, "action_proposed", text=action.name)
        card = cards.card_text(session, proposal), cards.card_buttons(proposal)
        route = Route(group=action.group if self._policy.ping_staff else "")
        post_card(session, self._policy, card_key(proposal), turn.id, card, route)
        return proposal

    def expire(self, session: Session, proposal: Proposal) -> None:
        if proposal.unsure:
            self.leave_unknown(session, proposal, proposal.detail)
        else:
            move(session, proposal, "expired")
            self.tell(session, proposal, "proposal_expired")

    def leave_unknown(self, session: Session, proposal: Proposal, detail: str) -> None:
        move(session, proposal, "unknown")
        proposal.detail = detail
        self.tell(session, proposal, "proposal_unknown")
        self.alert(session, proposal)

    def alert(self, session: Session, proposal: Proposal) -> None:
        """Posts an alert about it to staff, since an edit of its card notifies nobody."""
        if self._policy.staff_channel:
            if proposal.erased:
                text = cards.erased_text(proposal)
            else:
                author = inline(session.get_one(Turn, proposal.turn_id).author, 60)
                text = f"{inline(proposal.action)} for {author}: {cards.status(proposal)}"
            text = f"**Check the action** {text}{open_link(proposal.link)}"
            key = cards.alert_key(proposal) + uuid4().hex
            turn_id = "" if proposal.erased else proposal.turn_id
            post_card(session, self._policy, key, turn_id, (text, []), Route())

    def tell(self, session: Session, proposal: Proposal, phrase: str, more: str = "") -> None:
        """Tells the customer the outcome. If the bot may not speak, staff send it from the card."""
        drop_job(session, "action", proposal.id)
        if proposal.erased:
            self._tell_erased(session, proposal, phrase)
            return
        turn = session.get_one(Turn, proposal.turn_id)
        said = self._composer.phrase(phrase, asked_for(session, turn))
        proposal.reply = f"{said}\n\n{more}".strip()
        if mode_now(session, self._policy, turn) in SPEAKING:
            self.send(session, proposal)
        else:
            refresh_card(session, proposal)

    def _tell_erased(self, session: Session, proposal: Proposal, phrase: str) -> None:
        if proposal.place:
            place = Place.from_key(proposal.place)
            # During a pause too, since there is no card left to send it from.
            mode = chosen_mode(session, self._policy, place.channel, direct=not place.thread)
            if mode in SPEAKING:
                say(session, _result_key(proposal), place, self._composer.phrase(phrase))
        proposal.place = ""
        refresh_card(session, proposal)

    def send(self, session: Session, proposal: Proposal) -> None:
        turn = session.get_one(Turn, proposal.turn_id)
        proposal.told_at = now()
        note_event(session, turn.id, "action_told", text=proposal.reply)
        if turn.platform != HTTP:
            text = self._composer.marked(turn, proposal.reply, "ai_mark")
            buttons = self._composer.buttons(turn, with_votes=False)
            key, is_private = _result_key(proposal), proposal.state in _DECIDED
            self._composer.tell(session, key, turn, text, buttons, privately=is_private)
        refresh_card(session, proposal)
