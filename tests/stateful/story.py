"""What the people in a story have done, and so what they are owed. Nothing here asks the desk."""

from dataclasses import dataclass, field

from tests.fakes.chat import BotPost, FakeChat, Said
from tests.stateful.markers import Marker


@dataclass(eq=False)
class Channel:
    chat: FakeChat
    id: str
    kind: str
    """A key of the configuration's `modes`, or `staff`."""
    user: str = ""
    """Whose DM it is."""
    account: str = ""
    """As the operator last meant it. A DM has that of its user's role."""

    def __str__(self):
        return f"{self.chat.name} {self.kind} {self.id}"

    @property
    def address(self):
        return f"{self.chat.name}:{self.id}"

    @property
    def readers(self):
        is_public = self.kind in ("help", "general", "open") and not self.account
        return None if is_public else {self.id}


@dataclass(eq=False)
class Conversation:
    channel: Channel
    asker: str
    thread: str = ""
    messages: list = field(default_factory=list)
    called_bot: bool = False
    """Its asker did, and the desk still knows."""
    staff_joined: bool = False

    def __str__(self):
        return f"{self.channel}/{self.thread}".rstrip("/")

    @property
    def can_go_on(self):
        is_plain_dm = self.channel.user and not self.thread
        return is_plain_dm or (self.messages[0].marker and not self.messages[0].deleted)


@dataclass(eq=False)
class Message:
    conversation: Conversation
    author: str
    said: Said
    text: str
    marker: Marker | None
    mentions_bot: bool
    deleted: bool = False
    markers: set = field(default_factory=set)
    """All that it has had."""


@dataclass(eq=False)
class Request:
    """Something that a customer is still owed a reply to."""

    conversation: Conversation
    author: str
    what: str
    step: int
    posts_before: int
    """Only the desk's later posts can answer it."""
    message: Message | None = None
    was_waiting: bool = False
    withdrawn: bool = False
    """Its words were erased while a hand-off's card had it."""


@dataclass(eq=False)
class Card:
    post: BotPost
    conversations: set = field(default_factory=set)
    """All that it has ever quoted."""
    buttons: dict = field(default_factory=dict)
    """All that it has ever had, as a screen that is out of date shows them."""
    account: Marker | None = None
    """The argument of the action that it proposes."""
    problem: str = ""
    """The code of the bug or request that it is about."""
    void: str = ""
    """Why that action may no longer be approved."""
    decided: bool = False
    lost_text: str = ""
    """What it said when all record of that was lost with the data folder."""

    @property
    def is_lost(self):
        return self.post.text == self.lost_text


@dataclass
class Switches:
    """What staff have set by command."""

    modes: dict = field(default_factory=dict)
    paused: set = field(default_factory=set)
    """Channels' ids, and `all`."""

    def keep_quiet(self, later):
        """A channel that was paused or put in draft mode since keeps its later settings."""
        for id in later.paused | {id for id, mode in later.modes.items() if mode == "draft"}:
            self.paused = self.paused - {id} | later.paused & {id}
            self.modes.pop(id, None)
            self.modes |= {id: later.modes[id]} if id in later.modes else {}


@dataclass
class Story:
    step: int = 0
    lines: list = field(default_factory=list)
    conversations: list = field(default_factory=list)
    messages: list = field(default_factory=list)
    wordings: list = field(default_factory=list)
    """Each text that a message has had, with the message."""
    requests: list = field(default_factory=list)
    cards: dict = field(default_factory=dict)
    approvals: list = field(default_factory=list)
    """The account and the approver of each valid approval that no call has used yet."""
    called_keys: set = field(default_factory=set)
    switches: Switches = field(default_factory=Switches)
    to_file: set = field(default_factory=set)
    """The code of each problem on which File was pressed."""
    marked_done: set = field(default_factory=set)
    told_done: dict = field(default_factory=dict)
    """For each step in which staff pressed to tell reporters so, whether it was true."""

    def tell(self, line):
        self.lines.append(f"{self.step:3} {line}")

    def note_wording(self, message):
        self.wordings.append((message.text, message))
        message.markers.add(message.marker)

    def close_requests(self, conversations):
        self.requests = [each for each in self.requests if each.conversation not in conversations]

    def is_on_a_card(self, request):
        """That of an open hand-off."""
        return any(
            request.conversation in card.conversations and not card.is_lost
            for card in self.cards.values()
            if any(label.startswith("Resolve") for label in card.post.buttons)
        )

    def erase(self, message, how):
        """Only a request that staff have on a hand-off's card outlives its words."""
        if message.marker:
            message.marker.erased = message.marker.erased or how
        self.void_approvals(message, how)
        for request in [each for each in self.requests if each.message is message]:
            request.withdrawn = True
            if how == "edited" or not self.is_on_a_card(request):
                self.requests.remove(request)

    def void_approvals(self, message, why):
        for card in self.cards.values():
            if card.account and card.account is message.marker:
                card.void = why
