"""Hands a request to staff when its timer ends and nobody has answered it."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.controls import job
from bot.desk.handoffs.handoffs import Handoffs
from bot.desk.handoffs.reasons import NO_ANSWER, Reason, Reasons
from bot.desk.turns.states import IS_QUEUED
from bot.desk.turns.turns import find_turn
from bot.records.database import Records
from bot.records.jobs import is_current
from bot.records.tables import Job, Turn

_NOT_TO_THE_BOT = ("aside", "unasked")
_READING_SECONDS = 1.0


@dataclass
class Unanswered:
    _records: Records
    _reasons: Reasons
    _handoffs: Handoffs
    _is_caught_up: Callable[[str], bool]

    @job("unanswered")
    async def pass_on(self, job: Job) -> float | None:
        if (turn := await self._records.read(find_turn, job.subject)) is None:
            return None
        # An answer that staff gave meanwhile, as during a restart, has to be read first.
        if not self._is_caught_up(turn.platform) or await self._records.read(_has_unread, turn):
            return _READING_SECONDS
        reason = await self._reasons.addressed(NO_ANSWER, turn)
        await self._records.write(self._hand_off, job, reason)
        return None

    def _hand_off(self, session: Session, job: Job, reason: Reason) -> None:
        if (turn := find_turn(session, job.subject)) and is_current(session, job):
            self._handoffs.pass_on(session, turn, reason)


def _has_unread(session: Session, turn: Turn) -> bool:
    unread = select(Turn.id).where(IS_QUEUED, Turn.trigger.in_(_NOT_TO_THE_BOT))
    return bool(session.scalar(unread.where(Turn.thread_key == turn.thread_key).limit(1)))
