"""Puts Discord's parts together as the desk's `Platform`."""

import asyncio
import logging
from collections.abc import Mapping

from discord import ApplicationFlags

from bot.desk.chat.controls import Menu
from bot.desk.chat.messages import Message, Place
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
from bot.discord.api import DiscordApi, Payload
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
from bot.discord.setup import DiscordSettings
from bot.discord.tags import Tags
from bot.discord.transcripts import Transcripts

log = logging.getLogger(__name__)

# View, send, send in threads, create public threads, read history, embed links, add reactions,
# attach files.
_PERMISSIONS = 309237763136
_READS_CONTENT = ApplicationFlags(
    gateway_message_content=True, gateway_message_content_limited=True
)
_ENDPOINT_SET = (
    "Commands and buttons don't reach Deskhand. In the Developer Portal, clear the application's "
    "Interactions Endpoint URL."
)


class DiscordPlatform:
    name = PLATFORM
    splits_events = False

    def __init__(self, settings: DiscordSettings, staff_role: str) -> None:
        self._client = make_client()
        self._api = DiscordApi(self._client, settings)
        self._gateway = Gateway(self._client, settings.deskhand_discord_gateway_url)
        self._directory = directory = Directory(self._api)
        guilds = settings.deskhand_discord_guilds
        self._members = members = Members(self._api, directory, guilds, staff_role)
        self._checks = ServerChecks(self._api, directory, members)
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
        self.check_group, self.mark_solved = self._checks.role, Tags(self._api).mark_solved
        whole = Transcripts(self._api, directory, history)
        self.transcript, self.transcripts = whole.transcript, whole.transcripts
        self.names_of_user = members.names_of_user

    def set_staff_group(self, group: str) -> None:
        self._members.staff_role = group

    @property
    def online(self) -> bool:
        return self._gateway.online

    async def log_in(self) -> None:
        await self._introduce()
        # No flags at all may only mean that none were reported: then the gateway decides.
        if (flags := self._application.get("flags")) and not flags & _READS_CONTENT.value:
            raise Misconfigured(MISSING_INTENT)
        if self._application.get("interactions_endpoint_url"):
            log.warning(_ENDPOINT_SET)

    async def log_in_to_read(self) -> None:
        await self.log_in()
        self._api.only_reads = True

    async def listen(self, desk_events: DeskEvents) -> None:
        interactions = Interactions(self._api, self._directory, self._members, desk_events)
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

    async def list_joined(self) -> list[str]:
        return []  # Discord tells a bot of no DM until a message arrives in it.

    async def has_pane(self, message: Message) -> bool:
        return False

    async def set_title(self, place: Place, title: str) -> None:
        """Does nothing: Discord has no pane."""

    async def show_status(self, place: Place, text: str) -> None:
        """Does nothing: Discord has no pane."""

    async def close(self) -> None:
        if self._events:
            await self._events.background.finish(2)
        await self._client.close()

    async def check(self, staff_channel: str) -> list[Check]:
        token = await attempt("Discord token", self._introduce())
        if not token.ok:
            return [token]
        checks, role = self._checks, self._members.staff_role
        lines = [
            token,
            await attempt("Discord intents", self._try_gateway()),
            await attempt("Discord servers", checks.servers(self.invite_link)),
        ]
        if self._application.get("interactions_endpoint_url"):
            lines.append(Check("Discord commands", False, _ENDPOINT_SET))
        if role:
            lines.append(await attempt("Discord staff role", checks.role(role)))
        if staff_channel:
            lines.append(await attempt("Discord staff channel", checks.channel(staff_channel)))
        if forums := ", ".join(await checks.untaggable_forums()):
            advice = f"To have solved posts tagged, give the bot Manage Posts in {forums}."
            lines.append(Check("Discord solved tag", True, advice))
        return lines

    async def _introduce(self) -> str:
        """Learns who the bot is, and who owns it."""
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
