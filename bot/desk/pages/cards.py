"""A gap's card, the offer that follows a saved page, and what erasing a message does to them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import bullets, inline
from bot.desk.chat.messages import Button
from bot.desk.replies.outbox import find_outgoing, revise
from bot.desk.turns.turns import questions_of
from bot.records.database import insert_new
from bot.records.tables import GapPage, PageTurn, SavedAnswer, Turn

_SHOWN = 5
_MOST_TURNS = 1000
_ERASED = "This was erased, along with a message that it drew on."


def gap_key(page: GapPage) -> str:
    return f"gap:{page.id}"


def draft_key(page: GapPage) -> str:
    return f"page:{page.id}:{page.drafts}"


def offer_key(page: GapPage) -> str:
    return f"page_offer:{page.id}"


def link(session: Session, page: GapPage, turn_ids: Iterable[str], role: str) -> None:
    """With the later messages that were answered together with them."""
    ids = list(turn_ids)
    thread_keys = select(Turn.thread_key).where(Turn.id.in_(ids), ~Turn.erased)
    merged = select(Turn.id).where(Turn.thread_key.in_(thread_keys), Turn.merged_into.in_(ids))
    for id in [*ids, *session.scalars(merged)]:
        insert_new(session, PageTurn, page=page.id, turn_id=id, role=role)


def unlink(session: Session, page: GapPage) -> None:
    session.execute(delete(PageTurn).where(PageTurn.page == page.id))


def gap_turns(session: Session, page: GapPage) -> Sequence[Turn]:
    """The gap as it is now, oldest first. It may have grown, or been merged with another."""
    gaps = [turn.gap for turn in linked_turns(session, page, "asked") if turn.gap_state == "open"]
    query = select(Turn).where(Turn.gap_state == "open", Turn.gap.in_(set(gaps)))
    return session.scalars(query.order_by(Turn.sent_at.desc()).limit(_MOST_TURNS)).all()[::-1]


def waiting_turns(session: Session, page: GapPage) -> list[Turn]:
    return [turn for turn in linked_turns(session, page, "waiting") if turn.waiting]


def one_a_thread(turns: Sequence[Turn]) -> list[Turn]:
    return list({turn.thread_key: turn for turn in turns}.values())


def gap_card(session: Session, page: GapPage, turns: Sequence[Turn]) -> tuple[str, list[Button]]:
    link(session, page, (turn.id for turn in turns), "asked")
    people = len({turn.author for turn in turns if turn.author != turn.id}) or 1
    text = f"**Gap in the docs.** {people} {'person' if people == 1 else 'people'} asked:"
    return f"{text}\n{_questions(session, turns)}", [Button("draft_page", page.id, "Draft a page")]


def offer_card(session: Session, page: GapPage, saved: SavedAnswer) -> tuple[str, list[Button]]:
    turns = one_a_thread(waiting_turns(session, page))
    text = f"**A gap is filled.** {len(turns)} waiting:\n{_questions(session, turns)}"
    buttons = [
        Button("send_page", page.id, "Send to those waiting"),
        Button("dismiss_page", page.id, "Dismiss"),
    ]
    return f"{text}\n\n{saved.answer}", buttons


def close(session: Session, page: GapPage, offer_outcome: str) -> None:
    revise(session, offer_key(page), offer_outcome)
    unlink(session, page)
    session.delete(page)


def erase_from_pages(session: Session, erased: Sequence[str], *, tell_staff: bool) -> None:
    """Comes once the turns are blank. A draft that drew on one goes, and the cards are redrawn."""
    theirs = delete(PageTurn).where(PageTurn.turn_id.in_(erased))
    links = {tuple(row) for row in session.execute(theirs.returning(PageTurn.page, PageTurn.role))}
    for id in sorted({page for page, _ in links}):
        page = session.get_one(GapPage, id, with_for_update=True)
        if (id, "drawn_on") in links:
            drop_draft(session, page, _ERASED)
        saved = session.get(SavedAnswer, page.saved) if page.saved else None
        if saved and waiting_turns(session, page):
            if tell_staff:
                revise(session, offer_key(page), *offer_card(session, page, saved))
        elif not page.saved and (turns := gap_turns(session, page)):
            card = gap_card(session, page, turns)
            if tell_staff:
                revise(session, gap_key(page), *card)
        else:
            drop_draft(session, page, _ERASED)
            if tell_staff and not page.saved:
                revise(session, gap_key(page), _ERASED)
            close(session, page, _ERASED)


def drop_draft(session: Session, page: GapPage, why: str) -> None:
    """Or what staff chose for one that is wanted. Its posted file goes too."""
    page.title = page.body = ""
    if page.is_drafted:
        page.is_drafted = False
        revise(session, draft_key(page), why)
        if post := find_outgoing(session, draft_key(page)):
            post.file_name, post.file_text, post.drops_file = "", "", True
    for role in ("drawn_on", "left_out"):
        session.execute(delete(PageTurn).filter_by(page=page.id, role=role))


def linked_turns(session: Session, page: GapPage, role: str) -> Sequence[Turn]:
    linked = select(PageTurn.turn_id).filter_by(page=page.id, role=role)
    return session.scalars(select(Turn).where(Turn.id.in_(linked)).order_by(Turn.sent_at)).all()


def _questions(session: Session, turns: Sequence[Turn]) -> str:
    texts = questions_of(session, [turn.id for turn in turns])
    return bullets(list(dict.fromkeys(map(inline, texts.values()))), _SHOWN)
