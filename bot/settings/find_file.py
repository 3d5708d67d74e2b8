"""Finds `deskhand.toml`, and refuses to start beside a file that was meant to be it."""

import os
import re
from pathlib import Path

from bot.settings.environment import Settings, read_settings_file
from bot.settings.fields import SettingsError

CONFIG_FILE = Path("deskhand.toml")
_MISNAMED = re.compile(
    r"(?i)[. ]?deskhand(?: ?\(\d+\)| - copy)?\.(?:t[oml]{2,3}|ya?ml|txt)(?:\.(?:txt|rtf|toml))? ?"
)


def config_path(settings: Settings) -> Path:
    return settings.deskhand_config or CONFIG_FILE


def read_config_text(settings: Settings) -> str | None:
    """Returns the file's text, or None if there is no such file. Raises `SettingsError`."""
    if settings.deskhand_config or os.path.lexists(CONFIG_FILE):
        return read_settings_file(config_path(settings))
    _refuse_misnamed_config(settings)
    return None


def _refuse_misnamed_config(settings: Settings) -> None:
    """Raises for a misnamed or misplaced file, since ignoring it would publish private paths."""
    strays = [file for file in Path().glob("*") if _MISNAMED.fullmatch(file.name)]
    docs = settings.deskhand_docs
    if isinstance(docs, Path) and os.path.exists(docs / CONFIG_FILE):  # noqa: PTH110
        strays.append(docs / CONFIG_FILE)
    if stray := next(filter(Path.is_file, sorted(strays)), None):
        raise SettingsError(
            f"{stray} looks like the settings file, which is only read as ./{CONFIG_FILE}. "
            "Its private rules would be ignored. Move it there, set DESKHAND_CONFIG, or remove it."
        )
