"""The contract that both kinds of store keep."""

from contextlib import closing
from dataclasses import replace

import pytest
from qdrant_client import models

from knowledge.config import QdrantServer
from knowledge.errors import IndexInUse, KnowledgeError
from knowledge.locations import open_versions
from knowledge.stores import server
from knowledge.stores.manifest import uuid_of
from knowledge.stores.store import MEANING, WORDS, Point, Query, one_of
from tests.fakes.loopback import LoopbackServer
from tests.knowledge.library import PAGES

A, B, C = map(uuid_of, "abc")
PASSAGES = {"must": [one_of("role", ["passage"])]}
POINTS = [
    Point(A, {"role": "passage", "day": 1}, {MEANING: [1.0, 0.0], WORDS: {1: 1.0, 2: 1.0}}),
    Point(B, {"role": "passage", "day": 2}, {MEANING: [0.6, 0.8], WORDS: {1: 2.0}}),
    Point(C, {"role": "header"}),
]


@pytest.fixture
def versions(library):
    with closing(open_versions(library.config)) as versions:
        yield versions


@pytest.fixture
def store(versions):
    store = versions.create(2)
    store.upsert(POINTS)
    return store


def test_finds_by_meaning_and_by_words(store):
    queries = [Query(MEANING, [0.0, 1.0], PASSAGES, 5), Query(WORDS, {2: 1.0}, PASSAGES, 5)]
    by_meaning, by_words, by_nothing = store.query([*queries, Query(WORDS, {}, PASSAGES, 5)])
    assert [(point.id, round(point.score, 3)) for point in by_meaning] == [(B, 0.8), (A, 0.0)]
    assert [point.id for point in by_words] == [A]
    assert by_nothing == []


def test_fetches_amends_counts_and_deletes(store):
    store.amend([A], {"day": 3})
    store.delete([B, uuid_of("never stored")])
    assert {point.id: point.payload for point in store.fetch([A, B, C])} == {
        A: {"role": "passage", "day": 3},
        C: {"role": "header"},
    }
    assert store.count({"must": [{"key": "day", "range": {"gte": 2}}]}) == 1
    assert [point.vectors for point in store.scroll(PASSAGES, with_meaning=True)] == [
        {MEANING: [1.0, 0.0]}
    ]


def test_scrolls_past_one_page_of_results(store):
    store.upsert([Point(uuid_of(number), {"role": "passage"}) for number in range(600)])
    assert len({point.id for point in store.scroll(PASSAGES)}) == 602


def test_deleted_points_dont_make_a_term_common(store):
    query = Query(WORDS, {2: 1.0}, PASSAGES, 1, PASSAGES)
    before = store.query([query])
    passing = [replace(POINTS[0], id=uuid_of(number)) for number in range(20)]
    store.upsert(passing)
    store.delete([point.id for point in passing])
    assert store.query([query]) == before


def test_a_new_store_is_unseen_until_it_is_published(versions, store):
    assert versions.current() is None
    versions.publish()
    versions.create(3)
    assert versions.current().count(PASSAGES) == 2
    versions.publish()
    assert versions.current().count(PASSAGES) == 0


def test_an_embedded_index_has_one_user_and_belongs_to_its_docs(embedded, tmp_path):
    embedded.synced(PAGES)
    with pytest.raises(IndexInUse, match="in use by another deskhand"):
        embedded.open()
    (tmp_path / "other").mkdir()
    assert embedded.open(docs=tmp_path / "other").passages == 0


def test_leaves_a_strangers_collection_alone(shared):
    client, name = server.connect(shared.config.server), shared.config.server.collection
    client.create_collection(name, models.VectorParams(size=2, distance=models.Distance.DOT))
    with pytest.raises(KnowledgeError, match="DESKHAND_COLLECTION"):
        shared.synced(PAGES)
    assert client.collection_exists(name)


def test_a_server_that_isnt_qdrant_is_named_with_the_settings_to_check(embedded):
    class Blank(LoopbackServer):
        def add_routes(self, app):
            pass

    with Blank() as blank, pytest.raises(KnowledgeError, match=r"HTTP 404.*QDRANT_URL"):
        embedded.open(server=QdrantServer(blank.url, "docs"))
