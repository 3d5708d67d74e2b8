"""Picks up what was asked while no event could reach the desk."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.log_once import LogOnce
from bot.desk.messages import Message, Place
from bot.desk.platform import Refused, Unreachable
from bot.desk.policy import Policy, channel_place
from bot.desk.roster import Roster
from bot.records.database import Records, RecordsError
from bot.records.marks import read_mark, set_mark
from bot.records.tables import Channel, Conversation, now

logger = logging.getLogger(__name__)

_UNNOTICED = timedelta(minutes=2)
"""A socket can be dead for this long before anyone knows."""
_THREADS_ACTIVE_WITHIN = timedelta(days=3)
_MOST_PLACES = 300
"""Of channels and DMs, and of threads."""
_MOST_MESSAGES = 500
_AT_ONCE = 4
_TRIES = 5
_LONGEST_WAIT = 60.0
_LONGEST_HOLD = 5.0


@dataclass
class _Round:
    since: datetime
    readings: dict[Place, asyncio.Task[None]] = field(default_factory=dict)
    waited_for: set[Place] = field(default_factory=set)


class CatchUp:
    def __init__(
        self,
        records: Records,
        policy: Policy,
        roster: Roster,
        store: Callable[[Message], Awaitable[None]],
    ) -> None:
        self._records = records
        self._policy = policy
        self._roster = roster
        self._store = store
        self._log = LogOnce(logger)
        self._complete_to: dict[str, datetime] = {}
        """For each platform, the time before which no message was missed."""
        self._owed: set[str] = set()
        self._rounds: dict[str, _Round] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    async def prepare(self, platform: str) -> None:
        """Call it before listening."""
        self._complete_to[platform] = await self._records.write(_last_heard, platform)
        self._owed.add(platform)

    def request(self, platform: str) -> None:
        self._owed.add(platform)
        if platform not in self._tasks and self._roster.platform(platform).online:
            self._owed.discard(platform)
            window = timedelta(hours=self._policy.limits.catch_up_hours)
            self._rounds[platform] = _Round(max(self._complete_to[platform], now() - window))
            self._tasks[platform] = asyncio.create_task(self._run(platform))

    async def tick(self) -> None:
        for name in list(self._complete_to):
            if name in self._owed:
                self.request(name)
            elif name not in self._tasks and self._roster.platform(name).online:
                moment = max(self._complete_to[name], now() - _UNNOTICED)
                await self._records.write(set_mark, _mark(name), moment.isoformat())
                self._complete_to[name] = moment

    async def read_first(self, place: Place) -> bool:
        """Whether it had to. A missed message must not be overtaken in its own thread."""
        round = self._rounds.get(place.platform)
        if round is None or place in round.waited_for:
            return False
        round.waited_for.add(place)
        await asyncio.wait([self._reading(round, place)], timeout=_LONGEST_HOLD)
        return True

    def stop(self) -> None:
        readings = [task for round in self._rounds.values() for task in round.readings.values()]
        for task in (*self._tasks.values(), *readings):
            task.cancel()

    async def _run(self, platform: str) -> None:
        round = self._rounds[platform]
        try:
            if self._policy.limits.catch_up_hours:
                # Threads are listed after the channels are read, to include those found there.
                for places in (_channels, _threads):
                    await self._read_all(
                        round, await self._records.read(places, self._policy, platform)
                    )
        except RecordsError as failure:
            self._log.warning(f"Catching up on {platform} will be tried again: {failure}")
            self._owed.add(platform)
        finally:
            del self._tasks[platform], self._rounds[platform]

    async def _read_all(self, round: _Round, places: list[Place]) -> None:
        for start in range(0, len(places), _AT_ONCE):
            readings = [self._reading(round, place) for place in places[start : start + _AT_ONCE]]
            await asyncio.gather(*readings)

    def _reading(self, round: _Round, place: Place) -> asyncio.Task[None]:
        if place not in round.readings:
            round.readings[place] = asyncio.create_task(self._read(place, round.since))
        return round.readings[place]

    async def _read(self, place: Place, since: datetime) -> None:
        try:
            for message in await self._history(place, since):
                await self._store(message)
        except (Refused, Unreachable) as failure:
            if (
                isinstance(failure, Unreachable)
                and not self._roster.platform(place.platform).online
            ):
                self._owed.add(place.platform)
            self._log.warning(f"Could not catch up on {place.platform} {place.channel}: {failure}")
        except RecordsError:
            self._owed.add(place.platform)

    async def _history(self, place: Place, since: datetime) -> list[Message]:
        platform = self._roster.platform(place.platform)
        for attempt in range(1, _TRIES):
            try:
                return await platform.read_since(place, since, _MOST_MESSAGES)
            except Unreachable as failure:
                await asyncio.sleep(min(failure.retry_after or attempt, _LONGEST_WAIT))
        return await platform.read_since(place, since, _MOST_MESSAGES)


def _mark(platform: str) -> str:
    return f"heard:{platform}"


def _last_heard(session: Session, platform: str) -> datetime:
    """On a first start, nothing from before counts as missed."""
    if not read_mark(session, _mark(platform)):
        set_mark(session, _mark(platform), now().isoformat())
    return datetime.fromisoformat(read_mark(session, _mark(platform)))


def _channels(session: Session, policy: Policy, platform: str) -> list[Place]:
    heard = (
        select(Channel.id).where(Channel.platform == platform).order_by(Channel.active_at.desc())
    )
    named = [channel for channel in policy.channels if channel_place(channel).platform == platform]
    channels = dict.fromkeys([*named, *session.scalars(heard.limit(_MOST_PLACES))])
    return [Place(platform, channel) for channel in channels]


def _threads(session: Session, _policy: Policy, platform: str) -> list[Place]:
    active = select(Conversation.place).where(
        Conversation.place.startswith(f"{platform}:"),
        ~Conversation.place.endswith(":"),
        Conversation.active_at > now() - _THREADS_ACTIVE_WITHIN,
    )
    keys = session.scalars(active.order_by(Conversation.active_at.desc()).limit(_MOST_PLACES))
    return [Place.from_key(key) for key in keys]
