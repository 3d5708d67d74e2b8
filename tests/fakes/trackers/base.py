"""What the trackers' stand-ins share: their issues, what staff do to them, and faults."""

import asyncio
import itertools
import json
import time
import uuid
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web
from markdown_it import MarkdownIt

from bot.desk.trackers.tracker import TrackerConfig
from tests.fakes.loopback import LoopbackServer

TOKEN = "quince-4410-secret"
OWN_WORDS = "in the service's own words"
"""In every error that a stand-in sends."""
FAULTS = (
    "lose_response",  # Creates, then drops the connection.
    "hang_after",  # Creates, then never answers.
    "error_after",  # Creates, then answers 502.
    "late",  # Drops the connection, and creates `late_seconds` later.
    "error_before",  # Answers 503.
    "rate_limit",  # Asks for a pause of `pause_seconds`.
    "refuse",
)


@dataclass
class StoredIssue:
    key: str
    number: int
    title: str
    text: str = ""
    """The body as a reader sees it."""
    body: object = None
    """The body as it was sent."""
    labels: list = field(default_factory=list)
    """In Jira, the issue type."""
    state: object = None
    """As the service spells it."""
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    created: float = field(default_factory=time.time)
    old_key: str = ""
    deleted: bool = False


class FakeTracker(LoopbackServer):
    """A subclass gives `kind`, `location`, `prefix`, `moved_prefix`, `states`, its routes, and
    the responses `rate_limited()` and `refused()`.
    """

    email = ""

    def __init__(self):
        self.token = TOKEN
        """The one that is accepted. Change it to revoke the client's."""
        self.visible = True
        """Whether the token may see the repository, team or project."""
        self.late_seconds, self.pause_seconds = 3, 2
        self.stored = []
        """Deleted issues too."""
        self.requests = []
        self.answers = deque()
        """Responses that the next requests get, whatever they ask."""
        self._faults = deque()
        self._numbers = itertools.count(1)

    @property
    def issues(self):
        return [issue for issue in self.stored if not issue.deleted]

    def env(self):
        return {}

    def config(self):
        return TrackerConfig(**self._settings())

    def toml(self):
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in self._settings().items()]
        return "[tracker]\n" + "".join(lines)

    def add(self, title):
        return self.store(title).key

    def close(self, key, how):
        self.issue(key).state = self.states[how]

    def reopen(self, key):
        self.issue(key).state = self.states["open"]

    def delete(self, key):
        self.issue(key).deleted = True

    def move(self, key):
        """Moves the issue to another repository, team or project, and returns its new key."""
        issue = self.issue(key)
        issue.number += 1000
        issue.old_key, issue.key = key, f"{self.moved_prefix}{issue.number}"
        return issue.key

    def script(self, *faults):
        """Gives each of the next creates one of `FAULTS`."""
        assert set(faults) <= set(FAULTS), faults
        self._faults.extend(faults)

    def issue(self, key):
        return next((each for each in self.stored if key in (each.key, each.old_key)), None)

    def store(self, title, **fields):
        number = next(self._numbers)
        issue = StoredIssue(f"{self.prefix}{number}", number, title, **fields)
        issue.state = self.states["open"]
        self.stored.append(issue)
        return issue

    def add_routes(self, app):
        @web.middleware
        async def record(request, handler):
            self.requests.append(f"{request.method} {request.path}")
            return self.answers.popleft() if self.answers else await handler(request)

        app.middlewares.append(record)

    async def create(self, request, make):
        """Answers a valid create, under the next fault. `make` stores and returns the response."""
        fault = self._faults.popleft() if self._faults else None
        if fault == "rate_limit":
            return self.rate_limited()
        if fault == "refuse":
            return self.refused()
        if fault == "error_before":
            return web.Response(status=503, text=OWN_WORDS)
        if fault == "late":
            self.loop.call_later(self.late_seconds, make)
        response = web.Response() if fault == "late" else make()
        if fault == "hang_after":
            await asyncio.sleep(3600)
        if fault in ("late", "lose_response") and request.transport:
            request.transport.abort()
        return web.Response(status=502, text=OWN_WORDS) if fault == "error_after" else response

    def _settings(self):
        given = {"kind": self.kind, "location": self.location, "token": TOKEN, "api_url": self.url}
        return given | ({"email": self.email} if self.email else {})


def units(text):
    """Returns a text's length as Java and JavaScript count it."""
    return len(text.encode("utf-16-le")) // 2


def shown(markdown):
    """Returns the text that a reader of the Markdown sees."""
    blocks = []
    for token in MarkdownIt().parse(markdown):
        if token.type == "fence":
            blocks.append(token.content.removesuffix("\n"))
        elif token.type == "inline":
            parts = [part for part in token.children if part.type != "html_inline"]
            blocks.append("".join("\n" if "break" in p.type else p.content for p in parts))
    return "\n\n".join(blocks)
