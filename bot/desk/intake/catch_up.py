"""Picks up what was asked, edited or deleted while no event could reach the desk."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from cachetools import LRUCache
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.chat.controls import every
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Message, Place
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.intake.outages import Outages
from bot.desk.intake.recheck import Recheck
from bot.desk.policy import Policy
from bot.desk.turns.turns import place_of
from bot.logs import LogOnce
from bot.records.database import Records, RecordsError
from bot.records.flags import read_flag, set_flag
from bot.records.tables import Channel, Conversation, Turn, now

logger = logging.getLogger(__name__)
T = TypeVar("T")

_UNNOTICED = timedelta(minutes=2)
"""How long a socket can be dead before anyone knows."""
_NOTED_EVERY = timedelta(seconds=30)
_RESENT_WITHIN = timedelta(minutes=10)
"""Slack goes on sending an unacknowledged event for five minutes or so."""
_LONGEST_OUTAGE = timedelta(days=30)
"""History is read this far back. What is too old to be answered goes to staff."""
_THREADS_ACTIVE_WITHIN = timedelta(days=3)
_MOST_PLACES = 300
"""The most channels, DMs or threads to read."""
_MOST_MESSAGES = 500
_REMEMBERED_THREADS = 2000
_AT_ONCE = 4
_TRIES = 6
_LONGEST_WAIT = 60.0
_LONGEST_HOLD = 15.0
_ROUTINE_PAUSE = 5.0
"""Seconds between reads. Slack allows about 50 a minute, which live questions need too."""


@dataclass
class _MissedPeriod:
    """A time in which messages may have been missed, and how far it has been read."""

    since: datetime
    until: datetime
    routine: bool
    """Only a moment was missed, and most likely nothing in it."""
    swept: bool = False
    readings: dict[Place, asyncio.Task[Unreachable | None]] = field(default_factory=dict)
    waited_for: set[Place] = field(default_factory=set)


@dataclass
class CatchUp:
    _records: Records
    _policy: Policy
    _platforms: Platforms
    _store: Callable[[Sequence[Message]], Awaitable[None]]
    _recheck: Recheck

    def __post_init__(self) -> None:
        self._window = timedelta(hours=self._policy.limits.catch_up_hours)
        self._log = LogOnce(logger)
        self._complete_to: dict[str, datetime] = {}
        """For each platform, the time before which no message was missed."""
        self._missed: dict[str, _MissedPeriod] = {}
        self._sweeps: dict[str, asyncio.Task[None]] = {}
        self.outages = Outages(self._records, self._platforms, self._recheck, self.note_missed)
        self._checked_to: LRUCache[Place, datetime] = LRUCache(_REMEMBERED_THREADS)

    async def prepare(self, platform: str) -> None:
        """Loads the time at which the platform was last heard. Call it before listening."""
        self._complete_to[platform] = await self._records.write(_last_heard, platform)
        self.note_missed(platform)

    def note_missed(self, platform: str, *, routine: bool = False) -> None:
        """Notes that messages up to now may have been missed."""
        if self._window:
            since = max(self._complete_to[platform], now() - max(self._window, _LONGEST_OUTAGE))
            self._missed[platform] = _MissedPeriod(since, now(), routine)
            if not routine:
                self.outages.note_end(platform)

    def connected(self, platform: str) -> None:
        self.note_missed(platform)
        self._start_sweep(platform)

    def refreshed(self, platform: str) -> None:
        earlier = self._missed.get(platform)
        self.note_missed(platform, routine=not earlier or earlier.swept or earlier.routine)

    def is_caught_up(self, platform: str) -> bool:
        """Whether what was missed has been read, or has been waited for long enough."""
        missed = self._missed.get(platform)
        return not missed or missed.swept or missed.routine or now() - missed.until > _UNNOTICED

    def is_too_late(self, turn: Turn) -> bool:
        """Whether the turn had waited too long for an answer when an outage ended."""
        outage = self.outages.latest(turn.platform)
        return bool(outage and turn.sent_at < outage.until - self._window)

    @every("note what was heard", 5)
    async def tick(self) -> None:
        for name, platform in list(self._platforms.logged_in.items()):
            missed = self._missed.get(name)
            if missed and not missed.swept:
                self._start_sweep(name)
            elif platform.online:
                if missed and now() - missed.until > _RESENT_WITHIN:
                    del self._missed[name]
                if (moment := now() - _UNNOTICED) > self._complete_to[name] + _NOTED_EVERY:
                    await self._records.write(set_flag, _flag(name), moment.isoformat())
                    self._complete_to[name] = moment

    async def read_first(self, turns: Sequence[Turn]) -> bool:
        """Reads what the turns' thread may have missed, and returns whether it had to.

        A missed message must not be overtaken in its own thread.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_HOLD):
                if await self._read_missed(turns[0]) or await self._read_others_share(turns[-1]):
                    return True
            return await self.outages.check_thread(turns)
        return True

    def stop(self) -> None:
        readings = [task for missed in self._missed.values() for task in missed.readings.values()]
        for task in (*self._sweeps.values(), *readings):
            task.cancel()
        self.outages.stop()

    async def _read_missed(self, turn: Turn) -> bool:
        place, missed = place_of(turn), self._missed.get(turn.platform)
        if missed is None or place in missed.waited_for:
            return False
        missed.waited_for.add(place)
        if turn.message_id == turn.thread and turn.sent_at > missed.until:
            return False
        # A thread's first message is in its channel, and decides what the later ones mean.
        for holder in (Place(place.platform, place.channel), place):
            await asyncio.shield(self._reading(missed, holder))
        return True

    async def _read_others_share(self, latest: Turn) -> bool:
        """Reads the thread for messages that went to a replica that is slow, or has died."""
        place = place_of(latest)
        if not (self._records.shared and self._platforms.platform(place.platform).splits_events):
            return False
        since = self._checked_to.get(place, latest.sent_at - min(_RESENT_WITHIN, self._window))
        if since >= latest.sent_at:
            return False
        self._checked_to[place] = latest.sent_at
        await self._read(place, since)
        return True

    def _start_sweep(self, name: str) -> None:
        missed = self._missed.get(name)
        if missed and name not in self._sweeps and self._platforms.platform(name).online:
            self._sweeps[name] = asyncio.create_task(self._sweep(name, missed))

    async def _sweep(self, platform: str, missed: _MissedPeriod) -> None:
        try:
            async for places in self._places(platform, missed):
                step = 1 if missed.routine else _AT_ONCE
                for start in range(0, len(places), step):
                    some = places[start : start + step]
                    await asyncio.gather(*(self._read_retrying(missed, place) for place in some))
                    if missed.routine:
                        await asyncio.sleep(_ROUTINE_PAUSE)
                        if self._missed.get(platform) is not missed:
                            return  # The later period covers this one, and may be urgent.
            missed.swept = True
            if not missed.routine:
                self.outages.check_all(platform, _ROUTINE_PAUSE)
        except (RecordsError, Unreachable) as failure:
            self._log.warning(f"Catching up on {platform} will be tried again: {failure}")
        finally:
            del self._sweeps[platform]

    async def _places(self, name: str, missed: _MissedPeriod) -> AsyncIterator[list[Place]]:
        channels = await self._records.read(_channels, self._policy, name)
        yield channels
        # Threads are listed after the channels are read, to include those found there.
        yield await self._records.read(_threads, name, missed.since)
        joined = [Place(name, id) for id in await self._platforms.platform(name).list_joined()]
        yield [place for place in joined if place not in channels][:_MOST_PLACES]
        # Last, and only after a real outage, since it reads far back in every channel.
        for channel in () if missed.routine else channels:
            if self._missed.get(name) is not missed:
                return  # The later period covers this one.
            yield await self._threads_written_in(missed, channel)

    async def _threads_written_in(self, missed: _MissedPeriod, channel: Place) -> list[Place]:
        """Lists all threads with new messages, as any may mention the bot for the first time."""
        platform = self._platforms.platform(channel.platform)
        listing = partial(platform.list_threads, channel.channel, missed.since, missed.until)
        try:
            threads = await self._keep_trying(channel, listing) or []
        except Refused as refusal:
            self._log.warning(f"Could not look for threads in {channel.channel}: {refusal}")
            return []
        return [replace(channel, thread=thread) for thread in threads[:_MOST_PLACES]]

    async def _read_retrying(self, missed: _MissedPeriod, place: Place) -> None:
        async def read() -> None:
            if failure := await self._reading(missed, place):
                missed.readings.pop(place, None)
                raise failure

        await self._keep_trying(place, read)

    async def _keep_trying(self, place: Place, try_once: Callable[[], Awaitable[T]]) -> T | None:
        """Gives up a place that keeps failing, and raises if its whole platform is down."""
        for attempt in range(_TRIES):
            try:
                return await try_once()
            except Unreachable as failure:
                if not self._platforms.platform(place.platform).online:
                    raise
                last = failure
            await asyncio.sleep(min(last.retry_after or 2**attempt, _LONGEST_WAIT))
        self._log.warning(f"Gave up catching up on {place.platform} {place.channel}: {last}")
        return None

    def _reading(self, missed: _MissedPeriod, place: Place) -> asyncio.Task[Unreachable | None]:
        if place not in missed.readings:
            missed.readings[place] = asyncio.create_task(self._read(place, missed.since))
        return missed.readings[place]

    async def _read(self, place: Place, since: datetime) -> Unreachable | None:
        """Tries once, and returns a failure that is worth another try."""
        try:
            platform = self._platforms.platform(place.platform)
            outage = self.outages.latest(place.platform)
            messages = await platform.read_since(place, since, _MOST_MESSAGES)
            await self._store(messages)
            if outage:
                outage.note_seen(messages)
        except Unreachable as failure:
            return failure
        except Refused as refusal:
            self._log.warning(f"Could not catch up on {place.platform} {place.channel}: {refusal}")
        except RecordsError:
            self.note_missed(place.platform)
        return None


def _flag(platform: str) -> str:
    return f"heard:{platform}"


def _last_heard(session: Session, platform: str) -> datetime:
    """Returns when the platform was last heard. On a first start that is now."""
    if not read_flag(session, _flag(platform)):
        set_flag(session, _flag(platform), now().isoformat())
    return datetime.fromisoformat(read_flag(session, _flag(platform)))


def _channels(session: Session, policy: Policy, platform: str) -> list[Place]:
    heard = (
        select(Channel.id).where(Channel.platform == platform).order_by(Channel.active_at.desc())
    )
    named = [place.channel for place in policy.named_channels if place.platform == platform]
    channels = dict.fromkeys([*named, *session.scalars(heard.limit(_MOST_PLACES))])
    return [Place(platform, channel) for channel in channels]


def _threads(session: Session, platform: str, since: datetime) -> list[Place]:
    active = select(Conversation.place).where(
        Conversation.place.startswith(f"{platform}:"),
        ~Conversation.place.endswith(":"),
        Conversation.active_at > since - _THREADS_ACTIVE_WITHIN,
    )
    keys = session.scalars(active.order_by(Conversation.active_at.desc()).limit(_MOST_PLACES))
    return [Place.from_key(key) for key in keys]
