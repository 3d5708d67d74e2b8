"""The seam between the desk and a chat platform."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from bot.desk.chat.actions import Action, Form, Note
from bot.desk.chat.controls import Menu
from bot.desk.chat.messages import File, Message, Place, Post

HttpReply = tuple[int, dict[str, str], str]
"""A status, headers and a body."""


class Misconfigured(Exception):
    """A token, scope or intent is wrong. The text names the setting and what to change."""


class Refused(Exception):
    """The platform said no, and would again. The text gives the cause and its remedy."""


class Unreachable(Exception):
    """The call may or may not have taken effect, and is worth repeating."""

    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Member:
    admin: bool = False
    """An admin of the home workspace or servers."""
    staff: bool = False
    """In the staff group or role."""


@dataclass(frozen=True)
class Check:
    """One line of `deskhand doctor`."""

    subject: str
    ok: bool
    detail: str
    """What was found and, if it is not ok, the remedy."""


async def attempt(subject: str, trial: Awaitable[str]) -> Check:
    """The trial returns what it found, or raises with the remedy."""
    try:
        return Check(subject, True, await trial)
    except (Misconfigured, Refused, Unreachable) as error:
        return Check(subject, False, str(error))


@dataclass(frozen=True)
class DeskEvents:
    """The desk, as a platform sees it."""

    receive: Callable[[Message], Awaitable[None]]
    """Takes every message, repeats and edits too, and returns once it is stored.

    Call it with no `await` since the event arrived, or a thread's order is lost. If it raises,
    the event must not be acknowledged.
    """
    withdraw: Callable[[str, str, str], Awaitable[None]]
    """A message was deleted: platform, channel (as in `Place`) and message id."""
    withdraw_thread: Callable[[Place], Awaitable[None]]
    """A whole thread was deleted."""
    act: Callable[[Action], Awaitable[Note | Form]]
    """Checks rights and stores the effect. Never raises; may wait on `Platform.member`."""
    connected: Callable[[str], None]
    """The named platform has a new connection, and events before it may have been missed."""
    refreshed: Callable[[str], None]
    """It replaced its connection as a matter of routine, with a moment between the two."""
    menu: Menu
    """What to register."""
    promise: Callable[[Action], Awaitable[None]]
    """Stores a submitted form, so that a kill can't lose it. Comes before its acknowledgement."""


class Platform(Protocol):
    """Every call has a time-out. Those that reach the service raise `Refused` or `Unreachable`."""

    @property
    def name(self) -> str: ...

    @property
    def splits_events(self) -> bool:
        """Whether each event goes to one replica, rather than to all of them."""

    @property
    def online(self) -> bool:
        """Whether events are arriving."""

    @property
    def invite_link(self) -> str:
        """After `log_in`, a link that adds the bot to a server; empty if none is needed."""

    async def log_in(self) -> None:
        """Checks tokens, scopes and intents. Raises `Misconfigured` or `Unreachable`."""

    async def listen(self, desk_events: DeskEvents) -> None:
        """Delivers events, reconnecting as needed, until cancelled or `Misconfigured`.

        Posting keeps working after it is cancelled, until `close`.
        """

    async def handle_http(self, body: bytes, headers: Mapping[str, str]) -> HttpReply:
        """Answers a request to `/<name>/events`, and checks its signature itself."""

    async def close(self) -> None: ...

    async def check(self, staff_channel: str) -> list[Check]:
        """Tries tokens, scopes, intents and the staff channel, if any. Needs no `log_in`."""

    async def check_group(self, group: str) -> str:
        """After `check`: what it found of that user group or role. Raises with the remedy."""

    async def show_working(self, message: Message) -> None:
        """A reaction or typing. Tried once; never raises."""

    def render(self, markdown: str) -> list[str]:
        """Native text that can ping nobody, in parts that each fit one message."""

    async def post(self, place: Place, post: Post, key: str) -> str:
        """Posts under a key of at most 25 characters, and returns the new message's id."""

    async def find_post(self, place: Place, likeness: str, key: str, after: datetime) -> str | None:
        """The id of the message that a `post` begun after that time made, if it made one."""

    async def edit(self, place: Place, message_id: str, post: Post) -> None: ...

    async def delete(self, place: Place, message_id: str) -> None:
        """Deletes a message of the bot's. One that is already gone is no failure."""

    async def read_thread(self, message: Message, limit: int) -> list[Message]:
        """What people and other apps said before it, oldest first: the first and the latest."""

    async def read_since(self, place: Place, since: datetime, limit: int) -> list[Message]:
        """People's messages since then, oldest first, in a thread or at the top of a channel.

        The top of a forum holds the first message of each post.
        """

    async def read_message(self, place: Place, message_id: str) -> Message | None:
        """As it reads now, in that thread or at the top of its channel. None if it is deleted."""

    async def list_threads(self, channel: str, since: datetime, as_of: datetime) -> list[str]:
        """Anyone's threads there with a message since then, the last written in first.

        What happened after `as_of` may be left out, so one request can serve many channels.
        """

    async def list_dms(self) -> list[str]:
        """The bot's DM channels, newest first, as far as the platform tells."""

    async def download(self, message: Message, file: File, limit: int) -> bytes:
        """Refuses a file of more than `limit` bytes."""

    async def member(self, user: str) -> Member:
        """May be up to a minute old. An unknown user has no rights."""

    async def in_group(self, user: str, group: str) -> bool:
        """A user group or role, by name or id. May be up to a minute old."""

    async def name_of_user(self, user: str) -> str:
        """As they chose it, so it is a user's text. Empty if unknown; never raises."""

    async def name_of_channel(self, channel: str) -> str:
        """Without a `#`. Empty for a DM, or if unknown; never raises."""

    async def name_of_group(self, group: str) -> str:
        """Of a user group or role, without an `@`. Empty if unknown; never raises."""

    async def visibility(self, channel: str, thread: str = "") -> str:
        """Empty if the whole workspace or server can read there. Never raises.

        Otherwise the id of the narrowest private place: Discord has private threads too.
        """

    async def is_shared(self, channel: str) -> bool:
        """Whether people of another company may read there. Never raises."""

    async def dm_with(self, user: str) -> Place:
        """Where to post to that person alone."""

    async def link(self, place: Place, message_id: str) -> str:
        """A link that staff can follow to the message; empty if there is none."""


def retry_unreachable(pauses: Sequence[float]) -> AsyncRetrying:
    """Repeats a call that is `Unreachable` after each pause, or later if the platform asks."""

    def wait(state: RetryCallState) -> float:
        failure = state.outcome and state.outcome.exception()
        asked = failure.retry_after if isinstance(failure, Unreachable) else 0
        return max(pauses[min(state.attempt_number, len(pauses)) - 1], asked)

    retry, stop = retry_if_exception_type(Unreachable), stop_after_attempt(len(pauses) + 1)
    return AsyncRetrying(retry=retry, wait=wait, stop=stop, reraise=True)
