"""A backup or a restore that is killed at each of its steps in turn."""

import itertools
import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from bot.records.backup import back_up, restore
from bot.records.database import Records
from bot.records.unfinished import DATABASES, backup_folder, recover_restore, replaced

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
STEPS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "sqlite3.connect"}


def label(data, word):
    for name in DATABASES:
        with closing(sqlite3.connect(data / name)) as database:
            database.executescript(f"DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT '{word}'")


def labels(data):
    def read(name):
        with closing(sqlite3.connect(data / name)) as database:
            return database.execute("SELECT * FROM t").fetchone()[0]

    return {read(name) for name in DATABASES}


def is_killed(step, work, *arguments):
    """Ends a child with no cleaning up, just before its nth change to a folder."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    steps = itertools.count()
    sys.addaudithook(lambda event, _: event in STEPS and next(steps) == step and os._exit(9))
    try:
        work(*arguments)
        os._exit(0)
    finally:
        os._exit(1)


def left_in(folder):
    names = {path.name for path in folder.iterdir()} - {"backup.lock"}
    return {name for name in names if not name.startswith((*DATABASES, "replaced-"))}


@pytest.fixture
def data(tmp_path):
    with closing(Records(tmp_path / "data" / "records.sqlite")) as records:
        records.migrate()
    label(tmp_path / "data", "archived")
    back_up(tmp_path / "data", tmp_path / "copy.zip")
    label(tmp_path / "data", "live")
    return tmp_path / "data"


@pytest.mark.slow
def test_a_killed_restore_leaves_the_old_or_the_new(data, tmp_path):
    outcomes = []
    for step in range(100):
        folder = shutil.copytree(data, tmp_path / str(step))
        was_killed = is_killed(step, restore, folder, tmp_path / "copy.zip")
        is_killed(step % 5, recover_restore, folder)  # So is the first try at mending it.
        recover_restore(folder)
        assert left_in(folder) == set()
        outcomes.append((labels(folder), [labels(old) for old in replaced(folder)]))
        if not was_killed:
            break
    old, new = ({"live"}, []), ({"archived"}, [{"live"}])
    assert [outcome for outcome, _ in itertools.groupby(outcomes)] == [old, new]
    assert outcomes.count(new) > 5


def test_a_killed_backup_leaves_no_copy(data, tmp_path):
    litter = 0
    for step in range(100):
        was_killed = is_killed(step, back_up, data, tmp_path / "copy.zip")
        litter += len(list(tmp_path.glob(".*/*.sqlite")))
        recover_restore(data)
        assert (left_in(tmp_path), left_in(data)) == ({"data", "copy.zip"}, set())
        if not was_killed:
            break
    assert litter and not was_killed


def test_a_backup_in_progress_is_left_alone(data, tmp_path):
    with backup_folder(data, tmp_path) as folder:
        recover_restore(data)
        assert folder.exists()
