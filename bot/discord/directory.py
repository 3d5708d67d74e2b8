"""Looks up and caches channels, servers and roles."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from async_lru import alru_cache
from cachetools import LRUCache

from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused, Unreachable
from bot.discord.api import DiscordApi, Payload, Rejected

PLATFORM = "discord"
DM, PRIVATE_THREAD = 1, 12
_VIEW_CHANNEL = 1 << 10


@dataclass(frozen=True)
class Channel:
    id: str
    type: int
    server: str = ""
    parent: str = ""
    name: str = ""

    @property
    def is_direct(self) -> bool:
        return self.type in (DM, 3)

    @property
    def is_thread(self) -> bool:
        return self.type in (10, 11, PRIVATE_THREAD)

    @property
    def is_forum(self) -> bool:
        return self.type in (15, 16)

    @property
    def takes_threads(self) -> bool:
        return self.type in (0, 5)

    def link(self, message_id: str) -> str:
        """Returns a link to a message; nothing for a DM, which nobody else can open."""
        return self.server and f"https://discord.com/channels/{self.server}/{self.id}/{message_id}"

    def place(self, message_id: str = "") -> Place:
        """Returns where a reply to that message belongs."""
        if self.is_thread:
            return Place(PLATFORM, self.parent, self.id)
        return Place(PLATFORM, self.id, "" if self.is_direct else message_id)


@dataclass
class Server:
    id: str
    owner: str = ""
    roles: dict[str, Payload] = field(default_factory=dict)

    def permissions(self, user: str, roles: list[str]) -> int:
        """Returns what the roles grant, before channels' overwrites. The owner has everything."""
        granted = 1 << 3 if user == self.owner else 0
        for role in (self.id, *roles):
            granted |= int(self.roles.get(role, {}).get("permissions") or 0)
        return granted


class Directory:
    """The known channels and servers: from gateway events, and from the API for the rest."""

    def __init__(self, api: DiscordApi) -> None:
        self._api = api
        self._channels: LRUCache[str, Channel] = LRUCache(10_000)
        self.servers: dict[str, Server] = {}
        self.bot_id = ""
        self._public = alru_cache(1000, ttl=60)(self._is_public)

    def handlers(self) -> dict[str, Callable[[Payload], object]]:
        return {
            **dict.fromkeys(("CHANNEL_CREATE", "CHANNEL_UPDATE"), self.note_channel),
            **dict.fromkeys(("THREAD_CREATE", "THREAD_UPDATE"), self.note_channel),
            **dict.fromkeys(("GUILD_CREATE", "GUILD_UPDATE"), self._note_server),
            **dict.fromkeys(("GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE"), self._note_role),
            "GUILD_ROLE_DELETE": self._drop_role,
            "GUILD_DELETE": self._drop_server,
        }

    def known(self, channel_id: str) -> Channel | None:
        return self._channels.get(channel_id)

    def known_server(self, server_id: str) -> Server:
        return self.servers.get(server_id) or Server(server_id)

    def note_channel(self, payload: Payload, server: str = "") -> Channel | None:
        """Stores and returns the channel; None if the payload doesn't say where it is."""
        if "id" not in payload or "type" not in payload:
            return None
        channel = Channel(
            id=str(payload["id"]),
            type=payload["type"],
            server=str(payload.get("guild_id") or server),
            parent=str(payload.get("parent_id") or ""),
            name=payload.get("name") or "",
        )
        if channel.is_thread and not channel.parent:
            return None
        self._channels[channel.id] = channel
        return channel

    def drop_channel(self, channel_id: str) -> None:
        self._channels.pop(channel_id, None)

    async def channel(self, channel_id: str) -> Channel | None:
        """Returns the channel, or None if there is none."""
        if channel := self.known(channel_id):
            return channel
        return self.note_channel(
            await self._api.find("/channels/{channel_id}", channel_id=channel_id) or {}
        )

    async def server(self, server_id: str) -> Server:
        """Returns the server. One that the bot can't see has no owner and no roles."""
        if server_id and server_id not in self.servers:
            try:
                payload = await self._api.call("GET", "/guilds/{guild_id}", guild_id=server_id)
            except Rejected:
                return Server(server_id)
            self._note_server(payload)
        return self.known_server(server_id)

    async def holder(self, place: Place, message_id: str) -> str:
        """Returns the id of the channel or thread that a person's message is in."""
        if message_id != place.thread:
            return place.thread or place.channel
        # A thread's first message lies in the parent channel, but a forum post's in the post.
        parent = await self.channel(place.channel)
        return place.thread if parent and parent.is_forum else place.channel

    async def name_of_channel(self, channel: str) -> str:
        with suppress(Refused, Unreachable):
            if (found := await self.channel(channel)) and not found.is_direct:
                return found.name
        return ""

    async def name_of_group(self, group: str) -> str:
        roles = (server.roles[group] for server in self.servers.values() if group in server.roles)
        return str(next(roles, {}).get("name") or "")

    async def visibility(self, channel: str, thread: str = "") -> str:
        with suppress(Refused, Unreachable):
            inner = (await self.channel(thread) if thread else None) or await self.channel(channel)
            if inner and inner.server and inner.type != PRIVATE_THREAD:
                return "" if await self._public(inner.place().channel) else channel
        return thread or channel

    async def dm_with(self, user: str) -> Place:
        opened = await self._api.call("POST", "/users/@me/channels", {"recipient_id": user})
        return Place(PLATFORM, str(opened["id"]))

    async def _is_public(self, channel_id: str) -> bool:
        channel = await self._api.call("GET", "/channels/{channel_id}", channel_id=channel_id)
        server = await self.server(str(channel.get("guild_id") or ""))
        granted = int(server.roles.get(server.id, {}).get("permissions") or 0)
        for overwrite in channel.get("permission_overwrites") or ():
            if int(overwrite["deny"]) & _VIEW_CHANNEL:
                return False
            if str(overwrite["id"]) == server.id:  # The role @everyone.
                granted |= int(overwrite["allow"])
        return bool(granted & _VIEW_CHANNEL)

    def _note_server(self, payload: Payload) -> None:
        if payload.get("unavailable"):
            return
        server = str(payload["id"])
        roles = {str(role["id"]): role for role in payload.get("roles") or ()}
        self.servers[server] = Server(server, str(payload.get("owner_id") or ""), roles)
        for channel in (*(payload.get("channels") or ()), *(payload.get("threads") or ())):
            self.note_channel(channel, server)

    def _drop_server(self, payload: Payload) -> None:
        if not payload.get("unavailable"):
            self.servers.pop(str(payload["id"]), None)

    def _note_role(self, payload: Payload) -> None:
        if server := self.servers.get(str(payload["guild_id"])):
            server.roles[str(payload["role"]["id"])] = payload["role"]

    def _drop_role(self, payload: Payload) -> None:
        if server := self.servers.get(str(payload["guild_id"])):
            server.roles.pop(str(payload["role_id"]), None)
