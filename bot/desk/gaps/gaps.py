"""Unanswered and down-voted questions, ranked by how many people asked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import inline
from bot.desk.chat.messages import Button, Place
from bot.desk.replies.lists import MOST_ITEMS, Item, ShortList, has_post, lock_list, show_list
from bot.desk.turns.open_parts import open_questions
from bot.records.tables import Turn

GAPS = "gaps"
_EXAMPLES = 2
_MOST_TURNS = 1000


@dataclass(frozen=True)
class Gap:
    id: str
    turn_ids: tuple[str, ...]
    """Oldest first."""
    people: int
    """At least: all who asked over HTTP with no `thread` or `user` may be one caller."""
    last_asked: datetime


def open_gaps(session: Session, where: Iterable[ColumnElement[bool]] = ()) -> list[Gap]:
    """Returns the open gaps: most askers first, then the most often and most recently asked."""
    query = select(Turn.sent_at, Turn.id, Turn.author, Turn.gap)
    grouped = defaultdict(list)
    for sent_at, id, author, gap in session.execute(query.where(Turn.gap_state == "open", *where)):
        grouped[gap].append((sent_at, id, author))
    gaps, ranks = [], {}
    for gap, turns in grouped.items():
        times, ids, authors = zip(*sorted(turns), strict=True)
        # An HTTP question with no thread is its own author, and ranks as an asker of its own.
        people = {"" if author == id else author for _, id, author in turns}
        gaps.append(Gap(gap, ids, len(people), times[-1]))
        ranks[gap] = len(set(authors)), len(ids), times[-1]
    return sorted(gaps, key=lambda gap: ranks[gap.id], reverse=True)


def turns_in(session: Session, *gaps: str) -> Sequence[Turn]:
    """Returns the latest open questions of those gaps, oldest first."""
    query = select(Turn).where(Turn.gap_state == "open", Turn.gap.in_(set(gaps)))
    return session.scalars(query.order_by(Turn.sent_at.desc()).limit(_MOST_TURNS)).all()[::-1]


def examples(session: Session, gaps: Sequence[Gap], count: int) -> list[list[str]]:
    """Returns each gap's first few wordings."""
    first = [_sample(gap, count) for gap in gaps]
    texts = open_questions(session, [id for ids in first for id in ids])
    return [list(dict.fromkeys(texts[id] for id in ids))[:count] for ids in first]


def gaps_list(session: Session, *, with_buttons: bool = True) -> ShortList:
    gaps = open_gaps(session)
    top, items = gaps[:MOST_ITEMS], list[Item]()
    for gap, questions in zip(top, examples(session, top, _EXAMPLES), strict=True):
        number, asked = len(items) + 1, ", ".join(inline(text, 60) for text in questions)
        buttons = (Button("draft_page", gap.turn_ids[-1], f"Draft page {number}"),) * with_buttons
        text = f"{number}. **{_how_many(gap)}**: {asked}"
        items.append(Item(text, buttons, _sample(gap, _EXAMPLES)))
    return ShortList(GAPS, "**Top gaps**", "There are no open gaps.", items, len(gaps))


def show_gaps(session: Session, news_for: Place | None = None) -> None:
    lock_list(session, GAPS)
    if news_for or has_post(session, GAPS):
        show_list(session, gaps_list(session), news_for)


def _how_many(gap: Gap) -> str:
    people = f"{gap.people} {'person' if gap.people == 1 else 'people'}"
    times = len(gap.turn_ids)
    return f"{times} times, by at least {people}" if times > gap.people else people


def _sample(gap: Gap, wordings: int) -> tuple[str, ...]:
    return gap.turn_ids[: 3 * wordings]
