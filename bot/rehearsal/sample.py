"""Chooses the threads to play, and counts how many a month the history has."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.past.threads import read_threads
from bot.digest import digest
from bot.records.tables import PastPost, PastThread
from knowledge.threads import Thread

_DAYS_A_MONTH = 365.25 / 12
_READ_AT_A_TIME = 200


@dataclass(frozen=True)
class Sample:
    threads: list[Thread]
    """Newest first."""
    among: int
    """The customers' questions of the period."""
    since: date
    until: date
    paths: frozenset[str]
    """Of all the history's questions, whatever their dates."""
    a_month: float | None
    """Questions at the period's rate. None if all have one time, as in a file without dates."""


def take_sample(
    session: Session, source: str, size: int, since: date | None, until: date | None
) -> Sample:
    """Takes the questions whose ids hash lowest, so that a history which has grown gives much the
    same ones. Raises `ValueError` if there are none."""
    opened = _questions(session, source)
    days = {path: at.date() for path, at in opened.items()}
    if not (paths := [p for p, day in days.items() if (since or day) <= day <= (until or day)]):
        raise ValueError(why_no_questions(days.values(), since, until))
    first, last = min(days.values()), max(days.values())
    since, until = max(since or first, first), min(until or last, last)
    chosen = sorted(paths, key=lambda path: digest(path.removeprefix(source)))[:size]
    threads = [
        thread
        for start in range(0, len(chosen), _READ_AT_A_TIME)
        for thread in read_threads(session, chosen[start : start + _READ_AT_A_TIME])
    ]
    threads.sort(key=lambda thread: thread.opened_at, reverse=True)
    rate = len(paths) * _DAYS_A_MONTH / ((until - since).days + 1)
    a_month = rate if len(set(opened.values())) > 1 else None
    return Sample(threads, len(paths), since, until, frozenset(opened), a_month)


def why_no_questions(days: Collection[date], since: date | None, until: date | None) -> str:
    """Says why there is nothing to play, given the days of all the history's questions."""
    if not days:
        return "The history holds no thread that a customer opened."
    options = (("--since", since), ("--until", until))
    given = " ".join(f"{option} {day}" for option, day in options if day)
    return f"No question fits {given}. The history is of {min(days)} to {max(days)}."


def _questions(session: Session, source: str) -> dict[str, datetime]:
    """Returns when each thread began that a customer opened with some words."""
    openings = (
        select(PastThread.path, PastPost.at)
        .join(PastPost, PastPost.path == PastThread.path)
        .where(PastThread.source == source, PastPost.number == 0, ~PastThread.opened_by_staff)
        .where((PastThread.title != "") | (PastPost.text != ""))
    )
    return dict(session.execute(openings).all())
