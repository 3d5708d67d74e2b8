"""Slack's settings, the shapes of its ids, and the steps to set it up."""

from pydantic import SecretStr

from bot.desk.chat.platform import Platform
from bot.settings.fields import UNSET, BaseEnvironment, HttpUrl, SettingsError, Token
from bot.settings.platform_setup import PlatformSetup
from bot.slack.manifest import creation_links

_STEPS = """\
  1. Open this link, pick your workspace and create the app:
     {0}
     Or this one, for Slack's agent pane. It needs a paid plan, and guests can't use the app:
     {1}
  2. Install App > Install to Workspace. The Bot User OAuth Token (xoxb-) is SLACK_BOT_TOKEN.
  3. Basic Information > App-Level Tokens: generate one with the scope connections:write.
     It (xapp-) is SLACK_APP_TOKEN.
  4. Invite the bot to a channel with /invite.
"""


class SlackSettings(BaseEnvironment):
    slack_bot_token: Token = UNSET
    slack_app_token: Token = UNSET
    slack_signing_secret: SecretStr = UNSET
    deskhand_slack_api_url: HttpUrl = "https://slack.com/api/"


def _build(settings: SlackSettings, staff_group: str, listens: bool = True) -> Platform | None:
    has_events = settings.slack_app_token or settings.slack_signing_secret
    if not (settings.slack_bot_token or has_events):
        return None
    if not settings.slack_bot_token:
        raise SettingsError("Slack also needs SLACK_BOT_TOKEN, which starts with xoxb-.")
    if listens and not has_events:
        raise SettingsError(
            "Slack also needs SLACK_APP_TOKEN (xapp-, for Socket Mode), "
            "or SLACK_SIGNING_SECRET and PORT (for HTTP events)."
        )
    if listens and not (settings.slack_app_token or settings.port):
        raise SettingsError(
            "Slack's HTTP events need PORT. Set it, or set SLACK_APP_TOKEN for Socket Mode."
        )
    from bot.slack.platform import SlackPlatform

    return SlackPlatform(settings, staff_group)


SETUP = PlatformSetup(
    title="Slack",
    settings=SlackSettings,
    other_names={"SLACK_TOKEN": "SLACK_BOT_TOKEN"},
    group_key="slack_group",
    build=_build,
    channel_id=r"[A-Z][A-Z0-9_]+",
    typed_channel_id=r"[CG](?=[A-Z]*\d)[A-Z\d]{8,}",
    place_mention=r"(?:#[CG]|@S)[A-Z\d]{8,}(?![A-Za-z\d])",
    # Nine characters, or more with a digit among them, which "@WARNING" has not.
    user_mention=r"@[UW](?:[A-Z]{8}|(?=[A-Z]*\d)[A-Z\d]{8,})",
    example_channel="C0123ABCD",
    finding_channel_id="In Slack it is at the bottom of the channel's details.",
    asked={"SLACK_BOT_TOKEN": "xox", "SLACK_APP_TOKEN": "xapp-"},
    steps=_STEPS,
    creation_links=creation_links,
)
