"""Rids SQLite's files of deleted text, without holding up those who write to them.

Deleted text lingers in the write-ahead log. About one row in a hundred also leaves a copy in the
unused part of a page, despite `secure_delete`, and only rewriting the file removes that.
"""

import asyncio
import logging
import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.records.database import Records, wrap_database_errors
from bot.records.jobs import add_job, find_job, finish_job
from bot.records.tables import Turn, now
from bot.records.unfinished import MEMORY

logger = logging.getLogger(__name__)

SMALL_BYTES = 32 * 2**20
"""Writers wait while a file is rewritten, so a larger one is left for a quiet moment."""
_QUIET = timedelta(minutes=2)
_AFTER_A_FAILURE_SECONDS = 600
_GATHERING = timedelta(seconds=2)
"""Deletions that come together share one rewriting."""


def note_deletion(session: Session) -> None:
    """Queues a scrubbing. Call it in the transaction that deletes, so that it survives a kill."""
    if session.get_bind().dialect.name == "sqlite":
        owed = find_job(session, "scrub")
        add_job(session, "scrub", at=owed.due_at if owed else now() + _GATHERING)


class Scrubber:
    def __init__(self, records: Records, *, unused: bool = False) -> None:
        self._records, self._unused = records, unused
        self._files = [records.file, records.file.with_name(MEMORY)] if records.file else []
        self._lock = asyncio.Lock()
        # For each file, the job since which it has been rewritten.
        self._rewritten: dict[Path, int] = {}
        self._not_before = 0.0
        self.waits_for_quiet = False

    async def scrub(self) -> bool:
        """Does what is owed and can be done now. False if a reader still holds on to a log."""
        async with self._lock:
            owed = await self._records.read(find_job, "scrub") if self._files else None
            if not owed:
                self.waits_for_quiet = False
                return True
            is_quiet = self._unused or await self._records.read(_is_quiet)
            self.waits_for_quiet = not await asyncio.to_thread(self._rewrite, owed.number, is_quiet)
            is_empty = await self.empty_logs()
            if is_empty and not self.waits_for_quiet:
                await self._records.write(finish_job, owed)
            return is_empty

    async def empty_logs(self) -> bool:
        return all([await asyncio.to_thread(_empty_log, file) for file in self._files])

    def _rewrite(self, owed: int, is_quiet: bool) -> bool:
        """Whether no file is left to do."""
        left = [file for file in self._files if self._rewritten.get(file) != owed and file.exists()]
        for file in left:
            if time.monotonic() < self._not_before:
                break
            if not is_quiet and file.stat().st_size > SMALL_BYTES:
                continue
            try:
                with closing(sqlite3.connect(file, timeout=20)) as database:
                    database.executescript("PRAGMA secure_delete=ON; VACUUM")
                self._rewritten[file] = owed
            except sqlite3.Error as error:
                logger.warning("Could not clear the free space of %s: %s", file.name, error)
                self._not_before = time.monotonic() + _AFTER_A_FAILURE_SECONDS
        return all(self._rewritten.get(file) == owed for file in left)


def _empty_log(file: Path) -> bool:
    if not file.exists():
        return True
    # Writers wait for as long as a truncation waits for readers. A passive checkpoint stops nobody.
    with wrap_database_errors(), closing(sqlite3.connect(file, timeout=0.05)) as database:
        database.execute("PRAGMA wal_checkpoint(PASSIVE)")
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _is_quiet(session: Session) -> bool:
    return session.scalar(select(Turn.id).where(Turn.sent_at > now() - _QUIET).limit(1)) is None
