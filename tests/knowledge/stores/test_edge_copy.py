import filecmp
import os
from contextlib import closing

import pytest

from knowledge.errors import IndexInUse
from knowledge.stores import edge_copy
from knowledge.stores.edge_copy import EdgeCopy
from knowledge.stores.edge_versions import EdgeVersions
from knowledge.stores.store import MEANING, Point

EVERY = {"must": []}


def add(versions, number):
    store = versions.current()
    store.upsert([Point(f"{number:032x}", {"page": "a"}, {MEANING: [1.0, 0.0]})])
    store.flush()


@pytest.fixture
def held(tmp_path):
    with closing(EdgeVersions(tmp_path)) as versions:
        versions.create(2)
        versions.publish()
        add(versions, 1)
        yield versions


def test_a_copy_that_a_write_overtook_is_made_again(held, tmp_path, monkeypatch):
    compare, writes = filecmp.cmpfiles, [2]

    def write_first(*arguments, **options):
        if writes:
            add(held, writes.pop())
        return compare(*arguments, **options)

    monkeypatch.setattr(filecmp, "cmpfiles", write_first)
    (tmp_path / "copy-abandoned").mkdir()
    os.utime(tmp_path / "copy-abandoned", (0, 0))
    with closing(EdgeCopy(tmp_path)) as copy:
        assert copy.current().count(EVERY) == 2
    assert not list(tmp_path.glob("copy-*")) and held.current().count(EVERY) == 2


def test_an_index_that_is_not_there_yet_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(edge_copy, "WAIT_SECONDS", 0.1)
    with pytest.raises(IndexInUse, match="when its sync is done"):
        EdgeCopy(tmp_path)
    assert not list(tmp_path.iterdir())
