"""A desk that only records, to put behind either platform's adapter."""

import asyncio

from bot.desk.chat.actions import Note
from bot.desk.chat.platform import DeskEvents
from bot.desk.desk import MENU


async def until(condition, seconds=10):
    async with asyncio.timeout(seconds):
        while not (value := condition()):  # noqa: ASYNC110 - the fake runs on another thread
            await asyncio.sleep(0.005)
    return value


class RecordingDesk:
    def __init__(self):
        self.messages, self.withdrawn, self.actions, self.connections = [], [], [], []
        self.refreshes = []
        self.response, self.act_seconds, self.failures = Note("Noted."), 0, 0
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
