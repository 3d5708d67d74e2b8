"""What a Qdrant server asks of us, and what others may ask of our collection on it."""

import logging
from types import SimpleNamespace

import pytest
from langchain_core.embeddings import Embeddings
from langchain_qdrant import QdrantVectorStore
from qdrant_client import QdrantClient
from qdrant_client.http.exceptions import ResponseHandlingException

from knowledge.config import QdrantServer
from knowledge.index import current
from knowledge.index.writer import HEADER_ID
from knowledge.results import Filters
from knowledge.scope import Scope
from knowledge.stores import server
from tests.fakes.loopback import wait_until
from tests.knowledge.library import PAGES


def test_the_collection_opens_in_a_plain_langchain_store(shared):
    base = shared.synced(PAGES)

    class SameModel(Embeddings):
        def embed_documents(self, texts):
            return base.embed(texts).tolist()

        def embed_query(self, text):
            return self.embed_documents([text])[0]

    address = shared.config.server
    store = QdrantVectorStore(server.connect(address), address.collection, SameModel())
    found = store.similarity_search("When do you send parcels?", k=50)
    assert found[0].page_content == "Parcels leave our warehouse on Tuesdays."
    assert (found[0].metadata["source"], found[0].metadata["title"]) == ("shipping.md", "Shipping")
    assert len(found) == base.passages


def test_a_passage_has_one_dense_vector_and_langchain_searches_it(shared, monkeypatch):
    base = shared.synced(PAGES)
    address = shared.config.server
    points, _ = server.connect(address).scroll(address.collection, limit=50, with_vectors=True)
    passages = [point for point in points if point.payload["role"] == "passage"]
    assert [set(point.vector) for point in passages] == [{"", "words"}] * base.passages

    search, found = QdrantVectorStore.similarity_search_with_score_by_vector, set()

    def note(*arguments):
        results = search(*arguments)
        found.update(passage.metadata["source"] for passage, _ in results)
        return results

    monkeypatch.setattr(QdrantVectorStore, "similarity_search_with_score_by_vector", note)
    base.search("Can I get my money back?", scope=Scope(hidden=("billing",)))
    assert found == {"account.md", "shipping.md"}


@pytest.mark.slow
@pytest.mark.parametrize("scope", [Scope(), Scope(hidden=("billing",))])
def test_a_server_finds_what_the_embedded_engine_does(shared, scope):
    bases = shared.synced(PAGES), shared.synced({}, server=None)
    for question in ("Can I get my money back?", "I forgot my login", "When is it sent?"):
        ours, theirs = (base.search(question, scope=scope) for base in bases)
        assert [p.text for p in ours.passages] == [p.text for p in theirs.passages] != []
        scores = pytest.approx([p.score for p in theirs.passages], abs=0.005)
        assert [p.score for p in ours.passages] == scores
        assert ours.confidence == pytest.approx(theirs.confidence, abs=0.005)


def test_an_earlier_releases_collection_is_not_served_and_stays_until_the_new_one_is_whole(shared):
    shared.synced(PAGES)
    shared.close()
    client, alias = server.connect(shared.config.server), shared.config.server.collection
    client.delete_payload(alias, ["rules"], [HEADER_ID])  # Its header had no such field.

    def in_use():
        return [a.collection_name for a in client.get_aliases().aliases if a.alias_name == alias]

    base, old, meanwhile = shared.open(), in_use(), []
    base.sync(progress=lambda *_: meanwhile.append((in_use(), base.search("refund").passages)))
    assert meanwhile and all(moment == (old, ()) for moment in meanwhile)
    assert in_use() != old and base.search("refund").pages[0] == "billing/refunds.md"


def filtered_fields(clause, above=""):
    if isinstance(clause, list):
        return {field for part in clause for field in filtered_fields(part, above)}
    if not isinstance(clause, dict):
        return set()
    if nested := clause.get("nested"):
        return filtered_fields(nested["filter"], f"{nested['key']}[].")
    if "key" in clause:
        return {above + clause["key"]}
    return filtered_fields(list(clause.values()), above)


def test_every_filtered_field_has_an_index_as_strict_mode_asks(shared, monkeypatch):
    indexed, filtered = set(), set()
    create_index, as_filter = QdrantClient.create_payload_index, server.models.Filter

    def note_index(client, collection, field, *schema):
        indexed.add(field)
        return create_index(client, collection, field, *schema)

    def note_filter(**clauses):
        filtered.update(filtered_fields(clauses))
        return as_filter(**clauses)

    monkeypatch.setattr(QdrantClient, "create_payload_index", note_index)
    noting = SimpleNamespace(**vars(server.models) | {"Filter": note_filter})
    monkeypatch.setattr(server, "models", noting)
    base = shared.synced(PAGES)
    scope = Scope(hidden=("billing",), granted=("billing/refunds.md",), paths=("billing",))
    base.widen(base.search("refund", scope=scope), scope, 500)
    base.search("refund", filters=Filters(file_types=("md",), tags=("a",)))
    assert "files[].within" in filtered and filtered <= indexed


@pytest.fixture
def version(monkeypatch):
    """The server's, so that connecting dials nothing."""
    info = SimpleNamespace(version="1.19.0")
    monkeypatch.setattr(QdrantClient, "info", lambda _: info)
    return info


@pytest.mark.parametrize(
    ("url", "dialled"),
    [
        ("https://localhost", "https://localhost"),
        ("https://localhost:6333", "https://localhost:6333"),
        ("http://localhost", "http://localhost:6333"),
    ],
)
def test_https_without_a_port_is_the_usual_one(version, url, dialled):
    assert server.connect(QdrantServer(url, "docs"))._client.rest_uri == dialled


@pytest.mark.parametrize(("number", "warned"), [("1.9.7", True), ("1.19.0", False)])
def test_a_server_that_would_ignore_idf_is_named(version, caplog, number, warned):
    version.version = number
    with caplog.at_level(logging.WARNING):
        server.connect(QdrantServer("http://localhost", "docs"))
    assert (number in caplog.text) == warned


def test_it_is_not_ready_while_the_server_is_dead(shared, monkeypatch):
    def dead(_):
        raise ResponseHandlingException(ConnectionRefusedError())

    monkeypatch.setattr(current, "WATCH_SECONDS", 0.01)
    base = shared.synced(PAGES)
    assert base.ready
    with monkeypatch.context() as outage:
        outage.setattr(QdrantClient, "get_aliases", dead)
        wait_until(lambda: not base.ready, "the outage to show")
    wait_until(lambda: base.ready, "the server's return to show")
