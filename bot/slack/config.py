"""What the Slack adapter needs to know."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class SlackConfig:
    bot_token: str = field(repr=False)
    app_token: str = field(default="", repr=False)
    """Turns Socket Mode on. Without it, events come over HTTP."""
    signing_secret: str = field(default="", repr=False)
    api_url: str = "https://slack.com/api/"
    staff_group: str = ""
    """A user group's id or handle."""
