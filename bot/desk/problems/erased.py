"""Takes erased and edited words out of problems, and their writers off them."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.desk.handoffs.cards import ErasedBecause
from bot.desk.problems.cards import card_key, refresh_card, refresh_handoffs
from bot.desk.problems.problems import draft_later, find_problem, reports_of, turns_of
from bot.desk.replies.outbox import drop_quotes, find_outgoing, take_back
from bot.records.tables import Problem, Quote, Report, Turn

_GONE = "This was erased, along with the messages that reported it."


def erase_reports(session: Session, turn_ids: Sequence[str], why: ErasedBecause) -> None:
    """Takes blanked turns off their problems, and removes a problem that has none left.

    A report that merely grew old keeps its thread, so that it can still be told of a fix.
    """
    theirs = Report.turn_id.in_(turn_ids)
    ids = sorted(set(session.scalars(select(Report.problem).where(theirs))))
    problems = [problem for id in ids if (problem := find_problem(session, id))]
    session.execute(delete(Report).where(theirs, Report.told | (why != "expired")))
    for problem in problems:
        reports = reports_of(session, problem)
        is_unseen = problem.state == "new" and all(turn.erased for _, turn in reports)
        if is_unseen or not (reports or problem.issue or problem.tried_at):
            remove_problem(session, problem, _GONE)
        else:
            refresh_card(session, problem)


def replace_report(session: Session, turn_id: str) -> None:
    """Takes a turn off its problem, since its message now reports another."""
    if report := session.get(Report, turn_id):
        id = report.problem
        erase_reports(session, [turn_id], "deleted")
        refresh_handoffs(session, [session.get_one(Turn, turn_id)])
        if session.get(Quote, (card_key(id), turn_id)):
            withdraw_draft(session, id, is_expired=False)


def withdraw_draft(session: Session, id: str, *, is_expired: bool) -> None:
    """Clears a problem's draft and schedules a new one, from the reports that are left.

    A title that staff accepted outlasts the retention period.
    """
    if problem := find_problem(session, id):
        is_kept = is_expired and problem.state != "new"
        problem.title, problem.body, problem.is_edited = problem.title * is_kept, "", False
        if not is_kept:
            drop_quotes(session, card_key(id))
        draft_later(session, problem)
        refresh_card(session, problem)


def remove_problem(session: Session, problem: Problem, why: str) -> None:
    """Deletes it with its reports, and puts the reason in its card's place."""
    if post := find_outgoing(session, card_key(problem.id)):
        take_back(session, post, why)
    drop_quotes(session, card_key(problem.id))
    turns = turns_of(session, problem)
    session.execute(delete(Report).where(Report.problem == problem.id))
    session.delete(problem)
    session.flush()
    refresh_handoffs(session, turns)
