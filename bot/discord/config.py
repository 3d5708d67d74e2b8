"""What the Discord adapter is told."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class DiscordConfig:
    token: str = field(repr=False)
    guilds: tuple[str, ...] = ()
    """The ids of the company's own servers."""
    api_url: str = "https://discord.com/api/v10"
    gateway_url: str = "wss://gateway.discord.gg/"
    staff_role: str = ""
    """A role's name in one of `guilds`, or its id in any server."""
