"""What `deskhand.toml` may hold. It decides who sees what, so anything unknown is an error."""

from typing import Annotated, Any, Self

from pydantic import (
    Field,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from bot.desk.policy import FIRST_QUESTION_CHARACTERS, FIRST_QUESTIONS, solved_source
from bot.platforms import PLATFORMS
from bot.settings.file_tables import (
    AccountTable,
    ActionTable,
    ChannelTable,
    HandoffTable,
    HoursTable,
    LookupTable,
    McpTable,
    PrivateTable,
    RouteTable,
    SourceTable,
    StaffTable,
    Table,
    TrackerTable,
    groups_in,
)
from bot.settings.file_values import (
    AnyMode,
    ChannelPlace,
    DocsPath,
    Text,
    TriageLabel,
)

_Question = Annotated[Text, Field(max_length=FIRST_QUESTION_CHARACTERS)]
_FirstQuestions = Annotated[tuple[_Question, ...], Field(max_length=FIRST_QUESTIONS)]


class Clash(ValueError):
    """A fault that shows only beside the rest of the file, with the key that it is blamed on."""

    def __init__(self, cause: str, *where: int | str) -> None:
        super().__init__(cause)
        self.where = where


class ConfigFile(Table):
    default_mode: AnyMode = "mention"
    dm_mode: AnyMode | None = None
    first_questions: _FirstQuestions | None = None
    channels: dict[ChannelPlace, ChannelTable] = Field({})
    sources: tuple[SourceTable, ...] = ()
    private: tuple[PrivateTable, ...] = ()
    accounts: tuple[AccountTable, ...] = ()
    released: tuple[DocsPath, ...] = ()
    staff: StaffTable = Field(default_factory=StaffTable)
    handoff: HandoffTable = Field(default_factory=HandoffTable)
    examples: dict[TriageLabel, Annotated[tuple[Text, ...], Field(max_length=200)]] = Field({})
    hours: HoursTable | None = None
    routes: tuple[RouteTable, ...] = ()
    lookups: tuple[LookupTable, ...] = ()
    mcp_servers: tuple[McpTable, ...] = ()
    actions: tuple[ActionTable, ...] = ()
    tracker: TrackerTable | None = None
    phrases: dict[str, dict[str, Text]] = Field({})

    @property
    def tools(self) -> tuple[LookupTable | McpTable, ...]:
        return (*self.lookups, *self.mcp_servers)

    @property
    def solved_sources(self) -> dict[str, str]:
        """The sources that keep solved threads, each with its channel."""
        keeping = (place.channel for place, rule in self.channels.items() if rule.keep_solved)
        return {solved_source(channel): channel for channel in keeping}

    @field_validator("channels", mode="wrap")
    @classmethod
    def _each_channel_once(cls, written: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        if len(channels := validate(written)) < len(written):
            raise ValueError("names one channel twice, with and without its platform: keep one")
        return channels

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if not self.staff.channel:
            self._needs_no_staff()
        names = [name.lower() for name in (*(s.name for s in self.sources), *self.solved_sources)]
        for number, name in enumerate(names[: len(self.sources)]):
            if name in names[:number] or name in names[len(self.sources) :]:
                raise Clash(f"two sources are named {name}: rename one", "sources", number)
        for number, action in enumerate(self.actions):
            if action.server not in ("", *(server.name for server in self.mcp_servers)):
                cause = f"the action {action.name} names no [[mcp_servers]]: {action.server}"
                raise Clash(cause, "actions", number, "server")
        names = []
        for key in ("lookups", "mcp_servers", "actions"):
            for number, tool in enumerate(getattr(self, key)):
                if tool.name in names:
                    cause = f"two lookups, MCP servers or actions are named {tool.name}: rename one"
                    raise Clash(cause, key, number)
                names.append(tool.name)
        self._accounts_share_nothing()
        return self

    def _needs_no_staff(self) -> None:
        drafts = "draft mode sends answers to staff, so it needs staff.channel"
        for key in ("default_mode", "dm_mode"):
            if getattr(self, key) == "draft":
                raise Clash(drafts, key)
        if any(rule.mode == "draft" for rule in self.channels.values()):
            raise Clash(drafts, "channels")
        for key, cause in {
            "routes": "routes need staff.channel, for the hand-offs that fit none of them",
            "actions": "staff approve actions on a card, so actions need staff.channel",
            "tracker": "staff file issues from a card, so a tracker needs staff.channel",
        }.items():
            if getattr(self, key):
                raise Clash(cause, key)

    def _accounts_share_nothing(self) -> None:
        """Refuses a name, path, channel or group that two accounts, or one and staff, share.

        An entry that was copied and half changed would show one company another's terms.
        """
        of_staff = filter(None, (self.staff.channel, *(route.channel for route in self.routes)))
        taken = {("channels", place.channel.casefold()): "staff" for place in of_staff}
        for number, account in enumerate(self.accounts):
            values = [("name", account.name), ("path", account.path)]
            values += [("channels", place.channel) for place in dict.fromkeys(account.channels)]
            values += [(PLATFORMS[on].group_key, it) for on, it in groups_in(account).items()]
            for key, value in values:
                if value and (other := taken.get((key, value.casefold()))):
                    cause = f"the account {account.name} shares {value} with {other}"
                    raise Clash(f"{cause}: give each its own {key}", "accounts", number, key)
                taken[key, value.casefold()] = account.name
