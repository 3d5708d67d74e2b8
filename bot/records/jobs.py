"""Stores work for later, in the transaction that causes it. `bot.desk.queue` carries it out."""

import zlib
from datetime import datetime

from sqlalchemy import Select, bindparam, delete, select
from sqlalchemy.orm import Session

from bot.records.database import insert_new, wake
from bot.records.tables import Job, JobKind, now

_ABOUT = Job.kind == bindparam("kind"), Job.subject == bindparam("subject")
_FIND, _DROP = select(Job).where(*_ABOUT), delete(Job).where(*_ABOUT)


def add_job(
    session: Session, kind: JobKind, subject: str = "", *, key: str = "", at: datetime | None = None
) -> None:
    """Stores a job, due then or now, in place of any of that kind and subject."""
    drop_job(session, kind, subject)
    key = key or f"{kind}:{subject}"
    insert_new(session, Job, kind=kind, subject=subject, key=key, due_at=at or now())
    wake(session, key)


def drop_job(session: Session, kind: JobKind, subject: str) -> None:
    session.connection().execute(_DROP, {"kind": kind, "subject": subject})


def find_job(session: Session, kind: JobKind, subject: str = "") -> Job | None:
    return session.scalar(_FIND, {"kind": kind, "subject": subject})


def is_current(session: Session, job: Job) -> bool:
    """Whether the job has been neither dropped nor replaced since it was read."""
    return session.scalar(select(Job.number).where(Job.number == job.number)) is not None


def finish_job(session: Session, job: Job) -> None:
    """Deletes the job. One that has replaced it stays."""
    session.execute(delete(Job).where(Job.number == job.number))


def subjects(kind: JobKind) -> Select[str]:
    """The ids of the rows that have a job of that kind, for use in another query."""
    return select(Job.subject).where(Job.kind == kind).correlate(None)


def one_of(count: int, kind: JobKind, subject: str) -> str:
    """A key that lets at most that many jobs of the kind run at once, among all replicas."""
    return f"{kind}:{zlib.crc32(subject.encode()) % count}"
