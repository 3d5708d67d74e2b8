"""Settings from the environment and `.env`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class SettingsError(Exception):
    """The text names the setting and says what to change."""


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return tuple(item.strip() for item in value.split(",") if item.strip())
    return value


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
_UNSET = SecretStr("")


class Settings(BaseSettings):
    """Each field is its environment variable, in lower case."""

    model_config = SettingsConfigDict(
        env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    deskhand_docs: Path | None = None
    deskhand_data: Path = Path(".deskhand")
    deskhand_config: Path | None = None
    deskhand_docs_url: str = ""
    deskhand_docs_git: SecretStr = _UNSET
    deskhand_docs_git_branch: str = ""
    deskhand_docs_git_folder: str = ""
    deskhand_sync_seconds: float = Field(60, gt=0)
    deskhand_chunk_size: int = Field(1000, ge=100, le=8000)
    deskhand_passages: int = Field(5, ge=1, le=20)

    deskhand_models_dir: Path = Field(default_factory=lambda: Path.home() / ".cache/deskhand")
    deskhand_embedder: str = ""
    deskhand_reranker: str = ""
    deskhand_embeddings_url: str = ""
    deskhand_embeddings_api_key: SecretStr = _UNSET

    openai_api_key: SecretStr = _UNSET
    openai_base_url: str = ""
    deskhand_model: str = "gpt-5.4-mini"
    deskhand_polish: bool = True
    deskhand_polish_model: str = ""
    deskhand_vision: bool | None = None
    deskhand_model_seconds: float = Field(30, gt=0)
    deskhand_turn_seconds: float = Field(90, gt=0)
    deskhand_company: str = ""
    deskhand_tone: str = "friendly, plain and brief"
    deskhand_instructions: str = ""

    deskhand_web: Literal["duckduckgo", "searxng", "serper", "off"] = "duckduckgo"
    deskhand_searxng_url: str = ""
    serper_api_key: SecretStr = _UNSET
    deskhand_web_sites: CommaList = ()

    slack_bot_token: SecretStr = _UNSET
    slack_app_token: SecretStr = _UNSET
    slack_signing_secret: SecretStr = _UNSET
    deskhand_slack_api_url: str = "https://slack.com/api/"
    discord_token: SecretStr = _UNSET
    deskhand_discord_guilds: CommaList = ()
    deskhand_discord_api_url: str = "https://discord.com/api/v10"
    deskhand_discord_gateway_url: str = "wss://gateway.discord.gg/"
    deskhand_admins: CommaList = ()

    deskhand_questions_per_minute: int = Field(30, ge=1)
    deskhand_daily_tokens: int = Field(20_000_000, ge=0)
    deskhand_daily_spend: float | None = Field(None, ge=0)
    deskhand_input_price: float = Field(0, ge=0)
    deskhand_output_price: float = Field(0, ge=0)
    deskhand_retention_days: int = Field(90, ge=1)
    deskhand_catch_up_hours: float = Field(6, ge=0)

    qdrant_url: str = ""
    qdrant_api_key: SecretStr = _UNSET
    deskhand_collection: str = "deskhand"
    database_url: SecretStr = _UNSET

    port: int | None = Field(None, ge=1, le=65535)
    deskhand_host: str = "127.0.0.1"
    deskhand_api_token: SecretStr = _UNSET
    deskhand_insights_token: SecretStr = _UNSET
    deskhand_log_format: Literal["json", "text"] | None = None
    deskhand_log_text: bool = False
