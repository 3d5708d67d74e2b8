"""Finds a forum's own tag for solved posts, and puts it on a post."""

import re
import unicodedata
from dataclasses import dataclass

from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused
from bot.discord.api import DiscordApi, Payload, Rejected

_CHANNEL = "/channels/{channel_id}"
_MOST_TAGS = 5
_NAMES = (
    "solved resolved answered gelöst beantwortet résolu resuelto solucionado resolvido risolto "
    "opgelost решено 已解决 已解決 解決済み 해결됨"
).split()
"""The likeliest first."""
_FILLERS = frozenset({"question", "issue", "problem", "post", "status", "marked", "as"})


def solved_tags(forum: Payload) -> list[str]:
    """Returns the ids of the forum's tags that mean solved, the likeliest first."""
    ranks = {}
    for tag in forum.get("available_tags") or ():
        name = unicodedata.normalize("NFKC", tag.get("name") or "").casefold()
        # Any other word may turn the meaning, as in "Not solved".
        words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<!\w):\w+:", "", name))) - _FILLERS
        if words and words.issubset(_NAMES):
            ranks[str(tag["id"])] = min(map(_NAMES.index, words))
    return sorted(ranks, key=ranks.__getitem__)


@dataclass
class Tags:
    _api: DiscordApi

    async def mark_solved(self, place: Place, solved: bool = True) -> None:
        if not (place.thread and (tags := solved_tags(await self._read(place.channel)))):
            return
        post = await self._read(place.thread)
        applied = [str(tag) for tag in post.get("applied_tags") or ()]
        others = [tag for tag in applied if tag not in tags]
        if not post or solved == (others != applied):
            return
        if solved and len(others) >= _MOST_TAGS:
            raise Refused(f"The post has {_MOST_TAGS} tags, Discord's limit. Take one off.")
        # An archived post takes no change unless the same call reopens it.
        changes = {"applied_tags": [*others, tags[0]] if solved else others, "archived": False}
        await self._change(place.thread, changes)
        if solved and (post.get("thread_metadata") or {}).get("archived"):
            await self._change(place.thread, {"archived": True})

    async def _read(self, channel_id: str) -> Payload:
        return await self._api.find(_CHANNEL, channel_id=channel_id) or {}

    async def _change(self, post_id: str, changes: Payload) -> None:
        try:
            await self._api.call("PATCH", _CHANNEL, changes, channel_id=post_id)
        except Rejected as refusal:
            if refusal.status != 403:
                raise
            # The invitation doesn't ask for it: server-wide, it opens every private thread.
            raise Refused(
                "Discord refused to tag a post. In the forum's permissions, give the bot "
                "Manage Posts."
            ) from None
