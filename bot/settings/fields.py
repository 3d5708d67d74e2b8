"""The kinds of value that settings take, for Deskhand's own and the platforms'."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

UNSET = SecretStr("")


class SettingsError(Exception):
    """A setting is wrong. The text names it and says what to change."""


class BaseEnvironment(BaseSettings):
    """A group of settings. Each field is its environment variable, in lower case."""

    model_config = SettingsConfigDict(
        env_ignore_empty=True, extra="ignore", frozen=True, allow_inf_nan=False, defer_build=True
    )

    port: int | None = Field(None, ge=1, le=65535)
    """Here because a platform that gets its events over HTTP needs it."""

    @classmethod
    def is_secret(cls, name: str) -> bool:
        field = cls.model_fields.get(name.lower())
        return field is not None and field.annotation is SecretStr


def is_whole_url(url: str, schemes: tuple[str, ...] = ("https", "http")) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in schemes and parts.hostname and parts.port != 0)
    except ValueError:
        return False


def checked_url(url: str, schemes: tuple[str, ...] = ("https", "http")) -> str:
    if url and (" " in url or not is_whole_url(url, schemes)):
        raise ValueError(f"must be a whole URL, such as {schemes[0]}://example.com:8443/path")
    return url


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return tuple(item.strip() for item in value.split(",") if item.strip())
    return value


def _printable(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[ -~]*", token.get_secret_value()):
        raise ValueError(
            "holds a character that no token has, such as a curly quote: copy it again"
        )
    return token


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
HttpUrl = Annotated[str, AfterValidator(checked_url)]
SocketUrl = Annotated[str, AfterValidator(lambda url: checked_url(url, ("wss", "ws")))]
Token = Annotated[SecretStr, AfterValidator(_printable)]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
