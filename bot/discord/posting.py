"""Posts and edits the bot's messages: in the question's thread or, failing that, as a reply."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from bot.desk.chat.messages import Message, Place, Post, likeness_of
from bot.desk.chat.platform import Refused, Unreachable
from bot.discord.api import THREAD_ARCHIVED, THREAD_LOCKED, DiscordApi, Payload, Rejected
from bot.discord.components import button_rows, values_by_id
from bot.discord.directory import PRIVATE_THREAD, Directory
from bot.discord.history import History
from bot.discord.members import Members
from bot.discord.reading import author_of, replied_to
from bot.discord.rendering import thread_name

log = logging.getLogger(__name__)

NO_PREVIEWS = 1 << 2
NO_PINGS: Payload = {"parse": [], "replied_user": False}
_MESSAGE = "/channels/{channel_id}/messages/{id}"
_PING = re.compile(r"\A<@&\d+>\n")
_NONCE_SURELY_HOLDS = timedelta(minutes=1)
_CLOCK_SKEW = timedelta(seconds=2)


@dataclass
class Posting:
    _api: DiscordApi
    _directory: Directory
    _members: Members
    _history: History

    async def show_working(self, message: Message) -> None:
        with suppress(Refused, Unreachable):
            holder = await self._directory.holder(message.place, message.id)
            path = _MESSAGE + "/reactions/{emoji}/@me"
            try:
                await self._api.call(
                    "PUT", path, once=True, channel_id=holder, id=message.id, emoji="👀"
                )
            except Rejected:  # Typing needs no Add Reactions permission.
                path = "/channels/{channel_id}/typing"
                await self._api.call("POST", path, once=True, channel_id=holder)

    async def post(self, place: Place, post: Post, key: str) -> str:
        body = {**await self._body(place, post), "nonce": key, "enforce_nonce": True}
        if not place.thread:
            return await self._send(place.channel, body, post)
        await self._open_thread(place, post.title)
        try:
            return await self._send(place.thread, body, post)
        except Rejected as refusal:
            if not await self._may_reply_instead(place, refusal):
                raise
        # Fails unless the thread's first message is in the channel, for all its readers to see.
        reference = {"message_id": place.thread, "fail_if_not_exists": True}
        return await self._send(place.channel, {**body, "message_reference": reference}, post)

    async def find_post(self, place: Place, likeness: str, key: str, after: datetime) -> str | None:
        if datetime.now(UTC) - after > _NONCE_SURELY_HOLDS:
            # Until then a miss does no harm, and a margin could match an earlier, equal reply.
            after -= _CLOCK_SKEW
        for holder in await self._holders(place):
            replying_to = place.thread if holder == place.channel else ""
            async for payload in self._history.after(holder, after):
                if (
                    author_of(payload) == self._directory.bot_id
                    and str(payload.get("nonce") or key) == key  # History seldom has the nonce.
                    and replied_to(payload) == replying_to
                    and _likeness(payload) == likeness
                ):
                    return str(payload["id"])
        return None

    async def edit(self, place: Place, message_id: str, post: Post) -> None:
        body = {**await self._body(place, post), "allowed_mentions": NO_PINGS}
        if post.drops_file:
            body["attachments"] = []
        await self._change("PATCH", place, message_id, body)

    async def delete(self, place: Place, message_id: str) -> None:
        try:
            await self._change("DELETE", place, message_id)
        except Rejected as refusal:
            if not refusal.gone:
                raise

    async def link(self, place: Place, message_id: str) -> str:
        channel = await self._directory.channel(place.channel)
        if channel is None or not channel.server:
            return ""
        holder = await self._directory.holder(place, message_id)
        return (await self._directory.channel(holder) or channel).link(message_id)

    async def _body(self, place: Place, post: Post) -> Payload:
        user = post.ping_user if re.fullmatch(r"[0-9]{15,20}", post.ping_user) else ""
        role = await self._role_to_ping(place, post)
        pings = " ".join(filter(None, [role and f"<@&{role}>", user and f"<@{user}>"]))
        allowed = {kind: [id] for kind, id in (("roles", role), ("users", user)) if id}
        return {
            "content": f"{pings}\n{post.text}" if pings else post.text,
            "components": button_rows(post.buttons),
            "allowed_mentions": {**NO_PINGS, **allowed},
            "flags": NO_PREVIEWS,
        }

    async def _role_to_ping(self, place: Place, post: Post) -> str:
        pings = post.ping_staff or post.ping_group
        if not (pings and (channel := await self._directory.channel(place.channel))):
            return ""
        role_of = partial(self._members.role, await self._directory.server(channel.server))
        return role_of(post.ping_group) or role_of(self._members.staff_role)

    async def _send(self, channel_id: str, body: Payload, post: Post) -> str:
        path = "/channels/{channel_id}/messages"
        sent = await self._api.call("POST", path, body, file=post.file, channel_id=channel_id)
        return str(sent["id"])

    async def _open_thread(self, place: Place, title: str) -> None:
        if self._directory.known(place.thread):
            return
        parent = self._directory.known(place.channel)
        if parent and not parent.takes_threads:
            return
        body = {"name": thread_name(title), "auto_archive_duration": 1440}
        try:
            thread = await self._api.call(
                "POST", _MESSAGE + "/threads", body, channel_id=place.channel, id=place.thread
            )
        except Rejected as refusal:
            # It may exist already, whatever the refusal says: posting to it tells.
            log.debug("No thread was started in channel %s. %s", place.channel, refusal)
        else:
            self._directory.note_channel(thread, parent.server if parent else "")

    async def _may_reply_instead(self, place: Place, refusal: Rejected) -> bool:
        if refusal.status not in (403, 404) or refusal.code in (THREAD_LOCKED, THREAD_ARCHIVED):
            return False
        thread = await self._directory.channel(place.thread)
        private = thread is not None and thread.type == PRIVATE_THREAD
        return not private and place.channel in await self._holders(place)

    async def _holders(self, place: Place) -> list[str]:
        """The ids of the thread and the channel in which a post to that place may be."""
        if not place.thread:
            return [place.channel]
        parent = await self._directory.channel(place.channel)
        return [place.thread] if parent and parent.is_forum else [place.thread, place.channel]

    async def _change(
        self, method: str, place: Place, message_id: str, body: Payload | None = None
    ) -> None:
        holders = await self._holders(place)
        for holder in holders:
            try:
                await self._change_in(holder, method, message_id, body)
                return
            except Rejected as refusal:
                if not refusal.gone or holder == holders[-1]:
                    raise

    async def _change_in(
        self, holder: str, method: str, message_id: str, body: Payload | None
    ) -> None:
        try:
            await self._api.call(method, _MESSAGE, body, channel_id=holder, id=message_id)
        except Rejected as refusal:
            if refusal.code != THREAD_ARCHIVED:
                raise
            reopen = {"archived": False}
            await self._api.call("PATCH", "/channels/{channel_id}", reopen, channel_id=holder)
            await self._api.call(method, _MESSAGE, body, channel_id=holder, id=message_id)


def _likeness(message: Payload) -> str:
    text = _PING.sub("", message.get("content") or "")
    return likeness_of(text, values_by_id(message.get("components")))
