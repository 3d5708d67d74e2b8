"""A running `deskhand serve` on a folder of docs, and customers to put questions to it."""

import itertools
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.fakes.chat import FakeChat, Said
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI
from tests.postgres import Postgres
from tests.scenarios.harness import CHATS, COMMAND, Deskhand

PATIENCE_SECONDS = 600
_case_numbers = itertools.count(time.time_ns() // 1000 % 10**9)


@dataclass(frozen=True)
class Site:
    docs: Path
    questions: Sequence[str]
    folder: Path
    """Holds an indexed data folder for each replica."""
    replicas: int
    command: Path = COMMAND

    def installations(self, *services: object, **settings: object) -> list[Deskhand]:
        settings["DESKHAND_DOCS"] = self.docs
        return [
            Deskhand(self.folder / str(number), *services, command=self.command, **settings)
            for number in range(self.replicas)
        ]


@dataclass(frozen=True)
class Asking:
    chat: FakeChat
    user: str
    said: Said
    at: float
    replies_before: int

    def seconds_to_reply(self) -> float:
        said, count = self.said, self.replies_before + 1
        posts = self.chat.wait_posts(said.channel, said.thread, count, PATIENCE_SECONDS)
        return float(posts[count - 1].at - self.at)

    def seconds_to_acknowledge(self) -> float:
        return float(wait_until(lambda: self.said.acked_in, "an ack", PATIENCE_SECONDS))


class Bench:
    def __init__(
        self, site: Site, bots: list[Deskhand], chats: list[FakeChat], model: FakeOpenAI
    ) -> None:
        self.bots, self.chats, self.model = bots, chats, model
        self._questions = itertools.cycle(site.questions)
        self._channels = {
            chat: itertools.cycle([chat.add_channel() for _ in range(20)]) for chat in chats
        }

    def ask(self, chat: FakeChat, *, mention: bool = True) -> Asking:
        """A new person, in a new thread."""
        return self._say(chat, chat.add_user(), next(self._channels[chat]), "", mention)

    def follow_up(self, earlier: Asking) -> Asking:
        said = earlier.said
        return self._say(earlier.chat, earlier.user, said.channel, said.thread, False)

    def in_turn(self, count: int) -> list[FakeChat]:
        return list(itertools.islice(itertools.cycle(self.chats), count))

    def answers(self) -> list[dict[str, float]]:
        lines = (line for bot in self.bots for line in bot.log().splitlines())
        return [json.loads(line) for line in lines if '"Answered"' in line]

    def has_synced(self) -> bool:
        return all("Synced" in bot.log() for bot in self.bots)

    def megabytes(self, field: str = "VmRSS") -> float:
        """Of the largest replica."""
        statuses = (Path(f"/proc/{bot.process.pid}/status").read_text() for bot in self.bots)
        return max(int(status.split(f"{field}:")[1].split()[0]) for status in statuses) * 1.024e-3

    def cpu_seconds(self) -> float:
        stats = (Path(f"/proc/{bot.process.pid}/stat").read_text().split() for bot in self.bots)
        return sum(int(stat[13]) + int(stat[14]) for stat in stats) / 100 / len(self.bots)

    def _say(self, chat: FakeChat, user: str, channel: str, thread: str, mention: bool) -> Asking:
        # No two are alike, so none is answered from the cache.
        text = f"{next(self._questions)} (case {next(_case_numbers)})"
        before = len(chat.posts(channel, thread)) if thread else 0
        at = time.monotonic()
        said = chat.say(user, channel, text, thread=thread, mention=mention)
        return Asking(chat, user, said, at, before)


@contextmanager
def serving(site: Site, **settings: object) -> Iterator[Bench]:
    """With no conversations yet. Two replicas share a new PostgreSQL database."""
    for database in site.folder.glob("*/.deskhand/*.sqlite*"):
        database.unlink()
    with ExitStack() as stack:
        chats = [stack.enter_context(fake()) for fake in CHATS.values()]
        model = stack.enter_context(FakeOpenAI())
        if site.replicas > 1:
            settings["DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        bots = site.installations(*chats, model, DESKHAND_DAILY_TOKENS=10**9, **settings)
        for bot in bots:
            stack.enter_context(bot)
        yield Bench(site, bots, chats, model)
