"""Works through one key: first its posts, then its jobs, and last the messages to answer."""

import logging
from dataclasses import dataclass, replace
from datetime import timedelta

from cachetools import LRUCache
from sqlalchemy import bindparam, case, func, select, union
from sqlalchemy.orm import Session

from bot.desk.answering.batch import Batch, next_batch
from bot.desk.answering.chat import ChatQuestions
from bot.desk.answering.record import still_waiting
from bot.desk.chat.platform import Unreachable
from bot.desk.intake.catch_up import CatchUp
from bot.desk.policy import Policy
from bot.desk.queue.jobs import JobRunner
from bot.desk.queue.shares import Shares
from bot.desk.replies.delivery import Delivery
from bot.desk.turns import states
from bot.logs import LogOnce, current_turn
from bot.records.database import Records, RecordsError
from bot.records.tables import Job, Outgoing, now

logger = logging.getLogger(__name__)

_MOST_ROUNDS = 100
_OVERDUE = timedelta(seconds=2)
_RETRY_SECONDS = 2.0
_AFTER_A_BUG_SECONDS = 10.0
_MOST_BUGS = 3
_WAIT_FOR_A_SHARE_SECONDS = 30.0
_SUSPECT_ATTEMPTS = 2
_SUSPECTS = "suspects"
"""Questions that were in work at two crashes have one share between them, so that some finish
before the next crash and a whole backlog isn't blamed for it."""

# Building a statement takes longer than running it, and these run several times an answer.
_NEXT_POST = (
    select(Outgoing)
    .where(Outgoing.thread_key == bindparam("key"), Outgoing.pending)
    # A refused card lets the others pass.
    .order_by(Outgoing.refused, case((Outgoing.refused, Outgoing.due_at)), Outgoing.number)
    .limit(1)
)
_NEXT_JOB = (
    select(Job)
    .where(Job.key == bindparam("key"), Job.kind != "answer")
    .order_by(Job.due_at, Job.number)
    .limit(1)
)


@dataclass
class Worker:
    _records: Records
    _policy: Policy
    _questions: ChatQuestions
    _delivery: Delivery
    _catch_up: CatchUp
    _jobs: JobRunner

    def __post_init__(self) -> None:
        self._log = LogOnce(logger, seconds=60)
        self._shares = Shares(lambda key: self._records.on_work(key))
        self._bugs: LRUCache[str, int] = LRUCache(1000)
        self.taking_questions = True

    async def attend(self, key: str) -> float | None:
        """Returns the seconds after which the key needs another look, if it does."""
        try:
            return await self._drain(key)
        except Unreachable as failure:
            self._log.warning(f"An answer waits for its platform: {failure}")
            return failure.retry_after or _RETRY_SECONDS
        except RecordsError as failure:
            self._log.warning(f"{failure} Stored questions wait until it is back.")
        except Exception:
            logger.exception("A thread's work failed and will be tried again")
            return _AFTER_A_BUG_SECONDS
        return _RETRY_SECONDS

    async def _drain(self, key: str) -> float | None:
        for _ in range(_MOST_ROUNDS):
            match await self._records.read(_next_work, self._policy, key):
                case Outgoing() as outgoing:
                    if (wait := self._delivery.wait_for(outgoing)) > 0:
                        return wait
                    current_turn.set(outgoing.turn_id)
                    if not await self._catch_up.outages.check_before_posting(outgoing):
                        await self._delivery.deliver(outgoing)
                case Job() as job:
                    if (wait := (job.due_at - now()).total_seconds()) > 0:
                        return wait
                    await self._jobs.run(job)
                case Batch() as batch if self.taking_questions:
                    current_turn.set(batch.lead.id)
                    if await self._catch_up.read_first(batch.turns):
                        continue
                    is_suspect = batch.attempts >= _SUSPECT_ATTEMPTS
                    owner = _SUSPECTS if is_suspect else batch.lead.author
                    if not self._shares.take(owner, key):
                        return _WAIT_FOR_A_SHARE_SECONDS
                    try:
                        await self._take(batch)
                    finally:
                        self._shares.give_back(owner)
                case _:
                    return None
        return 0.0

    async def _take(self, batch: Batch) -> None:
        """A message that keeps running into a bug goes to staff."""
        if not batch.attempts and self._catch_up.is_too_late(batch.turns[-1]):
            batch = replace(batch, mode="off")  # As during a pause, it is listed for staff.
        try:
            await self._questions.take(batch)
        except (Unreachable, RecordsError):
            raise
        except Exception:
            logger.exception("A message ran into a bug")
            self._bugs[batch.lead.id] = self._bugs.get(batch.lead.id, 0) + 1
            if self._bugs[batch.lead.id] >= _MOST_BUGS:
                await self._records.write(_leave_to_staff, batch)


def overdue_keys(session: Session) -> list[str]:
    late = now() - _OVERDUE
    posts = select(Outgoing.thread_key).where(Outgoing.pending, Outgoing.due_at < late)
    return list(session.scalars(union(posts, select(Job.key).where(Job.due_at < late)).limit(2000)))


def queue_depth(session: Session) -> int:
    return session.scalar(select(func.count()).where(Job.kind == "answer")) or 0


def _next_work(session: Session, policy: Policy, key: str) -> Outgoing | Job | Batch | None:
    return (
        session.scalar(_NEXT_POST, {"key": key})
        or session.scalar(_NEXT_JOB, {"key": key})
        or next_batch(session, policy, key)
    )


def _leave_to_staff(session: Session, batch: Batch) -> None:
    for turn in still_waiting(session, batch):
        states.finish(turn)
        if turn.text and turn.trigger != "aside":
            states.watch(turn, now())
