"""Redraws or blanks the staff's posts and drafts that hold erased or edited words."""

from collections.abc import Callable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.gaps.offers import redraw_offer
from bot.desk.pages.cards import discard_draft, redraw_gap
from bot.desk.replies.outbox import Card, find_outgoing, quoted_turns, revise, take_back
from bot.desk.sync.lost_sources import lost_text
from bot.records.tables import Quote

ERASED = "This was erased, along with a message that it drew on."
EDITED = "This was erased: a message that it drew on was edited."

_REDRAW: dict[str, Callable[[Session, str], Card | None]] = {
    "offer": redraw_offer,
    "page_offer": redraw_offer,
    "gap": redraw_gap,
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
        card = _REDRAW[kind](session, holder) if kind in _REDRAW else None
        if (post := find_outgoing(session, holder)) and (tell_staff or post.pending):
            if card and card[0]:
                revise(session, holder, *card)
            else:
                take_back(session, post, why)
