import os
import uuid

import pytest

from knowledge.config import QdrantServer
from knowledge.stores import server
from tests.fakes.qdrant import FakeQdrant
from tests.knowledge.library import Library

SERVER_URL = os.environ.get("DESKHAND_TEST_QDRANT_URL", "")
SERVERS = ["in-memory", "server"] if SERVER_URL else ["in-memory"]


def _library(kind, folder, monkeypatch):
    address = QdrantServer(SERVER_URL, f"test-{uuid.uuid4().hex}")
    if kind == "in-memory":
        memory = FakeQdrant()
        monkeypatch.setattr(server, "connect", lambda _: memory)
    library = Library(folder, None if kind == "embedded" else address)
    yield library
    library.close()
    if kind == "server":
        client = server.connect(address)
        for collection in client.get_collections().collections:
            if collection.name.startswith(address.collection):
                client.delete_collection(collection.name)


@pytest.fixture(params=["embedded", *SERVERS])
def library(request, tmp_path, monkeypatch):
    yield from _library(request.param, tmp_path, monkeypatch)


@pytest.fixture(params=SERVERS)
def shared(request, tmp_path, monkeypatch):
    yield from _library(request.param, tmp_path, monkeypatch)


@pytest.fixture
def embedded(tmp_path, monkeypatch):
    yield from _library("embedded", tmp_path, monkeypatch)
