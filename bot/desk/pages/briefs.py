"""Gathers what a page is drafted from: the questions, and staff's replies to them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.pages.types import Brief, Exchange
from bot.desk.handoffs.cards import main_turn
from bot.desk.policy import Policy
from bot.desk.turns.spend import spend_reached
from bot.desk.turns.turns import questions_of
from bot.records.tables import Event, Handoff, SavedAnswer, Turn

_STAFF_TEXTS = ("replied", "edited", "corrected")
_LATEST = 200


def brief_for(session: Session, policy: Policy, topic: str, asked: Sequence[Turn] = ()) -> Brief:
    """Returns the material for a page on a gap's questions, or on a topic from any open gap.

    Every exchange is marked private, since only its platform knows who can read a channel.
    """
    own = [turn.id for turn in asked[-_LATEST:]]
    replies = replies_to(session, asked[-_LATEST:])
    unanswered = select(Turn).where(Turn.gap_state.in_(("new", "open")))
    latest = session.scalars(unanswered.order_by(Turn.sent_at.desc()).limit(_LATEST * bool(topic)))
    gaps = [turn.id for turn in latest if not is_private(policy, turn.channel)]
    answered = session.scalars(select(Turn).where(Turn.id.in_(replies)))
    helped = [turn.id for turn in answered if not is_private(policy, turn.channel)]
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


def is_private(policy: Policy, channel: str) -> bool:
    """Returns whether what is said in a channel may come from pages that aren't public."""
    return bool(policy.scope(channel).granted) or policy.is_staff_channel(channel)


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
    limited = session.scalars(select(SavedAnswer.answer).where(SavedAnswer.audience != "")).all()
    replies = defaultdict(list)
    for text, turn in found.values():
        was_saved_for_few = any(answer in text or text in answer for answer in limited)
        if not was_saved_for_few:
            replies[main_turn(session, turn).id].append(text)
    return replies
