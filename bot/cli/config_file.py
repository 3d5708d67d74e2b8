"""Writes to `deskhand.toml`."""

from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from bot.cli.failures import WrongCall
from bot.settings.environment import read_settings_file


def with_staff_channel(file: Path, channel: str) -> str:
    """Returns the file's new text, in which the other settings and comments stay as they are."""
    try:
        document = tomlkit.parse(read_settings_file(file) if file.exists() else "")
        document.setdefault("staff", tomlkit.table())["channel"] = channel
    except (TOMLKitError, TypeError) as error:
        raise WrongCall(f"{file} has a mistake, so nothing was written: {error}") from None
    return tomlkit.dumps(document)
