"""Unanswered and down-voted questions, ranked by how many people asked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from bot.desk.chat.markup import bullets, inline
from bot.desk.replies.outbox import note_quoted
from bot.desk.turns.turns import questions_of
from bot.records.tables import Turn

_LISTED = 10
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
    texts = questions_of(session, [id for ids in first for id in ids])
    return [list(dict.fromkeys(texts[id] for id in ids))[:count] for ids in first]


def gaps_text(session: Session, post: str = "") -> str:
    """Lists the top gaps for staff. `post` is the key of the post that will hold it, if any."""
    gaps = open_gaps(session)[:_LISTED]
    if post:
        note_quoted(session, post, [id for gap in gaps for id in _sample(gap, _EXAMPLES)])
    lines = [
        f"**{_how_many(gap)}**: " + ", ".join(inline(question, 80) for question in questions)
        for gap, questions in zip(gaps, examples(session, gaps, _EXAMPLES), strict=True)
    ]
    return f"**Top gaps**\n{bullets(lines, _LISTED)}" if lines else "There are no open gaps."


def _how_many(gap: Gap) -> str:
    people = f"{gap.people} {'person' if gap.people == 1 else 'people'}"
    times = len(gap.turn_ids)
    return f"{times} times, by at least {people}" if times > gap.people else people


def _sample(gap: Gap, wordings: int) -> tuple[str, ...]:
    return gap.turn_ids[: 3 * wordings]
