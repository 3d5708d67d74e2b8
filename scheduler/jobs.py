"""Recurring jobs, on APScheduler."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler


@dataclass(frozen=True)
class ClockJob:
    name: str
    seconds: float
    run: Callable[[], Awaitable[object]]
    first_after: float = 0.0


class Schedule:
    """A job never overlaps itself, and one that fails runs again at its next time."""

    def __init__(
        self, jobs: Iterable[ClockJob], on_failure: Callable[[ClockJob, Exception], None]
    ) -> None:
        self._jobs = tuple(jobs)
        self._on_failure = on_failure
        self._scheduler = AsyncIOScheduler(timezone=UTC)

    def start(self) -> None:
        for job in self._jobs:
            self._scheduler.add_job(
                self._run,
                "interval",
                args=[job],
                id=job.name,
                name=job.name,
                seconds=job.seconds,
                next_run_time=datetime.now(UTC) + timedelta(seconds=job.first_after),
                # The default skips a job that a busy loop reaches more than a second late.
                misfire_grace_time=None,
            )
        self._scheduler.start()

    def set_interval(self, name: str, seconds: float) -> None:
        job = self._scheduler.get_job(name)
        if job and job.trigger.interval != timedelta(seconds=seconds):
            job.reschedule("interval", seconds=seconds)

    def stop(self) -> None:
        if self._scheduler.running:
            self._scheduler.shutdown(wait=False)

    async def _run(self, job: ClockJob) -> None:
        try:
            # APScheduler cancels running jobs as it stops, and would log that as their failure.
            with suppress(asyncio.CancelledError):
                await job.run()
        except Exception as error:  # noqa: BLE001
            self._on_failure(job, error)
