import asyncio
import threading
from contextlib import closing

from bot.records.database import Records


async def test_an_urgent_write_passes_those_that_wait(tmp_path):
    order, busy = [], threading.Event()

    def note(_session, name):
        busy.wait(10)
        order.append(name)

    with closing(Records(tmp_path / "records.sqlite")) as records:
        writes = asyncio.gather(
            *(records.write(note, name) for name in ("in hand", "second", "third")),
            records.write_urgently(note, "urgent"),
        )
        await asyncio.sleep(0)
        busy.set()
        await writes
    assert order == ["in hand", "urgent", "second", "third"]
