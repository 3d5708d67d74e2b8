"""Puts names in place of ids, and keeps users' ids out of reports."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.desk.channels.names import MENTION, known_names
from bot.insights.selection import PLACE_NAMES
from bot.records.tables import Channel

# Slack's ids start with U or W and have nine characters, or more with a digit among them.
# Discord's are numbers. "@WARNING" and "ann@UNIVERSAL.COM" are neither.
_USER = re.compile(r"@(?:[UW](?:[A-Z]{8}|(?=[A-Z]*\d)[A-Z\d]{8,})|\d{15,})(?!\.?[A-Za-z\d])")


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
            which = f" ({channel.platform.title()}{id})" if anywhere[channel.name] > 1 else ""
            places[channel.id] = f"#{channel.name}{which}"
        return cls(known_names(session), places | PLACE_NAMES)

    def place(self, id: str) -> str:
        return self._places.get(id, f"Channel {id}")

    def spell(self, text: str) -> str:
        """Returns the text with channels and groups named, and users' ids hidden."""
        return without_ids(MENTION.sub(lambda id: self._mentions.get(id[0], id[0]), text))
