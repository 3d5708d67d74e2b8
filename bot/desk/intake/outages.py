"""Decides when each thread is checked for the edits and deletions that an outage hid."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from cachetools import LRUCache

from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Message, Place
from bot.desk.chat.platform import Unreachable, retry_unreachable
from bot.desk.intake.recheck import Recheck, stored_threads
from bot.logs import LogOnce
from bot.records.database import Records, RecordsError
from bot.records.tables import Outgoing, Turn, now

logger = logging.getLogger(__name__)

_RECHECKED_AT_ONCE = 40
"""How many threads are checked for edits and deletions before pauses begin."""
_RECHECK_PAUSES = (1, 5, 30, 60)
_REMEMBERED_CHECKS = 20_000


@dataclass
class Outage:
    """A time out of touch, in which older messages may have been edited or deleted unnoticed."""

    until: datetime
    seen: set[str] = field(default_factory=set)
    """The ids of the messages that catching up has read since."""
    checked: LRUCache[str, bool] = field(default_factory=lambda: LRUCache(_REMEMBERED_CHECKS))
    """The keys of the threads that have been checked, and the ids of turns in them."""

    def note_seen(self, messages: Sequence[Message]) -> None:
        if len(self.seen) < _REMEMBERED_CHECKS:
            self.seen.update(message.id for message in messages)

    def may_hide_deletion(self, turn: Turn) -> bool:
        """Whether the turn's message is from before the end, and hasn't been seen since.

        Slack can send a message again after its thread was checked, and not its deletion.
        """
        is_known = turn.message_id in self.seen or turn.id in self.checked
        return turn.sent_at <= self.until and not is_known


@dataclass
class Outages:
    _records: Records
    _platforms: Platforms
    _recheck: Recheck
    _on_records_failure: Callable[[str], None]
    """Gets the platform whose threads could not all be checked."""

    def __post_init__(self) -> None:
        self._log = LogOnce(logger)
        self._outages: dict[str, Outage] = {}
        self._rechecks: dict[str, asyncio.Task[None]] = {}

    def note_end(self, platform: str) -> None:
        self._outages[platform] = Outage(now())

    def latest(self, platform: str) -> Outage | None:
        return self._outages.get(platform)

    def check_all(self, platform: str, pause: float) -> None:
        """Checks every stored thread in the background, pausing before all but the first few."""
        if earlier := self._rechecks.get(platform):
            earlier.cancel()
        rechecking = self._recheck_all(platform, self._outages[platform], pause)
        self._rechecks[platform] = asyncio.create_task(rechecking)

    def stop(self) -> None:
        for task in self._rechecks.values():
            task.cancel()

    async def check_before_posting(self, post: Outgoing) -> bool:
        """Checks a late reply's thread for edits and deletions, and returns whether it had to."""
        outage = self._outages.get(Place.from_key(post.place).platform)
        if not outage or post.is_card or not post.turn_id or post.turn_id in outage.checked:
            return False
        turn = await self._records.read(lambda session: session.get(Turn, post.turn_id))
        return turn is not None and await self.check_thread([turn], is_queued=False)

    async def check_thread(self, turns: Sequence[Turn], *, is_queued: bool = True) -> bool:
        """Checks the turns' thread for edits and deletions, and returns whether it had to.

        Raises `Unreachable` if the platform is down, as then no reply could be posted either.
        """
        turn = turns[0]
        if not (outage := self._outages.get(turn.platform)):
            return False
        is_new_thread = turn.message_id == turn.thread and turn.sent_at > outage.until
        is_unchecked = not is_new_thread and turn.thread_key not in outage.checked
        if is_needed := is_unchecked or (is_queued and any(map(outage.may_hide_deletion, turns))):
            try:
                await self._recheck.thread(turn.thread_key, outage.until, outage.seen)
            except Unreachable as failure:
                if not self._platforms.platform(turn.platform).online:
                    raise
                self._log.warning(f"Went on without looking for edits and deletions: {failure}")
                outage.checked[turn.id] = True
                return False
        outage.checked.update(dict.fromkeys([turn.thread_key, *(each.id for each in turns)], True))
        return is_needed

    async def _recheck_all(self, platform: str, outage: Outage, pause: float) -> None:
        trying = retry_unreachable(_RECHECK_PAUSES)
        try:
            thread_keys = await self._records.read(stored_threads, platform, outage.until)
            for count, thread_key in enumerate(thread_keys):
                if thread_key not in outage.checked:
                    await asyncio.sleep(pause if count >= _RECHECKED_AT_ONCE else 0)
                    with suppress(Unreachable):
                        await trying(self._recheck.thread, thread_key, outage.until, outage.seen)
                        outage.checked[thread_key] = True
            set_aside = await self._recheck.set_aside(platform, outage.until)
            for count, stored in enumerate(set_aside, len(thread_keys)):
                await asyncio.sleep(pause if count >= _RECHECKED_AT_ONCE else 0)
                with suppress(Unreachable):
                    await trying(self._recheck.thread_set_aside, stored)
        except RecordsError:
            self._on_records_failure(platform)
