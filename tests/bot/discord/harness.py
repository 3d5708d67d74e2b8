"""Runs the adapter in front of a desk."""

import asyncio
from contextlib import asynccontextmanager, suppress

from bot.discord.platform import DiscordPlatform
from bot.settings.environment import parse_settings
from tests.bot.recording_desk import until


def config_for(fake, staff_role="support", **changes):
    """The adapter's arguments, with these changes to its environment."""
    return parse_settings(
        fake.env() | {"DESKHAND_DISCORD_GUILDS": fake.guild} | changes
    ), staff_role


@asynccontextmanager
async def opened(config):
    platform = DiscordPlatform(*config)
    try:
        yield platform
    finally:
        await platform.close()


@asynccontextmanager
async def running(config, desk):
    async with opened(config) as platform:
        await platform.log_in()
        desk.listening = asyncio.create_task(platform.listen(desk.desk_events))
        try:
            await until(lambda: platform.online)
            yield platform
        finally:
            desk.listening.cancel()
            with suppress(asyncio.CancelledError):
                await desk.listening
