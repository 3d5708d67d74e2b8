"""People's names, rights and roles."""

from contextlib import suppress

from async_lru import alru_cache
from cachetools import TTLCache
from discord import Permissions

from bot.desk.chat.platform import Member, Refused, Unreachable
from bot.discord.api import DiscordApi, Payload, Rejected
from bot.discord.directory import Directory, Server

_INVITED = 1


class Members:
    def __init__(
        self, api: DiscordApi, directory: Directory, guilds: tuple[str, ...], staff_role: str
    ) -> None:
        self._api = api
        self._directory = directory
        self.guilds = guilds
        """The ids of the company's own servers."""
        self.staff_role = staff_role
        self._owners: set[str] = set()
        self._memberships: TTLCache[str, Payload] = TTLCache(5000, ttl=60)
        self._names = alru_cache(5000, ttl=600)(self._read_names)

    def note_application(self, application: Payload) -> None:
        team = application.get("team") or {}
        owners = [application.get("owner") or {}, {"id": team.get("owner_user_id")}] + [
            member.get("user") or {}
            for member in team.get("members") or ()
            if member.get("membership_state") != _INVITED and member.get("role") != "read_only"
        ]
        self._owners = {str(owner["id"]) for owner in owners if owner.get("id")}

    def note(self, server: str, user: str, membership: Payload | None) -> None:
        """Keeps what a message or an interaction says of its author, which spares a call."""
        if membership is not None:
            self._memberships[f"{server}:{user}"] = _essentials(membership)

    def role(self, server: Server, name_or_id: str) -> str:
        """Returns the role's id in that server; empty if it has none."""
        wanted = name_or_id.strip().removeprefix("@")
        # The role that shares the server's id is @everyone.
        names = {
            id_: role.get("name", "") for id_, role in server.roles.items() if id_ != server.id
        }
        if wanted in names:
            return wanted
        if not wanted or server.id not in self.guilds:
            return ""  # Anyone can give that name to a role in a server of their own.
        alike = [id_ for id_, name in names.items() if name.casefold() == wanted.casefold()]
        return min(alike, key=lambda id_: names[id_] != wanted, default="")

    async def member(self, user: str) -> Member:
        if not user.isdecimal():
            return Member()
        admin = user in self._owners
        for server_id in self.guilds:
            if membership := await self.membership(server_id, user):
                server = await self._directory.server(server_id)
                granted = Permissions(
                    server.permissions(user, membership["roles"]) | membership["permissions"]
                )
                admin = admin or granted.administrator or granted.manage_guild
        return Member(admin=admin, staff=await self.in_group(user, self.staff_role))

    async def in_group(self, user: str, group: str) -> bool:
        if not (group and user.isdecimal()):
            return False
        for server_id in dict.fromkeys((*self.guilds, *self._directory.servers)):
            role = self.role(await self._directory.server(server_id), group)
            if role and role in (await self.membership(server_id, user)).get("roles", ()):
                return True
        return False

    async def name_of_user(self, user: str) -> str:
        with suppress(Refused, Unreachable):
            return next(iter(await self._names(user)), "")
        return ""

    async def names_of_user(self, user: str) -> tuple[str, ...]:
        servers = self.guilds or tuple(self._directory.servers)
        nicknames = [(await self.membership(server, user)).get("nick") for server in servers]
        return (*await self._names(user), *filter(None, nicknames))

    async def _read_names(self, user: str) -> tuple[str, ...]:
        found = (user.isdecimal() and await self._api.find("/users/{user}", user=user)) or {}
        return tuple(filter(None, (found.get("global_name"), found.get("username"))))

    async def membership(self, server: str, user: str) -> Payload:
        """Returns their `roles`, `nick` and stated `permissions`; nothing if they are not there."""
        key = f"{server}:{user}"
        membership = self._memberships.get(key)
        if membership is None:
            path = "/guilds/{guild_id}/members/{user}"
            try:
                found = await self._api.call("GET", path, guild_id=server, user=user)
                membership = _essentials(found)
            except Rejected:
                membership = {}
            self._memberships[key] = membership
        return membership


def _essentials(membership: Payload) -> Payload:
    return {
        "roles": [str(role) for role in membership.get("roles") or ()],
        "permissions": int(membership.get("permissions") or 0),
        "nick": membership.get("nick"),
    }
