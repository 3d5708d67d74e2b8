"""Single answers with their traces, newest first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.insights.figures import Where, votes
from bot.insights.selection import channel_of
from bot.records.tables import Turn


@dataclass(frozen=True)
class Traced:
    turn: Turn
    question: str
    """With the later messages that the same reply covered."""
    channel: str
    helpful_votes: int
    unhelpful_votes: int


def traced_answers(session: Session, where: Where, limit: int, skip: int = 0) -> list[Traced]:
    query = select(Turn, votes(helpful=True), votes(helpful=False)).where(*where)
    newest_first = query.order_by(Turn.sent_at.desc(), Turn.id.desc())
    rows = session.execute(newest_first.limit(limit).offset(skip)).all()
    later = _later_messages(session, [turn for turn, _, _ in rows])
    return [
        Traced(
            turn, "\n".join(filter(None, [turn.text, *later[turn.id]])), channel_of(turn), *voted
        )
        for turn, *voted in rows
    ]


def _later_messages(session: Session, turns: Sequence[Turn]) -> dict[str, list[str]]:
    lanes = {turn.lane for turn in turns if turn.lane}
    query = select(Turn.merged_into, Turn.text).where(Turn.lane.in_(lanes), Turn.merged_into != "")
    later = defaultdict(list)
    for id, text in session.execute(query.order_by(Turn.sent_at)):
        later[id].append(text)
    return later
