import re
import sys
from contextlib import closing
from pathlib import Path

import pytest

from knowledge.stores import edge
from knowledge.stores.manifest import uuid_of
from knowledge.stores.store import MEANING, Point


def resident_kilobytes(folder):
    mapping = rf"{re.escape(str(folder))}/.*/payload_storage/page.*\n(?:.*\n)*?Rss: +(\d+)"
    return sum(map(int, re.findall(mapping, Path("/proc/self/smaps").read_text())))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can page a file out")
def test_what_was_written_leaves_memory_and_is_still_there(tmp_path, monkeypatch):
    if tmp_path.stat().st_dev == Path("/dev/shm").stat().st_dev:
        pytest.skip("these files have no disk to go to")
    texts = [" ".join(uuid_of(number, word) for word in range(300)) for number in range(200)]
    points = [Point(uuid_of(text), {"text": text}, {MEANING: [1.0, 0.0]}) for text in texts]
    monkeypatch.setattr(edge, "POINTS_BEFORE_PAGE_OUT", len(points))
    with closing(edge.EdgeStore(tmp_path / "shard", 2)) as store:
        store.upsert(points)
        before = resident_kilobytes(store.folder)
        store.flush()
        assert resident_kilobytes(store.folder) < before / 2
        assert store.fetch([points[7].id])[0].payload == points[7].payload
