import asyncio
import contextlib

import pytest

from bot.desk.chat.actions import Note
from bot.settings.environment import parse_settings
from bot.slack.setup import SETUP
from tests.bot.recording_desk import RecordingDesk, until
from tests.fakes.slack import FakeSlack


class GatedDesk(RecordingDesk):
    """Records every try at once, and then waits while `open` is cleared."""

    def __init__(self):
        super().__init__()
        self.responses, self.open = [], asyncio.Event()
        self.open.set()

    async def receive(self, message):
        self.messages.append(message)
        await self.open.wait()
        if self.failures:
            self.failures -= 1
            raise OSError(f"disk full\nwhile storing {message.text}")

    async def act(self, action):
        self.actions.append(action)
        await self.open.wait()
        return self.responses.pop(0) if self.responses else Note("Done.")


@pytest.fixture
def slack():
    with FakeSlack() as fake:
        yield fake
    assert fake.violations == []


@pytest.fixture
def desk():
    return GatedDesk()


@pytest.fixture
def user(slack):
    return slack.add_user()


@pytest.fixture
def channel(slack):
    return slack.add_channel()


@pytest.fixture
async def build(slack):
    """Makes adapters for the fake, with these changes to their environment."""
    async with contextlib.AsyncExitStack() as stack:

        def build(staff_group=None, **changes):
            settings = parse_settings(slack.env() | {"PORT": "1"} | changes)
            group = slack.staff_group if staff_group is None else staff_group
            platform = SETUP.build(settings, group)
            stack.push_async_callback(platform.close)
            return platform

        yield build


@pytest.fixture
async def listen(slack, desk, build):
    tasks = []

    async def listen(platform):
        before = slack.connections()
        await platform.log_in()
        tasks.append(asyncio.create_task(platform.listen(desk.desk_events)))
        await until(
            lambda: platform.online and (slack.delivery.http_url or slack.connections() > before)
        )
        return tasks[-1]

    yield listen
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@pytest.fixture
async def platform(build, listen):
    platform = build()
    await listen(platform)
    return platform
