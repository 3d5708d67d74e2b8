"""What the Slack and Discord fakes have in common, so that a scenario is written once."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from tests.fakes.loopback import LoopbackServer, wait_until


@dataclass
class Said:
    """A message that is not Deskhand's."""

    id: str
    channel: str
    thread: str
    """Where its reply belongs: its own id at the top of a channel, empty in a DM."""
    acked_in: float | None = None
    """Seconds from sending to Slack's acknowledgement, or to Discord's first sign of life."""
    signs_of_life: int = 0


@dataclass
class BotPost:
    """A message of Deskhand's. Edits change it in place."""

    id: str
    channel: str
    thread: str
    text: str
    at: float
    """`time.monotonic()` when it was posted."""
    buttons: dict = field(default_factory=dict)
    """By label."""
    pings: list = field(default_factory=list)
    """Whom the real service would notify: ids, `here`, `everyone`."""
    edits: int = 0


@dataclass
class Exchange:
    """A command, press, shortcut or submission, and what its actor alone was shown."""

    user: str
    acked_in: float | None = None
    notes: list = field(default_factory=list)
    form: dict | None = None
    """The opened form's values by field name."""
    buttons: dict = field(default_factory=dict)
    """Those on its notes, by label."""

    def wait_note(self, count=1):
        wait_until(lambda: len(self.notes) >= count, f"private note {count}")
        return self.notes[count - 1]

    def wait_form(self):
        wait_until(lambda: self.form is not None or self.notes, "a form")
        assert self.form is not None, f"got a note, not a form: {self.notes}"
        return self.form


class FakeChat(LoopbackServer, ABC):
    """A platform as its users see it. What is said while no bot is connected is only history."""

    name: str
    staff_group: str
    """The id of the user group or role that `add_user(staff=True)` joins."""
    violations: list
    """Requests that broke a documented limit, and so were refused."""

    def wait_posts(self, channel, thread=None, count=1, seconds=30):
        def enough():
            posts = self.posts(channel, thread)
            return posts if len(posts) >= count else None

        return wait_until(enough, f"{count} post(s) in {channel}/{thread}", seconds)

    @abstractmethod
    def env(self):
        """The settings that point Deskhand here."""

    @abstractmethod
    def connections(self):
        """How many bot connections are ready for events now."""

    @abstractmethod
    def add_user(self, *, admin=False, staff=False, bot=False, outsider=False):
        """Returns an id. An outsider is an admin of another workspace or server."""

    @abstractmethod
    def add_channel(self, kind="text"):
        """Returns an id. `kind` is text, forum (Discord's) or shared (Slack Connect)."""

    @abstractmethod
    def dm(self, user):
        """The id of that user's DM with the bot."""

    @abstractmethod
    def mention(self, user):
        """The markup that mentions a user."""

    @abstractmethod
    def say(self, user, channel, text, *, thread="", mention=False, files=(), title=""):
        """Returns `Said` at once. `files` holds (name, media type, bytes); `title` is a forum's."""

    @abstractmethod
    def posts(self, channel, thread=None):
        """The bot's undeleted posts, oldest first: in one thread, or anywhere in the channel."""

    @abstractmethod
    def command(self, user, channel, line):
        """Runs `/reindex` or `/deskhand mode auto`. Returns an `Exchange`, as do the next three."""

    @abstractmethod
    def press(self, user, post, label): ...

    @abstractmethod
    def press_on_note(self, exchange, label, *, user=None): ...

    @abstractmethod
    def pick(self, user, message, label):
        """Uses a shortcut or context menu on a `Said` or a `BotPost`."""

    @abstractmethod
    def submit(self, exchange, *, user=None, **values):
        """Submits the exchange's form, with these values over the offered ones."""

    @abstractmethod
    def delete(self, said): ...

    @abstractmethod
    def unfurl(self, said):
        """Adds a link preview to the message, as the service does."""

    @abstractmethod
    def edit(self, said, text, *, mention=False):
        """Its author changes the message. `redeliver` then repeats the edit."""

    @abstractmethod
    def say_raw(self, user, channel, *, thread="", **fields):
        """A message with fields as the service spells them, for what `say` can't express."""

    @abstractmethod
    def add_group(self, name, *users):
        """A user group or role. Returns its id."""

    @abstractmethod
    def name_of(self, user): ...

    @abstractmethod
    def files(self, channel):
        """The name and text of each file that the bot has posted there."""

    @abstractmethod
    def redeliver(self, said): ...

    @abstractmethod
    def drop_sockets(self): ...

    @abstractmethod
    def silence_sockets(self):
        """Open sockets stay open and carry nothing more, pongs and heartbeat acks included."""

    @abstractmethod
    def rate_limit_posts(self, count, seconds):
        """The next posts get a 429. Repeating one too early is a violation."""

    @abstractmethod
    def lose_post_responses(self, count):
        """The next posts succeed, and their connections drop before the response."""

    @abstractmethod
    def set_outage(self, down):
        """While down, sockets are closed and every call gets a 503."""

    @abstractmethod
    def forbid(self, channel):
        """The bot loses its permission to post there."""

    @abstractmethod
    def allow(self, channel):
        """Undoes `forbid`."""
