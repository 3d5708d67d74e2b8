"""What a chat platform tells the rest of Deskhand about itself, without loading its SDK."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from bot.desk.chat.controls import Menu
from bot.desk.chat.platform import Platform
from bot.settings.fields import BaseEnvironment


@dataclass(frozen=True)
class PlatformSetup:
    title: str
    settings: type[BaseEnvironment]
    """Its fields join `Settings`. The log masks those that are a `SecretStr`."""
    other_names: Mapping[str, str]
    """Other programs' names for its settings, each with ours."""
    group_key: str
    """The key under `[staff]` or `[[accounts]]` that names one of its groups."""
    build: Callable[[Any, str, bool], Platform | None]
    """Takes the settings, that group, and whether it must get events. Gives None if unset, and
    raises `SettingsError` if set in part."""

    channel_id: str
    """The pattern of an id in the settings. The next three are for running text, so stricter."""
    typed_channel_id: str
    place_mention: str
    """A channel after `#` or a group after `@`, as stored text has one that came with no name."""
    user_mention: str
    example_channel: str
    finding_channel_id: str

    asked: Mapping[str, str]
    """The settings that `init` asks for and has flags for, each with how its value must start."""
    steps: str
    """What `init` prints first. `{0}` and so on stand for the creation links."""
    creation_links: Callable[[Menu], list[str]] | None = None

    @property
    def tokens(self) -> list[str]:
        return list(filter(self.settings.is_secret, self.asked))
