"""Draws a gap's card, and keeps track of the messages that it and its draft were made from."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from bot.desk.chat.markup import bullets, inline
from bot.desk.chat.messages import Button
from bot.desk.gaps.gaps import turns_in
from bot.desk.replies import outbox
from bot.desk.turns.turns import questions_of
from bot.records.tables import GapPage, Quote, Turn

_SHOWN = 5

IS_OF_A_PAGE = Quote.holder.regexp_match("^(gap|drawn_on|left_out):")


def gap_key(page: GapPage) -> str:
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


def gap_card(session: Session, page: GapPage, turns: Sequence[Turn]) -> outbox.Card:
    """Returns the card for those turns, and records that it quotes them."""
    ids = [turn.id for turn in turns]
    outbox.note_quoted(session, gap_key(page), ids)
    people = len({turn.author for turn in turns if turn.author != turn.id}) or 1
    questions = list(dict.fromkeys(map(inline, questions_of(session, ids).values())))
    text = f"**Gap in the docs.** {people} {'person' if people == 1 else 'people'} asked:"
    return f"{text}\n{bullets(questions, _SHOWN)}", [Button("draft_page", page.id, "Draft a page")]


def redraw_gap(session: Session, key: str) -> outbox.Card | None:
    """Returns a gap's card as it now reads. If no question is left, it deletes the page."""
    if (page := session.get(GapPage, key.removeprefix("gap:"), with_for_update=True)) is None:
        return None
    if turns := gap_turns(session, page):
        return gap_card(session, page, turns)
    delete_page(session, page, "This was erased, because its gap has no open question left.")
    return None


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
