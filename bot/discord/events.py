"""Hands gateway events to the desk, in the order in which they came."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from bot.background import Background
from bot.desk.chat.platform import DeskEvents, Refused, Unreachable, retry_unreachable
from bot.discord.api import Payload
from bot.discord.directory import DM, PLATFORM, Channel, Directory
from bot.discord.history import History
from bot.discord.interactions import Interactions
from bot.discord.members import Members
from bot.discord.reading import author_of, is_from_person, read_message
from bot.logs import LogOnce

log = logging.getLogger(__name__)

_PAUSES = (0.2, 1, 2, 5, 10, 15, 30, 60)
_FRESH_EDIT = timedelta(minutes=10)

Delivery = Callable[[Channel], Awaitable[None]]


@dataclass
class Events:
    _desk_events: DeskEvents
    _directory: Directory
    _members: Members
    _history: History
    _interactions: Interactions

    def __post_init__(self) -> None:
        self._held: dict[str, list[Delivery]] = {}
        """By channel, while it is being looked up."""
        self.background = Background(most=10_000)
        self._missed = False
        self._log = LogOnce(log, seconds=60)

    def handlers(self) -> dict[str, Callable[[Payload], None]]:
        return {
            "READY": lambda _: self._desk_events.connected(PLATFORM),
            "MESSAGE_CREATE": self._on_message,
            "MESSAGE_UPDATE": self._on_update,
            "MESSAGE_DELETE": lambda event: self._on_deletion(event, [event["id"]]),
            "MESSAGE_DELETE_BULK": lambda event: self._on_deletion(event, event["ids"]),
            "THREAD_DELETE": self._on_thread_deletion,
            "INTERACTION_CREATE": lambda event: self.start(self._interactions.handle(event)),
        }

    def start(self, work: Coroutine[None, None, None]) -> None:
        """Runs work in the background, beginning in the order of these calls."""
        if self.background.full:
            work.close()
            self._note_miss("too many are pending")
        else:
            self.background.start(work)

    def _on_message(self, event: Payload) -> None:
        if not is_from_person(event, self._directory.bot_id):
            return
        self._members.note(str(event.get("guild_id")), author_of(event), event.get("member"))
        self._history.note_files(event)
        self._in_order(event, partial(self._receive, event))

    def _on_update(self, event: Payload) -> None:
        """An unfurl or a pin is an update too, with the time of the last edit, if any."""
        edited = event.get("edited_timestamp")
        if edited and datetime.now(UTC) - datetime.fromisoformat(edited) < _FRESH_EDIT:
            self._on_message(event)

    def _on_deletion(self, event: Payload, ids: list[str]) -> None:
        for message_id in ids:
            self._in_order(event, partial(self._withdraw, str(message_id)))

    def _on_thread_deletion(self, event: Payload) -> None:
        thread_id = str(event["id"])
        if thread := self._directory.known(thread_id) or self._directory.note_channel(event):
            self.start(self._deliver(partial(self._desk_events.withdraw_thread, thread.place())))
        self._directory.drop_channel(thread_id)

    async def _receive(self, event: Payload, channel: Channel) -> None:
        if not (message := read_message(event, channel, self._directory)).is_empty:
            await self._desk_events.receive(message)
        elif message.edited_at:  # All its words were edited out.
            await self._withdraw(message.id, channel)

    async def _withdraw(self, message_id: str, channel: Channel) -> None:
        await self._desk_events.withdraw(PLATFORM, channel.place().channel, message_id)

    def _in_order(self, event: Payload, delivery: Delivery) -> None:
        channel_id = str(event["channel_id"])
        channel = self._directory.known(channel_id)
        if channel is None and not event.get("guild_id"):
            channel = self._directory.note_channel({"id": channel_id, "type": DM})
        if channel_id in self._held:
            self._held[channel_id].append(delivery)
        elif channel:
            self.start(self._deliver(partial(delivery, channel)))
        elif not self.background.full:
            # It may be a thread, and what its readers may see depends on the parent.
            self._held[channel_id] = [delivery]
            self.start(self._look_up(channel_id))
        else:
            self._note_miss("too many are pending")

    async def _look_up(self, channel_id: str) -> None:
        channel: Channel | None = None
        try:
            channel = await retry_unreachable(_PAUSES)(self._directory.channel, channel_id)
        except (Refused, Unreachable) as error:
            log.warning("Can't read channel %s. %s", channel_id, error)
        finally:
            held = self._held.pop(channel_id)
        if channel is None:
            self._note_miss(f"channel {channel_id} could not be looked up")
            return
        for delivery in held:
            self.start(self._deliver(partial(delivery, channel)))

    async def _deliver(self, delivery: Callable[[], Awaitable[None]]) -> None:
        """Discord never sends an event again, so one that can't be stored is tried again here."""
        for pause in _PAUSES:
            try:
                await delivery()
            except Exception as error:  # noqa: BLE001 - whatever the desk's storage raises
                self._log.warning(f"A Discord event waits to be stored ({type(error).__name__})")
                await asyncio.sleep(pause)
            else:
                if self._missed:
                    self._missed = False
                    self._desk_events.connected(PLATFORM)
                return
        self._note_miss("the desk did not take them")

    def _note_miss(self, cause: str) -> None:
        """The desk is told to catch up from history once events get through again."""
        if not self._missed:
            log.error("Discord events were dropped: %s", cause)
        self._missed = True
