"""Reads the settings from the environment and `.env`, and says what is wrong with them."""

import difflib
import io
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    SecretStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
)
from pydantic_core import ErrorDetails

from bot.platforms import PLATFORMS
from bot.settings.fields import (
    UNSET,
    AnyCase,
    BaseEnvironment,
    CommaList,
    HttpUrl,
    SettingsError,
    Token,
    checked_url,
)
from bot.settings.network import export_network_settings
from knowledge.config import check_header

ENV_FILE = Path(".env")
_QUOTED_PATH = re.compile(
    r"(?im)^([ \t]*(?:export )?DESKHAND_(?:DOCS|DATA|CONFIG|MODELS_DIR)[ \t]*=[ \t]*)"
    r"([\"'])(.*?)\2(?=[ \t]*(?:#.*(?<!\2))?$)"
)
# What other programs call our settings.
_OTHER_NAMES = {
    "OPENAI_API_BASE": "OPENAI_BASE_URL",
    "OPENAI_KEY": "OPENAI_API_KEY",
    "OPENAI_MODEL": "DESKHAND_MODEL",
    "SEARXNG_URL": "DESKHAND_SEARXNG_URL",
    **{other: ours for setup in PLATFORMS.values() for other, ours in setup.other_names.items()},
}


def is_address(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def site_address(url: str) -> str:
    if "@" in urlsplit(checked_url(url)).netloc:
        raise ValueError("must not hold a password, which citations would show; use a header")
    return url


def docs_location(written: object) -> Path | str | None:
    if written is None:
        return None
    text = str(written)
    return site_address(text) if is_address(text) else Path(os.path.expanduser(text))  # noqa: PTH111


def _header(header: SecretStr) -> SecretStr:
    check_header(header.get_secret_value())
    return header


def _plain_postgres(url: SecretStr) -> SecretStr:
    plain = re.sub(r"^postgres(ql)?(\+\w+)?://", "postgresql://", url.get_secret_value())
    # A Unix socket has no host, so this is looser than the other URLs.
    if plain and not re.match(r"postgresql://([^/]*@)?(\[.+\]|[^:/@?]*)(:\d+)?([/?]|$)", plain):
        raise ValueError(
            "must look like postgresql://USER:PASSWORD@HOST:5432/NAME; leave it unset for SQLite"
        )
    return SecretStr(plain)


def _auto_or_boolean(value: object, read: ValidatorFunctionWrapHandler) -> object:
    try:
        return read(value.lower() if isinstance(value, str) else value)
    except ValidationError:
        raise ValueError("must be true or false, or auto") from None


LocalPath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]  # noqa: PTH111

if TYPE_CHECKING:
    _EveryPlatform = BaseEnvironment
else:
    _EveryPlatform = create_model("Every", __base__=tuple(p.settings for p in PLATFORMS.values()))


class Settings(_EveryPlatform):
    """All settings of the environment: these, and those of each platform's `setup.py`."""

    deskhand_docs: Annotated[Path | str | None, PlainValidator(docs_location)] = None
    """Text is a website's address."""
    deskhand_docs_header: Annotated[Token, AfterValidator(_header)] = UNSET
    deskhand_site_seconds: float = Field(3600, gt=0)
    deskhand_data: LocalPath = Path(".deskhand")
    deskhand_config: LocalPath | None = None
    deskhand_docs_url: HttpUrl = ""
    deskhand_docs_git: SecretStr = UNSET
    deskhand_docs_git_branch: str = ""
    deskhand_docs_git_folder: str = ""
    deskhand_sync_seconds: float = Field(60, gt=0)
    deskhand_chunk_size: int = Field(1000, ge=100, le=8000)
    deskhand_passages: int = Field(5, ge=1, le=20)

    deskhand_models_dir: LocalPath = Field(default_factory=lambda: Path.home() / ".cache/deskhand")
    deskhand_embedder: str = ""
    deskhand_reranker: str = ""
    deskhand_embeddings_url: HttpUrl = ""
    deskhand_embeddings_api_key: Token = UNSET

    openai_api_key: Token = UNSET
    openai_base_url: HttpUrl = ""
    deskhand_model: str = "gpt-5.4-mini"
    deskhand_polish: Annotated[bool | Literal["auto"], WrapValidator(_auto_or_boolean)] = True
    deskhand_advice: bool = True
    deskhand_polish_model: str = ""
    deskhand_vision: bool | None = None
    deskhand_reasoning_effort: Annotated[str, AnyCase] = ""
    deskhand_model_seconds: float = Field(30, gt=0)
    deskhand_turn_seconds: float = Field(90, gt=0)
    deskhand_company: str = ""
    deskhand_tone: str = "friendly, plain and brief"
    deskhand_instructions: str = ""

    deskhand_web: Annotated[Literal["duckduckgo", "searxng", "serper", "off"], AnyCase] = (
        "duckduckgo"
    )
    deskhand_searxng_url: HttpUrl = ""
    serper_api_key: Token = UNSET
    deskhand_web_sites: CommaList = ()

    deskhand_admins: CommaList = ()
    deskhand_questions_per_minute: int = Field(30, ge=1)
    deskhand_daily_tokens: int = Field(20_000_000, ge=0)
    deskhand_daily_spend: float | None = Field(None, ge=0)
    deskhand_input_price: float = Field(0, ge=0)
    deskhand_output_price: float = Field(0, ge=0)
    deskhand_retention_days: int = Field(90, ge=1)
    deskhand_customer_memory: bool = False
    deskhand_catch_up_hours: float = Field(6, ge=0)

    qdrant_url: HttpUrl = ""
    qdrant_api_key: Token = UNSET
    deskhand_collection: str = "deskhand"
    database_url: Annotated[SecretStr, AfterValidator(_plain_postgres)] = UNSET

    deskhand_host: str = "127.0.0.1"
    deskhand_api_token: Token = UNSET
    deskhand_insights_token: Token = UNSET
    deskhand_mcp: Annotated[Literal["off", "token", "public"], AnyCase] = "off"
    deskhand_mcp_token: Token = UNSET
    deskhand_log_format: Annotated[Literal["json", "text"] | None, AnyCase] = None
    deskhand_log_text: bool = False


def check_mcp(settings: Settings) -> None:
    """Raises `SettingsError` if `/mcp` is on and can't be served, or if its token opens more."""
    if settings.deskhand_mcp != "off" and not settings.port:
        raise SettingsError("DESKHAND_MCP needs PORT. Set it, or set DESKHAND_MCP to off.")
    own, api = settings.deskhand_mcp_token, settings.deskhand_api_token
    if settings.deskhand_mcp == "token" and not (own or api):
        raise SettingsError(
            "DESKHAND_MCP=token needs DESKHAND_MCP_TOKEN. Set it, or set DESKHAND_MCP to public "
            "to let anyone search the public docs."
        )
    if own and own in (api, settings.deskhand_insights_token):
        other = "DESKHAND_API_TOKEN" if own == api else "DESKHAND_INSIGHTS_TOKEN"
        raise SettingsError(
            f"DESKHAND_MCP_TOKEN is the same as {other}, so it would open more than /mcp. "
            "Give it a secret of its own."
        )


def read_environment() -> dict[str, str]:
    """Returns every variable that has a value. The real environment wins over `.env`.

    The proxy and certificate settings take effect here, for the whole process.
    """
    from_file = read_env_file()
    export_network_settings(from_file)
    sources = (from_file, os.environ)
    return {name: text.strip() for s in sources for name, text in s.items() if text.strip()}


def read_env_file() -> dict[str, str]:
    if not ENV_FILE.exists() or ENV_FILE.is_dir():  # Some people call their virtualenv .env.
        return {}
    text = _QUOTED_PATH.sub(_keep_backslashes, read_settings_file(ENV_FILE))
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and line.value is None):
            blanks = line.original.string.removesuffix(line.original.string.lstrip()).count("\n")
            raise SettingsError(
                f"{ENV_FILE}, line {line.original.line + blanks}: "
                "write NAME=value, and close any quotes."
            )
    return {name: value or "" for name, value in dotenv_values(stream=io.StringIO(text)).items()}


def _keep_backslashes(line: re.Match[str]) -> str:
    r"""dotenv would read a line break into "C:\new", which is how Windows copies a path."""
    setting, quote, path = line.groups()
    is_escaped = "\\" not in re.sub(r"\\[\\'\"]", "", path)
    return line[0] if is_escaped else setting + quote + path.replace("\\", "\\\\") + quote


def read_settings_file(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SettingsError(f"Can't read {path}: {error.strerror}.") from None


def parse_settings(environment: Mapping[str, str]) -> Settings:
    given = {
        n.lower(): text for n, text in environment.items() if n.lower() in Settings.model_fields
    }
    meant_elsewhere = "OPENAI_API_BASE" in environment and "openai_base_url" not in given
    if meant_elsewhere and "openai_api_key" in given:
        raise SettingsError(
            "OPENAI_API_BASE is not a setting, so the key and customers' messages would go to "
            "OpenAI. Rename it to OPENAI_BASE_URL, or unset it."
        )
    try:
        return Settings.model_validate(given)
    except ValidationError as invalid:
        lines = (f"{str(e['loc'][0]).upper()} {explain(e)}" for e in invalid.errors())
        raise SettingsError("\n".join(lines)) from None


def explain(error: ErrorDetails) -> str:
    """Words an error as the rest of a sentence, without the value, which may be secret."""
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    cause = cause.partition(", unable to")[0].replace("a valid boolean", "true or false") + "."
    if error["type"] == "literal_error":
        cause += did_you_mean(str(error["input"]), re.findall(r"'(\w+)'", error["msg"]))
    return cause


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def mistyped_settings(environment: Mapping[str, str], used: Collection[str] = ()) -> list[str]:
    """Returns a warning for each variable that looks like a setting, unless it is in `used`."""
    known = [name.upper() for name in Settings.model_fields]
    unset = [name for name in known if name not in map(str.upper, environment)]
    warnings = []
    for name in sorted(environment):
        upper = name.upper()
        if upper in known or name in used or upper.startswith("DESKHAND_TEST_"):
            continue
        ours = upper.startswith("DESKHAND_")
        meant = _nearest_of_ours(upper, known) if ours else _near_miss(upper, unset)
        if ours or meant:
            hint = f"Did you mean {meant}?" if meant else "See docs/settings.md."
            warnings.append(f"{name} is not a setting, and is ignored. {hint}")
    return warnings


def _nearest_of_ours(name: str, known: list[str]) -> str:
    # The shared prefix would make every name look like every other.
    stems = {each.removeprefix("DESKHAND_"): each for each in known}
    nearest = difflib.get_close_matches(name.removeprefix("DESKHAND_"), stems, n=1, cutoff=0.5)
    return stems[nearest[0]] if nearest else ""


def _near_miss(name: str, unset: list[str]) -> str:
    """Strict, since the environment is full of other programs' variables."""
    if _OTHER_NAMES.get(name) in unset:
        return _OTHER_NAMES[name]
    nearest = difflib.get_close_matches(name, unset, n=1, cutoff=0.9)
    return nearest[0] if nearest else ""
