"""Asks questions of the real `deskhand serve` while everything around it fails."""

import random
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.fault_check import TICKET, Tally, tally
from benchmarks.fault_traffic import Customers, EchoModel, Thread
from bot.desk.queue.worker import overdue_keys, queue_depth
from bot.records.database import Records
from tests.fakes.chat import FakeChat, Said
from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI
from tests.scenarios.harness import CHATS, Deskhand

QUESTIONS_A_SECOND = 5
MODEL_SECONDS = 0.2
_START_SECONDS = 180
_SETTLE_SECONDS = 180
_QUIET_SECONDS = 10
_PRIVATE_WORD = "MARIGOLD"
_PRIVATE_PAGE = (
    f"# Can I get a refund?\n\nYes, you can get a refund with the code {_PRIVATE_WORD}.\n"
)
_CHANCES = {"duplicates": 0.1, "dropped sockets": 0.03, "429s": 0.04, "lost responses": 0.05}


@dataclass(frozen=True)
class Size:
    questions: int = 1000
    threads: int = 200
    kills: int = 10


@dataclass(frozen=True)
class Outcome:
    tally: Tally
    questions: int
    replies: int
    unnamed: int
    """Questions whose reply was a fallback, which names no ticket."""
    private_replies: int
    """Posts with the private page's words, in the channels that may see it."""
    faults: Counter[str]
    violations: list[str]
    seconds: float


def fault_run(folder: Path, size: Size, seed: int, database: str = "") -> Outcome:
    """On SQLite, or with a PostgreSQL URL on two replicas."""
    with ExitStack() as stack:
        chats = [stack.enter_context(fake()) for fake in CHATS.values()]
        model = stack.enter_context(FakeOpenAI(MODEL_SECONDS))
        model.always = echo = EchoModel(seed)
        chance = random.Random(seed)
        customers = Customers(chats, size.threads, chance)
        config = f"[[private]]\npath = 'partners'\nchannels = {customers.partner_channels}"
        settings = {"DATABASE_URL": database, "DESKHAND_DAILY_TOKENS": 10**9}
        replicas = [
            Deskhand(folder / name, *chats, model, config=config, **settings)
            for name in (("first", "second") if database else ("only",))
        ]
        for replica in replicas:
            replica.write_page("partners/refunds.md", _PRIVATE_PAGE)
            stack.callback(replica.launch().kill)
        for replica in replicas:
            replica.wait_log('"Ready"', _START_SECONDS)
        wait_until(lambda: all(chat.connections() for chat in chats), "connections")
        records = Records(database or replicas[0].data / "records.sqlite")
        stack.enter_context(closing(records))
        return _Run(chats, replicas, records, echo, customers, size, chance).run()


class _Run:
    def __init__(
        self,
        chats: list[FakeChat],
        replicas: list[Deskhand],
        records: Records,
        model: EchoModel,
        customers: Customers,
        size: Size,
        chance: random.Random,
    ) -> None:
        self._chats, self._replicas, self._records = chats, replicas, records
        self._model, self._size, self._random = model, size, chance
        self._customers = customers
        self._faults = Counter[str]()

    def run(self) -> Outcome:
        started = time.monotonic()
        self._open_channels()
        turns, kills = self._customers.turns(self._size.questions), self._size.kills
        kill_at = [len(turns) * number // (kills + 1) for number in range(1, kills + 1)]
        victims = {at: self._random.choice(self._replicas) for at in kill_at}
        for number, thread in enumerate(turns):
            self._ask_amid_faults(thread)
            time.sleep(self._random.expovariate(QUESTIONS_A_SECOND))
            if victim := victims.get(number):
                self._kill(victim)
        self._settle()
        return self._outcome(time.monotonic() - started)

    def _open_channels(self) -> None:
        """Deskhand reads the history of the channels and DMs that it has heard from, no others."""
        openers = self._customers.openers()
        for thread in openers:
            self._customers.ask(thread)
        for thread in openers:
            thread.chat.wait_posts(thread.channel, seconds=_SETTLE_SECONDS)

    def _ask_amid_faults(self, thread: Thread) -> None:
        said = self._customers.ask(thread)
        for fault, chance in _CHANCES.items():
            if self._random.random() < chance:
                self._faults[fault] += 1
                self._inject(fault, thread.chat, self._random.choice([said, *thread.said]))

    def _inject(self, fault: str, chat: FakeChat, said: Said) -> None:
        if fault == "duplicates":
            chat.redeliver(said)
        elif fault == "429s":
            chat.rate_limit_posts(2, self._random.choice((1, 2)))
        elif fault == "lost responses":
            chat.lose_post_responses(1)
        elif isinstance(chat, FakeDiscord):
            chat.drop_sockets(resumable=self._random.random() < 0.7)
        else:
            chat.drop_sockets()

    def _wait_for_replies(self) -> None:
        """For as long as more keep coming."""
        fewest, deadline = self._size.questions, time.monotonic() + _SETTLE_SECONDS
        while (lost := len(self._outcome(0).tally.lost)) and time.monotonic() < deadline:
            if lost < fewest:
                fewest, deadline = lost, time.monotonic() + _SETTLE_SECONDS
            time.sleep(1 + lost / 50)

    def _kill(self, victim: Deskhand) -> None:
        self._faults["kills"] += 1
        self._faults["of the kills while answering"] += '"Answered"' in victim.log()
        victim.kill()
        for chat in self._chats:
            if isinstance(chat, FakeDiscord):
                chat.lapse_nonces()
        victim.launch()

    def _settle(self) -> None:
        """Waits for every reply, and then for any that would come twice."""
        for replica in self._replicas:
            replica.wait_log('"Ready"', _START_SECONDS)
        self._wait_for_replies()
        wait_until(self._is_idle, "the queue to empty", _SETTLE_SECONDS)
        time.sleep(_QUIET_SECONDS)

    def _is_idle(self) -> bool:
        with self._records.transaction(writes=False) as session:
            return not (queue_depth(session) or overdue_keys(session))

    def _outcome(self, seconds: float) -> Outcome:
        asked = self._customers.asked
        posted, unnamed = self._customers.replies(self._records)
        named = {ticket for post in posted for ticket in TICKET.findall(post.text)}
        replies = sum(post.ends_reply for post in posted)
        extra = {"model errors": self._model.errors, "further parts": len(posted) - replies}
        private = [post for post in posted if _PRIVATE_WORD in post.text]
        partners = self._customers.partner_channels
        leaked = tuple(post.id for post in private if post.thread.split(":")[1] not in partners)
        return Outcome(
            tally=replace(tally(asked, posted, unnamed), leaked=leaked),
            private_replies=len(private) - len(leaked),
            questions=len(asked),
            replies=replies,
            unnamed=len({ticket for tickets in unnamed.values() for ticket in tickets} - named),
            faults=self._faults + Counter(extra),
            violations=[violation for chat in self._chats for violation in chat.violations],
            seconds=seconds,
        )
