"""The desk's side of a sync: its lock, its record, and the checks that follow a change."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from bot.desk import alerts
from bot.desk.chat.actions import Action, Note
from bot.desk.chat.controls import Control, every, job
from bot.desk.gaps.replay import Replayer
from bot.desk.policy import Policy
from bot.desk.saved_answers.source import saved_state
from bot.desk.sync.alerts import tell_of_privacy, tell_of_source
from bot.desk.sync.lost_sources import check_sources, lost_sources_text
from bot.desk.sync.report import record_sync, report_text
from bot.logs import LogOnce
from bot.records.database import Records, RecordsError
from bot.records.flags import read_flag, set_flag
from bot.records.jobs import add_job
from bot.records.tables import Job
from knowledge.errors import KnowledgeError
from knowledge.knowledge_base import KnowledgeBase
from knowledge.sync.report import SourceReport, SyncReport
from scheduler.syncs import Syncs

logger = logging.getLogger(__name__)

_FAILURES_BEFORE_ALERT = 3
_LOCK_TRIES = 7200
_LOCK_PAUSE = 0.5
_SAVED_AGAIN_SECONDS = 5.0
_REVIEWED = "reviewed_generation"


@dataclass
class DocsSync:
    _records: Records
    _policy: Policy
    _knowledge: KnowledgeBase
    _replayer: Replayer
    _on_change: Sequence[Callable[[], Awaitable[None]]]

    def __post_init__(self) -> None:
        self.syncs = Syncs(self._knowledge, self._among_replicas, self._synced)
        self._log = LogOnce(logger)
        self._failures: Counter[str] = Counter()
        self._was_failing: dict[str, bool] = {}
        self._privacy: tuple[str, ...] | None = None
        self._learned: tuple[int, int] | None = None
        self._checking = asyncio.Lock()
        self._checked = self._noted = ""

    @Control("command", "reindex", "Read the docs again now", who="admins")
    async def reindex_command(self, _action: Action) -> Note:
        return Note("Reindexing. I'll report here when it is done.", self._reindex_and_report)

    async def _reindex_and_report(self) -> str:
        try:
            report = await self.reindex()
        except KnowledgeError as error:
            return f"The reindex failed, and answers still come from the last good docs. {error}"
        lost = await self._records.read(lost_sources_text)
        return f"{report_text(report)}\n\n{lost}".strip()

    @property
    def ready(self) -> bool:
        return self._knowledge.ready

    async def reindex(self, *, fresh: bool = False, fetch: bool = True) -> SyncReport:
        # Outside the sync's lock, so that a slow site doesn't hold up the other sources.
        fetched = fetch and await asyncio.to_thread(
            self._knowledge.fetch, at_once=True, patient=False
        )
        report = await self.syncs.sync(fresh=fresh or fetched)
        await self._check_sources()
        return report

    @job("saved answer")
    async def index_saved(self, _job: Job) -> float | None:
        return None if await self.take_in_saved() else _SAVED_AGAIN_SECONDS

    @every("take in saved answers", 2, replicas_only=True)
    async def take_in_saved(self) -> bool:
        """Whether the index has them all. Replicas look for themselves: each may have its own."""
        state = await self._records.read(saved_state)
        if state != self._learned and not (await self.syncs.sync_saved()).warnings:
            await self._follow_up_later()
            self._learned = state
        return state == self._learned

    async def _follow_up_later(self) -> None:
        if (generation := self._knowledge.generation) != self._noted:
            await self._records.write(add_job, "docs changed")
            self._noted = generation

    @job("docs changed")
    async def follow_up(self, _job: Job) -> None:
        """Looks for answers that have lost their source, and for gaps that are filled."""
        await self.syncs.settled()
        generation = self._knowledge.generation
        if generation != await self._records.read(read_flag, _REVIEWED):
            await self._check_sources()
            for listener in self._on_change:
                await listener()
            await self._records.write(set_flag, _REVIEWED, generation)

    async def _check_sources(self) -> None:
        async with self._checking:
            generation = self._knowledge.generation
            if generation != self._checked:
                await check_sources(self._records, self._policy, self._replayer)
                self._checked = generation

    @asynccontextmanager
    async def _among_replicas(self) -> AsyncIterator[None]:
        if not self._records.shared:
            yield
            return
        for _ in range(_LOCK_TRIES):
            held = ExitStack()
            try:
                if await asyncio.to_thread(held.enter_context, self._records.try_lock("sync")):
                    yield
                    return
            finally:
                await asyncio.to_thread(held.close)
            await asyncio.sleep(_LOCK_PAUSE)
        raise KnowledgeError("Another replica has been syncing for an hour. Try again later.")

    async def _synced(self, report: SyncReport | None) -> None:
        if report:
            self._log_report(report)
        # A sync that failed as a whole counts against the main docs.
        sources = {report.main, *report.sources} if report else {SourceReport("", warnings=("",))}
        for source in sources:
            self._failures[source.name] = self._failures[source.name] + 1 if source.warnings else 0
        # Only a change is reported, or replicas that disagree would keep contradicting each other.
        news = [
            source
            for source in sources
            if not 0 < self._failures[source.name] < _FAILURES_BEFORE_ALERT
            and bool(source.warnings) != self._was_failing.get(source.name)
        ]
        try:
            await self._follow_up_later()
            await self._records.write(self._record, report, news)
        except RecordsError as error:
            self._log.warning(str(error))
        else:
            self._was_failing |= {source.name: bool(source.warnings) for source in news}
            self._privacy = report.privacy if report else self._privacy

    def _log_report(self, report: SyncReport) -> None:
        for warning in report.notices:
            self._log.warning(warning)
        for skipped in report.skipped[:20]:
            self._log.warning(f"Skipped {skipped.path}: {skipped.reason}")
        if report.changed or report.embedded:
            counts = len(report.added), len(report.updated), len(report.removed), report.passages
            logger.info("Synced: %d added, %d updated, %d removed; %d passages", *counts)

    def _record(
        self, session: Session, report: SyncReport | None, news: list[SourceReport]
    ) -> None:
        if report:
            record_sync(session, report)
            if report.privacy != self._privacy:
                tell_of_privacy(session, self._policy, report.privacy)
        for source in news:
            if source.name:
                tell_of_source(session, self._policy, source)
            else:
                alerts.report(session, self._policy, "sync", bool(source.warnings))
