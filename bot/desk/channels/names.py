"""Keeps channels' and groups' names, for reports that are made with no platform at hand."""

import re
from dataclasses import dataclass

from cachetools import TTLCache
from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from bot.desk.chat.controls import every
from bot.desk.chat.logged_in import Platforms
from bot.platforms import PLATFORMS
from bot.records.database import Records
from bot.records.flags import set_flag
from bot.records.tables import Channel, Flag, Turn

MENTION = re.compile("|".join(setup.place_mention for setup in PLATFORMS.values()))
"""A channel or a group, as stored text has it when the platform sent only its id."""
_FLAG = "name:"
_AT_A_TIME = 5
"""The platforms' rate limits are for answers first."""
_MOST_NAMES = 10_000
_LATEST_TURNS = 200
_AGAIN_SECONDS = 3600

Mentions = set[tuple[str, str]]
"""Each with its platform."""


def known_names(session: Session) -> dict[str, str]:
    """Returns the stored names by mention, such as `#help` for `#C04AB12CD`."""
    flags = session.execute(select(Flag.name, Flag.value).where(Flag.name.startswith(_FLAG)))
    channels = session.execute(select(Channel.id, Channel.name).where(Channel.name != ""))
    mentioned = {flag.removeprefix(_FLAG): name for flag, name in flags}
    return mentioned | {f"#{id}": f"#{name}" for id, name in channels}


@dataclass
class ChannelNames:
    _records: Records
    _platforms: Platforms

    def __post_init__(self) -> None:
        self._asked: TTLCache[str, None] = TTLCache(_MOST_NAMES, _AGAIN_SECONDS)
        self._unnamed: Mentions | None = None

    @every("look up channels' names", 10)
    async def look_up(self) -> None:
        if self._unnamed is None:
            self._unnamed = await self._records.read(_never_named)
        wanted = [*await self._records.read(_in_use), *self._unnamed]
        platforms = self._platforms.logged_in
        due = {mention: on for on, mention in wanted if on in platforms}
        for mention in [each for each in due if each not in self._asked][:_AT_A_TIME]:
            self._asked[mention] = None
            self._unnamed.discard((due[mention], mention))
            platform = platforms[due[mention]]
            ask = platform.name_of_channel if mention[0] == "#" else platform.name_of_group
            if name := await ask(mention[1:]):
                await self._records.write(_keep, mention, name)


def _never_named(session: Session) -> Mentions:
    places = select(Turn.platform, "#" + Turn.channel).where(~Turn.direct).distinct()
    texts = select(Turn.platform, Turn.text).where(
        Turn.text.contains("#") | Turn.text.contains("@")
    )
    found = {(on, place) for on, place in session.execute(places.limit(_MOST_NAMES))}
    found |= _mentions(session, texts.order_by(Turn.sent_at.desc()).limit(_MOST_NAMES))
    known = known_names(session)
    return {(on, mention) for on, mention in found if mention not in known}


def _in_use(session: Session) -> list[tuple[str, str]]:
    """Lists recent channels, then mentions, so that the mentions can't crowd the channels out."""
    latest = select(Turn).order_by(Turn.sent_at.desc()).limit(_LATEST_TURNS)
    places = session.execute(latest.with_only_columns(Turn.platform, Turn.channel, Turn.direct))
    written_in = {(on, f"#{channel}") for on, channel, direct in places if not direct}
    return [*written_in, *_mentions(session, latest.with_only_columns(Turn.platform, Turn.text))]


def _mentions(session: Session, texts: Select[str, str]) -> Mentions:
    rows = session.execute(texts)
    return {(on, mention) for on, text in rows for mention in MENTION.findall(text)[:_AT_A_TIME]}


def _keep(session: Session, mention: str, name: str) -> None:
    """Stores a name. A channel that was only mentioned gets no row: catching up would read it."""
    if session.get(Channel, mention[1:]):
        session.execute(update(Channel).where(Channel.id == mention[1:]).values(name=name))
    else:
        set_flag(session, _FLAG + mention, mention[0] + name)
