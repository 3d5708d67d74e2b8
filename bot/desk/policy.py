"""The operator's choices for the desk, and who may see what under them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from agent.config import ActionConfig
from bot.desk.chat.messages import Place
from bot.desk.hours import ALWAYS, Hours
from bot.desk.trackers.tracker import TrackerConfig
from knowledge.scope import Scope

Mode = Literal["mention", "auto", "draft", "off"]

NORMAL, HIGH, URGENT = range(3)
PRIORITIES = ("normal", "high", "urgent")
MESSAGE_CHARACTERS = 30_000
ATTACHMENT_BYTES = 10 * 2**20
ATTACHMENTS = 5
FIRST_QUESTIONS = 4
FIRST_QUESTION_CHARACTERS = 150


def solved_source(channel: str) -> str:
    return f"solved-{channel}"


@dataclass(frozen=True)
class ChannelRule:
    mode: Mode | None = None
    paths: tuple[str, ...] = ()
    web: bool = True
    tone: str = ""
    keep_solved: bool = False


@dataclass(frozen=True)
class Route:
    topics: tuple[str, ...] = ()
    channel: Place | None = None
    """None for the staff channel."""
    group: str = ""


@dataclass(frozen=True)
class Account:
    """A customer company."""

    name: str
    channels: tuple[str, ...] = ()
    groups: Mapping[str, str] = field(default_factory=dict)
    """By platform, the role or user group whose members belong to it."""
    path: str = ""
    priority: int = NORMAL
    """The least that its hand-offs have."""
    owner: str = ""
    reply_minutes: float | None = None
    """The business minutes within which a person is to reply."""
    shared_memory: bool = False


NO_ACCOUNT = Account("")


@dataclass(frozen=True)
class Limits:
    questions_per_minute: int = 30
    daily_tokens: int = 20_000_000
    daily_spend: float | None = None
    input_price: float = 0.0
    """Of a million tokens, like the output price."""
    output_price: float = 0.0
    retention_days: int = 90
    catch_up_hours: float = 6.0

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


@dataclass
class Policy:
    """The whole desk shares one, which changes with the settings: keep it, never its values."""

    default_mode: Mode = "mention"
    dm_mode: Mode | None = None
    """None to follow the default mode."""
    first_questions: tuple[str, ...] | None = None
    """What a DM suggests asking. None to draw them from the public pages."""
    channels: Mapping[str, ChannelRule] = field(default_factory=dict)
    named_channels: tuple[Place, ...] = ()
    """Every channel that the settings name, for whatever purpose."""
    private: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each private path, with the channels that may see it."""
    tools: Mapping[str, tuple[str, ...] | None] = field(default_factory=dict)
    """Each lookup and MCP server, with the channels that may use it; None for everyone."""
    actions: Mapping[str, ActionConfig] = field(default_factory=dict)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """What the actions' calls carry, to be taken out of their results."""
    admins: tuple[str, ...] = ()
    staff_channel: Place | None = None
    ping_staff: bool = False
    contact: str = ""
    handoff_topics: tuple[str, ...] = ()
    examples: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The company's own messages for triage to learn from, by what they need."""
    ticket_webhook: str = field(default="", repr=False)
    ticket_events: tuple[str, ...] = ()
    reminder_minutes: float = 30.0
    unanswered_minutes: float = 15.0
    hours: Hours = ALWAYS
    routes: tuple[Route, ...] = ()
    remembers_customers: bool = False
    limits: Limits = field(default_factory=Limits)
    accounts: Mapping[str, Account] = field(default_factory=dict)
    tracker: TrackerConfig | None = None
    revision: int = 0
    """Counts the changes. An answer that was begun before one is not sent."""

    def become(self, new: "Policy") -> None:
        """Takes all of another's values in one step, since other threads are reading."""
        self.__dict__ = vars(replace(new, revision=self.revision + 1))

    def account(self, name: str) -> Account:
        return self.accounts.get(name, NO_ACCOUNT)

    def account_in(self, channel: str) -> Account:
        return next((a for a in self.accounts.values() if channel in a.channels), NO_ACCOUNT)

    def remembers(self, account: str) -> bool:
        """Whether customer memory is on for that account's people, or for those of none."""
        return self.remembers_customers or self.account(account).shared_memory

    def actions_in(self, channel: str) -> frozenset[str]:
        """Returns the actions allowed there. `scope` has none, as only the desk can post a card."""
        return frozenset(
            name for name, a in self.actions.items() if a.channels is None or channel in a.channels
        )

    def tone_in(self, channel: str) -> str:
        """Returns the channel's own tone; empty for the company's."""
        return self.channels.get(channel, ChannelRule()).tone

    def solved_source(self, channel: str) -> str:
        """Returns the source that keeps the channel's solved threads; empty if none does."""
        return (
            solved_source(channel) if self.channels.get(channel, ChannelRule()).keep_solved else ""
        )

    def is_private(self, channel: str) -> bool:
        """Returns whether what is said in a channel is an account's, or from private pages."""
        granted = set(self.scope(channel).granted) - {solved_source(channel)}
        return bool(granted or self.account_in(channel).name) or self.is_staff_channel(channel)

    def scope(self, channel: str = "") -> Scope:
        """Returns what a channel may see and use. With none: a DM, the API or the terminal."""
        rule = self.channels.get(channel, ChannelRule())
        granted = tuple(path for path, named in self.private.items() if channel in named)
        scope = Scope(
            paths=(*rule.paths, *granted) if rule.paths else (),
            hidden=tuple(path for path in self.private if path not in granted),
            granted=granted,
            audience=channel,
            tools=frozenset(
                name for name, named in self.tools.items() if named is None or channel in named
            ),
            web=rule.web,
        )
        return self.for_account(scope, self.account_in(channel).name)

    def for_account(self, scope: Scope, name: str) -> Scope:
        """Returns the scope as that account's, with its own pages."""
        if not (account := self.account(name)).name:
            return scope
        own = tuple(filter(None, [account.path]))
        return replace(
            scope,
            paths=scope.paths and tuple(dict.fromkeys([*scope.paths, *own])),
            hidden=tuple(path for path in scope.hidden if path not in own),
            granted=tuple(dict.fromkeys([*scope.granted, *own])),
            account=name,
            own=(*scope.own, *own),
        )

    @property
    def staff_channels(self) -> list[Place]:
        """Every channel that hand-offs go to, the main one first."""
        named = (self.staff_channel, *(route.channel for route in self.routes))
        return list(dict.fromkeys(filter(None, named)))

    @property
    def route_groups(self) -> list[str]:
        """Their members count as staff."""
        return [route.group for route in self.routes if route.group]

    def is_staff_channel(self, channel: str) -> bool:
        return any(place.channel == channel for place in self.staff_channels)
