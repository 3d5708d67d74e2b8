"""Runs one job through its feature's handler, and has it tried again if that fails."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from bot.desk.chat.controls import Control, Handler
from bot.desk.chat.platform import Unreachable
from bot.logs import LogOnce
from bot.records.database import Records, RecordsError
from bot.records.jobs import finish_job
from bot.records.tables import Job, now
from knowledge.errors import KnowledgeError

logger = logging.getLogger(__name__)


@dataclass
class JobRunner:
    _records: Records
    _handlers: Mapping[str, tuple[Control, Handler]]

    def __post_init__(self) -> None:
        self._log = LogOnce(logger, seconds=60)

    async def run(self, job: Job) -> None:
        control, handler = self._handlers[job.kind]
        pause = control.pauses[min(job.attempts, len(control.pauses) - 1)]
        job.attempts += 1
        # The next try is set before this one, so that a crash counts as a failure.
        if not await self._records.write(_put_off, job, pause, job.attempts):
            return
        try:
            again = await handler(job)
        except (Unreachable, RecordsError, KnowledgeError) as failure:
            self._log.warning(f"The job '{job.kind}' will be tried again. {failure}")
        except Exception:
            logger.exception("The job '%s' ran into a bug, and will be tried again", job.kind)
        else:
            if again is None:
                await self._records.write(finish_job, job)
            else:
                await self._records.write(_put_off, job, again, 0)


def _put_off(session: Session, job: Job, seconds: float, attempts: int) -> bool:
    """False if the job was dropped or replaced meanwhile."""
    later = update(Job).where(Job.number == job.number).returning(Job.number)
    due_at = now() + timedelta(seconds=seconds)
    return session.scalar(later.values(due_at=due_at, attempts=attempts)) is not None
