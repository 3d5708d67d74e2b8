"""Posts, edits and deletes the bot's messages."""

import asyncio
import logging
import re
from datetime import datetime, timedelta

import aiohttp
from cachetools import LRUCache

from bot.desk.chat.messages import Message, Place, Post
from bot.desk.chat.platform import Refused, Unreachable
from bot.slack import rendering
from bot.slack.api import Payload, Rejected, SlackApi, ignoring
from bot.slack.components import message_blocks
from bot.slack.history import History
from bot.slack.members import Members

log = logging.getLogger(__name__)

_POST_EVENT = "deskhand_post"
_CLOCK_SKEW = timedelta(minutes=5)
_BLOCKS_REFUSED = (
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "invalid_attachments",
)
_REACTION_SECONDS = 3


class Posting:
    def __init__(self, api: SlackApi, members: Members, history: History) -> None:
        self._api = api
        self._members = members
        self._history = history
        self._uploaded: LRUCache[str, str] = LRUCache(100)
        """By a post's key, the id of its file."""

    async def show_working(self, message: Message) -> None:
        try:
            async with asyncio.timeout(_REACTION_SECONDS):
                await self._api.call(
                    "reactions.add",
                    channel=message.place.channel,
                    timestamp=message.id,
                    name="eyes",
                )
        except (Refused, Unreachable, TimeoutError) as error:
            log.debug("No reaction was added: %r", error)

    async def post(self, place: Place, post: Post, key: str) -> str:
        # First, so that a post that is found after a crash has its file.
        if post.file and key not in self._uploaded:
            self._uploaded[key] = await self._upload(place, *post.file)
        payload = {"key": key} | ({"file": self._uploaded[key]} if post.file else {})
        return await self._write(
            "chat.postMessage",
            post,
            key,
            channel=place.channel,
            thread_ts=place.thread or None,
            metadata={"event_type": _POST_EVENT, "event_payload": payload},
            unfurl_links=False,
            unfurl_media=False,
        )

    async def find_post(self, place: Place, likeness: str, key: str, after: datetime) -> str | None:
        async for raw in self._history.after(place, after - _CLOCK_SKEW):
            if self._is_own(raw) and key in _keys(raw):
                return str(raw["ts"])
        return None

    async def edit(self, place: Place, message_id: str, post: Post) -> None:
        if post.drops_file:
            try:
                await self._delete_file(place, message_id)
            except Refused as refusal:
                log.warning("A posted file could not be deleted, so delete it by hand: %s", refusal)
        await self._write("chat.update", post, "", channel=place.channel, ts=message_id)

    async def delete(self, place: Place, message_id: str) -> None:
        with ignoring("message_not_found"):
            await self._api.call("chat.delete", channel=place.channel, ts=message_id)

    async def link(self, place: Place, message_id: str) -> str:
        if place.channel.startswith("D"):
            return ""  # Nobody else can open a DM.
        try:
            reply = await self._api.call(
                "chat.getPermalink", channel=place.channel, message_ts=message_id
            )
        except Refused:
            return ""
        return reply["permalink"] or ""

    async def _upload(self, place: Place, name: str, text: str) -> str:
        """Returns the file's id. Slack shows the file as a message of its own."""
        content = text.encode(errors="replace")
        slot = await self._api.call(
            "files.getUploadURLExternal", filename=name, length=len(content)
        )
        try:
            async with self._api.session.post(slot["upload_url"], data=content) as response:
                response.raise_for_status()
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(f"An upload to Slack failed ({type(error).__name__}).") from None
        await self._api.call(
            "files.completeUploadExternal",
            files=[{"id": slot["file_id"], "title": name}],
            channel_id=place.channel,
            thread_ts=place.thread or None,
        )
        return str(slot["file_id"])

    async def _delete_file(self, place: Place, message_id: str) -> None:
        """The one that the message's metadata names, if any."""
        found = await self._api.call(
            "conversations.replies", channel=place.channel, ts=message_id, include_all_metadata=True
        )
        for raw in found["messages"] or ():
            if raw.get("ts") == message_id and (file := _payload(raw).get("file")):
                with ignoring("file_deleted", "file_not_found"):
                    await self._api.call("files.delete", file=file)

    async def _write(self, method: str, post: Post, key: str, **arguments: object) -> str:
        pings = post.ping_staff or post.ping_group
        mention = await self._members.mention(post.ping_group) if pings else ""
        if re.fullmatch(r"[UW][A-Z\d]+", post.ping_user):
            mention = f"{mention} <@{post.ping_user}>".lstrip()
        text = rendering.disarm(post.text)
        if mention:
            text = mention + ("\n" if text.startswith((">", "```")) else " ") + text
        arguments.update(text=text, parse="none")
        blocks = message_blocks(text, post.buttons, key)
        # An edit keeps its old blocks and attachments unless it is given none.
        bare: Payload = {"blocks": [], "attachments": []} if method == "chat.update" else {}
        layouts = [bare | {"blocks": blocks}]
        if post.buttons:
            layouts.append(bare | {"attachments": [{"blocks": blocks[1:]}]})
        for layout in layouts:
            try:
                return (await self._api.call(method, **layout, **arguments))["ts"] or ""
            except Rejected as error:
                if error.code not in _BLOCKS_REFUSED:
                    raise
                log.warning("Sending a plainer message. %s", error)
        return (await self._api.call(method, **bare, **arguments))["ts"] or ""

    def _is_own(self, raw: Payload) -> bool:
        """Anyone can read a key, and another app could repeat it."""
        if raw.get("user"):
            return bool(raw["user"] == self._api.identity.user)
        return not self._api.identity.bot or raw.get("bot_id") in (None, self._api.identity.bot)


def _payload(raw: Payload) -> Payload:
    return (raw.get("metadata") or {}).get("event_payload") or {}


def _keys(raw: Payload) -> list[str | None]:
    """Slack drops metadata that it dislikes without a word, so the first block has the key too."""
    return [_payload(raw).get("key"), *(block.get("block_id") for block in raw.get("blocks") or ())]
