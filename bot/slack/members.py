"""People's names, rights and groups."""

import asyncio
import logging
import re
from contextlib import suppress
from dataclasses import dataclass

from async_lru import alru_cache

from bot.desk.chat.platform import Member, Refused, Unreachable
from bot.logs import LogOnce
from bot.slack.api import Payload, Rejected, SlackApi

log = logging.getLogger(__name__)

_GROUP_ID = re.compile(r"S[A-Z0-9_]+")
_FRESH_SECONDS = 60
_ADMIN_FLAGS = ("is_admin", "is_owner", "is_primary_owner")


@dataclass(frozen=True)
class _Person:
    names: tuple[str, ...] = ()
    """The one that Slack shows comes first."""
    admin: bool = False
    deleted: bool = False


class Members:
    def __init__(self, api: SlackApi, staff_group: str) -> None:
        self._api = api
        self.staff_group = staff_group.strip()
        self._users = alru_cache(5000, ttl=_FRESH_SECONDS)(self._read_user)
        self._groups = alru_cache(ttl=_FRESH_SECONDS)(self._read_group)
        self._group_ids = alru_cache(ttl=10 * _FRESH_SECONDS)(self._find_group)
        self._lookups = asyncio.Semaphore(8)
        self._log = LogOnce(log)

    async def member(self, user: str) -> Member:
        person = await self._users(user)
        return Member(person.admin, await self.in_group(user, self.staff_group))

    async def in_group(self, user: str, group: str) -> bool:
        if not group or user not in await self._groups(group):
            return False
        return not (await self._users(user)).deleted

    async def name_of_user(self, user: str) -> str:
        with suppress(Unreachable):
            return next(iter(await self.names_of_user(user)), "")
        return ""

    async def names_of_user(self, user: str) -> tuple[str, ...]:
        return (await self._users(user)).names

    async def name_of_group(self, group: str) -> str:
        with suppress(Refused, Unreachable):
            groups = (await self._api.call("usergroups.list"))["usergroups"] or ()
            return next((each.get("handle", "") for each in groups if each["id"] == group), "")
        return ""

    async def mention(self, group: str) -> str:
        """Returns a ping of the group, or else of staff, or nothing: the card matters more."""
        for name in filter(None, (group, self.staff_group)):
            try:
                return f"<!subteam^{await self._group_ids(name)}>"
            except Refused as error:
                self._log.warning(str(error))
        return ""

    async def check_group(self, group: str) -> str:
        return f"members: {len(await self._list_group(group))}"

    async def _list_group(self, group: str) -> frozenset[str]:
        group_id = await self._group_ids(group)
        reply = await self._api.call("usergroups.users.list", usergroup=group_id)
        return frozenset(reply["users"] or ())

    async def _read_group(self, group: str) -> frozenset[str]:
        try:
            return await self._list_group(group)
        except Refused as error:
            self._log.warning(str(error))
            return frozenset()

    async def _read_user(self, user: str) -> _Person:
        try:
            async with self._lookups:
                profile = (await self._api.call("users.info", user=user))["user"] or {}
        except Rejected as error:
            if error.code not in ("user_not_found", "user_not_visible"):
                self._log.warning(str(error))
            return _Person()
        shown = profile.get("profile") or {}
        names = (shown.get("display_name"), shown.get("real_name"), profile.get("name"))
        deleted = bool(profile.get("deleted"))
        admin = not deleted and _is_admin(profile, self._api.identity.team)
        return _Person(tuple(filter(None, names)), admin, deleted)

    async def _find_group(self, name: str) -> str:
        name = name.strip().removeprefix("@")
        if _GROUP_ID.fullmatch(name):
            return name
        for group in (await self._api.call("usergroups.list"))["usergroups"] or ():
            if name.casefold() in (group["id"].casefold(), group.get("handle", "").casefold()):
                return str(group["id"])
        raise Refused(f"Slack has no user group @{name}: name it by handle or id.")


def _is_admin(profile: Payload, home: str) -> bool:
    """Someone in a Slack Connect channel can be an admin of their own workspace."""
    # On Enterprise Grid, `team_id` is any one of the person's workspaces.
    in_grid = profile.get("enterprise_user") or {}
    at_home = home in (profile.get("team_id", home), *(in_grid.get("teams") or ()))
    flagged = any(holder.get(flag) for holder in (profile, in_grid) for flag in _ADMIN_FLAGS)
    return at_home and flagged and not profile.get("is_stranger")
