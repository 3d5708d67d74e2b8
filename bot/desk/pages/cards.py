"""Finds a gap's page, and keeps track of the messages that it and its draft were made from."""

from collections.abc import Sequence
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.gaps.gaps import turns_in
from bot.desk.replies import outbox
from bot.desk.turns.turns import find_turn
from bot.records.database import insert_new, lock_for_transaction
from bot.records.tables import GapPage, Quote, Turn

IS_OF_A_PAGE = Quote.holder.regexp_match("^(gap|drawn_on|left_out):")


def gap_key(page: GapPage) -> str:
    """Names the holder of the gap's turns, and the card that earlier releases gave a gap."""
    return f"gap:{page.id}"


def draft_key(page: GapPage) -> str:
    return f"page:{page.id}:{page.drafts}"


def drawn_on(page: GapPage) -> str:
    """Names the holder of the turns that the draft was written from."""
    return f"drawn_on:{page.id}"


def left_out(page: GapPage) -> str:
    """Names the holder of the private turns whose replies staff may choose from."""
    return f"left_out:{page.id}"


def gap_turns(session: Session, page: GapPage) -> Sequence[Turn]:
    """Returns the gap's turns, oldest first. It may have grown, or been merged with another."""
    asked = outbox.quoted_turns(session, gap_key(page))
    return turns_in(session, *(turn.gap for turn in asked if turn.gap_state == "open"))


def page_for(session: Session, ref: str) -> GapPage | None:
    """Returns the page with that id or, given one of a gap's turns, that gap's. It may be new."""
    if page := session.get(GapPage, ref, with_for_update=True):
        return page
    if (turn := find_turn(session, ref)) is None or turn.gap_state != "open":
        return None
    lock_for_transaction(session, turn.gap)
    its_turns = select(Turn.id).filter_by(gap_state="open", gap=turn.gap)
    holders = select(Quote.holder).where(Quote.turn_id.in_(its_turns))
    holder = session.scalar(holders.where(Quote.holder.startswith("gap:")).limit(1))
    id = holder.removeprefix("gap:") if holder else uuid4().hex
    insert_new(session, GapPage, id=id)
    page = session.get_one(GapPage, id, with_for_update=True)
    outbox.note_quoted(session, gap_key(page), [turn.id])
    return page


def drop_if_closed(session: Session, page_id: str) -> None:
    """Deletes a page whose gap has no question left."""
    page = session.get(GapPage, page_id, with_for_update=True)
    if page and not gap_turns(session, page):
        delete_page(session, page, "This was erased, because its gap has no open question left.")


def delete_page(session: Session, page: GapPage, why: str) -> None:
    discard_draft(session, page.id, why)
    outbox.drop_quotes(session, gap_key(page))
    session.delete(page)


def discard_draft(session: Session, page_id: str, why: str) -> None:
    """Discards a page's draft with its posted file, or what staff chose for one that is wanted."""
    if (page := session.get(GapPage, page_id, with_for_update=True)) is None:
        return
    page.title = page.body = ""
    if page.is_drafted:
        page.is_drafted = False
        outbox.revise(session, draft_key(page), why)
        if post := outbox.find_outgoing(session, draft_key(page)):
            post.file_name, post.file_text, post.drops_file = "", "", True
    outbox.drop_quotes(session, drawn_on(page), left_out(page))
