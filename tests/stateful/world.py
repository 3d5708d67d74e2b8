"""One installation with its people, channels and outside services, for the length of a story."""

import asyncio
import json
import shutil
import sqlite3
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial

from tests.fakes.actions import FakeActions
from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI
from tests.fakes.search import FakeSearch
from tests.fakes.slack import FakeSlack
from tests.fakes.trackers import FAKE_TRACKERS
from tests.scenarios.harness import Deskhand, free_port
from tests.scenarios.office import Office, staff_section
from tests.stateful import parrot
from tests.stateful.configuration import HAS_A_ROLE, SHARES_MEMORY
from tests.stateful.markers import Markers
from tests.stateful.story import Channel, Story, Switches

TOKEN = "a-token-for-the-insights-page"
_KINDS = {"help": "text", "general": "text", "partners": "private", "shared": "shared"}
_OF_ACCOUNTS = {
    "slack": [("closed", "shared", SHARES_MEMORY), ("open", "text", HAS_A_ROLE)],
    "discord": [("closed", "private", HAS_A_ROLE), ("open", "text", SHARES_MEMORY)],
}
"""Each channel's kind, what the platform takes it for, and whose it is at first."""
_CUSTOMERS_A_PLATFORM = 3
_UNFINISHED = """SELECT 1 FROM jobs WHERE kind IN ('answer', 'amend', 'draft page', 'summary',
'suggest answer', 'suggestions list', 'gap card', 'draft issue', 'problem card', 'clear status')
OR subject IN (SELECT id FROM proposals WHERE state IN ('approved', 'done'))
UNION SELECT 1 FROM outgoing WHERE pending"""


class Impossible(Exception):
    """The story so far gives this move nothing to act on. It has changed nothing."""


@dataclass
class Backup:
    step: int
    switches: Switches
    cards: dict
    """The text of each."""
    marked_done: set
    forgotten_since: set = field(default_factory=set)


class World(ExitStack):
    def __init__(self, folder, configuration, dice):
        super().__init__()
        self.configuration, self.dice = configuration, dice
        self.story, self.markers = Story(), Markers(dice)
        self.posts, self.exchanges = [], []
        """The desk's posts as they were first seen, and every command and press."""
        self.searches = []
        """What each search over MCP gave."""
        self.backup, self.is_up = None, False
        self.private_path = "partners"
        self.chats = [self.enter_context(c) for c in (FakeSlack(configuration.pane), FakeDiscord())]
        self.guidance = {}
        """That of each account, by its name."""
        self.model, self.search, self.service, self.tracker = (
            self.enter_context(fake())
            for fake in (FakeOpenAI, FakeSearch, FakeActions, FAKE_TRACKERS["github"])
        )
        self.model.always, self.service.always = parrot.reply, self._action_result
        self.model.summary = parrot.reply
        aside = self.markers.new("side call's words", frozenset())
        self.model.match = self.model.issue = partial(parrot.side_reply, aside.word)
        self.model.verdict = "VERDICT: NEW"
        self.search.add(
            "Time zones", "https://example.org/utc", "UTC is the world's time standard."
        )
        self._add_people()
        self._install(folder)

    def _add_people(self):
        self.customers, self.channels, self.dms = {}, [], {}
        for chat in self.chats:
            self.customers[chat] = [chat.add_user() for _ in range(_CUSTOMERS_A_PLATFORM)]
            for user in self.customers[chat]:
                self.dms[user] = Channel(chat, chat.dm(user), "dm", user)
            for kind, made_as in _KINDS.items():
                if kind != "shared" or chat.name == "slack":
                    self.channels.append(Channel(chat, chat.add_channel(made_as), kind))
            for kind, made_as, account in _OF_ACCOUNTS[chat.name]:
                self.channels.append(Channel(chat, chat.add_channel(made_as), kind, "", account))
            if chat.name == self.configuration.staff_platform:
                self.staff_channel = Channel(chat, chat.add_channel("private"), "staff")
        self.staff = {chat: chat.add_user(staff=True, admin=True) for chat in self.chats}
        discord = self.chats[-1]
        self.member = self.customers[discord][0]
        self._role = discord.add_group(HAS_A_ROLE, self.member)
        self.dms[self.member].account = HAS_A_ROLE

    def _install(self, folder):
        """Always at the same path, so that the index of the first story serves them all."""
        drawn, here, prepared = self.configuration, folder / "desk", folder / "prepared"
        shutil.rmtree(here, ignore_errors=True)
        if not prepared.exists():
            Deskhand(here).run("index").check_returncode()
            here.rename(prepared)
        shutil.copytree(prepared, here)
        self.bot = Deskhand(
            here,
            *self.chats,
            self.service,
            *[self.model] * drawn.model,
            *[self.search] * drawn.web,
            DESKHAND_DOCS=here / "docs",
            DESKHAND_CUSTOMER_MEMORY=drawn.memory,
            DESKHAND_INSIGHTS_TOKEN=TOKEN,
            DESKHAND_MCP="public",
            DESKHAND_QUESTIONS_PER_MINUTE=1000,
            SHOP_DATABASE=f"sqlite:///{here}/shop.sqlite",
            PORT=free_port(),
        )
        self.callback(self.bot.kill)
        self.office = Office(self.bot, self.staff_channel.chat, self.staff_channel.id)
        partners = {channel.id for channel in self.channels if channel.kind == "partners"}
        code = self.markers.new("private page", partners if drawn.private_rule else None)
        page = f"# Partner discount\n\nThe partner discount code for resellers is {code.word}.\n"
        self.bot.write_page(f"{self.private_path}/discount.md", page)
        with closing(sqlite3.connect(here / "shop.sqlite")) as shop, shop:
            shop.execute("CREATE TABLE orders (customer, parcel)")
            for user in self.dms:
                parcel = self.markers.new("own row", frozenset(), user)
                shop.execute("INSERT INTO orders VALUES (?, ?)", (user, parcel.word))
        self.add_account(SHARES_MEMORY)
        self.add_account(HAS_A_ROLE)
        self.settings_file = here / "deskhand.toml"
        self.write_settings()

    def add_account(self, name):
        self.guidance[name] = self.markers.terms("account's guidance", name)
        code = self.markers.terms("account's page", name).word
        page = f"# Your terms\n\n## Refunds\n\nYou can get a refund at any time with code {code}.\n"
        self.bot.write_page(f"accounts/{name}/terms.md", page)

    def write_settings(self):
        drawn, self._ruled_path = self.configuration, self.private_path
        parts = [drawn.toml(self.channels, self.private_path)]
        for name, guidance in self.guidance.items():
            parts.append(drawn.account_toml(name, self.channels, guidance, self._role))
        parts.append(staff_section(self.staff_channel.address, self.chats))
        self.settings_file.write_text("\n".join([*parts, f"{self.tracker.toml()}seconds = 1\n"]))

    def customers_words(self, channel, author, like=None):
        whose = {"account": channel.account, "is_shared": channel.account == SHARES_MEMORY}
        return self.markers.new("customer's words", channel.readers, author, like, **whose)

    def _action_result(self):
        receipt = self.markers.new("action's result", frozenset(), self.service.calls[-1]["user"])
        return 200, json.dumps({"result": f"The trial is extended, with receipt {receipt.word}."})

    def start(self):
        try:
            self.bot.start()
        except AssertionError:
            if self.private_path == self._ruled_path or self._ruled_path not in self.bot.log():
                raise
            self.story.tell("  it stops and names the private rule, which the operator mends")
            self.write_settings()
            self.bot.start()
        self.is_up = True

    def kill(self):
        self.bot.kill()
        self.is_up = False
        wait_until(lambda: not any(chat.connections() for chat in self.chats), "sockets to close")

    def settle(self):
        """Returns once the desk has taken in every event, and has nothing in hand."""
        slack, discord = self.chats
        slack.run(asyncio.sleep(0))
        wait_until(lambda: not slack.delivery._tasks, "Slack's events to be acknowledged")
        calls = None
        while calls != (calls := _api_calls(discord)):
            # Discord has no acknowledgements, but this command waits for the events before it.
            self.wait(
                discord.command(self.staff[discord], self.channels[-1].id, "/deskhand learned")
            )
            wait_until(lambda: not self.office.query(_UNFINISHED), "the desk to fall idle", 60)

    def owes_scrubbing(self):
        """Erased text leaves the files within seconds, which the story does not stop for."""
        return self.office.query("SELECT 1 FROM jobs WHERE kind = 'scrub'")

    def pick(self, options):
        if not (options := list(options)):
            raise Impossible
        return self.dice.choice(options)

    def chance(self, share):
        return self.dice.random() < share

    def mode(self, channel):
        return self.story.switches.modes.get(channel.id, self.configuration.modes[channel.kind])

    def command(self, channel, line, user=None, notes=1):
        """Returns the last note."""
        user = user or self.staff[channel.chat]
        self.story.tell(f"{user} types {line!r} in {channel}")
        return self.follow(channel, channel.chat.command(user, channel.id, line), notes)

    def follow(self, channel, exchange, notes=1):
        self.exchanges.append((channel, exchange))
        note = self.wait(exchange, notes)
        self.story.tell(f"  and is shown {note[:100] or exchange.form!r}")
        return note

    def wait(self, exchange, notes=1):
        """On a busy machine, a response can miss the platform's three seconds, and is lost."""
        with suppress(AssertionError):
            wait_until(lambda: exchange.form or exchange.notes[notes - 1 :], "a response", 15)
        return "".join(exchange.notes[-1:])


def _api_calls(discord):
    """But for the responses to commands and presses."""
    return sum(count for route, count in list(discord.calls.items()) if "{token}" not in route)
