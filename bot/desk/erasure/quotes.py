"""Redraws or blanks the staff's posts and drafts that hold erased or edited words."""

from collections.abc import Callable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.messages import Message
from bot.desk.gaps.gaps import GAPS, show_gaps
from bot.desk.gaps.offers import redraw_offer
from bot.desk.learning.listing import withdraw_suggestion
from bot.desk.pages.cards import discard_draft, drop_if_closed
from bot.desk.problems.erased import withdraw_draft
from bot.desk.replies.outbox import Card, find_outgoing, quoted_turns, revise, take_back
from bot.desk.sync.lost_sources import lost_text
from bot.desk.turns.edits import stored_versions
from bot.desk.turns.history import suggest_later
from bot.records.jobs import find_job
from bot.records.scrubbing import note_deletion
from bot.records.tables import Quote

ERASED = "This was erased, along with a message that it drew on."
EDITED = "This was erased: a message that it drew on was edited."

_REDRAW: dict[str, Callable[[Session, str], Card | None]] = {
    "offer": redraw_offer,
    "page_offer": redraw_offer,
    "lost": lambda session, key: (lost_text(session, quoted_turns(session, key)), []),
}
"""By the start of a post's key. A post that has no entry, or nothing left to show, is blanked."""


def redraw_holders(
    session: Session, changed: Sequence[str], why: str, *, tell_staff: bool = True
) -> None:
    """Updates all that quotes those turns, once they are blank or have their new words.

    Without `tell_staff`, what is already in the staff channel stays as it is, except a draft.
    """
    holders = session.scalars(select(Quote.holder).where(Quote.turn_id.in_(changed)))
    for holder in sorted(set(holders)):
        kind, _, id = holder.partition(":")
        if kind == "drawn_on":
            discard_draft(session, id, why)
        elif kind == "gap":
            drop_if_closed(session, id)
        elif kind == "suggested":
            withdraw_suggestion(session, id)
        elif kind == "problem":
            withdraw_draft(session, id, is_expired=not tell_staff)
            continue
        elif kind == GAPS:
            show_gaps(session)
            continue
        card = _REDRAW[kind](session, holder) if kind in _REDRAW else None
        if (post := find_outgoing(session, holder)) and (tell_staff or post.pending):
            if card and card[0]:
                revise(session, holder, *card)
            else:
                take_back(session, post, why)


def follow_edited_reply(session: Session, message: Message) -> None:
    """Withdraws what was made from a person's reply, whose turn has no words to compare."""
    if not (at := message.edited_at):
        return
    for turn in stored_versions(session, message):
        if not (turn.text or turn.erased) and (turn.edited_at is None or turn.edited_at < at):
            turn.edited_at = at
            if session.scalar(select(Quote.holder).filter_by(turn_id=turn.id).limit(1)):
                redraw_holders(session, [turn.id], EDITED)
                note_deletion(session)
                suggest_later(session, turn)
            elif find_job(session, "suggest answer", turn.conversation):
                suggest_later(session, turn)  # Put off, as a second edit in this second is missed.
