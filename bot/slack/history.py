"""Reads earlier messages and their files."""

from collections.abc import AsyncIterator
from datetime import datetime

import aiohttp
from cachetools import LRUCache
from yarl import URL

from bot.desk.chat.messages import File, Message, Place
from bot.desk.chat.platform import Refused, Unreachable, check_size
from bot.slack.api import ADD_SCOPES, Payload, Rejected, SlackApi, ignoring
from bot.slack.reading import read_message

_FILE_HOSTS = ("https://files.slack.com", "https://files.slack-gov.com")
_MOST_ROOTS = 1000


class History:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._urls: LRUCache[str, str] = LRUCache(1000)

    async def after(self, place: Place, since: datetime | None) -> AsyncIterator[Payload]:
        arguments: Payload = {"channel": place.channel, "include_all_metadata": True}
        if since:
            arguments.update(oldest=f"{max(since.timestamp(), 0):.6f}", inclusive=True)
        if place.thread:
            arguments["ts"] = place.thread
        method = "conversations.replies" if place.thread else "conversations.history"
        with ignoring("thread_not_found"):
            async for raw in self._api.pages(method, "messages", **arguments):
                yield raw

    async def read_thread(self, message: Message, limit: int) -> list[Message]:
        if not message.place.thread or message.starts_thread or limit < 1:
            return []
        said = await self._read(message.place, None, apps=True)
        earlier = [other for other in said if float(other.id) < float(message.id)]
        return earlier[:1] + earlier[max(1, len(earlier) - limit + 1) :]

    async def read_since(self, place: Place, since: datetime, limit: int) -> list[Message]:
        # A thread's first message comes back whatever the time asked for.
        said = await self._read(place, since, apps=False)
        return [message for message in said if message.sent_at >= since][:limit]

    async def list_threads(self, channel: str, since: datetime, as_of: datetime) -> list[str]:
        """Finds threads by their first messages' `latest_reply`, since Slack lists none."""
        replied: dict[str, float] = {}
        async for raw in self._api.pages("conversations.history", "messages", channel=channel):
            replied[raw["ts"]] = float(raw.get("latest_reply") or 0)
            if len(replied) == _MOST_ROOTS:
                break
        threads = [thread for thread, at in replied.items() if at >= since.timestamp()]
        return sorted(threads, key=replied.__getitem__, reverse=True)

    async def read_message(self, place: Place, message_id: str) -> Message | None:
        bounds = {"oldest": message_id, "latest": message_id, "inclusive": True}
        is_answered = False
        # The method also takes the id of a message that has no thread.
        for thread in dict.fromkeys((place.thread or message_id, message_id)):
            try:
                found = await self._api.call(
                    "conversations.replies", channel=place.channel, ts=thread, **bounds
                )
            except Rejected as error:
                if error.code != "thread_not_found":
                    raise
                is_answered = True
                continue
            for raw in found["messages"] or ():
                if raw.get("ts") == message_id:
                    return read_message(raw, place.channel, self._api.identity.user, apps=True)
                is_answered = True
        if not is_answered:
            raise Refused("Slack neither showed the message nor said that it is gone.")
        return None

    def note_files(self, message: Payload) -> None:
        """Keeps the addresses that came with a message, which saves asking for them."""
        for file in message.get("files") or ():
            if file.get("id") and (url := _address(file)):
                self._urls[file["id"]] = url

    async def download(self, message: Message, file: File, limit: int) -> bytes:
        check_size(file.size, limit)
        url = self._urls.get(file.id) or _address(
            (await self._api.call("files.info", file=file.id))["file"] or {}
        )
        if not self._may_see_token(url):
            raise Refused("The file is not kept by Slack: upload it, or paste its text.")
        try:
            # aiohttp drops the token if a redirect leaves the origin.
            async with self._api.session.get(
                url,
                headers={"Authorization": f"Bearer {self._api.bot_token}"},
                max_redirects=3,
            ) as response:
                _check_response(response, file)
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    check_size(len(content), limit)
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(f"A download from Slack failed ({type(error).__name__}).") from None
        return bytes(content)

    async def _read(self, place: Place, since: datetime | None, *, apps: bool) -> list[Message]:
        return self.read([raw async for raw in self.after(place, since)], place.channel, apps=apps)

    def read(self, raws: list[Payload], channel: str, *, apps: bool) -> list[Message]:
        # By id, since every page of a thread may begin with its first message.
        said = {}
        for raw in raws:
            if message := read_message(raw, channel, self._api.identity.user, apps=apps):
                self.note_files(raw)
                said[message.id] = message
        return sorted(said.values(), key=lambda message: message.sent_at)

    def _may_see_token(self, url: str) -> bool:
        try:
            origin = URL(url).origin()
        except ValueError:
            return False
        return any(origin == URL(host).origin() for host in (*_FILE_HOSTS, self._api.url))


def _address(file: Payload) -> str:
    return file.get("url_private_download") or file.get("url_private") or ""


def _check_response(response: aiohttp.ClientResponse, file: File) -> None:
    if response.status == 429 or response.status >= 500:
        raise Unreachable(f"Slack's file host answered {response.status}.")
    # Without the right to a file, Slack answers 200 with its login page.
    is_page = file.media_type == "text/html" or file.name.lower().endswith((".html", ".htm"))
    if response.status != 200 or (response.content_type == "text/html" and not is_page):
        raise Refused(f"Slack withheld a file. Unless it was deleted, add files:read {ADD_SCOPES}.")
