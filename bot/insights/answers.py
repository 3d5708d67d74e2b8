"""Reads single answers for a report, with their questions, votes and traces."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from bot.desk.turns.resolutions import resolutions_of
from bot.desk.turns.turns import questions_of
from bot.insights.actions import Listed, actions_of
from bot.insights.selection import PLACE, Selection
from bot.insights.waiting import waiting_in
from bot.records.tables import Turn, Vote


@dataclass(frozen=True)
class Traced:
    turn: Turn
    question: str
    """Its text, with the later messages that the same reply covered."""
    channel: str
    resolution: str
    """The state of its conversation."""
    helpful_votes: int
    unhelpful_votes: int
    actions: Sequence[Listed] = ()


def listed_ids(
    session: Session, selection: Selection, limit: int | None = None, skip: int = 0
) -> Sequence[str]:
    """Returns the selected turns' ids: the newest first or, of those waiting, the longest wait."""
    if selection.is_waiting:
        return [one.wait.turn.id for one in waiting_in(session, selection)][skip:][:limit]
    query = select(Turn.id).where(*selection.listed).order_by(Turn.sent_at.desc(), Turn.id.desc())
    return session.scalars(query.limit(limit).offset(skip)).all()


def traced_answers(session: Session, ids: Sequence[str]) -> list[Traced]:
    """Returns those turns with all that a report shows of them, in the order of the ids."""
    query = select(Turn, PLACE, _votes(helpful=True), _votes(helpful=False))
    questions, actions = questions_of(session, ids), actions_of(session, ids)
    resolutions = resolutions_of(session, ids)
    traced = {
        turn.id: Traced(
            turn, questions[turn.id], place, resolutions[turn.id], up, down, actions[turn.id]
        )
        for turn, place, up, down in session.execute(query.where(Turn.id.in_(ids)))
    }
    return [traced[id] for id in ids if id in traced]


def _votes(*, helpful: bool) -> ColumnElement[int]:
    theirs = select(func.count()).where(Vote.turn_id == Turn.id, Vote.helpful.is_(helpful))
    return theirs.scalar_subquery()
