"""Takes in a platform's messages, one at a time for each thread."""

import asyncio
from dataclasses import replace
from weakref import WeakValueDictionary

from agent.masking import mask_secrets
from bot.desk.intake import Intake
from bot.desk.messages import Message
from bot.desk.policy import MESSAGE_CHARACTERS
from bot.desk.roster import Roster
from bot.records.database import Records

_MOST_SIGNS_OF_LIFE = 500


class Receptionist:
    def __init__(self, records: Records, roster: Roster, intake: Intake) -> None:
        self._records = records
        self._roster = roster
        self._intake = intake
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._signs: set[asyncio.Task[None]] = set()

    async def store(self, message: Message) -> None:
        # Taken before the first await, so that a thread's messages are stored as they arrived.
        thread = self._locks.setdefault(message.place.key, asyncio.Lock())
        # One person's flood then has one place in the database's queue, and others pass it.
        author = self._locks.setdefault(message.author, asyncio.Lock())
        async with thread, author:
            too_long = len(message.text) > MESSAGE_CHARACTERS
            masked = replace(
                message,
                text=mask_secrets(message.text[:MESSAGE_CHARACTERS]),
                files=tuple(replace(file, name=mask_secrets(file.name)) for file in message.files),
            )
            expects_reply = await self._records.write(self._intake.admit, masked, too_long=too_long)
        if expects_reply and len(self._signs) < _MOST_SIGNS_OF_LIFE:
            sign = asyncio.create_task(
                self._roster.platform(message.place.platform).show_working(message)
            )
            self._signs.add(sign)
            sign.add_done_callback(self._signs.discard)
