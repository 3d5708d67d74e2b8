"""Runs stored jobs as the queue would, with no queue."""

from datetime import timedelta

from sqlalchemy import select

from bot.desk.queue.jobs import JobRunner
from bot.desk.router import Router
from bot.records.tables import Job, now


async def run_jobs(records, feature, *, ahead=timedelta()):
    """Those of the feature that are due within that time, once each."""
    handlers = Router(records, None, None, [feature]).jobs
    due = select(Job).where(Job.kind.in_(handlers), Job.due_at <= now() + ahead)
    for job in await records.read(lambda s: s.scalars(due.order_by(Job.due_at, Job.number)).all()):
        await JobRunner(records, handlers).run(job)


def timer(turn_id, *_):
    return Job(kind="unanswered", subject=turn_id, key="unanswered", due_at=now())
