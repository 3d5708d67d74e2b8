"""Writes `.env`."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from dotenv.parser import parse_stream

from bot.cli.failures import WrongCall
from bot.settings.environment import ENV_FILE, read_settings_file

_HEADING = "# Deskhand's settings. This file holds secrets: keep it out of git.\n"


def update_env_file(values: Mapping[str, str]) -> None:
    """Sets those values and keeps the other lines. Only its owner can ever read the file."""
    if ENV_FILE.is_dir():
        raise WrongCall(f"{ENV_FILE} is a folder. Rename it, or run this somewhere else.")
    old = read_settings_file(ENV_FILE) if ENV_FILE.exists() else _HEADING
    lines = parse_stream(io.StringIO(old))
    kept = "".join(line.original.string for line in lines if line.key not in values)
    added = "".join(f"{name}={_quoted(text)}\n" for name, text in values.items())
    target = ENV_FILE.resolve()
    with TemporaryDirectory(prefix=".env-", dir=target.parent) as scratch:
        unfinished = Path(scratch, "env")
        unfinished.touch(mode=0o600)
        unfinished.write_text(f"{kept.rstrip()}\n{added}".lstrip(), encoding="utf-8")
        unfinished.replace(target)


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w./:,@+=-]*", text):
        return text
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
