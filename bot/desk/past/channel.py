"""Reads a channel's own conversations through the bot, as threads that are not yet cleaned."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from async_lru import alru_cache

from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Message, Place, Transcript
from bot.desk.chat.platform import Misconfigured, Platform, Refused, Unreachable
from bot.desk.policy import Policy
from knowledge.errors import SourceUnavailable
from knowledge.sources.http import run_until_stopped
from knowledge.sources.kinds import Fetch
from knowledge.threads import Role, Thread, ThreadPost

_BATCH = 50
_PEOPLE = 20_000


async def read_thread(platforms: Platforms, place: Place) -> Thread | None:
    """Reads one thread. Gives None for a DM, a private thread, or one whose question is gone.
    Raises `Refused` or `Unreachable`."""
    transcript = await platforms.platform(place.platform).transcript(place)
    return await _Reader(platforms, place.platform).thread(transcript) if transcript else None


@dataclass(frozen=True)
class ChannelHistory:
    """The `HistoryService` of one channel or forum."""

    channel: Place
    build_platform: Callable[[], Platform]
    """Each fetch has a platform of its own, since it runs in an event loop of its own."""
    policy: Policy

    def fetch(
        self, call: Fetch, since: datetime | None, keep: Callable[[list[Thread]], None]
    ) -> None:
        try:
            run_until_stopped(call.stop, partial(self._fetch, call, since, keep))
        except (Misconfigured, Refused, Unreachable) as error:
            named = f"{self.channel.platform}:{self.channel.channel}"
            raise SourceUnavailable(f"The channel {named} can't be read. {error}") from None

    async def _fetch(
        self, call: Fetch, since: datetime | None, keep: Callable[[list[Thread]], None]
    ) -> None:
        platform = self.build_platform()
        platforms = Platforms(self.policy.admins, self.policy.route_groups)
        platforms.add(platform)
        reader, batch, count = _Reader(platforms, platform.name), list[Thread](), 0
        try:
            await platform.log_in_to_read()
            async for transcript in platform.transcripts(self.channel.channel, since):
                if thread := await reader.thread(transcript):
                    batch.append(thread)
                    count += 1
                    call.progress(count, count)
                if len(batch) == _BATCH:
                    await asyncio.to_thread(keep, batch)
                    batch = []
            if batch:
                await asyncio.to_thread(keep, batch)
        finally:
            await platform.close()


class _Reader:
    """Turns transcripts into threads, and looks each person up once."""

    def __init__(self, platforms: Platforms, name: str) -> None:
        self._platform = platforms.platform(name)
        self._is_staff = alru_cache(_PEOPLE)(partial(platforms.is_staff, name))
        self._names_of = alru_cache(_PEOPLE)(self._platform.names_of_user)

    async def thread(self, transcript: Transcript) -> Thread | None:
        place, (first, *later) = transcript.place, transcript.messages
        # A form's post is the question of the person whom it names. Any other app's asks nothing.
        asker = first.posted_for if first.by_app else first.author
        said = [(asker, first)] if own_words(first) or transcript.title else []
        said += [(each.author, each) for each in later if own_words(each) and not each.by_app]
        if not (asker and said) or said[0][0] != asker:
            return None
        posts = [
            ThreadPost(
                each.id, author, await self._role(author, asker), own_words(each), each.sent_at
            )
            for author, each in said
        ]
        is_private = await self._platform.visibility(place.channel)
        return Thread(
            path=f"{place.channel}/{place.thread}",
            title=transcript.title,
            posts=tuple(posts),
            solved="tagged" if transcript.is_tagged else "",
            place=place.key,
            url=transcript.url,
            opens_in=f"{place.platform}:{place.channel}:" if is_private else f"{place.platform}:",
            opened_by_staff=await self._is_staff(asker),
            people=await self._names(
                user for author, each in said for user in (author, *each.mentioned)
            ),
        )

    async def _role(self, author: str, asker: str) -> Role:
        if author == asker:
            return "asker"
        return "staff" if await self._is_staff(author) else "member"

    async def _names(self, users: Iterable[str]) -> frozenset[str]:
        return frozenset([name for user in set(users) for name in await self._names_of(user)])


def own_words(message: Message) -> str:
    """Returns its text less the preview of a linked message, which may be a private channel's."""
    return message.text.removesuffix(message.linked).strip()
