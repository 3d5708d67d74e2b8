"""A desk that only records, and the adapter running in front of it."""

import asyncio
from contextlib import asynccontextmanager, suppress

from bot.desk.chat.actions import Note
from bot.desk.chat.platform import DeskEvents
from bot.desk.desk import MENU
from bot.discord.platform import DiscordPlatform
from bot.settings.environment import parse_settings


async def until(condition, seconds=10):
    async with asyncio.timeout(seconds):
        while not (value := condition()):  # noqa: ASYNC110 - the fake runs on another thread
            await asyncio.sleep(0.005)
    return value


class RecordingDesk:
    def __init__(self):
        self.messages, self.withdrawn, self.actions, self.connections = [], [], [], []
        self.response, self.act_seconds, self.failures = Note("Noted."), 0, 0
        self.desk_events = DeskEvents(
            self.receive,
            self.withdraw,
            self.withdraw_thread,
            self.act,
            self.connections.append,
            self.connections.append,
            MENU,
            self.promise,
            first_questions=None,
        )

    async def promise(self, action):
        assert action.id

    async def withdraw_thread(self, place):
        self.withdrawn.append(place)

    async def receive(self, message):
        if self.failures:
            self.failures -= 1
            raise OSError("the disk is full")
        self.messages.append(message)

    async def withdraw(self, *where):
        self.withdrawn.append(where)

    async def act(self, action):
        self.actions.append(action)
        await asyncio.sleep(self.act_seconds)
        return self.response

    async def heard(self, said):
        return await until(lambda: next((m for m in self.messages if m.id == said.id), None))


def config_for(fake, staff_role="support", **changes):
    """The adapter's arguments, with these changes to its environment."""
    return parse_settings(
        fake.env() | {"DESKHAND_DISCORD_GUILDS": fake.guild} | changes
    ), staff_role


@asynccontextmanager
async def opened(config):
    platform = DiscordPlatform(*config)
    try:
        yield platform
    finally:
        await platform.close()


@asynccontextmanager
async def running(config, desk):
    async with opened(config) as platform:
        await platform.log_in()
        desk.listening = asyncio.create_task(platform.listen(desk.desk_events))
        try:
            await until(lambda: platform.online)
            yield platform
        finally:
            desk.listening.cancel()
            with suppress(asyncio.CancelledError):
                await desk.listening
