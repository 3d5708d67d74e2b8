"""Takes erased turns out of the records and off the cards, in one transaction."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.desk.actions.cards import UNDER_WAY
from bot.desk.actions.proposals import in_thread, refresh_all
from bot.desk.actions.voiding import erase_proposals, void
from bot.desk.chat.messages import Place
from bot.desk.customers import clear_memory_on_cards
from bot.desk.drafts import redraw_draft
from bot.desk.erasure.echoes import blank_context, blank_echoes
from bot.desk.erasure.edited import answer_afresh
from bot.desk.erasure.quotes import ERASED, redraw_holders
from bot.desk.handoffs.cards import ErasedBecause, refresh_card
from bot.desk.handoffs.erased import erase_from_handoffs, erase_summaries
from bot.desk.problems.erased import erase_reports
from bot.desk.replies.outbox import take_back
from bot.desk.turns import states
from bot.desk.turns.resolutions import keep_resolutions
from bot.desk.turns.turns import drop_thread_if_empty, find_turn, thread_key_of
from bot.records.database import lock_for_transaction
from bot.records.personal import anonymise, erase_rows_of
from bot.records.scrubbing import note_deletion
from bot.records.tables import Channel, ContextMessage, Outgoing, Turn, Vote

_ERASED_CARD = "This was erased, along with the message that it was about."


def blank(
    session: Session,
    ids: list[str],
    context: Sequence[ContextMessage],
    places: set[str],
    why: ErasedBecause | Literal["edited"],
    tell: bool,
    new_words: str,
) -> None:
    """Blanks those turns and context messages, which the threads in `places` remembered."""
    if why == "expired":  # What merely grew old is not worth rewriting the files every hour.
        session.execute(delete(ContextMessage).where(ContextMessage.place.in_(places)))
    else:
        note_deletion(session)
        for place in sorted(places):
            answer_afresh(session, thread_key_of(Place.from_key(place)))
    session.execute(
        delete(ContextMessage).where(ContextMessage.id.in_([heard.id for heard in context]))
    )
    if why != "edited":
        _blank_turns(session, ids, why, tell)
    for heard in context:
        if heard.text:
            blank_context(session, heard, new_words, why)
    for place in sorted({heard.place for heard in context}):
        thread_key = thread_key_of(Place.from_key(place))
        lock_for_transaction(session, thread_key)
        erase_summaries(session, Turn.thread_key == thread_key)
        for proposal in in_thread(session, thread_key, UNDER_WAY):
            void(session, proposal, why)


def _blank_turns(session: Session, ids: list[str], why: ErasedBecause, tell: bool) -> None:
    tell_staff = why != "expired"
    turns = session.scalars(
        select(Turn).where(Turn.id.in_(ids), ~Turn.erased).with_for_update()
    ).all()
    thread_keys = sorted({turn.thread_key for turn in turns})
    for thread_key in thread_keys:
        lock_for_transaction(session, thread_key)
    clear_memory_on_cards(session, {turn.author for turn in turns}, refresh=tell_staff)
    keep_resolutions(session, ids)
    erase_proposals(session, turns, why, tell=tell)
    for author in sorted({turn.author for turn in turns if turn.text}) if tell_staff else ():
        said = [turn for turn in turns if turn.author == author]
        blank_echoes(session, said, "\n".join(turn.text for turn in said), "", why)
    dms = {turn.channel for turn in turns if turn.direct}
    cards = erase_from_handoffs(session, turns, why)
    leads = {turn.merged_into for turn in turns} - {"", *ids}
    for turn in turns:
        states.erase(turn)
    for vote in session.scalars(select(Vote).where(Vote.turn_id.in_(ids))).all():
        anonymise(vote)  # It still counts, or erasing would make a wrong answer look right.
    erase_reports(session, ids, why)
    redraw_holders(session, ids, ERASED, tell_staff=tell_staff)
    for lead in sorted(leads) if tell_staff else ():
        if turn_left := find_turn(session, lead):
            redraw_draft(session, turn_left)
    for turn in turns:
        _drop_posts(session, turn, tell_staff)
    erase_rows_of(session, ids)
    for thread_key in thread_keys:
        if place := drop_thread_if_empty(session, thread_key):
            session.execute(delete(ContextMessage).where(ContextMessage.place == place))
        if tell_staff:
            refresh_all(session, thread_key)
    for card in cards:
        refresh_card(session, card)
    still_used = select(Turn.channel).where(Turn.channel.in_(dms))
    session.execute(delete(Channel).where(Channel.id.in_(dms), Channel.id.not_in(still_used)))


def _drop_posts(session: Session, turn: Turn, tell_staff: bool) -> None:
    for outgoing in session.scalars(select(Outgoing).where(Outgoing.turn_id == turn.id)).all():
        # A card that merely grew old is left, unless it has yet to lose something, as a summary.
        if outgoing.is_card and (tell_staff or outgoing.pending):
            take_back(session, outgoing, _ERASED_CARD)
        else:
            session.delete(outgoing)
