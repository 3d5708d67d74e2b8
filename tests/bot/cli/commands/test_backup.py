import asyncio
import json
import os
import zipfile
from pathlib import Path

import pytest
from sqlalchemy import select, text

from bot.app import App
from bot.records.backup import LABEL
from bot.records.flags import set_flag
from bot.records.tables import Flag
from tests.bot.cli.conftest import mode, write

HEARD = "2026-01-01T00:00:00+00:00"


def mark(records, **values):
    with records.transaction() as session:
        for name, value in values.items():
            set_flag(session, name, value)


def marks():
    with App.load().open_records() as records, records.transaction() as session:
        return {row.name: row.value for row in session.scalars(select(Flag)) if row.value}


def in_memory(work):
    async def opened():
        async with App.load().open_memory() as memory:
            return await work(memory)

    return asyncio.run(opened())


@pytest.fixture
def archive(deskhand):
    """Made while the records are open and locked, as under `serve`."""
    app = App.load()
    with app.serve_lock(), app.open_records() as records:
        mark(records, paused="then", **{"heard:slack": HEARD})
        deskhand("backup", "copy.zip")
        mark(records, paused="now")
    return Path("copy.zip")


def test_restore_brings_back_the_records_and_keeps_what_it_replaces(deskhand, archive):
    write(".deskhand/queue.sqlite-wal", "")
    kept = deskhand("restore", archive, "--json").json["replaced"]
    assert marks() == {"paused": "then", "heard:slack": HEARD}  # So that nothing asked is missed.
    assert mode(archive) == mode(".deskhand/records.sqlite") == 0o600
    assert not list(Path(".deskhand").glob("queue*"))
    os.environ["DESKHAND_DATA"] = kept
    assert marks() == {"paused": "now", "heard:slack": HEARD}


def test_memory_moves_to_a_new_machine(deskhand, archive):
    in_memory(lambda memory: memory.cache("key", "thread", {"text": "hi"}))
    deskhand("backup", archive)
    os.environ["DESKHAND_DATA"] = "elsewhere"
    assert deskhand("restore", archive, "--json").json["replaced"] is None
    assert in_memory(lambda memory: memory.cached("key")) == {"text": "hi"}
    assert marks() == {"paused": "now"}  # Or all that was asked since would be answered again.


def test_restore_is_refused_while_serving(deskhand, archive):
    with App.load().serve_lock():
        assert "in use by another deskhand" in deskhand("restore", archive, status=1).err
    assert marks()["paused"] == "now"


def test_a_bad_archive_changes_nothing(deskhand, archive):
    with zipfile.ZipFile(archive) as packed:
        records = packed.read("records.sqlite")
    label = json.dumps({"format": 1})
    for said, files in [
        ("newer Deskhand", {LABEL: json.dumps({"format": 2})}),
        ("not made by", {"records.sqlite": records}),
        ("not made by", {LABEL: label}),
        ("damaged", {LABEL: label, "records.sqlite": records[: len(records) // 2]}),
        ("damaged", {LABEL: label, "records.sqlite": b""}),
        ("damaged", {LABEL: label, "records.sqlite": records, "memory.sqlite": b"junk" * 99}),
    ]:
        with zipfile.ZipFile("bad.zip", "w") as packed:
            for name, content in files.items():
                packed.writestr(name, content)
        assert said in deskhand("restore", "bad.zip", status=2).err
    Path("bad.zip").write_bytes(archive.read_bytes()[:-200])
    assert "damaged" in deskhand("restore", "bad.zip", status=2).err
    assert "no file" in deskhand("restore", "gone.zip", status=2).err
    assert marks()["paused"] == "now" and not list(Path(".deskhand").glob("re*-*/"))


def test_records_from_a_later_release_are_refused(deskhand):
    with App.load().open_records() as records, records.transaction() as session:
        session.execute(text("UPDATE deskhand_version SET version_num = '9999'"))
    deskhand("backup", "later.zip")
    assert "newer Deskhand" in deskhand("restore", "later.zip", status=2).err


def test_backup_overwrites_no_other_file(deskhand, archive):
    assert "no backup" in deskhand("backup", ".deskhand/records.sqlite", status=2).err
    assert "no folder" in deskhand("backup", "gone/copy.zip", status=2).err
    assert marks()["paused"] == "now"


def test_an_empty_backup_is_never_made(deskhand):
    assert "DESKHAND_DATA" in deskhand("backup", "copy.zip", status=2).err


@pytest.mark.parametrize("command", ["backup", "restore"])
def test_postgres_has_its_own_tools(deskhand, command):
    os.environ["DATABASE_URL"] = "postgres://127.0.0.1/unused"
    assert "pg_dump" in deskhand(command, "copy.zip", status=2).err
