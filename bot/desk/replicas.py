"""Heartbeats, by which replicas know whose work to take over."""

import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.records.database import Records
from bot.records.tables import Replica, now

_DEAD_AFTER = timedelta(seconds=20)
_STEADY_SECONDS = 10.0


class Heartbeat:
    def __init__(self, records: Records, replica: str) -> None:
        self._records = records
        self._replica = replica
        self._last_beat: float | None = None
        self._trusted_from = 0.0

    async def beat(self) -> Callable[[str], bool]:
        """Returns a test of whether a replica is dead."""
        if not self._records.shared:
            return lambda replica: False
        alive = await self._records.write(_beat, self._replica)
        moment = time.monotonic()
        # After a database outage every heartbeat is old, so the others get time to beat again.
        if self._last_beat is not None and moment - self._last_beat > _STEADY_SECONDS:
            self._trusted_from = moment + _STEADY_SECONDS
        self._last_beat = moment
        return lambda replica: moment >= self._trusted_from and replica not in alive

    async def leave(self) -> None:
        if self._records.shared:
            await self._records.write(_leave, self._replica)


def _beat(session: Session, replica: str) -> set[str]:
    session.merge(Replica(id=replica, seen_at=now()))
    session.execute(delete(Replica).where(Replica.seen_at < now() - timedelta(days=1)))
    return set(session.scalars(select(Replica.id).where(Replica.seen_at > now() - _DEAD_AFTER)))


def _leave(session: Session, replica: str) -> None:
    session.execute(delete(Replica).where(Replica.id == replica))
