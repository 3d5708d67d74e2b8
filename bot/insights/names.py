"""Puts names in place of ids, and keeps users' ids out of reports."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.channels.names import MENTION, known_names
from bot.insights.selection import PLACE_NAMES
from bot.platforms import PLATFORMS, title_of
from bot.records.tables import Channel

_USER_MENTION = "|".join(setup.user_mention for setup in PLATFORMS.values())
_USER = re.compile(rf"(?:{_USER_MENTION})(?!\.?[A-Za-z\d])")  # Not "ann@UNIVERSAL.COM".


def without_ids(text: str) -> str:
    return _USER.sub("@someone", text)


@dataclass(frozen=True)
class Names:
    _mentions: dict[str, str]
    _places: dict[str, str]

    @classmethod
    def read(cls, session: Session) -> Self:
        """Loads the names. Channels that share one are told apart by platform, or else by id."""
        named = session.scalars(select(Channel).where(Channel.name != "")).all()
        anywhere = Counter(channel.name for channel in named)
        on_platform = Counter((channel.name, channel.platform) for channel in named)
        places = {}
        for channel in named:
            id = f" {channel.id}" if on_platform[channel.name, channel.platform] > 1 else ""
            which = f" ({title_of(channel.platform)}{id})" if anywhere[channel.name] > 1 else ""
            places[channel.id] = f"#{channel.name}{which}"
        return cls(known_names(session), places | PLACE_NAMES)

    def place(self, id: str) -> str:
        return self._places.get(id, f"Channel {id}")

    def spell(self, text: str) -> str:
        """Returns the text with channels and groups named, and users' ids hidden."""
        return without_ids(MENTION.sub(lambda id: self._mentions.get(id[0], id[0]), text))
