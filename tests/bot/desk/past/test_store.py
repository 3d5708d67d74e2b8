"""A history in the records and the index, through syncs, erasure and a restore."""

import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from agent.memory import open_memory
from bot.desk.chat.messages import Message, Place
from bot.desk.erasure.erasure import Erasure
from bot.desk.past.erasing import erase_again, erased_posts
from bot.desk.past.store import StoredThreads
from bot.records.database import Records
from bot.records.personal import export_person
from bot.settings.environment import Settings
from knowledge.config import KnowledgeConfig, SourceConfig
from knowledge.knowledge_base import KnowledgeBase
from knowledge.scope import Scope
from tests.histories import KETTLE, LID, WHISTLES, ts, write_export

pytestmark = pytest.mark.slow

KETTLE_PATH, LID_PATH = (f"past/help/{ts(n)}" for n in (0, 1))


@pytest.fixture(params=["sqlite", "postgres"])
def records(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    where = tmp_path / "records.sqlite" if is_sqlite else request.getfixturevalue("postgres")
    with closing(Records(where if is_sqlite else where.new_database())) as opened:
        opened.migrate()
        yield opened


class Library:
    """A knowledge base with one page and one export, opened anew for each use."""

    def __init__(self, folder, records):
        self.folder, self.records = folder, records
        self.export = write_export(folder / "export.zip", [KETTLE, LID])
        self.docs = folder / "docs"
        self.docs.mkdir()
        (self.docs / "tea.md").write_text("# Tea\n\nSteep it for three minutes.")
        self.sources = (SourceConfig("slack_export", str(self.export), "past"),)
        self.private = ()

    def open(self):
        models, data = Settings().deskhand_models_dir, self.folder / "data"
        config = KnowledgeConfig(
            self.docs, data, models, sources=self.sources, private=self.private
        )
        return closing(KnowledgeBase(config, threads=StoredThreads(self.records)))

    def sync(self, **options):
        with self.open() as base:
            return base.sync(**options)

    def found(self):
        """What a search gives, by path."""
        with self.open() as base:
            found = base.find_threads(WHISTLES, datetime.now(UTC), Scope(), (), 3)
        return {one.thread.path: " ".join(post.text for post in one.thread.posts) for one in found}

    def export_again(self):
        write_export(self.export, [KETTLE, LID, [("UTOBI", "Is anybody there?")]])
        self.sync()


@pytest.fixture
def library(tmp_path, records):
    return Library(tmp_path, records)


@pytest.fixture
async def erasure(library, tmp_path):
    library.sync()
    async with open_memory(tmp_path / "memory.sqlite") as memory:
        yield Erasure(library.records, memory)


def test_a_sync_follows_the_export(library):
    assert library.sync().added == ("tea.md", KETTLE_PATH, LID_PATH)
    again = library.sync()
    assert (again.changed, again.unchanged, again.embedded) == (False, 3, 0)
    write_export(library.export, [KETTLE[:2]])
    report = library.sync()
    assert (report.updated, report.removed, report.embedded) == ((KETTLE_PATH,), (LID_PATH,), 1)
    library.sync(full=True)
    assert list(library.found()) == [KETTLE_PATH]


def test_nothing_personal_is_stored_and_the_index_has_no_text(library):
    library.sync()
    assert "vinegar" in library.found()[KETTLE_PATH]
    assert not any(word in str(library.found()) for word in ("Maren", "Oduya", "oduya.example"))
    files = (file for file in (library.folder / "data").rglob("*") if file.is_file())
    assert not any(b"vinegar" in file.read_bytes() for file in files)


def test_threads_outlast_their_file_but_not_their_source(library):
    library.sync()
    library.export.write_text("not a zip")
    assert "Its threads stay as they were" in library.sync().warnings[0]
    library.export.unlink()
    library.sync(full=True)
    assert len(library.found()) == 2
    library.sources = ()
    assert library.found() == {}
    assert library.sync().removed == (KETTLE_PATH, LID_PATH)
    assert StoredThreads(library.records).versions("past") == {}


def test_another_location_never_inherits_threads(library):
    library.sync()
    library.sources = (SourceConfig("slack_export", str(library.folder / "typo.zip"), "past"),)
    assert "typo.zip" in library.sync().warnings[0] and library.found() == {}


def test_a_private_rule_that_matches_no_thread_withholds_them_all(library):
    library.private = ("past/hlep",)
    assert "past/hlep matches no thread" in library.sync().warnings[0]
    assert library.found() == {}


def test_a_history_needs_no_docs(library):
    library.docs = None
    library.sync()
    with library.open() as base:
        assert base.ready
    assert len(library.found()) == 2


async def test_forgetting_an_asker_takes_their_thread_for_good(library, erasure):
    theirs = await library.records.read(export_person, "UMAREN")
    assert "whistles" in json.dumps(theirs) and "vinegar" not in json.dumps(theirs)
    assert (await erasure.forget("UMAREN")).messages == 2
    assert list(library.found()) == [LID_PATH]
    library.export_again()
    assert list(library.found()) == [LID_PATH]
    assert not any(b"vinegar" in f.read_bytes() for f in library.folder.glob("records.sqlite*"))


async def test_forgetting_a_member_takes_their_replies(library, erasure):
    await erasure.forget("UMEMBER")
    assert library.sync().removed == (LID_PATH,)
    library.export_again()
    assert list(library.found()) == [KETTLE_PATH]


async def test_retention_leaves_a_history(library, erasure):
    await erasure.expire(1)
    assert len(library.found()) == 2


async def test_a_deleted_message_or_thread_stays_deleted(library, erasure):
    await erasure.withdraw("slack", "COTHER", ts(0, 1))
    assert len(library.found()) == 2
    await erasure.withdraw("slack", "CHELP", ts(0, 1))
    await erasure.withdraw_thread(Place("slack", "CHELP", ts(1)))
    assert library.found() == {}
    library.export_again()
    assert library.found() == {}


async def test_an_edit_takes_its_old_words_out(library, erasure):
    at, place = datetime.now(UTC), Place("slack", "CHELP", ts(0))
    text = KETTLE[1][1].replace("white vinegar", "citric acid")
    await erasure.follow_edit(Message(place, ts(0, 1), "USTAFF", text, at, edited_at=at))
    assert "Descale" in library.found()[KETTLE_PATH] and "vinegar" not in str(library.found())
    library.export_again()
    assert "vinegar" not in str(library.found())


async def test_a_restored_backup_learns_what_was_deleted_since(library, erasure, tmp_path):
    (folder := tmp_path / "backup").mkdir()
    with closing(Records(folder / "records.sqlite")) as earlier:
        earlier.migrate()
        (backup := Library(folder, earlier)).sync()
        await erasure.withdraw_thread(Place("slack", "CHELP", ts(0)))
        await earlier.write(erase_again, await library.records.read(erased_posts))
        assert list(backup.found()) == [LID_PATH]
