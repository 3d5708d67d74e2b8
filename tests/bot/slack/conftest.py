import asyncio
import contextlib

import pytest

from bot.desk.chat.actions import Note
from bot.desk.chat.platform import DeskEvents
from bot.desk.desk import MENU
from bot.settings.environment import parse_settings
from bot.slack.setup import SETUP
from tests.fakes.loopback import wait_until
from tests.fakes.slack import FakeSlack


async def until(condition, seconds=10):
    return await asyncio.to_thread(wait_until, condition, "the adapter", seconds)


class RecordingDesk:
    def __init__(self):
        self.messages, self.withdrawn, self.actions, self.connections = [], [], [], []
        self.responses, self.refreshes = [], []
        self.failures = 0
        self.open = asyncio.Event()
        self.open.set()
        self.desk_events = DeskEvents(
            self.receive,
            self.withdraw,
            self.withdraw_thread,
            self.act,
            self.connections.append,
            self.refreshes.append,
            MENU,
            self.promise,
            first_questions=None,
        )

    async def promise(self, action):
        assert action.id

    async def withdraw_thread(self, place):
        self.withdrawn.append(place)

    async def receive(self, message):
        self.messages.append(message)
        await self.open.wait()
        if self.failures:
            self.failures -= 1
            raise OSError(f"disk full\nwhile storing {message.text}")

    async def withdraw(self, *message):
        self.withdrawn.append(message)

    async def act(self, action):
        self.actions.append(action)
        await self.open.wait()
        return self.responses.pop(0) if self.responses else Note("Done.")

    async def heard(self, said):
        return await until(lambda: next((m for m in self.messages if m.id == said.id), None))


@pytest.fixture
def slack():
    with FakeSlack() as fake:
        yield fake
    assert fake.violations == []


@pytest.fixture
def desk():
    return RecordingDesk()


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
