"""Takes erased messages out of hand-offs. One that is open stays open, without the words."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from bot.desk.handoffs.cards import (
    ErasedBecause,
    card_key,
    cards_of_threads,
    on_card,
    refresh_summary,
)
from bot.desk.handoffs.handoffs import open_handoffs, set_silent
from bot.desk.handoffs.summary_jobs import ask_for_summary
from bot.desk.turns import states
from bot.desk.turns.turns import merged_turns, place_of
from bot.records.jobs import find_job
from bot.records.personal import anonymise
from bot.records.tables import Handoff, Outgoing, Turn, now


def erase_from_handoffs(session: Session, turns: Sequence[Turn], why: ErasedBecause) -> set[str]:
    """Takes turns out of hand-offs, before they are blanked. Returns the cards to redraw."""
    ids = [turn.id for turn in turns]
    thread_keys = {turn.thread_key for turn in turns}
    cards = cards_of_threads(session, thread_keys)
    erase_summaries(session, Turn.id.in_(ids))
    for turn in turns:
        _pass_to_another_message(session, turn, ids)
        _watch_what_is_left(session, turn, ids)
    for handoff in session.scalars(select(Handoff).where(Handoff.turn_id.in_(ids))).all():
        turn = session.get_one(Turn, handoff.turn_id)
        kept = {"channel_name": "" if turn.direct else handoff.channel_name, "claimed_by": ""}
        if handoff.resolved_at is None:
            handoff.erased_because = why
            set_silent(session, handoff.thread_key, False)
            kept.update(place=place_of(turn).key, link=handoff.link, claimed_by=handoff.claimed_by)
        anonymise(handoff, **kept)
    shown = {card: on_card(session, card) for card in cards}
    for card, handoffs in shown.items():
        if handoffs:  # A post goes with its turn, so the card takes one that stays, or none.
            heir = next((h.turn_id for h in handoffs if h.turn_id not in ids), "")
            stays = update(Outgoing).where(Outgoing.key == card_key(card))
            session.execute(stays.values(turn_id=heir))
    if why == "expired":  # Cards that merely grew old are left as they are.
        return {card for card in cards if any(h.resolved_at is None for h in shown[card])}
    return cards


def erase_summaries(session: Session, changed: ColumnElement[bool]) -> None:
    """Erases the summaries and suggestions in those turns' conversations, and asks for new ones.

    They go whole, since a model can repeat a message in other words.
    """
    conversations = select(Turn.conversation).where(changed).correlate(None)
    turns = select(Turn.id).where(Turn.conversation.in_(conversations))
    theirs = select(Handoff).where(Handoff.turn_id.in_(turns)).order_by(Handoff.opened_at)
    locked = theirs.with_for_update().execution_options(populate_existing=True)
    for handoff in session.scalars(locked).all():
        handoff.revision += 1
        ask_for_summary(session, handoff)
        if handoff.summary:
            handoff.summary = handoff.suggested = ""
            refresh_summary(session, handoff)


def _pass_to_another_message(session: Session, turn: Turn, erased: list[str]) -> None:
    """Moves an erased turn's open hand-off to its author's latest other message.

    Whoever deletes "a person, please" is still waiting for one.
    """
    others = select(Turn.id).where(
        Turn.conversation == turn.conversation,
        Turn.author == turn.author,
        Turn.text != "",
        Turn.id.not_in(erased),
    )
    for handoff in open_handoffs(session, turn.thread_key):
        if handoff.turn_id == turn.id:
            latest = session.scalar(others.order_by(Turn.sent_at.desc()).limit(1))
            handoff.turn_id = latest or turn.id


def _watch_what_is_left(session: Session, turn: Turn, erased: list[str]) -> None:
    """The other messages of a request that waits on a timer or as a draft go to staff."""
    timer = find_job(session, "unanswered", turn.id)
    if timer or turn.draft == "open":
        left = [part for part in merged_turns(session, turn) if part.id not in erased]
        for part in left:
            states.merge(part, left[0])
        if left:
            states.unmerge(left[0])
            states.watch(left[0], timer.due_at if timer else now())
