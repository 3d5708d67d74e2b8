"""Reads `deskhand.toml`, fills in its variables, and says what is wrong with it."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agent.phrases import Phrases
from bot.settings.environment import did_you_mean, explain, read_environment
from bot.settings.fields import SettingsError
from bot.settings.file import Clash, ConfigFile
from bot.settings.file_tables import Table
from bot.settings.file_values import FINDING_CHANNEL_ID

Where = tuple[int | str, ...]
"""The keys and places that lead to a value."""

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")


def read_config_file(
    path: Path, text: str, environment: Mapping[str, str]
) -> tuple[ConfigFile, set[str]]:
    """Returns the settings in the file's text, and the names of the variables that it reads."""
    try:
        config = ConfigFile.model_validate(_filled_in(tomllib.loads(text), environment, ()))
        Phrases(config.phrases)
    except ValidationError as invalid:
        faults = (blame(path, text, _describe(e), _place_of(e)) for e in invalid.errors()[:20])
        raise SettingsError("\n".join(faults)) from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.{_syntax_hint(text)}") from None
    except ValueError as error:
        where = error.where if isinstance(error, Clash) else ("phrases",)
        raise SettingsError(blame(path, text, str(error), where)) from None
    return config, {name for _, name in _VARIABLE.findall(text)}


def without_variables(fault: str, text: str) -> str:
    """Returns the fault with the values that the text reads from the environment taken out."""
    with suppress(SettingsError):
        environment = read_environment()
        for name in {name for _, name in _VARIABLE.findall(text)} & environment.keys():
            fault = re.sub(rf"(?<!\w){re.escape(environment[name])}(?!\w)", f"${{{name}}}", fault)
    return fault


def blame(path: Path, text: str, cause: str, where: Where) -> str:
    """Words a fault with the line of the key, or of the nearest table that the file has."""
    lines = text.split("\n")

    def depth(count: int) -> int:
        """How many steps of `where` the first lines hold, once their last value is complete."""
        for end in range(count, len(lines) + 1):
            with suppress(tomllib.TOMLDecodeError):
                return _depth_in(tomllib.loads("\n".join(lines[:end])), where)
        return 0

    line = bisect_left(range(len(lines) + 1), depth(len(lines)), key=depth)
    return f"{path}: {cause}" + f" (line {line})" * bool(line)


def _depth_in(value: Any, where: Where) -> int:
    try:
        return 1 + _depth_in(value[where[0]], where[1:])
    except (LookupError, TypeError):
        return 0


def _place_of(error: ErrorDetails) -> Where:
    cause = error.get("ctx", {}).get("error")
    return cause.where if isinstance(cause, Clash) else error["loc"]


def _syntax_hint(text: str) -> str:
    if re.search(r"(?m)^\s*\[channels\.\w+:", text):
        return ' Put the channel in quotes, like [channels."slack:C0123ABCD"].'
    if re.search(r"(?m)^\s*\[channels\.#|^\s*channels?\s*=\s*\[?\s*#", text):
        return f" Name a channel by its id. {FINDING_CHANNEL_ID}"
    return " Text goes in straight quotes, with / between folders."


def _filled_in(value: Any, environment: Mapping[str, str], where: Where) -> Any:
    def variable(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if found[2] not in environment:
            cause = f"{_key(where)} reads {found[0]}: set it in the environment or .env."
            raise Clash(cause, *where)
        return environment[found[2]]

    if isinstance(value, dict):
        return {key: _filled_in(item, environment, (*where, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled_in(item, environment, (*where, n)) for n, item in enumerate(value)]
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value


def _key(where: Where) -> str:
    parts = (f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in where if p != "[key]")
    return "".join(parts).removeprefix(".")


def _describe(error: ErrorDetails) -> str:
    where, kind = error["loc"], error["type"]
    if kind == "extra_forbidden":
        cause = "is not a key." + _right_key(where)
    elif kind == "missing":
        cause = "is missing."
    elif kind == "tuple_type" and len(where) == 1:
        cause = f"must be written [[{where[0]}]], with two brackets, once for each."
    elif kind == "tuple_type":
        cause = 'must be a list, like ["one", "two"].'
    elif kind in ("model_type", "dict_type"):
        cause = "must be a table of keys and values; see examples/deskhand.toml."
    elif kind == "string_pattern_mismatch":
        cause = "must start with a letter, and have at most 48 letters, digits, _ and -."
    else:
        cause = explain(error).replace("String should have at least 1 character", "can't be empty")
    return f"{_key(where)} {cause}".lstrip()


def _right_key(where: Where) -> str:
    written, table = str(where[-1]), _table_of(where[0]) if len(where) > 1 else ConfigFile
    if nearest := did_you_mean(written, table.model_fields):
        return nearest
    if written in ConfigFile.model_fields:
        return " It belongs at the top of the file, above the first [table]."
    return f" Choose from {', '.join(table.model_fields)}."


def _table_of(key: int | str) -> type[Table]:
    annotation = ConfigFile.model_fields[str(key)].annotation
    candidates = (annotation, *get_args(annotation))
    return next(kind for kind in candidates if kind in Table.__subclasses__())
