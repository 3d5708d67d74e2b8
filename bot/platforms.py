"""The list of chat platforms. Each is a folder of `bot`, whose `setup.py` describes it."""

from importlib import import_module

from bot.settings.platform_setup import PlatformSetup

_FOLDERS = ("slack", "discord")

PLATFORMS: dict[str, PlatformSetup] = {
    name: import_module(f"bot.{name}.setup").SETUP for name in _FOLDERS
}


def title_of(platform: str) -> str:
    """Returns a platform's name as people write it. Records can name one that is not listed."""
    return PLATFORMS[platform].title if platform in PLATFORMS else platform.title()
