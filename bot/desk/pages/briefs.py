"""Gathers what a page is drafted from: the questions, and staff's replies to them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.pages.types import Brief, Exchange
from bot.desk.handoffs.cards import main_turn
from bot.desk.learning.listing import sources_of
from bot.desk.policy import Policy
from bot.desk.turns.spend import spend_reached
from bot.desk.turns.turns import questions_of
from bot.records.tables import Event, Handoff, Quote, SavedAnswer, SuggestedAnswer, Turn

_STAFF_TEXTS = ("replied", "edited", "corrected")
_WAS_TYPED_BY_STAFF = (
    SuggestedAnswer.by_staff & SuggestedAnswer.is_typed & (SuggestedAnswer.state != "dismissed")
)
_LATEST = 200


def brief_for(session: Session, policy: Policy, topic: str, asked: Sequence[Turn] = ()) -> Brief:
    """Returns the material for a page on a gap's questions, or on a topic from any open gap.

    Every exchange is marked private, since only its platform knows who can read a channel.
    """
    own = [turn.id for turn in asked[-_LATEST:]]
    replies = replies_to(session, asked[-_LATEST:])
    unanswered = select(Turn).where(Turn.gap_state.in_(("new", "open")))
    latest = session.scalars(unanswered.order_by(Turn.sent_at.desc()).limit(_LATEST * bool(topic)))
    gaps = [turn.id for turn in latest if not policy.is_private(turn.channel)]
    answered = session.scalars(select(Turn).where(Turn.id.in_(replies)))
    helped = [turn.id for turn in answered if not policy.is_private(turn.channel)]
    ids = list(dict.fromkeys([*own, *helped, *gaps]))
    texts = questions_of(session, ids)
    exchanges = [
        Exchange(id, texts[id], tuple(replies.get(id, ())), is_private=True)
        for id in ids
        if texts[id]
    ]
    thread_keys = select(Turn.thread_key).where(Turn.id.in_(ids))
    names = select(Handoff.customer_name).where(Handoff.thread_key.in_(thread_keys))
    scopes = [policy.scope(turn.channel) for turn in asked]
    return Brief(
        topic,
        tuple(each for each in exchanges if each.id in own),
        tuple(each for each in exchanges if each.id not in own),
        tuple(filter(None, session.scalars(names.distinct()))),
        replace(policy.scope(), web=all(scope.web and not scope.granted for scope in scopes)),
        use_model=not spend_reached(session, policy.limits),
    )


def replies_to(session: Session, asked: Sequence[Turn]) -> dict[str, list[str]]:
    """Returns staff's latest replies and those in the askers' threads, by the turn answered."""
    written = (
        select(Event.number, Event.text, Turn)
        .join(Turn, Turn.id == Event.turn_id)
        .where(Event.kind.in_(_STAFF_TEXTS), Event.text != "")
        .order_by(Event.number.desc())
        .limit(_LATEST)
    )
    theirs = written.where(Turn.thread_key.in_({turn.thread_key for turn in asked}))
    found = {n: (text, turn) for q in (theirs, written) for n, text, turn in session.execute(q)}
    typed = select(SuggestedAnswer.answer, Turn).join(Turn, Turn.id == SuggestedAnswer.turn_id)
    typed = typed.where(_WAS_TYPED_BY_STAFF).order_by(SuggestedAnswer.number.desc()).limit(_LATEST)
    own = typed.where(Turn.thread_key.in_({turn.thread_key for turn in asked}))
    said = {turn.id: (text, turn) for q in (own, typed) for text, turn in session.execute(q)}
    limited = session.scalars(select(SavedAnswer.answer).where(SavedAnswer.audience != "")).all()
    replies = defaultdict(list)
    for text, turn in [*found.values(), *said.values()]:
        was_saved_for_few = any(answer in text or text in answer for answer in limited)
        if not was_saved_for_few:
            replies[main_turn(session, turn).id].append(text)
    return replies


def with_replies(session: Session, turn_ids: Sequence[str]) -> list[str]:
    """Adds the turns of the replies that staff typed, so that erasing one finds the page."""
    holders = [sources_of(id) for id in turn_ids]
    return [*turn_ids, *session.scalars(select(Quote.turn_id).where(Quote.holder.in_(holders)))]
