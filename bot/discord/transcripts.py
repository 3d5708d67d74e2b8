"""Reads whole conversations: forum posts, threads, and the inline replies to a message."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from discord.utils import time_snowflake

from bot.desk.chat.messages import Place, Transcript
from bot.desk.chat.platform import NO_DMS, STILL_OPEN, Refused
from bot.discord.api import DiscordApi, Payload
from bot.discord.directory import PRIVATE_THREAD, Channel, Directory
from bot.discord.history import History, archived_at
from bot.discord.reading import author_of, replied_to
from bot.discord.tags import solved_tags

_CHANNEL = "/channels/{channel_id}"
_THREAD_STARTER = 21
_MOST_PAGES = 5000


@dataclass(frozen=True)
class _Parent:
    channel: Channel
    solved_tags: Collection[str]


class _InlineReplies:
    """Gathers a channel's messages, given newest first, under those that they reply to."""

    def __init__(self) -> None:
        self._below: defaultdict[str, list[Payload]] = defaultdict(list)

    def begun_by(self, payload: Payload, *, has_thread: bool) -> list[Payload]:
        """Returns the message with its replies, or nothing if it is a reply itself."""
        said = [payload, *self._below.pop(str(payload["id"]), ())]
        if has_thread or not (target := replied_to(payload)):
            return said
        self._below[target] += said
        return []


@dataclass
class Transcripts:
    _api: DiscordApi
    _directory: Directory
    _history: History

    async def transcript(self, place: Place) -> Transcript | None:
        if not place.thread:
            return None
        parent, said = await self._parent(place.channel), list[Payload]()
        if not parent.channel.is_forum:
            replies = _InlineReplies()
            for payload in reversed(
                await self._history.page(place.channel, after=int(place.thread) - 1)
            ):
                is_first = str(payload["id"]) == place.thread
                begun = replies.begun_by(payload, has_thread=is_first or "thread" in payload)
                said = begun if is_first else []
        return await self._read(
            parent, said, await self._api.find(_CHANNEL, channel_id=place.thread)
        )

    async def transcripts(self, channel: str, since: datetime | None) -> AsyncIterator[Transcript]:
        parent = await self._parent(channel)
        if parent.channel.is_direct:
            raise Refused(NO_DMS)
        if not (parent.channel.is_forum or parent.channel.takes_threads):
            raise Refused("It is neither a text channel nor a forum.")
        changed = time_snowflake(since) if since else 0
        async for said, thread in self._conversations(parent.channel, since):
            times = [int(payload["id"]) for payload in said]
            if thread:
                times += [int(thread.get("last_message_id") or 0)]
                times += [time_snowflake(archived_at(thread))]  # Tagged, then closed.
            if max(times) >= changed and (found := await self._read(parent, said, thread)):
                yield found

    async def _conversations(
        self, parent: Channel, since: datetime | None
    ) -> AsyncIterator[tuple[list[Payload], Payload | None]]:
        """Yields what each conversation has at the top of the channel, and its thread."""
        if since and not parent.is_forum:
            since -= STILL_OPEN
        listed = await self._history.active_threads(parent.server, datetime.now(UTC))
        listed += [thread async for thread in self._history.archived_threads(parent.id, since)]
        threads = {str(t["id"]): t for t in listed if str(t.get("parent_id")) == parent.id}
        oldest = 0
        if not parent.is_forum:
            oldest, replies = time_snowflake(since) if since else 0, _InlineReplies()
            async for payload in self._newest_first(parent.id, oldest):
                thread = threads.pop(str(payload["id"]), None)
                if said := replies.begun_by(payload, has_thread=thread is not None):
                    yield said, thread
        for thread_id, thread in threads.items():
            if int(thread_id) >= oldest:
                yield [], thread

    async def _newest_first(self, channel_id: str, oldest: int) -> AsyncIterator[Payload]:
        bound: Payload = {}
        for _ in range(_MOST_PAGES):
            if not (page := await self._history.page(channel_id, **bound)):
                return
            for payload in reversed(page):
                if int(payload["id"]) < oldest:
                    return
                yield payload
            bound = {"before": page[0]["id"]}

    async def _parent(self, channel_id: str) -> _Parent:
        payload = await self._api.call("GET", _CHANNEL, channel_id=channel_id)
        if (channel := self._directory.note_channel(payload)) is None:
            raise Refused("Discord did not say what kind of channel it is.")
        await self._directory.server(channel.server)  # Its roles tell a mention of the bot.
        return _Parent(channel, solved_tags(payload))

    async def _read(
        self, parent: _Parent, said: list[Payload], details: Payload | None
    ) -> Transcript | None:
        """`said` lies in the parent channel, and `details` describe the thread, if there is one."""
        history, channel, details = self._history, parent.channel, details or {}
        messages = history.read(said, channel, apps=True)
        first, title, holder = str(said[0]["id"]) if said else "", "", channel
        if thread := self._directory.note_channel(details, channel.server):
            if thread.type == PRIVATE_THREAD:
                return None
            inside = [payload async for payload in history.after(thread.id, int(thread.id) - 1)]
            within = history.read(inside, thread, apps=True)
            if channel.is_forum:
                first, title, holder = thread.id, thread.name, thread
            elif not messages and within and _began_empty(details, inside):
                first, title, holder = within[0].id, thread.name, thread
            messages += within
        messages.sort(key=lambda message: int(message.id))
        if not messages or messages[0].id != first:
            return None
        if channel.is_forum:
            messages[0] = replace(messages[0], text=messages[0].text.removeprefix(title).strip())
        place = thread.place() if thread else channel.place(first)
        is_tagged = any(str(tag) in parent.solved_tags for tag in details.get("applied_tags") or ())
        return Transcript(place, tuple(messages), holder.link(first), is_tagged, title)


def _began_empty(thread: Payload, inside: list[Payload]) -> bool:
    """Whether its owner made it with no message above it, and wrote first."""
    owner = str(thread.get("owner_id"))
    return inside[0].get("type") != _THREAD_STARTER and author_of(inside[0]) == owner
