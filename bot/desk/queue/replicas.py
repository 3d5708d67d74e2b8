"""Heartbeats, by which replicas know whose work to take over."""

import time
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from bot.desk.chat.controls import every
from bot.records.database import Records
from bot.records.tables import Replica

_DEAD_AFTER = timedelta(seconds=20)
_STEADY_SECONDS = 10.0


class Heartbeat:
    def __init__(self, records: Records, replica: str) -> None:
        self._records = records
        self._replica = replica
        self._last_beat: float | None = None
        self._trusted_from = 0.0

    @every("show that this replica is alive", 2, replicas_only=True)
    async def beat(self) -> None:
        if not self._records.shared:
            return
        await self._records.write(_beat, self._replica)
        moment = time.monotonic()
        # After a database outage every heartbeat is old, so the others get time to beat again.
        if self._last_beat is not None and moment - self._last_beat > _STEADY_SECONDS:
            self._trusted_from = moment + _STEADY_SECONDS
        self._last_beat = moment

    async def dead_among(self, replicas: set[str]) -> set[str]:
        others, moment = replicas - {self._replica}, time.monotonic()
        is_steady = self._last_beat is not None and moment - self._last_beat < _STEADY_SECONDS
        if not (others and is_steady and moment >= self._trusted_from):
            return set()
        return others - await self._records.read(_alive)

    async def leave(self) -> None:
        if self._records.shared:
            await self._records.write(_leave, self._replica)


def _beat(session: Session, replica: str) -> None:
    # The database's clock, since the replicas' own may differ.
    moment = session.execute(select(func.now())).scalar_one()
    session.merge(Replica(id=replica, seen_at=moment))
    session.execute(delete(Replica).where(Replica.seen_at < moment - timedelta(days=1)))


def _alive(session: Session) -> set[str]:
    moment = session.execute(select(func.now())).scalar_one()
    return set(session.scalars(select(Replica.id).where(Replica.seen_at > moment - _DEAD_AFTER)))


def _leave(session: Session, replica: str) -> None:
    session.execute(delete(Replica).where(Replica.id == replica))
