"""Discord's settings, the shapes of its ids, and the steps to set it up."""

from typing import Annotated

from pydantic import AfterValidator

from bot.desk.chat.platform import Platform
from bot.settings.fields import (
    UNSET,
    BaseEnvironment,
    CommaList,
    HttpUrl,
    SettingsError,
    SocketUrl,
    Token,
)
from bot.settings.platform_setup import PlatformSetup

_STEPS = """\
  1. Create an application at https://discord.com/developers/applications.
  2. Bot > Privileged Gateway Intents: turn on Message Content Intent.
     Set Installation > Install Link to None, then turn off Bot > Public Bot, or anyone can
     invite it and ask questions at your cost.
  3. Bot > Reset Token. The token is DISCORD_TOKEN.
  4. In Discord, turn on Settings > Advanced > Developer Mode, right-click your server and choose
     Copy Server ID. It is DESKHAND_DISCORD_GUILDS.
  5. With both set, `deskhand doctor` prints the link that invites the bot to your server.
"""


def _numbers(ids: tuple[str, ...]) -> tuple[str, ...]:
    if not all(each.isdecimal() for each in ids):
        raise ValueError(
            "must list server ids, which are numbers: turn on Developer Mode in Discord, "
            "right-click the server and choose Copy Server ID"
        )
    return ids


class DiscordSettings(BaseEnvironment):
    discord_token: Token = UNSET
    deskhand_discord_guilds: Annotated[CommaList, AfterValidator(_numbers)] = ()
    deskhand_discord_api_url: HttpUrl = "https://discord.com/api/v10"
    deskhand_discord_gateway_url: SocketUrl = "wss://gateway.discord.gg/"


def _build(settings: DiscordSettings, staff_role: str, listens: bool = True) -> Platform | None:
    if not settings.discord_token:
        if settings.deskhand_discord_guilds:
            raise SettingsError("DESKHAND_DISCORD_GUILDS is set, but DISCORD_TOKEN is missing.")
        return None
    from bot.discord.platform import DiscordPlatform

    return DiscordPlatform(settings, staff_role)


SETUP = PlatformSetup(
    title="Discord",
    settings=DiscordSettings,
    other_names={"DISCORD_BOT_TOKEN": "DISCORD_TOKEN"},
    group_key="discord_role",
    build=_build,
    channel_id=r"[0-9]+",
    typed_channel_id=r"\d{15,}",
    place_mention=r"#\d{15,}",
    user_mention=r"@\d{15,}",
    example_channel="1234567890",
    finding_channel_id=(
        "In Discord, turn on Developer Mode, right-click the channel and choose Copy Channel ID."
    ),
    asked={"DISCORD_TOKEN": "", "DESKHAND_DISCORD_GUILDS": ""},
    steps=_STEPS,
)
