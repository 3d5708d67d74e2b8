"""The settings of an agent, its model, its web search and its tools."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class ModelConfig:
    name: str
    api_key: str = field(default="", repr=False)
    base_url: str = ""
    """Empty for OpenAI itself."""
    polish_name: str = ""
    """Empty to polish with the same model."""
    vision: bool = False
    seconds: float = 30.0
    """The time-out of one call."""
    reasoning_effort: str = ""
    """Empty for the model's own."""


@dataclass(frozen=True)
class WebConfig:
    engine: Literal["duckduckgo", "searxng", "serper"]
    searxng_url: str = ""
    serper_key: str = field(default="", repr=False)
    sites: tuple[str, ...] = ()
    """The only sites whose pages may be used; empty for any."""
    seconds: float = 8.0


@dataclass(frozen=True)
class SqlLookup:
    name: str
    description: str
    database: str = field(repr=False)
    """An SQLAlchemy URL."""
    query: str
    """With `:named` parameters."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """Those that the model fills in, each with its description."""
    asker_parameter: str = ""
    """The one bound to the asker's platform id."""
    account_parameter: str = ""
    """The one bound to the name of the channel's account."""
    rows: int = 20
    seconds: float = 5.0


@dataclass(frozen=True)
class McpServer:
    name: str
    allow: tuple[str, ...]
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    seconds: float = 10.0


@dataclass(frozen=True)
class ActionConfig:
    name: str
    description: str
    url: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    server: str = ""
    """In place of a `url`: the MCP server whose tool has this name."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    asker_parameter: str = ""
    account_parameter: str = ""
    group: str = ""
    """Of staff, those who may decide."""
    channels: tuple[str, ...] | None = None
    seconds: float = 10.0
    expire_minutes: float = 1440.0


@dataclass(frozen=True)
class AgentConfig:
    company: str = ""
    tone: str = "friendly, plain and brief"
    instructions: str = ""
    contact: str = ""
    advice: bool = True
    """Whether a reply may hold what the model knows or works out by itself."""
    passages: int = 5
    polish: bool | Literal["auto"] = True
    """Whether a draft is reviewed; `auto` if code doubts something in it."""
    turn_seconds: float = 90.0
    model: ModelConfig | None = None
    web: WebConfig | None = None
    lookups: tuple[SqlLookup, ...] = ()
    mcp_servers: tuple[McpServer, ...] = ()
    actions: tuple[ActionConfig, ...] = ()
    account_guidance: Mapping[str, str] = field(default_factory=dict)
    """What staff want the model to know or do, by account."""
