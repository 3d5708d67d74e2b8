"""Reads earlier messages and their files."""

from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime

from async_lru import alru_cache
from cachetools import TTLCache
from discord.utils import snowflake_time, time_snowflake

from bot.desk.chat.messages import File, Message, Place
from bot.desk.chat.platform import Refused, check_size
from bot.discord.api import UNKNOWN_MESSAGE, DiscordApi, Payload, Rejected
from bot.discord.directory import Channel, Directory
from bot.discord.reading import (
    attachments_of,
    is_from_another,
    is_from_person,
    posted_for,
    read_message,
    replied_to,
)

_UNKNOWN_CHANNEL = 10003
_PAGE = 100
_MOST_PAGES = 20
_MOST_THREAD_PAGES = 1000
_LONGEST_REPLY_CHAIN = 8
_MESSAGES = "/channels/{channel_id}/messages"
_MESSAGE = _MESSAGES + "/{id}"


def archived_at(thread: Payload) -> datetime:
    """Returns when a thread was last archived or reopened, or else made."""
    stamp = (thread.get("thread_metadata") or {}).get("archive_timestamp")
    return datetime.fromisoformat(stamp) if stamp else snowflake_time(int(thread["id"]))


class History:
    def __init__(self, api: DiscordApi, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._file_urls: TTLCache[str, str] = TTLCache(500, ttl=3600)
        self._active_as_of = alru_cache(20, ttl=600)(self.active_threads)

    async def after(self, channel_id: str, since: datetime | int) -> AsyncIterator[Payload]:
        """Yields everyone's messages since a time or after an id, oldest first. A channel that
        doesn't exist has none."""
        last = since if isinstance(since, int) else time_snowflake(since) - 1
        for _ in range(_MOST_PAGES):
            page = [m for m in await self.page(channel_id, after=last) if int(m["id"]) > last]
            for payload in page:
                yield payload
            if len(page) < _PAGE:
                return
            last = int(page[-1]["id"])

    async def read_since(self, place: Place, since: datetime, limit: int) -> list[Message]:
        channel = await self._directory.channel(place.thread or place.channel)
        if channel is None or limit < 1:
            return []
        await self._directory.server(channel.server)  # Its roles tell a mention of the bot.
        if channel.is_forum:
            return await self._forum_posts(channel, since, limit)
        messages: list[Message] = []
        async for payload in self.after(channel.id, since):
            messages += self.read([payload], channel)
            if len(messages) == limit:
                break
        return messages

    async def list_threads(self, channel: str, since: datetime, as_of: datetime) -> list[str]:
        parent = await self._directory.channel(channel)
        if parent is None or not (parent.takes_threads or parent.is_forum):
            return []
        latest = await self._threads(parent, as_of)
        threads = [thread for thread, last in latest.items() if last >= time_snowflake(since)]
        return [thread.id for thread in sorted(threads, key=latest.__getitem__, reverse=True)]

    async def read_thread(self, message: Message, limit: int) -> list[Message]:
        place = message.place
        if not place.thread or limit < 1:
            return []
        if message.starts_thread:
            earlier = await self._reply_chain(message)
        else:
            earlier = await self._thread_before(message)
        return earlier[:1] + earlier[max(1, len(earlier) - limit + 1) :]

    async def read_message(self, place: Place, message_id: str) -> Message | None:
        likeliest = await self._directory.holder(place, message_id)
        for holder in dict.fromkeys((likeliest, place.channel)):
            channel = await self._directory.channel(holder)
            if channel and channel.is_forum:
                continue
            try:
                payload = await self._api.call("GET", _MESSAGE, channel_id=holder, id=message_id)
            except Rejected as refusal:
                # A bare 404 may be a proxy's, and must not erase anything.
                if refusal.code in (_UNKNOWN_CHANNEL, UNKNOWN_MESSAGE):
                    continue
                raise
            if channel is None:
                raise Refused("Discord showed a message, but not its channel.")
            await self._directory.server(channel.server)
            return next(iter(self.read([payload], channel, apps=True)), None)
        return None

    def note_files(self, payload: Payload) -> None:
        for attachment in attachments_of(payload):
            self._file_urls[str(attachment["id"])] = attachment.get("url", "")

    async def download(self, message: Message, file: File, limit: int) -> bytes:
        check_size(file.size, limit)
        content = await self._api.fetch_file(await self._file_url(message, file))
        check_size(len(content), limit)
        return content

    async def _file_url(self, message: Message, file: File) -> str:
        """Links expire, so the message is fetched again."""
        holder = await self._directory.holder(message.place, message.id)
        try:
            payload = await self._api.call("GET", _MESSAGE, channel_id=holder, id=message.id)
        except Rejected as refusal:
            # Without Read Message History, the link that came with the event is all there is.
            if refusal.code != UNKNOWN_MESSAGE and (url := self._file_urls.get(file.id)):
                return url
            raise
        for attachment in attachments_of(payload):
            if str(attachment["id"]) == file.id:
                return str(attachment["url"])
        raise Refused("The file was removed from its message.")

    async def _thread_before(self, message: Message) -> list[Message]:
        place = message.place
        thread = await self._directory.channel(place.thread)
        if thread is None:
            return []
        payloads = await self.page(thread.id, before=message.id)
        if len(payloads) == _PAGE:
            payloads += await self.page(thread.id, after=int(thread.id) - 1)
        earlier = self.read(payloads, thread, apps=True)
        parent = await self._directory.channel(place.channel)
        if parent and not parent.is_forum:
            earlier += self.read([await self._fetch(parent.id, thread.id)], parent, apps=True)
        by_id = {int(said.id): said for said in earlier}
        return [by_id[id_] for id_ in sorted(by_id) if id_ < int(message.id)]

    async def _reply_chain(self, message: Message) -> list[Message]:
        """What a reply at the top of a channel answers, also through a reply of the bot's."""
        channel = await self._directory.channel(message.place.channel)
        if channel is None or channel.is_forum:
            return []
        chain: list[Payload] = []
        latest = await self.page(channel.id, before=int(message.id) + 1, limit=2)
        payload = latest.pop() if latest and str(latest[-1]["id"]) == message.id else {}
        if not replied_to(payload):
            # In a ticket's channel, the form that the asker filled in is just above.
            chain = [p for p in latest if posted_for(p, self._directory.bot_id) == message.author]
        while (target := replied_to(payload)) and len(chain) < _LONGEST_REPLY_CHAIN:
            payload = payload.get("referenced_message") or await self._fetch(channel.id, target)
            chain.insert(0, payload)
        return self.read(chain, channel, apps=True)

    async def _forum_posts(self, forum: Channel, since: datetime, limit: int) -> list[Message]:
        threads = await self._threads(forum, datetime.now(UTC))
        posts = {int(post.id): post for post in threads if int(post.id) >= time_snowflake(since)}
        messages = []
        for _, post in sorted(posts.items())[:limit]:
            messages += self.read([await self._fetch(post.id, post.id)], post)
        return messages

    async def _threads(self, parent: Channel, as_of: datetime) -> dict[Channel, int]:
        """The open ones and the public ones archived last, each with its last message's id."""
        threads = list(await self._active_as_of(parent.server, as_of))
        with suppress(Rejected):
            threads += [thread async for thread in self.archived_threads(parent.id, as_of)]
        return {
            thread: int(payload.get("last_message_id") or 0)
            for payload in threads
            if str(payload.get("parent_id")) == parent.id
            and (thread := self._directory.note_channel(payload, parent.server))
        }

    async def archived_threads(
        self, channel_id: str, since: datetime | None
    ) -> AsyncIterator[Payload]:
        """Yields public threads, the last archived first, until a page reaches back to `since`."""
        path = "/channels/{channel_id}/threads/archived/public"
        query: Payload = {"limit": _PAGE}
        for _ in range(_MOST_THREAD_PAGES):
            page = await self._api.call("GET", path, query=query, channel_id=channel_id)
            for thread in page["threads"]:
                yield thread
            if not (page["threads"] and page.get("has_more")):
                return
            last = archived_at(page["threads"][-1])
            if since and last < since:
                return
            query["before"] = last.isoformat()

    async def active_threads(self, server: str, as_of: datetime) -> list[Payload]:
        """`as_of` only keys the cache."""
        active = await self._api.find("/guilds/{guild_id}/threads/active", guild_id=server)
        return list((active or {}).get("threads") or ())

    async def page(self, channel_id: str, **bound: object) -> list[Payload]:
        page = await self._api.find(_MESSAGES, {"limit": _PAGE, **bound}, channel_id=channel_id)
        return sorted(page or (), key=lambda payload: int(payload["id"]))

    async def _fetch(self, channel_id: str, message_id: str) -> Payload:
        return await self._api.find(_MESSAGE, channel_id=channel_id, id=message_id) or {}

    def read(
        self, payloads: list[Payload], channel: Channel, *, apps: bool = False
    ) -> list[Message]:
        wanted = is_from_another if apps else is_from_person
        said = [payload for payload in payloads if wanted(payload, self._directory.bot_id)]
        messages = [read_message(payload, channel, self._directory) for payload in said]
        return [message for message in messages if not message.is_empty]
