"""With QDRANT_URL, on qdrant-client's in-memory mode."""

import os

import pytest

from bot.app import App
from tests.fakes.qdrant import FakeQdrant


@pytest.fixture(autouse=True)
def server(monkeypatch, workplace):
    client = FakeQdrant()
    monkeypatch.setattr("knowledge.stores.server.connect", lambda _: client)
    os.environ["QDRANT_URL"] = "http://127.0.0.1"


def test_only_index_writes_and_not_beside_serve(deskhand, docs):
    empty = deskhand("ask", "Can I get a refund?", "--json")
    assert empty.json["outcome"] == "unknown" and "Run `deskhand index`" in empty.err
    with App.load().serve_lock():
        assert "/reindex" in deskhand("index", status=1).err
    assert deskhand("index", "--json").json["added"] == 10
    (docs / "billing/refunds.md").unlink()
    sources = deskhand("ask", "Can I get a refund?", "--json").json["sources"]
    assert sources[0]["path"] == "billing/refunds.md"
