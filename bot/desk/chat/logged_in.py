"""Keeps the platforms that have logged in, and looks up people and links on them."""

from collections.abc import Sequence
from contextlib import suppress

from bot.desk.chat.messages import Message, Place
from bot.desk.chat.platform import Member, Platform, Refused, Unreachable


class Platforms:
    def __init__(self, admins: Sequence[str], groups: Sequence[str] = ()) -> None:
        """The members of `groups` count as staff too."""
        self._admins = admins
        self.groups = groups
        self.logged_in: dict[str, Platform] = {}

    def add(self, platform: Platform) -> None:
        self.logged_in[platform.name] = platform

    def platform(self, name: str) -> Platform:
        if name not in self.logged_in:
            raise Unreachable(f"Deskhand is not logged in to {name}")
        return self.logged_in[name]

    async def is_admin(self, platform: str, user: str) -> bool:
        return (await self._member(platform, user)).admin

    async def is_staff(self, platform: str, user: str) -> bool:
        member = await self._member(platform, user)
        if member.admin or member.staff:
            return True
        for group in self.groups:
            with suppress(Refused):
                if await self.platform(platform).in_group(user, group):
                    return True
        return False

    async def names(self, place: Place, user: str) -> tuple[str, str]:
        """Returns the names of the user and of the channel; empty where unknown."""
        if not (platform := self.logged_in.get(place.platform)):
            return "", ""
        return await platform.name_of_user(user), await platform.name_of_channel(place.channel)

    async def has_pane(self, message: Message) -> bool:
        platform = self.logged_in.get(message.place.platform)
        return bool(message.direct and platform and await platform.has_pane(message))

    async def admins_dms(self) -> list[Place]:
        """Opens a DM with each admin in the settings. A bare id is tried on each platform."""
        places = []
        for admin in self._admins:
            named, _, user = admin.rpartition(":")
            for platform in [p for name, p in self.logged_in.items() if named in ("", name)]:
                with suppress(Refused, Unreachable):
                    places.append(await platform.dm_with(user))
        return places

    async def link(self, place: Place, message_id: str) -> str:
        """Returns a link to the message; empty on a failure, as a card must not wait for it."""
        try:
            return await self.platform(place.platform).link(place, message_id)
        except (Refused, Unreachable):
            return ""

    async def _member(self, platform: str, user: str) -> Member:
        if user in self._admins or f"{platform}:{user}" in self._admins:
            return Member(admin=True)
        try:
            return await self.platform(platform).member(user)
        except Refused:
            return Member()
