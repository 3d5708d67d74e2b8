"""`deskhand init`: writes `.env` from a few answers or flags."""

import os
import sys
from contextlib import suppress
from getpass import getpass
from inspect import Parameter, Signature, signature
from pathlib import Path
from textwrap import fill, indent
from typing import Annotated, Literal

import typer

from bot.cli.config_file import with_staff_channel
from bot.cli.console import show_result, tell
from bot.cli.env_file import update_env_file
from bot.cli.failures import WrongCall, as_wrong_call
from bot.cli.options import Docs, Json
from bot.platforms import PLATFORMS
from bot.settings.environment import ENV_FILE, Settings, parse_settings, read_env_file
from bot.settings.fields import SettingsError
from bot.settings.file_values import FINDING_CHANNEL_ID, channel_place

_CHOICES = (*PLATFORMS, "both", "none")
Choice = Literal[_CHOICES]  # type: ignore[valid-type]

_STAFF_STEPS = (
    "Hand-offs and urgent messages go to a private channel of your staff. Without one, Deskhand "
    f"can't call a person. Make one, add the bot to it, and copy its id. {FINDING_CHANNEL_ID}"
)
_STAFF_CHANNEL = "staff.channel"
_CONFIG = "DESKHAND_CONFIG"
_MODEL_SETTINGS = ("DESKHAND_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY")
_STARTS = {name: start for setup in PLATFORMS.values() for name, start in setup.asked.items()}
_FLAGS = {
    name.removeprefix("DESKHAND_").removeprefix("OPENAI_").lower(): name
    for name in ("DESKHAND_COMPANY", *_MODEL_SETTINGS, *_STARTS)
}


def init_command(
    docs: Docs = None,
    platform: Annotated[
        Choice | None, typer.Option(case_sensitive=False, help="Whose set-up steps to print.")
    ] = None,
    staff_channel: Annotated[
        str, typer.Option(metavar="ID", help="Sets staff.channel in deskhand.toml.")
    ] = "",
    as_json: Json = False,
    **given: str,
) -> None:
    before = read_env_file()
    flags = {name: given[flag] for flag, name in _FLAGS.items()}
    flags = {"DESKHAND_DOCS": docs or "", **flags, _STAFF_CHANNEL: staff_channel}
    if platform or any(flags.values()):
        values = {name: _checked(name, text) for name, text in flags.items() if text}
        platforms = _platforms(platform or "none")
        if not ("DESKHAND_DOCS" in values or _has_docs(before)):
            raise WrongCall("Say where the docs are, with --docs DIR or --docs ADDRESS.")
        for name in platforms:
            tell(_steps(name))
    else:
        try:
            values, platforms = _interview(before)
        except EOFError:
            raise WrongCall(
                "The answers ended early, so nothing was written. Flags need no answers."
            ) from None
    wanted = [setting for name in platforms for setting in PLATFORMS[name].asked]
    missing = [name for name in wanted if not (values.get(name) or before.get(name))]
    config_file = Path(
        os.environ.get(_CONFIG) or before.get(_CONFIG) or "deskhand.toml"
    ).expanduser()
    channel = values.get(_STAFF_CHANNEL)
    config = channel and with_staff_channel(config_file, channel)
    update_env_file(
        {n: t for n, t in values.items() if n != _STAFF_CHANNEL} | dict.fromkeys(missing, "")
    )
    if config:
        config_file.write_text(config, encoding="utf-8")
    written = f"{ENV_FILE} and {config_file}" if config else ENV_FILE
    fill_in = f" Fill in {', '.join(missing)}." if missing else ""
    then = "serve" if platforms else "chat"
    show_result(
        as_json,
        {
            "file": str(ENV_FILE),
            "set": [name for name in values if values[name]],
            "missing": missing,
        },
        f"Wrote {written}.{fill_in}\nNext: `deskhand doctor`, then `deskhand {then}`.",
    )


def _flag(flag: str, setting: str) -> Parameter:
    option = Annotated[str, typer.Option(help=f"Sets {setting}.")]
    return Parameter(flag, Parameter.KEYWORD_ONLY, default="", annotation=option)


# Typer reads a command's options from its signature, so there the flags replace `**given`.
*_FIXED, _ = signature(init_command).parameters.values()
vars(init_command)["__signature__"] = Signature([*_FIXED, *map(_flag, _FLAGS, _FLAGS.values())])


def _has_docs(values: dict[str, str]) -> bool:
    return bool(values.get("DESKHAND_DOCS") or values.get("DESKHAND_DOCS_GIT"))


def _platforms(choice: str) -> list[str]:
    return [name for name in PLATFORMS if choice in (name, "both")]


def _steps(platform: str) -> str:
    setup, links = PLATFORMS[platform], []
    if setup.creation_links:
        from bot.desk.desk import MENU

        links = setup.creation_links(MENU)
    return f"{setup.title}\n{setup.steps.format(*links)}"


def _checked(name: str, text: str) -> str:
    text = text.strip()
    if name == _STAFF_CHANNEL:
        with as_wrong_call("The staff channel {}."):
            place = channel_place(text)
        return f"{place.platform}:{place.channel}"
    settings = parse_settings({name: text})
    if isinstance(settings.deskhand_docs, Path) and not settings.deskhand_docs.is_dir():
        raise WrongCall(f"There is no folder {text}.")
    if not text.startswith(prefix := _STARTS.get(name, "")):
        raise WrongCall(f"{name} starts with {prefix}. Are the two tokens swapped?")
    return text


def _interview(before: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    values: dict[str, str] = {}

    def ask(name: str, question: str) -> None:
        secret = Settings.is_secret(name)
        kept = f" [{'keep' if secret else before[name]}]" if before.get(name) else ""
        while text := _read_answer(question + kept, secret):
            try:
                values[name] = _checked(name, text)
                return
            except (WrongCall, SettingsError) as error:
                tell(str(error))

    ask("DESKHAND_DOCS", "Docs folder or website address")
    while not _has_docs(before | values):
        ask("DESKHAND_DOCS", "Deskhand needs a folder or a website to answer from")
    platforms = _platforms(_choose("Platform", _CHOICES))
    for platform in platforms:
        tell("\n" + _steps(platform))
        for name in PLATFORMS[platform].asked:
            ask(name, f"{name} (Enter to leave for later)")
    model = _choose("Chat model; without one, answers quote the docs", ("openai", "other", "none"))
    # Either way, the key and customers' words would go to an endpoint that wasn't chosen.
    if model == "other":
        ask("OPENAI_BASE_URL", "Its OpenAI-compatible URL, such as http://localhost:11434/v1")
        while not (before | values).get("OPENAI_BASE_URL"):
            ask("OPENAI_BASE_URL", "Without a URL, Deskhand would call OpenAI. Its URL")
    elif model == "openai" and before.get("OPENAI_BASE_URL"):
        values |= dict.fromkeys(_MODEL_SETTINGS, "")
        before = before | values
    if model != "none":
        ask("OPENAI_API_KEY", "API key")
        ask("DESKHAND_MODEL", "Model name" + (" (Enter for the default)" * (model == "openai")))
    if platforms:
        tell(f"\nStaff channel\n{indent(fill(_STAFF_STEPS, 96), '  ')}\n")
        # Last, and optional, so that a script's answers may end before it.
        with suppress(EOFError):
            ask(_STAFF_CHANNEL, "The staff channel's id (Enter to leave as it is)")
    return values, platforms


def _choose(question: str, choices: tuple[str, ...]) -> str:
    while True:
        answer = _read_answer(f"{question} ({', '.join(choices)}) [none]").lower() or "none"
        if answer in choices:
            return answer


def _read_answer(question: str, secret: bool = False) -> str:
    if secret and sys.stdin.isatty():
        return getpass(f"{question}: ").strip()
    tell(f"{question}: ", end="")
    if not (line := sys.stdin.readline()):
        tell()
        raise EOFError
    return line.strip()
