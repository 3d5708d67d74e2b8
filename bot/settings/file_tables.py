"""Each table of `deskhand.toml`, with the checks that need nothing but that table."""

import re
from dataclasses import fields
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    create_model,
    model_validator,
)

from bot.desk.hours import Shift
from bot.desk.trackers.tracker import TrackerConfig, open_tracker
from bot.platforms import PLATFORMS
from bot.settings.environment import did_you_mean, site_address
from bot.settings.fields import AnyCase, HttpUrl
from bot.settings.file_values import (
    AnyMode,
    ChannelId,
    ChannelPlace,
    DocsPath,
    HeaderName,
    HeaderValue,
    NameOrId,
    Text,
    ToolName,
    account_name,
    header_value,
    user_id,
)
from knowledge.config import may_hold_token
from knowledge.sources.kinds import holds_threads, kind_named

_SQL_PARAMETER = re.compile(r"(?<![:\w\\]):(\w+)(?![:\w])")


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Audience:
    """The keys that say who may have a source or a tool."""

    channels: tuple[ChannelId, ...] | None = None
    public: bool | None = None

    @property
    def has_audience(self) -> bool:
        return bool(self.public) or self.channels is not None

    def check_audience(self, why_needed: str) -> None:
        """Raises if they conflict, or if neither is set and there is a reason `why_needed`."""
        if self.public and self.channels is not None:
            raise ValueError("has both channels and public = true: keep one")
        if not self.has_audience and (why_needed or self.public is False):
            raise ValueError(
                f"{why_needed or 'is not public'}, so say who may have it: "
                'channels = ["slack:C0123ABCD"], or public = true for everyone'
            )


class ChannelTable(Table):
    mode: AnyMode | None = None
    paths: tuple[DocsPath, ...] = ()
    web: bool = True
    tone: str = ""
    keep_solved: bool = False


class PrivateTable(Table):
    path: DocsPath
    channels: tuple[ChannelId, ...] = ()
    may_be_empty: bool = False


class SourceTable(Table, Audience):
    """One `[[sources]]` entry. Any further key is an option of its kind."""

    model_config = ConfigDict(extra="allow")

    name: ToolName
    kind: Annotated[str, AnyCase]
    location: Text = Field(repr=False)
    seconds: float | None = Field(None, gt=0)
    url: HttpUrl = ""

    @property
    def options(self) -> dict[str, Any]:
        options = TypeAdapter(kind_named(self.kind).Options).validate_python(self.model_extra)
        return dict(vars(options))

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        kind = kind_named(self.kind)
        keys = [*SourceTable.model_fields, *(key.name for key in fields(kind.Options))]
        for key in self.model_extra or ():
            if key not in keys:
                hint = did_you_mean(key, keys).rstrip("?") or f" Choose from {', '.join(keys)}"
                raise ValueError(f"has {key}, which is no key of a {self.kind} source.{hint}")
        if getattr(kind, "LOCATION", "") == "address":
            try:
                site_address(self.location)
            except ValueError as error:
                raise ValueError(f"has a location that {error}") from None
        options = kind.Options(**self.options)
        if holds_threads(self.kind):
            self.check_audience(f"({self.name}) holds people's conversations")
        else:
            signs_in = options.signs_in(self.location)
            self.check_audience(f"({self.name}) is read with a login" if signs_in else "")
        return self


class StaffTable(Table):
    channel: ChannelPlace | None = None
    ping: bool = False


class AccountTable(Table):
    name: Annotated[str, AfterValidator(account_name)]
    channels: tuple[ChannelPlace, ...] = ()
    path: DocsPath = ""
    may_be_empty: bool = False
    priority: Annotated[Literal["normal", "high", "urgent"], AnyCase] = "normal"
    owner: Annotated[NameOrId, AfterValidator(user_id)] = ""
    guidance: str = Field("", max_length=2000)
    reply_minutes: float | None = Field(None, gt=0, le=100_000)
    shared_memory: bool = False

    @model_validator(mode="after")
    def _has_people(self) -> Self:
        if not (self.channels or any(groups_in(self).values())):
            raise ValueError('needs channels, like ["slack:C0123ABCD"], or a discord_role')
        return self


def groups_in(table: StaffTable | AccountTable) -> dict[str, str]:
    """Returns the user group or role that the table names on each platform."""
    return {name: dict(table)[setup.group_key] for name, setup in PLATFORMS.items()}


if not TYPE_CHECKING:  # Each platform adds the key that names one of its groups.
    _groups = {setup.group_key: (NameOrId, "") for setup in PLATFORMS.values()}
    StaffTable = create_model("StaffTable", __base__=(StaffTable, Table), **_groups)
    AccountTable = create_model("AccountTable", __base__=(AccountTable, Table), **_groups)


class TrackerTable(Table):
    kind: Annotated[Literal["github", "linear", "jira"], AnyCase]
    location: HttpUrl
    token: Annotated[Text, AfterValidator(header_value)] = Field(repr=False)
    email: str = ""
    api_url: HttpUrl = ""
    bug_label: str = ""
    request_label: str = ""
    seconds: float = Field(300, gt=0, le=86_400)

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        open_tracker(TrackerConfig(**dict(self)))
        return self


class HandoffTable(Table):
    contact: str = ""
    topics: tuple[Text, ...] = ()
    webhook: HttpUrl = Field("", repr=False)
    webhook_events: tuple[Annotated[Literal["claimed", "replied", "resolved"], AnyCase], ...] = ()
    reminder_minutes: float = Field(30, gt=0)
    unanswered_minutes: float = Field(15, gt=0, le=525_600)


class HoursTable(Table):
    timezone: ZoneInfo
    open: tuple[Annotated[Shift, PlainValidator(Shift.parse)], ...] = Field(min_length=1)
    holidays: tuple[date, ...] = ()


class RouteTable(Table):
    topics: tuple[Text, ...] = Field(min_length=1)
    channel: ChannelPlace | None = None
    group: NameOrId = ""

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if not (self.channel or self.group):
            raise ValueError("needs a channel, a group or both")
        return self


class LookupTable(Table, Audience):
    name: ToolName
    description: Text
    database: Text = Field(repr=False)
    query: Text
    parameters: dict[str, str] = {}
    asker_parameter: str = ""
    account_parameter: str = ""
    rows: int = Field(20, ge=1)
    seconds: float = Field(5, gt=0)

    @model_validator(mode="after")
    def _asker_is_bound(self) -> Self:
        # Either slip would let one customer read another's rows.
        for key, name in _bound_parameters(self).items():
            if name not in _SQL_PARAMETER.findall(self.query):
                raise ValueError(f"has the {key} {name}, but no :{name} in its query")
        unbound = f"({self.name}) has no asker_parameter and gives any row to whoever asks"
        self.check_audience("" if _bound_parameters(self) else unbound)
        return self


class McpTable(Table, Audience):
    name: ToolName
    allow: tuple[Text, ...]
    command: tuple[str, ...] = ()
    env: dict[str, str] = Field({}, repr=False)
    url: HttpUrl = ""
    headers: dict[str, str] = Field({}, repr=False)
    seconds: float = Field(10, gt=0)

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either a command or a url")
        signs_in = self.allow and (self.headers or may_hold_token(self.url))
        self.check_audience(f"({self.name}) is called with a login" if signs_in else "")
        return self


class ActionTable(Table):
    name: ToolName
    description: Text
    url: HttpUrl = Field("", repr=False)
    headers: dict[HeaderName, HeaderValue] = Field({}, repr=False)
    server: str = ""
    parameters: dict[str, str] = {}
    asker_parameter: str = ""
    account_parameter: str = ""
    group: NameOrId = ""
    channels: tuple[ChannelId, ...] | None = None
    seconds: float = Field(10, gt=0, le=600)
    expire_minutes: float = Field(1440, gt=0, le=525_600)

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if bool(self.url) == bool(self.server):
            raise ValueError("needs either a url, or the name of an MCP server as its server")
        if self.server and (self.parameters or self.headers):
            raise ValueError("is an MCP tool, so its server gives its parameters and headers")
        _bound_parameters(self)
        named = {name.casefold() for name in self.headers}
        if "idempotency-key" in named:
            raise ValueError("can't set Idempotency-Key, which is each proposal's own id")
        if "authorization" in named and "@" in urlsplit(self.url).netloc:
            raise ValueError("has a login both in its url and in its headers: keep one")
        return self


def _bound_parameters(tool: LookupTable | ActionTable) -> dict[str, str]:
    """The parameters that the desk fills in, by their keys. Raises if one has two fillers."""
    named = {"asker_parameter": tool.asker_parameter, "account_parameter": tool.account_parameter}
    bound = {key: name for key, name in named.items() if name}
    for key, name in bound.items():
        if name in tool.parameters:
            raise ValueError(f"has {name} both as {key} and in parameters: keep one")
    if len(set(bound.values())) < len(bound):
        raise ValueError("has one name for asker_parameter and account_parameter")
    return bound
