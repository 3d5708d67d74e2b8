"""Backs up and restores the SQLite databases. The queue and index are derived, and left out."""

import json
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from alembic.util import CommandError
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from bot.records.database import Records, RecordsError
from bot.records.flags import set_flag
from bot.records.jobs import add_job
from bot.records.tables import Flag, Job, Outgoing, Proposal, now
from bot.records.unfinished import (
    DATABASES,
    RECORDS,
    backup_folder,
    flush,
    recover_restore,
    replaced,
    restore_folder,
)

FORMAT = 1
LABEL = "deskhand-backup.json"
RESTORED = "restored"
"""A flag, set until the desk has gone through what happened since the backup."""


class BackupError(Exception):
    """The call can't be carried out, and nothing was changed."""


def back_up(data: Path, archive: Path) -> list[str]:
    """Writes the databases to an archive, even while they are in use. Returns their names."""
    recover_restore(data)
    names = [name for name in DATABASES if (data / name).is_file()]
    if RECORDS not in names:
        raise BackupError(f"There are no records in {data} to back up. Check DESKHAND_DATA.")
    if archive.exists() and not _may_replace(archive):
        raise BackupError(f"{archive} is there already, and is no backup. Choose another name.")
    with backup_folder(data, archive.parent) as scratch:
        unfinished = scratch / "archive"
        unfinished.touch(mode=0o600)
        with zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED) as packed:
            packed.writestr(LABEL, json.dumps({"format": FORMAT, "made_at": now().isoformat()}))
            for name in names:
                _copy_database(data / name, scratch / name)
                packed.write(scratch / name, name)
        flush(unfinished)
        unfinished.replace(archive)
    return names


def restore(data: Path, archive: Path) -> Path | None:
    """Restores an archive under the serve lock. Returns the replaced databases' folder, if any."""
    with restore_folder(data) as scratch:
        before = set(replaced(data))
        _unpack(archive, scratch)
        _prepare_records(scratch / RECORDS, archive)
    return next(iter(set(replaced(data)) - before), None)


def _may_replace(archive: Path) -> bool:
    if not zipfile.is_zipfile(archive):
        return archive.is_file() and not archive.stat().st_size
    with zipfile.ZipFile(archive) as packed:
        return LABEL in packed.namelist()


def _copy_database(source: Path, copy: Path) -> None:
    copy.touch(mode=0o600)
    with (
        closing(sqlite3.connect(source, timeout=20)) as original,
        closing(sqlite3.connect(copy)) as target,
    ):
        original.backup(target)


def _unpack(archive: Path, folder: Path) -> None:
    if not archive.is_file():
        raise BackupError(f"There is no file {archive}.")
    try:
        with zipfile.ZipFile(archive) as packed:
            if json.loads(packed.read(LABEL))["format"] != FORMAT:
                raise _too_new(archive)
            for name in DATABASES:
                if name == RECORDS or name in packed.namelist():
                    _unpack_database(packed, folder / name)
    except (zipfile.BadZipFile, zlib.error, EOFError, sqlite3.Error) as error:
        raise BackupError(f"{archive} is damaged, or is no backup: {error}.") from None
    except (KeyError, TypeError, ValueError):
        raise BackupError(f"{archive} was not made by `deskhand backup`.") from None


def _unpack_database(packed: zipfile.ZipFile, path: Path) -> None:
    path.touch(mode=0o600)
    with packed.open(path.name) as source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    with closing(sqlite3.connect(path)) as database:
        (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok" or (path.name == RECORDS and not path.stat().st_size):
        raise sqlite3.DatabaseError(f"{path.name} fails its integrity check")


def _prepare_records(path: Path, archive: Path) -> None:
    with closing(Records(path)) as records:
        try:
            records.migrate()
        except (CommandError, RecordsError) as error:
            raise BackupError(f"The records in {archive} can't be used. {error}") from None
        with records.transaction() as session:
            _allow_for_later_work(session)
        with records.engine.connect() as connection:  # The file moves without its log.
            connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _allow_for_later_work(session: Session) -> None:
    """The bot went on after the backup, and what it said then must not be said again."""
    # Catching up from these marks would answer again all that was asked since.
    session.execute(delete(Flag).where(Flag.name.startswith("heard:")))
    session.execute(update(Job).values(details="", sender=""))
    untried = update(Outgoing).where(Outgoing.pending, Outgoing.unsure_since.is_(None))
    session.execute(untried.values(unsure_since=Outgoing.written_at))
    doubt = "It was restored from a backup, and may have been carried out since that was made."
    unfinished = update(Proposal).where(Proposal.state.in_(("open", "approved", "unknown")))
    session.execute(unfinished.values(unsure=True, detail=doubt))
    # Its request may have been taken back since, so it takes a new press.
    approved = update(Proposal).where(Proposal.state == "approved")
    for id in session.scalars(approved.values(state="unknown").returning(Proposal.id)).all():
        add_job(session, "action", id)
    set_flag(session, RESTORED, "yes")


def _too_new(archive: Path) -> BackupError:
    return BackupError(f"{archive} was made by a newer Deskhand. Upgrade, then restore it.")
