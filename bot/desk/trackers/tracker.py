"""What the desk asks of an issue tracker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from typing import Literal, Protocol

CALL_SECONDS = 10.0

IssueState = Literal["open", "done", "not_planned", "closed", "gone"]
"""`closed` is for any other or no reason, as a duplicate is. `gone` is deleted, or out of reach."""


@dataclass(frozen=True)
class TrackerConfig:
    kind: str
    location: str
    """The address of a GitHub repository, a Linear team or a Jira project."""
    token: str = field(repr=False)
    email: str = ""
    """Jira's: whose token it is."""
    api_url: str = ""
    bug_label: str = ""
    request_label: str = ""
    """With `bug_label`: a label or, in Jira, an issue type. Empty for the tracker's usual one."""
    seconds: float = 300.0
    """Between two looks at the issues that customers wait for."""


@dataclass(frozen=True)
class NewIssue:
    id: str
    """A version 4 UUID in hex, by which `Tracker.find` knows the issue."""
    kind: Literal["bug", "request"]
    title: str
    body: str
    """Plain text with fenced code. None of it may act as markup, a mention or a picture."""


@dataclass(frozen=True)
class Issue:
    key: str
    """As people write it, such as `#12` or `ENG-12`."""
    url: str
    state: IssueState


class Tracker(Protocol):
    """A tracker's client. Each call is tried once, within a time-out.

    A call raises `Refused` if it had no effect and would fail again, and `Unreachable` if it may
    have had one, or is worth repeating. Neither text holds a secret or the service's own words.
    """

    title: str
    settle_seconds: float
    """How long after a `create` that got no answer its issue may still turn up."""

    async def create(self, new: NewIssue) -> Issue: ...

    async def find(self, id: str, since: datetime) -> Issue | None:
        """Returns the issue that `create` made under that id since then. None must be certain."""

    async def read(self, keys: Sequence[str]) -> dict[str, Issue]:
        """Returns up to 100 issues by the key that was asked for. A moved one has its new key."""

    def key_in(self, typed: str) -> str:
        """Returns the key in what staff typed, a key or an issue's address; empty if none."""

    async def check(self) -> str:
        """Tries the token and the place to file in, and says what it found. Creates nothing."""


def open_tracker(config: TrackerConfig) -> Tracker:
    """Makes the client in the module that its kind names. Raises `ValueError` for a wrong key."""
    client: Tracker = import_module(f"bot.desk.trackers.{config.kind}").Client(config)
    return client
