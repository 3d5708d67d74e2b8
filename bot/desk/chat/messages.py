"""What people write on a platform, and what the desk posts back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from bot.digest import digest


@dataclass(frozen=True)
class Place:
    platform: str
    channel: str
    """A channel or a DM. For a Discord thread or forum post, its parent channel."""
    thread: str = ""
    """The id of the thread's first message; empty for the top of a channel or of a DM."""

    @property
    def key(self) -> str:
        return f"{self.platform}:{self.channel}:{self.thread}"

    @classmethod
    def from_key(cls, key: str) -> "Place":
        return cls(*key.split(":", 2))


@dataclass(frozen=True)
class File:
    id: str
    name: str
    media_type: str
    size: int
    url: str = field(default="", compare=False)
    """A link that staff can open; empty if there is none."""


@dataclass(frozen=True)
class Message:
    """A message from a person or a form, as it now reads. Unfurls and notices are left out."""

    place: Place
    """Where its reply belongs: at the top of a channel, the thread that it would start."""
    id: str
    author: str
    text: str
    """Plain Markdown, with what it forwards, less the bot's mention. A forum's title leads."""
    sent_at: datetime
    direct: bool = False
    mentions_bot: bool = False
    for_someone_else: bool = False
    """It addresses or replies to another person, a group or everyone."""
    files: tuple[File, ...] = ()
    replies_to: str = ""
    """The id of the message that a Discord inline reply answers."""
    mentioned: tuple[str, ...] = ()
    """The people that it mentions or replies to: not the bot, its author or a group."""
    edited_at: datetime | None = None
    linked: str = ""
    """The end of `text` that shows another message, which the platform may add late."""
    by_app: bool = False
    """An app posted it, so its one author may stand for many people."""
    posted_for: str = ""
    """The one person that an app's post names. Anyone can type a name, so it grants no rights."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to answer, as in a sticker or a GIF."""
        return not (self.text or self.files or self.mentions_bot)

    @property
    def starts_thread(self) -> bool:
        return self.id == self.place.thread


@dataclass(frozen=True)
class Transcript:
    """A whole thread as it now reads, without the bot's own messages."""

    place: Place
    messages: tuple[Message, ...]
    """Oldest first, from the one that began it. That one isn't led by the title."""
    url: str
    is_tagged: bool
    """It has a forum's solved tag, or a check mark on its first message."""
    title: str = ""


@dataclass(frozen=True)
class Button:
    action: str
    ref: str
    """At most 60 characters from letters, digits, `-` and `_`."""
    label: str

    @property
    def id(self) -> str:
        return f"{self.action}:{self.ref}"


@dataclass(frozen=True)
class Post:
    """One message of the bot's."""

    text: str
    """One of the parts that `Platform.render` gave."""
    buttons: tuple[Button, ...] = ()
    ping_staff: bool = False
    """Whether it begins with a live mention of the staff group."""
    title: str = ""
    """The thread's name, where posting has to create a named thread."""
    ping_group: str = ""
    """A group or role, by name or id, to ping instead. If there is none such, staff are pinged."""
    ping_user: str = ""
    """The id of a person to ping as well. What is no id on this platform is passed over."""
    file: tuple[str, str] | None = None
    """The name and text of a Markdown file to attach. An edit leaves it as it is."""
    drops_file: bool = False
    """This edit deletes the file that was attached."""

    @property
    def likeness(self) -> str:
        return likeness_of(self.text, (button.id for button in self.buttons))


def likeness_of(text: str, buttons: Iterable[str]) -> str:
    """Hashes a post's words and buttons, so that it can be found again on the platform."""
    return digest(" ".join(text.split()), *buttons)  # A platform may trim white space.
