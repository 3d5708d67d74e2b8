"""Looks up channels and DMs."""

from contextlib import suppress

from async_lru import alru_cache

from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused, Unreachable
from bot.slack.api import Payload, SlackApi, ignoring
from bot.slack.reading import PLATFORM

# Other companies read a Slack Connect channel, though Slack calls it public.
_SHARED = ("is_shared", "is_ext_shared", "is_pending_ext_shared")


class Directory:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._channels = alru_cache(1000, ttl=60)(self._read_channel)

    async def name_of_channel(self, channel: str) -> str:
        return str((await self._details(channel)).get("name") or "")

    async def visibility(self, channel: str, thread: str = "") -> str:
        known = await self._details(channel)
        is_public = known.get("is_private") is False and not any(map(known.get, _SHARED))
        return "" if is_public else channel

    async def is_shared(self, channel: str) -> bool:
        known = await self._details(channel)
        return not known or any(map(known.get, _SHARED))

    async def dm_with(self, user: str) -> Place:
        with ignoring("missing_scope"):
            opened = await self._api.call("conversations.open", users=user)
            return Place(PLATFORM, opened["channel"]["id"])
        # Slack takes a post to a user's id, though it can't be found or edited there.
        return Place(PLATFORM, user)

    async def list_joined(self) -> list[str]:
        joined: list[Payload] = []
        for kind in ("im", "public_channel", "private_channel"):  # Each has a scope of its own.
            with suppress(Refused):  # Start-up has named the missing one.
                listed = self._api.pages("users.conversations", "channels", types=kind)
                joined += [each async for each in listed]
        # `updated` is in milliseconds, `created` in seconds.
        joined.sort(key=lambda c: c.get("updated") or 1000 * c.get("created", 0), reverse=True)
        return [c["id"] for c in joined if not (c.get("is_user_deleted") or c.get("is_archived"))]

    async def _details(self, channel: str) -> Payload:
        """Nothing if Slack won't tell, or can't for now. Only the former is cached."""
        with suppress(Unreachable):
            return await self._channels(channel)
        return {}

    async def _read_channel(self, channel: str) -> Payload:
        try:
            return (await self._api.call("conversations.info", channel=channel))["channel"] or {}
        except Refused:
            return {}
