"""Finds problems and their reporters, and ranks them by people and accounts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import uuid4

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from bot.records.jobs import add_job, one_of
from bot.records.tables import Problem, ProblemKind, Report, Turn

CLOSED = ("done", "not_planned")
_MOST_REPORTS = 5000
_DRAFTED_AT_ONCE = 2


@dataclass(frozen=True)
class Ranked:
    problem: Problem
    people: int
    accounts: tuple[str, ...]


def open_problem(session: Session, kind: ProblemKind, follows: str = "") -> Problem:
    session.add(problem := Problem(id=uuid4().hex, kind=kind, follows=follows))
    session.flush()
    return problem


def find_problem(session: Session, id: str) -> Problem | None:
    """Returns the problem, locked, so that two presses or two replicas take turns."""
    return session.get(Problem, id, with_for_update=True)


def problem_by_code(session: Session, typed: str) -> Problem | None:
    """Returns the one problem whose id begins with the code that its card shows."""
    code = typed.strip("`* ").casefold()
    found = session.scalars(select(Problem).where(Problem.id.startswith(code, autoescape=True)))
    return next(found, None) if len(code) >= 6 else None


def reports_of(session: Session, problem: Problem) -> Sequence[tuple[Report, Turn]]:
    """Returns its reports, oldest first. A turn past the retention period is blank."""
    theirs = select(Report, Turn).join(Turn, Turn.id == Report.turn_id)
    theirs = theirs.where(Report.problem == problem.id).order_by(Turn.sent_at, Turn.id)
    return session.execute(theirs.limit(_MOST_REPORTS)).all()


def turns_of(session: Session, problem: Problem) -> list[Turn]:
    return [turn for _, turn in reports_of(session, problem)]


def ranked(session: Session, where: Iterable[ColumnElement[bool]] = ()) -> list[Ranked]:
    """Returns the problems with such reports: by people, then accounts, then the newest."""
    rows = select(Problem, Report.place, Turn.author, Turn.account).where(*where)
    rows = rows.join(Report, Report.problem == Problem.id).join(Turn, Turn.id == Report.turn_id)
    people, accounts = defaultdict(set), defaultdict(set)
    for problem, place, author, account in session.execute(rows):
        people[problem].add(author or place)  # Past the retention period, a thread is a person.
        accounts[problem].add(account)
    found = [Ranked(p, len(people[p]), tuple(sorted(accounts[p] - {""}))) for p in people]
    return sorted(found, key=lambda r: (r.people, len(r.accounts), r.problem.opened_at))[::-1]


def draft_later(session: Session, problem: Problem) -> None:
    """Schedules a draft of its issue, unless it has one that staff have edited or decided on."""
    if not problem.title or (problem.state == "new" and not problem.is_edited):
        key = one_of(_DRAFTED_AT_ONCE, "draft issue", problem.id)
        add_job(session, "draft issue", problem.id, key=key)
