import asyncio
from types import SimpleNamespace

import pytest

from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.platform import Unreachable
from bot.desk.intake import catch_up
from bot.desk.intake.catch_up import CatchUp
from bot.desk.policy import Policy
from bot.records.tables import Channel
from tests.bot.recording_desk import until

DMS = [f"D{number}" for number in range(40)]


@pytest.fixture
def reads():
    return []


@pytest.fixture
async def catching_up(records, reads, monkeypatch):
    async def read_since(place, since, limit):
        reads.append(place.thread or place.channel)
        return []

    async def list_joined():
        return DMS

    failures = [Unreachable("Rate-limited.", 0.01)]

    async def list_threads(channel, since, as_of):
        if failures:
            raise failures.pop()
        return ["thread"]

    monkeypatch.setattr(catch_up, "_ROUTINE_PAUSE", 0.2)
    platforms = Platforms([])
    platforms.add(
        SimpleNamespace(
            name="slack",
            online=True,
            read_since=read_since,
            list_joined=list_joined,
            list_threads=list_threads,
        )
    )
    catching_up = CatchUp(records, Policy(), platforms, lambda messages: asyncio.sleep(0), None)
    await catching_up.prepare("slack")
    yield catching_up
    catching_up.stop()


async def swept(catching_up, reads):
    async with asyncio.timeout(5):  # At the routine pace it would take 8 s.
        while len(reads) < len(DMS):
            await catching_up.tick()
            await asyncio.sleep(0.01)
    await until(lambda: not catching_up._sweeps)
    reads.clear()


async def test_a_refresh_is_caught_up_on_slowly_until_a_real_outage(catching_up, reads):
    await swept(catching_up, reads)
    catching_up.refreshed("slack")
    await catching_up.tick()
    await until(lambda: reads)
    assert reads == DMS[:1]
    catching_up.connected("slack")
    await swept(catching_up, reads)


async def test_a_refresh_does_not_slow_catching_up_on_an_outage(catching_up, reads):
    catching_up.refreshed("slack")
    await swept(catching_up, reads)


async def test_others_threads_are_looked_for_last_and_not_after_a_refresh(
    catching_up, reads, records, monkeypatch
):
    monkeypatch.setattr(catch_up, "_ROUTINE_PAUSE", 0)
    await records.write(lambda session: session.add(Channel(platform="slack", id="C1")))
    for event, found in (catching_up.connected, ["thread"]), (catching_up.refreshed, []):
        reads.clear()
        event("slack")
        await catching_up.tick()
        await until(lambda: not catching_up._sweeps)
        assert reads == ["C1", *DMS, *found]
