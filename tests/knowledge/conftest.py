import os
import threading
import uuid
import warnings

import pytest
from qdrant_client import QdrantClient

from knowledge.config import QdrantServer
from knowledge.stores import server
from tests.knowledge.library import Library

SERVER_URL = os.environ.get("DESKHAND_TEST_QDRANT_URL", "")
SERVERS = ["in-memory", "server"] if SERVER_URL else ["in-memory"]


class SharedMemory:
    """qdrant-client's in-memory mode, made to outlive its callers and to serve one at a time."""

    def __init__(self):
        self._client = QdrantClient(":memory:")
        self._lock = threading.Lock()
        self.calls = []

    def close(self):
        pass

    def __getattr__(self, name):
        def call(*args, **kwargs):
            with self._lock, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # It has no use for indexes and search settings.
                self.calls.append(name)
                return getattr(self._client, name)(*args, **kwargs)

        return call


def _library(kind, folder, monkeypatch):
    address = QdrantServer(SERVER_URL, f"test-{uuid.uuid4().hex}")
    if kind == "in-memory":
        memory = SharedMemory()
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
