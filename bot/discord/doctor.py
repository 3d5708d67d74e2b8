"""Discord's lines of `deskhand doctor`."""

from contextlib import suppress
from dataclasses import dataclass

from discord import Permissions

from bot.desk.chat.platform import Misconfigured, Refused, Unreachable
from bot.discord.api import DiscordApi, Payload
from bot.discord.directory import Directory
from bot.discord.members import Members
from bot.discord.tags import solved_tags


@dataclass
class ServerChecks:
    """Checks of the servers, roles and staff channel. Each says what it found, or raises."""

    _api: DiscordApi
    _directory: Directory
    _members: Members

    async def servers(self, invite_link: str) -> str:
        if not self._members.guilds:
            return "DESKHAND_DISCORD_GUILDS is empty, so Manage Server makes nobody an admin."
        for server in self._members.guilds:
            if not (await self._directory.server(server)).roles:
                raise Misconfigured(
                    f"The bot is not in server {server}. "
                    f"Correct DESKHAND_DISCORD_GUILDS, or invite it: {invite_link}"
                )
        return f"The bot is in {', '.join(self._members.guilds)}."

    async def role(self, name: str) -> str:
        others = await self._api.find("/users/@me/guilds") or ()
        for server_id in (*self._members.guilds, *(str(other["id"]) for other in others)):
            server = await self._directory.server(server_id)
            if role := server.roles.get(self._members.role(server, name)):
                if role.get("mentionable", True):
                    return f"Found @{role['name']}."
                return f"Found @{role['name']}. To have it pinged, allow anyone to @mention it."
        raise Misconfigured(
            f"No role is called {name!r}. Give the role's id, "
            "or add its server to DESKHAND_DISCORD_GUILDS."
        )

    async def channel(self, channel_id: str) -> str:
        channel = await self._api.call("GET", "/channels/{channel_id}", channel_id=channel_id)
        known = self._directory.note_channel(channel)
        if known is None or not known.takes_threads:
            raise Misconfigured("The staff channel must be a server's text channel.")
        granted = await self._granted(known.server, channel)
        needed = ("view_channel", "send_messages", "read_message_history")
        if lacking := [n.replace("_", " ").title() for n in needed if not getattr(granted, n)]:
            raise Misconfigured(f"In #{known.name}, give the bot: {', '.join(lacking)}.")
        return f"The bot can post in #{known.name}."

    async def untaggable_forums(self) -> list[str]:
        """Names the forums whose solved tag the bot may not set, though it reads them."""
        names = []
        with suppress(Refused, Unreachable):
            for server in self._members.guilds:
                channels = await self._api.call("GET", "/guilds/{id}/channels", id=server)
                for forum in filter(solved_tags, channels):
                    granted = await self._granted(server, forum)
                    if granted.view_channel and not granted.manage_threads:
                        names.append(f"#{forum['name']}")
        return names

    async def _granted(self, server: str, channel: Payload) -> Permissions:
        """Returns the bot's permissions in the channel."""
        bot = self._directory.bot_id
        roles = (await self._members.membership(server, bot)).get("roles", [])
        granted = Permissions((await self._directory.server(server)).permissions(bot, roles))
        if granted.administrator:
            return Permissions.all()
        for ids in ([server], roles, [bot]):  # Each outranks the one before.
            allow = deny = 0
            for overwrite in channel.get("permission_overwrites") or ():
                if str(overwrite["id"]) in ids:
                    allow |= int(overwrite["allow"])
                    deny |= int(overwrite["deny"])
            granted.handle_overwrite(allow, deny)
        return granted
