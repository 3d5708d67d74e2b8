"""What the desk asks of a chat platform, and what it offers to one."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from bot.desk.chat.actions import Action, Form, Note
from bot.desk.chat.controls import Menu
from bot.desk.chat.messages import File, Message, Place, Post, Transcript

HttpReply = tuple[int, dict[str, str], str]
"""A status, headers and a body."""

READING_PAUSES = (1, 2, 5, 15)
"""Between the tries of a call, after `log_in_to_read`."""
STILL_OPEN = timedelta(days=14)
"""How far back `transcripts` looks for the first messages of threads that changed."""
NO_DMS = "It is a DM. Give the id of a channel."


class Misconfigured(Exception):
    """A token, scope or intent is wrong. The text names the setting and what to change."""


class Refused(Exception):
    """The platform refused a call, and would again. The text gives the cause and its remedy."""


class Unreachable(Exception):
    """A call got no clear answer. It may have taken effect, and is worth repeating."""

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
    """Runs a trial as a check. The trial returns what it found, or raises with the remedy."""
    try:
        return Check(subject, True, await trial)
    except (Misconfigured, Refused, Unreachable) as error:
        return Check(subject, False, str(error))


@dataclass(frozen=True)
class DeskEvents:
    """The desk's functions that a platform calls with its events."""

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
    first_questions: Callable[[], Awaitable[Sequence[str]]]
    """Returns what to suggest to someone who opens a DM."""


class Platform(Protocol):
    """A chat platform. Its calls have time-outs, and raise `Refused` or `Unreachable`."""

    name: str
    splits_events: bool
    """Whether each event goes to one replica, rather than to all of them."""
    invite_link: str
    """After `log_in`, a link that adds the bot to a server; empty if none is needed."""

    @property
    def online(self) -> bool:
        """Whether events are arriving."""

    async def log_in(self) -> None:
        """Checks tokens, scopes and intents. Raises `Misconfigured` or `Unreachable`."""

    async def log_in_to_read(self) -> None:
        """Logs in for reading history alone. From then on, calls wait out rate limits."""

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
        """Says what it found of a user group or role, or raises with the remedy. After `check`."""

    async def show_working(self, message: Message) -> None:
        """Shows a reaction or typing. Tried once; never raises."""

    async def has_pane(self, message: Message) -> bool:
        """Whether that DM shows as an agent's pane, with a thread for each topic. Never raises."""

    async def set_title(self, place: Place, title: str) -> None:
        """Names a thread of a pane. Tried once; never raises."""

    async def show_status(self, place: Place, text: str) -> None:
        """Says in a pane's thread what the bot is doing, or with no text that it is done."""

    def render(self, markdown: str) -> list[str]:
        """Returns native text that can ping nobody, in parts that each fit one message."""

    async def post(self, place: Place, post: Post, key: str) -> str:
        """Posts under a key of at most 25 characters, and returns the new message's id."""

    async def find_post(self, place: Place, likeness: str, key: str, after: datetime) -> str | None:
        """Returns the id of the message that a `post` begun after that time made, if any."""

    async def edit(self, place: Place, message_id: str, post: Post) -> None: ...

    async def delete(self, place: Place, message_id: str) -> None:
        """Deletes a message of the bot's. One that is already gone is no failure."""

    async def mark_solved(self, place: Place, solved: bool = True) -> None:
        """Gives a forum post the forum's own solved tag, if it has one, or takes it off."""

    async def read_thread(self, message: Message, limit: int) -> list[Message]:
        """Returns the first and the latest of others' messages before it, oldest first."""

    async def read_since(self, place: Place, since: datetime, limit: int) -> list[Message]:
        """Returns people's messages since then, oldest first, in a thread or a channel's top.

        The top of a forum holds the first message of each post.
        """

    async def read_message(self, place: Place, message_id: str) -> Message | None:
        """Returns a message of that thread or its channel as it reads now; None if deleted."""

    async def list_threads(self, channel: str, since: datetime, as_of: datetime) -> list[str]:
        """Returns the threads there with a message since then, the last written in first.

        What happened after `as_of` may be left out, so one request can serve many channels.
        """

    async def transcript(self, place: Place) -> Transcript | None:
        """Returns None for a private thread, or if its first message is gone or the bot's."""

    def transcripts(self, channel: str, since: datetime | None) -> AsyncIterator[Transcript]:
        """Yields a channel's or forum's threads, also those of one message. Refuses a DM.

        With `since`, only those written in since then; one older than `STILL_OPEN` may be missed.
        """

    async def list_joined(self) -> list[str]:
        """Returns the bot's channels and DMs, newest first, as far as the platform tells."""

    async def download(self, message: Message, file: File, limit: int) -> bytes:
        """Returns a file's content, or refuses one of more than `limit` bytes."""

    async def member(self, user: str) -> Member:
        """Returns a user's rights, up to a minute old. An unknown user has none."""

    def set_staff_group(self, group: str) -> None:
        """Changes the user group or role whose members are staff."""

    async def in_group(self, user: str, group: str) -> bool:
        """Whether they are in a user group or role, by name or id. May be up to a minute old."""

    async def name_of_user(self, user: str) -> str:
        """Returns the name that they chose, so a user's text. Empty if unknown; never raises."""

    async def names_of_user(self, user: str) -> tuple[str, ...]:
        """Returns every name that they go by: shown, real and login."""

    async def name_of_channel(self, channel: str) -> str:
        """Returns the name without a `#`. Empty for a DM, or if unknown; never raises."""

    async def name_of_group(self, group: str) -> str:
        """Returns a user group's or role's name without an `@`. Empty if unknown; never raises."""

    async def visibility(self, channel: str, thread: str = "") -> str:
        """Returns the id of the narrowest private place: the channel, or a private thread in it.

        Empty if the whole workspace or server can read there. Never raises.
        """

    async def is_shared(self, channel: str) -> bool:
        """Whether people of another company may read there. Never raises."""

    async def dm_with(self, user: str) -> Place:
        """Returns where to post to that person alone."""

    async def link(self, place: Place, message_id: str) -> str:
        """Returns a link that staff can follow to the message; empty if there is none."""


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refused(f"The file is larger than {limit:,} bytes: send the part that matters.")


def retry_unreachable(pauses: Sequence[float]) -> AsyncRetrying:
    """Repeats a call that is `Unreachable` after each pause, or later if the platform asks."""

    def wait(state: RetryCallState) -> float:
        failure = state.outcome and state.outcome.exception()
        asked = failure.retry_after if isinstance(failure, Unreachable) else 0
        return max(pauses[min(state.attempt_number, len(pauses)) - 1], asked)

    retry, stop = retry_if_exception_type(Unreachable), stop_after_attempt(len(pauses) + 1)
    return AsyncRetrying(retry=retry, wait=wait, stop=stop, reraise=True)
