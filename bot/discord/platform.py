"""Discord, as the desk sees it."""

import asyncio
import logging
from collections.abc import Mapping

from discord import ApplicationFlags

from bot.desk.chat.controls import Menu
from bot.desk.chat.platform import (
    Check,
    DeskEvents,
    HttpReply,
    Misconfigured,
    Refused,
    Unreachable,
    attempt,
    retry_unreachable,
)
from bot.discord.api import DiscordApi, DiscordConfig, Payload
from bot.discord.components import commands
from bot.discord.connection import MISSING_INTENT, Gateway, make_client
from bot.discord.directory import PLATFORM, Directory
from bot.discord.doctor import ServerChecks
from bot.discord.events import Events
from bot.discord.history import History
from bot.discord.interactions import Interactions
from bot.discord.members import Members
from bot.discord.posting import Posting
from bot.discord.rendering import render

log = logging.getLogger(__name__)

# View, send, send in threads, create public threads, read history, embed links, add reactions,
# attach files.
_PERMISSIONS = 309237763136
_ENDPOINT_SET = (
    "Commands and buttons don't reach Deskhand. In the Developer Portal, clear the application's "
    "Interactions Endpoint URL."
)


class DiscordPlatform:
    name = PLATFORM
    splits_events = False

    def __init__(self, config: DiscordConfig) -> None:
        self._config = config
        self._client = make_client()
        self._api = DiscordApi(self._client, config)
        self._gateway = Gateway(self._client, config.gateway_url)
        self._directory = directory = Directory(self._api)
        self._members = members = Members(self._api, self._directory, config)
        self._history = history = History(self._api, self._directory)
        self._gateway.subscribe(self._directory.handlers())
        self._events: Events | None = None
        self._application: Payload = {}
        self.invite_link = ""

        posting = Posting(self._api, directory, members, history)
        self.post, self.find_post, self.link = posting.post, posting.find_post, posting.link
        self.edit, self.delete = posting.edit, posting.delete
        self.read_thread, self.read_since = history.read_thread, history.read_since
        self.read_message, self.list_threads = history.read_message, history.list_threads
        self.download, self.member = history.download, members.member
        self.in_group, self.name_of_user = members.in_group, members.name_of_user
        self.name_of_channel, self.visibility = directory.name_of_channel, directory.visibility
        self.dm_with, self.name_of_group = directory.dm_with, directory.name_of_group
        self.render, self.show_working = render, posting.show_working

    @property
    def online(self) -> bool:
        return self._gateway.online

    async def log_in(self) -> None:
        await self._introduce()
        # No flags at all may only mean that none were reported: then the gateway decides.
        flags = ApplicationFlags._from_value(self._application.get("flags") or 0)
        if flags.value and not (
            flags.gateway_message_content or flags.gateway_message_content_limited
        ):
            raise Misconfigured(MISSING_INTENT)
        if self._application.get("interactions_endpoint_url"):
            log.warning(_ENDPOINT_SET)

    async def listen(self, desk_events: DeskEvents) -> None:
        interactions = Interactions(self._api, self._directory, self._members, desk_events.menu)
        self._events = Events(
            desk_events, self._directory, self._members, self._history, interactions
        )
        self._gateway.subscribe(self._events.handlers())
        registering = asyncio.create_task(self._register_commands(desk_events.menu))
        try:
            await self._gateway.run()
        finally:
            registering.cancel()

    async def handle_http(self, body: bytes, headers: Mapping[str, str]) -> HttpReply:
        return 404, {}, "Discord's events come over its gateway."

    async def is_shared(self, channel: str) -> bool:
        return False  # Every channel belongs to one server.

    async def list_dms(self) -> list[str]:
        return []  # Discord tells a bot of no DM until a message arrives in it.

    async def close(self) -> None:
        if self._events:
            await self._events.background.finish(2)
        await self._client.close()

    async def check(self, staff_channel: str) -> list[Check]:
        token = await attempt("Discord token", self._introduce())
        if not token.ok:
            return [token]
        checks = ServerChecks(self._api, self._directory, self._members, self._config)
        lines = [
            token,
            await attempt("Discord intents", self._try_gateway()),
            await attempt("Discord servers", checks.servers(self.invite_link)),
        ]
        if self._application.get("interactions_endpoint_url"):
            lines.append(Check("Discord commands", False, _ENDPOINT_SET))
        if self._config.staff_role:
            lines.append(await attempt("Discord staff role", checks.role(self._config.staff_role)))
        if staff_channel:
            lines.append(
                await attempt("Discord staff channel", checks.staff_channel(staff_channel))
            )
        return lines

    async def check_group(self, group: str) -> str:
        return await ServerChecks(self._api, self._directory, self._members, self._config).role(
            group
        )

    async def _introduce(self) -> str:
        """Learns who the bot is, and who owns it."""
        if wrong := [server for server in self._config.guilds if not server.isdecimal()]:
            raise Misconfigured(
                f"DESKHAND_DISCORD_GUILDS takes server ids, not {wrong[0]!r}. With Developer Mode "
                "on, right-click the server and choose Copy Server ID."
            )
        if not self._config.gateway_url.startswith(("ws://", "wss://")):
            raise Misconfigured("DESKHAND_DISCORD_GATEWAY_URL must start with wss:// or ws://.")
        if not self._config.api_url.startswith(("http://", "https://")):
            raise Misconfigured("DESKHAND_DISCORD_API_URL must start with https:// or http://.")
        user = await self._api.log_in()
        self._directory.bot_id = str(user["id"])
        try:
            self._application = await self._api.call("GET", "/oauth2/applications/@me")
        except Refused as refusal:
            log.warning("The Discord application's owner is unknown. %s", refusal)
            self._application = {"id": user["id"]}
        self._members.note_application(self._application)
        self.invite_link = (
            f"https://discord.com/oauth2/authorize?client_id={self._application['id']}"
            f"&scope=bot+applications.commands&permissions={_PERMISSIONS}"
        )
        return f"Logged in as {user.get('username', user['id'])}."

    async def _try_gateway(self) -> str:
        await self._gateway.probe()
        return "Message Content is on."

    async def _register_commands(self, menu: Menu) -> None:
        path, retrying = "/applications/{id}/commands", retry_unreachable((1, 5, 30, 120))
        try:
            await retrying(self._api.call, "PUT", path, commands(menu), id=self._application["id"])
        except (Refused, Unreachable) as error:
            log.warning("Discord's commands were not updated. %s", error)
