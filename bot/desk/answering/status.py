"""Shows in a pane's thread what the agent is doing, and clears that whatever happens."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from agent.types import Step
from bot.desk.answering.batch import Batch
from bot.desk.channels.modes import SPEAKING
from bot.desk.chat.controls import job
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.replies.compose import Composer
from bot.desk.turns.turns import message_of, place_of
from bot.records.database import Records
from bot.records.jobs import add_job
from bot.records.tables import Job, Turn

_PHRASES = {
    "retrieve": "status_searching",
    "reword": "status_searching",
    "research": "status_writing",
    "tools": "status_looking_further",
    "web": "status_looking_further",
    "polish": "status_checking",
}
"""By the node of the graph that is about to run."""
_RENEW_SECONDS = 60
"""Slack drops a status after two minutes."""
_MOST_TRIES = 20


@dataclass
class _Progress:
    phrase: str = "status_reading"
    """Empty once the work has ended."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def note(self, step: Step) -> None:
        if (phrase := _PHRASES.get(step.following, self.phrase)) != self.phrase:
            self.become(phrase)

    def become(self, phrase: str) -> None:
        self.phrase = phrase
        self.changed.set()


@dataclass
class PaneStatus:
    _records: Records
    _platforms: Platforms
    _composer: Composer

    def __post_init__(self) -> None:
        self._showing: dict[Place, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def shown(self, batch: Batch) -> AsyncIterator[Callable[[Step], None] | None]:
        """Yields what to call with each step, or None if the batch gets no status."""
        lead, place = batch.lead, place_of(batch.lead)
        gets_a_reply = batch.mode in SPEAKING and not batch.listens_only
        if not (gets_a_reply and lead.thread and await self._platforms.has_pane(message_of(lead))):
            yield None
            return
        # With the thread's key it runs right after the reply is posted, or after a crash.
        await self._records.write(
            lambda session: add_job(session, "clear status", place.key, key=lead.thread_key)
        )
        progress = _Progress()
        self._showing[place] = asyncio.create_task(self._follow(lead, progress))
        self._showing[place].add_done_callback(lambda _: self._showing.pop(place, None))
        try:
            yield progress.note
        finally:
            progress.become("")

    @job("clear status")
    async def clear(self, job: Job) -> None:
        place = Place.from_key(job.subject)
        if showing := self._showing.get(place):  # Its last call must not land after this one.
            await asyncio.wait([showing])
        try:
            with suppress(Refused):
                await self._platforms.platform(place.platform).show_status(place, "")
        except Unreachable:
            if job.subject not in job.key:  # Its next tries must not hold up the thread.
                await self._records.write(add_job, "clear status", job.subject)
            elif job.attempts < _MOST_TRIES:
                raise

    async def _follow(self, turn: Turn, progress: _Progress) -> None:
        """Sends one call at a time, and skips the steps that ended meanwhile."""
        platform = self._platforms.platform(turn.platform)
        while progress.phrase:
            progress.changed.clear()
            text = self._composer.phrase(progress.phrase, turn)
            with suppress(Refused, Unreachable):
                await platform.show_status(place_of(turn), text)
            with suppress(TimeoutError):
                await asyncio.wait_for(progress.changed.wait(), _RENEW_SECONDS)
