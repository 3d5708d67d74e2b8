"""An earlier conversation, in the one form that every kind of history gives."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Protocol

Role = Literal["asker", "staff", "member"]
Solved = Literal["", "confirmed", "accepted", "tagged"]
"""The asker said that it worked; a reply was accepted as the answer; or it has a solved mark."""
ANYWHERE = "*"


@dataclass(frozen=True)
class ThreadPost:
    id: str
    """On Slack and Discord, the message's id. Unique in its thread."""
    author: str
    """The id by which `forget` finds them: a platform's user id, a login or an address."""
    role: Role
    text: str
    """Plain Markdown."""
    at: datetime
    """With a time zone."""
    is_answer: bool = False
    """It was accepted as the answer."""


@dataclass(frozen=True)
class Thread:
    path: str
    """As a history gives it, `CHANNEL/ID`. Once stored, its source's name comes first."""
    title: str
    """Empty if it has none of its own. The first post doesn't repeat it."""
    posts: tuple[ThreadPost, ...]
    """Oldest first. The first is the asker's, and may be the only one."""
    solved: Solved = ""
    place: str = ""
    """On Slack and Discord, `PLATFORM:CHANNEL:THREAD` by their ids."""
    url: str = ""
    opens_in: str = ""
    """Who can open `url`: askers in a place that begins so, such as `slack:`, or `ANYWHERE`."""
    people: Collection[str] = field(default=(), compare=False, repr=False)
    """Names of people and of customers' firms that its history knows. They are never stored."""
    opened_by_staff: bool = field(default=False, compare=False)
    """Then it is worth finding, but no customer's question. `ThreadStore.read` leaves it unset."""

    @property
    def opened_at(self) -> datetime:
        return self.posts[0].at

    @property
    def opening(self) -> str:
        """The message that began it, led by its title."""
        return f"{self.title}\n\n{self.posts[0].text}".strip()

    @property
    def replies(self) -> tuple[ThreadPost, ...]:
        """The posts of others than the asker."""
        return tuple(post for post in self.posts if post.role != "asker")

    def as_of(self, moment: datetime) -> "Thread":
        """Returns it without the posts since then, and so without a solved mark if it lost any."""
        posts = tuple(post for post in self.posts if post.at < moment)
        return self if posts == self.posts else replace(self, posts=posts, solved="")


class ThreadStore(Protocol):
    """Keeps cleaned threads for longer than an index lasts. Raises `SourceUnavailable`."""

    def versions(self, source: str) -> Mapping[str, str]:
        """Returns each answered thread's path, with a value that changes when it does."""

    def read(self, paths: Sequence[str]) -> list[Thread]:
        """Returns those of the threads that are there, in the order given."""

    def keep(self, source: str, threads: Sequence[Thread], *, is_live: bool) -> None:
        """Stores threads, less what was erased. `is_live` says that they have every edit."""

    def keep_only(self, source: str, paths: Collection[str]) -> None:
        """Deletes the source's other threads. These paths don't begin with its name."""

    def mark(self, source: str) -> str:
        """Returns what `set_mark` noted of how far the source has been read."""

    def set_mark(self, source: str, mark: str) -> None: ...

    def keep_sources(self, names: Collection[str]) -> None:
        """Deletes the threads of every other source."""
