import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from types import SimpleNamespace

import pytest

from knowledge.errors import DocsNotFound, KnowledgeError
from knowledge.readers import dispatch, front_matter
from knowledge.results import Filters
from knowledge.sources.folder import FolderSource
from knowledge.stores import manifest, server
from tests.fakes.loopback import wait_until
from tests.knowledge.library import PAGES, Answers, Library, texts

pytestmark = pytest.mark.slow

REFUNDS = "billing/refunds.md"
GIFTS = ("Do you sell gift cards?", "Gift cards are sold in December.", "")


def test_follows_additions_edits_and_removals(library):
    library.write(PAGES)
    base, steps = library.open(), []
    first = base.sync(progress=lambda *step: steps.append(step))
    assert (set(first.added), first.passages, first.embedded) == (set(PAGES), 4, 4)
    assert steps == [(0, 3), (1, 3), (2, 3), (3, 3)]
    generation = base.generation
    assert (base.sync().unchanged, base.generation) == (3, generation)

    library.write({REFUNDS: PAGES[REFUNDS].replace("5 working", "9 working")})
    (library.docs / "shipping.md").unlink()
    report = base.sync()
    assert (report.updated, report.removed, report.unchanged) == ((REFUNDS,), ("shipping.md",), 1)
    assert (report.embedded, report.passages, base.passages) == (1, 3, 3)
    assert base.generation != generation
    found = texts(base.search("When do parcels and refunds arrive?"))
    assert "9 working" in found
    assert "5 working" not in found
    assert "Parcels" not in found


def test_a_renamed_or_touched_file_is_not_embedded_again(library):
    base = library.synced({**PAGES, "hours.txt": "We open at nine."})
    (library.docs / "hours.txt").rename(library.docs / "opening.txt")
    (library.docs / "billing").rename(library.docs / "money")
    os.utime(library.docs / "account.md", (1e9, 1e9))
    report = base.sync()
    assert (len(report.added), len(report.removed), report.updated) == (2, 2, ())
    assert report.embedded == 0
    assert base.search("help", filters=Filters(until=date(2002, 1, 1))).pages == ("account.md",)


def test_an_edited_snippet_updates_the_page_that_includes_it(embedded):
    page = "Prices\n======\n\n.. include:: price.inc\n"
    base = embedded.synced({"prices.rst": page, "price.inc": "It costs $5."})
    embedded.write({"price.inc": "It costs $70."})
    assert base.sync().updated == ("prices.rst",)
    assert "$70" in texts(base.search("price"))


@pytest.mark.parametrize("full", [False, True])
def test_a_lost_mount_removes_nothing_and_says_so(library, full):
    library.synced(PAGES)
    library.close()
    shutil.rmtree(library.docs)
    base = library.open()
    missing = base.sync(full=full)
    library.docs.mkdir()
    for report in (missing, base.sync(full=full)):
        assert (report.removed, report.passages) == ((), 4)
        assert "Nothing was removed" in report.warnings[0]


def test_docs_that_never_existed_are_a_mistake_and_empty_ones_a_warning(library):
    with pytest.raises(DocsNotFound, match="typo"):
        library.open(docs=library.docs / "typo")
    base = library.open()
    assert "empty" in base.sync().warnings[0]
    assert base.search("refund").passages == ()
    library.write(PAGES)
    assert base.sync().passages == 4


def test_a_broken_file_keeps_its_last_good_version_and_a_draft_does_not(library, monkeypatch):
    base = library.synced(PAGES)
    library.write({REFUNDS: b"\0\1\2" * 99, "account.md": "---\ndraft: true\n---\nSoon."})
    report = base.sync()
    assert [skipped.path for skipped in report.skipped] == ["account.md", REFUNDS]
    assert report.removed == ("account.md",)
    assert base.sync(full=True).skipped == report.skipped
    assert "30 days" in texts(base.search("refund"))
    library.close()
    with monkeypatch.context() as patch:
        patch.delattr(FolderSource, "read")
        assert library.open().sync().skipped == report.skipped
    library.close()
    library.write(PAGES)
    assert library.open().sync().skipped == ()


def test_each_source_is_synced_and_emptied_on_its_own(library):
    answers = Answers(gifts=GIFTS)
    library.write(PAGES)
    assert len(library.open(answers).sync().added) == 3
    library.close()
    without_answers = library.open()
    without_answers.sync(full=True)
    assert without_answers.search(GIFTS[0]).passages[0].kind == "learned"
    library.close()
    answers.answers.clear()
    (library.docs / "account.md").unlink()
    report = library.open(answers).sync(only="learned")
    assert (report.removed, report.passages) == (("gifts",), 4)


def test_other_settings_rebuild_beside_the_index_that_keeps_answering(library):
    library.synced(PAGES)
    library.close()
    base, seen = library.open(chunk_size=500), []
    generation = base.generation
    report = base.sync(progress=lambda *_: seen.append(len(base.search("refund").passages)))
    assert (set(seen), report.embedded, report.unchanged) == ({4}, 0, 3)
    assert base.generation != generation
    assert base.sync(full=True).embedded == 4


def test_a_search_during_a_sync_sees_one_whole_version(library):
    def version(number):
        return {"a.md": "# Limits\n" + "".join(f"\n## {p}\n\nEdition {number}\n" for p in "ABC")}

    base = library.synced({**PAGES, **version(0)}, reranker="off")
    done = threading.Event()

    def keep_searching():
        seen = []
        while not done.is_set():
            passages = base.search("limits edition", limit=10).passages
            seen.append([passage.text for passage in passages if passage.path == "a.md"])
        return seen

    with ThreadPoolExecutor() as pool:
        searching = pool.submit(keep_searching)
        try:
            for number in range(1, 9):
                library.write(version(number))
                base.sync(full=number % 4 == 0)
        finally:
            done.set()
    assert {(len(found), len(set(found))) for found in searching.result()} == {(3, 1)}


def test_closing_stops_a_sync_and_frees_the_index(embedded):
    embedded.write({f"{n}.md": f"# Page {n}\n\n" + "Many words here. " * 50 for n in range(400)})
    base, started = embedded.open(), threading.Event()
    with ThreadPoolExecutor() as pool:
        sync = pool.submit(base.sync, progress=lambda *_: started.set())
        started.wait(30)
        base.close()
    with pytest.raises(KnowledgeError, match="stopped"):
        sync.result()
    assert embedded.open().passages < 400


def test_replicas_see_each_others_syncs_and_swaps(shared, tmp_path):
    first = shared.synced(PAGES)
    replica = Library(tmp_path / "replica", shared.config.server)
    replica.write(PAGES)
    for path in PAGES:
        os.utime(replica.docs / path, (time.time() - 1e6,) * 2)
    second = shared.open(docs=replica.docs)
    assert (second.sync().unchanged, first.sync().unchanged) == (3, 3)
    assert second.generation == first.generation

    shared.write({"gifts.md": GIFTS[1]})
    first.sync(full=True)
    wait_until(lambda: second.generation == first.generation, "the replica to notice")
    assert second.search(GIFTS[0]).pages[0] == "gifts.md"


@pytest.mark.parametrize("shared", ["in-memory"], indirect=True)
def test_searching_never_writes_to_a_server(shared):
    client = server.connect(shared.config.server)
    shared.open().search("refund")
    assert set(client.calls) == {"get_aliases"}
    shared.synced(PAGES)
    client.calls.clear()
    assert shared.open(chunk_size=300).search("refund").passages
    reads = "get_aliases get_collection retrieve query_points query_batch_points scroll count"
    assert set(client.calls) <= set(reads.split())


def test_two_sources_of_one_kind_each_keep_their_own_pages(embedded):
    first = Answers(a=("Do you ship to Peru?", "Yes, by sea.", ""))
    second = Answers(a=("Do you sell gift cards?", "Only in December.", ""))
    second.name = "second"
    base = embedded.synced(PAGES, first, second)
    first.answers.clear()
    base.sync()
    assert "December" in texts(base.search("gift cards"))
    assert "by sea" not in texts(base.search("ship to Peru"))


def test_a_page_comes_and_goes_on_its_dates_without_an_edit(embedded, monkeypatch):
    monkeypatch.setattr(
        dispatch, "_WORKER", SimpleNamespace(read=lambda read, *given: read(*given[:2]))
    )
    dates = "---\npublishDate: 2040-03-01\nexpiryDate: 2040-03-31\n---\n"
    base = embedded.synced(PAGES | {"sale.md": f"{dates}Everything is half price."})
    for day, on_sale in [("02-29", False), ("03-01", True), ("03-31", True), ("04-01", False)]:

        class Clock(datetime):
            @classmethod
            def now(cls, zone, day=day):
                return datetime.fromisoformat(f"2040-{day}T12:00Z")

        for module in (front_matter, manifest):
            monkeypatch.setattr(module, "datetime", Clock)
        base.sync()
        assert ("sale.md" in base.search("half price").pages) == on_sale


def test_a_file_that_was_read_in_part_is_named_by_every_sync(embedded):
    faq = "Question,Answer,Status\nOpen?,Daily.,Published\nOld?,Never.,Parked"
    embedded.synced({"faq.csv": faq}).close()
    report = embedded.open().sync()
    assert (report.unchanged, report.skipped, report.warnings) == (1, (), ())
    assert report.as_json()["warnings"] == [
        "faq.csv was read in part. Left out as drafts, internal or not known to be public: "
        "1 where Status is “Parked”."
    ]
