"""The fake workspace's state."""

import itertools
import threading
import time
from dataclasses import dataclass, field

from bot.desk.desk import MENU
from bot.slack.manifest import whole_manifest
from tests.fakes.chat import BotPost, Exchange

TEAM = "T0HOME"
BOT_USER = "U0DESKHAND"
BOT_ID = "B0DESKHAND"
STAFF_GROUP = "S0STAFF"
STAFF_HANDLE = "support-team"
BOT_TOKEN = "xoxb-fake-bot-token"
APP_TOKEN = "xapp-fake-app-token"
SIGNING_SECRET = "fake-signing-secret"


@dataclass
class SlackPost(BotPost):
    sent: dict = field(default_factory=dict)
    """The arguments of the latest post or edit, as they came."""


@dataclass
class SlackExchange(Exchange):
    channel: str = ""
    started: float = field(default_factory=time.monotonic)
    responses: int = 0
    triggered: bool = False
    view: dict | None = None
    pings: list = field(default_factory=list)
    note_threads: list = field(default_factory=list)


@dataclass
class Channel:
    kind: str
    """Slack's channel_type."""
    shared: bool = False
    forbidden: bool = False
    messages: dict = field(default_factory=dict)
    """By ts, oldest first."""
    posts: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)


class Workspace:
    def __init__(self, pane=False):
        self.lock = threading.RLock()
        self.manifest = whole_manifest(MENU, pane=pane)
        self.scopes = set(self.manifest["oauth_config"]["scopes"]["bot"])
        self.users = {BOT_USER: {"id": BOT_USER, "team_id": TEAM, "is_bot": True}}
        self.staff = []
        self.groups, self.handles = {STAFF_GROUP: self.staff}, {STAFF_HANDLE: STAFF_GROUP}
        self.url, self.uploads = "", {}
        self.channels = {}
        self.dms = {}
        self.files = {}
        self.said = {}
        self.exchanges = {}
        self.violations = []
        self._numbers = itertools.count(1)
        self._last_microsecond = 0

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):08d}"

    def add_message(self, channel, **fields):
        with self.lock:
            self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
            seconds, fraction = divmod(self._last_microsecond, 10**6)
            message = {"type": "message", "ts": f"{seconds}.{fraction:06d}"}
            message.update({name: value for name, value in fields.items() if value is not None})
            messages = self.channels[channel].messages
            messages[message["ts"]] = message
            if parent := messages.get(message.get("thread_ts")):
                parent.update(thread_ts=parent["ts"], reply_count=parent.get("reply_count", 0) + 1)
                parent["latest_reply"] = message["ts"]
            return message

    def dm(self, user):
        with self.lock:
            if user not in self.dms:
                self.dms[user] = self.new_id("D")
                self.channels[self.dms[user]] = Channel("im")
            return self.dms[user]
