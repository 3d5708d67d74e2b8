"""Lets the next command finish or undo a backup or restore that was killed.

A restore's folder is renamed as it passes each stage. Before `ready` it is thrown away, and from
then on it is finished, so the databases are all old or all new.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

RECORDS, MEMORY = DATABASES = ("records.sqlite", "memory.sqlite")
"""The users' data. The queue and the index are derived."""

_READY, _MOVING_IN = "restore-ready", "restore-moving-in"
_BACKUP_NOTE, _BACKUP_PREFIX = "unfinished-backup", ".deskhand-backup-"
_LOCK = "backup.lock"
_WAIT_SECONDS = 600


def recover_restore(data: Path) -> None:
    """Finishes or undoes a killed restore. Call it before opening a database in the folder."""
    if any((data / stage).exists() for stage in (_READY, _MOVING_IN)):
        with _alone(data, _WAIT_SECONDS):
            pass
    elif (data / _BACKUP_NOTE).exists() or any(data.glob("restoring-*")):
        with suppress(Timeout), _alone(data, 0):  # Whoever has the lock is still at work.
            pass


@contextmanager
def backup_folder(data: Path, parent: Path) -> Iterator[Path]:
    """Yields a temporary folder in `parent`, which is removed even after a kill."""
    with _alone(data, _WAIT_SECONDS):
        folder = parent.resolve() / f"{_BACKUP_PREFIX}{uuid4().hex}"
        (data / _BACKUP_NOTE).write_bytes(os.fsencode(folder))
        flush(data / _BACKUP_NOTE)
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def restore_folder(data: Path) -> Iterator[Path]:
    """Yields a folder whose databases then replace those in `data`, unless the block raises."""
    with _alone(data, _WAIT_SECONDS):
        folder = data / "restoring-now"
        folder.mkdir(mode=0o700)
        yield folder
        flush(*folder.iterdir())
        _advance(folder, data / _READY)


def replaced(data: Path) -> list[Path]:
    """Returns the folders in which restores kept the old databases, oldest first."""
    return sorted(data.glob("replaced-*"))


def flush(*paths: Path) -> None:
    for path in paths:
        if sys.platform != "win32" or path.is_file():
            handle = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)


@contextmanager
def _alone(data: Path, seconds: float) -> Iterator[None]:
    with FileLock(data / _LOCK, timeout=seconds):
        _tidy(data)
        try:
            yield
        finally:
            _tidy(data)


def _tidy(data: Path) -> None:
    if (note := data / _BACKUP_NOTE).exists():
        folder = Path(os.fsdecode(note.read_bytes()))
        if folder.name.startswith(_BACKUP_PREFIX):
            shutil.rmtree(folder, ignore_errors=True)
        note.unlink()
    for folder in data.glob("restoring-*"):
        shutil.rmtree(folder)
    if (ready := data / _READY).exists():
        _set_aside(data, ready / "old")
        _advance(ready, data / _MOVING_IN)
    if (moving := data / _MOVING_IN).exists():
        for path in filter(Path.exists, (moving / name for name in DATABASES)):
            path.replace(data / path.name)
        if (old := moving / "old").exists():
            _advance(old, data / f"replaced-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
        shutil.rmtree(moving)


def _set_aside(data: Path, kept: Path) -> None:
    """With their logs, which hold the latest writes and would damage another database."""
    files = (data / f"{name}{log}" for name in DATABASES for log in ("", "-wal", "-shm"))
    for path in filter(Path.exists, files):
        kept.mkdir(mode=0o700, exist_ok=True)
        path.rename(kept / path.name)
    for path in data.glob("queue.sqlite*"):
        path.unlink()


def _advance(folder: Path, to: Path) -> None:
    flush(folder)
    folder.rename(to)
    flush(to.parent)
