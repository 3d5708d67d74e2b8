import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.bot.discord.harness import config_for, running
from tests.bot.recording_desk import RecordingDesk
from tests.fakes.discord import FakeDiscord


@pytest.fixture
def fake():
    with FakeDiscord() as fake:
        yield fake
        assert fake.violations == []


@pytest.fixture
async def start(fake):
    """Starts a replica, and returns its desk."""
    async with AsyncExitStack() as stack:

        async def start(**changes):
            desk = RecordingDesk()
            desk.platform = await stack.enter_async_context(
                running(config_for(fake, **changes), desk)
            )
            await asyncio.sleep(0.01)  # The servers follow READY.
            return desk

        yield start


@pytest.fixture
async def desk(start):
    return await start()


@pytest.fixture
def user(fake):
    return fake.add_user()


@pytest.fixture
def channel(fake):
    return fake.add_channel()
