"""Links a hand-off with the bugs and requests that were reported in its conversation."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.records.jobs import add_job
from bot.records.tables import Handoff, Problem, Report, Turn

_SHOWN_PROBLEMS = 2


def problem_name(problem: Problem) -> str:
    return f"{problem.kind.capitalize()} {problem.id[:6]}"


def issue_link(problem: Problem) -> str:
    return f"[{problem.issue}]({problem.url})" if problem.url else problem.issue


def _problems_beside(session: Session, handoff: Handoff) -> Sequence[Problem]:
    """Returns the problems that were reported in the hand-off's conversation, oldest first."""
    conversation = session.get_one(Turn, handoff.turn_id).conversation
    reported = select(Report.problem).join(Turn, Turn.id == Report.turn_id)
    theirs = Problem.id.in_(reported.where(Turn.conversation == conversation))
    return session.scalars(select(Problem).where(theirs).order_by(Problem.opened_at)).all()


def also_reported(session: Session, handoff: Handoff, separator: str) -> str:
    """Names those problems without their titles, which may be other customers' words."""
    names = [
        problem_name(problem) + f" ({issue_link(problem)})" * bool(problem.issue)
        for problem in _problems_beside(session, handoff)[-_SHOWN_PROBLEMS:]
    ]
    return f"{separator}Also reported: {', '.join(names)}" if names else ""


def refresh_problems_later(session: Session, handoff: Handoff) -> None:
    """Has the cards of its conversation's problems redrawn, since they say whether it is open."""
    for problem in _problems_beside(session, handoff):
        add_job(session, "problem card", problem.id)
