"""Has staff decide on actions at the real `deskhand serve` while everything around it fails.

It judges by what the company's service and the platforms saw, never by Deskhand's own records.
"""

import copy
import random
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.fakes.actions import LOSE, FakeActions
from tests.fakes.chat import BotPost, Exchange, FakeChat
from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call, FakeOpenAI, text_of
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import Customer, staff_section

_CONFIG = """
[[actions]]
name = "extend_trial"
description = "Extend a trial."
url = "${ACTION_URL}"
headers = { Authorization = "Bearer ${ACTION_TOKEN}" }
parameters = { account = "The account" }
seconds = 5
"""
_ACCOUNT = re.compile(r"acme\d{5}")
_SERVICE_SECONDS = 0.3
_START_SECONDS = 180
_STUCK_SECONDS = 180
_QUIET_SECONDS = 12
_PRESS_AGAIN_SECONDS = 8
_IN_HAND = 25


@dataclass
class Story:
    """One request, as others than Deskhand saw it."""

    customer: str
    plan: str
    """What staff mean to press: Approve, Decline or nothing."""
    approvers: set[str] = field(default_factory=set)
    cards: int = 0
    results: int = 0
    """Posts that told the customer that it was done."""


@dataclass(frozen=True)
class ActionTally:
    unapproved: tuple[str, ...] = ()
    applied_twice: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    miscounted_posts: tuple[str, ...] = ()
    """Not exactly one card, or not exactly one result for what was applied."""


@dataclass(frozen=True)
class ActionOutcome:
    tally: ActionTally
    approved: int
    calls: int
    faults: Counter[str]
    violations: list[str]
    seconds: float


def tally_actions(
    stories: Mapping[str, Story],
    calls: Sequence[Mapping[str, Any]],
    applied: Sequence[Mapping[str, Any]],
) -> ActionTally:
    """Stories are by account. Each of `applied` is the first call that got through with its key."""

    def is_approved(call: Mapping[str, Any]) -> bool:
        story = stories.get(account := call["arguments"].get("account"))
        if story is None or call["approved_by"] not in story.approvers:
            return False
        return (call["arguments"], call["user"]) == ({"account": account}, story.customer)

    times = Counter(call["arguments"].get("account") for call in applied)
    return ActionTally(
        unapproved=tuple(call["key"] for call in calls if not is_approved(call)),
        applied_twice=tuple(account for account, count in times.items() if count > 1),
        lost=tuple(a for a, story in stories.items() if story.plan == "Approve" and not times[a]),
        miscounted_posts=tuple(
            a for a, story in stories.items() if (story.cards, story.results) != (1, times[a])
        ),
    )


def action_run(
    folder: Path, actions: int, kills: int, seed: int, staff_on: str, database: str = ""
) -> ActionOutcome:
    """On SQLite, or with a PostgreSQL URL on two replicas. Customers are on both platforms."""
    with ExitStack() as stack:
        chats = {name: stack.enter_context(fake()) for name, fake in CHATS.items()}
        model = stack.enter_context(FakeOpenAI())
        model.always = _propose
        service = stack.enter_context(FakeActions(_SERVICE_SECONDS))
        run = _Run(list(chats.values()), chats[staff_on], service, random.Random(seed))
        config = staff_section(run.staff_channel, chats.values()) + _CONFIG
        services = (*chats.values(), model, service)
        replicas = [
            Deskhand(folder / name, *services, config=config, DATABASE_URL=database)
            for name in (("first", "second") if database else ("only",))
        ]
        for replica in replicas:
            stack.callback(replica.launch().kill)
        for replica in replicas:
            replica.wait_log('"Ready"', _START_SECONDS)
        wait_until(lambda: all(chat.connections() for chat in chats.values()), "connections")
        return run.run(replicas, actions, kills)


def _propose(body: dict[str, Any]) -> Call | None:
    asked = _ACCOUNT.search(text_of(body["messages"][-1]))
    return Call("extend_trial", {"account": asked[0]}) if asked and "tools" in body else None


class _Run:
    def __init__(
        self, chats: list[FakeChat], office: FakeChat, service: FakeActions, chance: random.Random
    ) -> None:
        self._chats, self._office, self._service, self._random = chats, office, service, chance
        self.staff_channel = office.add_channel()
        self._staff = [office.add_user(staff=True) for _ in range(3)]
        self._channels = [(chat, chat.add_channel()) for chat in chats for _ in range(3)]
        self._dms: list[tuple[FakeChat, str]] = []
        self._stories: dict[str, Story] = {}
        self._presses: dict[str, list[Exchange]] = {}
        self._pressed_at: dict[str, float] = {}
        self._open_cards: dict[str, BotPost] = {}
        self._forms: list[Exchange] = []
        self._faults = Counter[str]()
        service.always = self._resolution

    def run(self, replicas: list[Deskhand], actions: int, kills: int) -> ActionOutcome:
        started = time.monotonic()
        # Deskhand reads the history of the channels that it has heard from, no others.
        for chat, channel in self._channels:
            Customer(chat, channel).ask("hello")
        plans = ["Approve"] * actions + ["Decline", ""] * (actions // 8)
        self._random.shuffle(plans)
        kill_at = [actions * number // (kills + 1) for number in range(1, kills + 1)]
        progress, moved_at, calls = (0, 0), time.monotonic(), 0
        while time.monotonic() - moved_at < _STUCK_SECONDS:
            in_hand = self._look()
            if not (plans or in_hand):
                break
            if plans and in_hand < _IN_HAND:
                self._ask(plans.pop())
            is_ready = all('"Ready"' in replica.log() for replica in replicas)
            is_calling, calls = len(self._service.calls) > calls, len(self._service.calls)
            if kill_at and len(self._service.applied) >= kill_at[0] and is_ready and is_calling:
                del kill_at[0]
                self._kill(self._random.choice(replicas))
            if progress != (progress := (len(plans), in_hand)):
                moved_at = time.monotonic()
            time.sleep(0.2)
        time.sleep(_QUIET_SECONDS)  # For anything that would come twice.
        self._look()
        calls_made, applied = self._service.calls, list(self._service.applied.values())
        return ActionOutcome(
            tally=tally_actions(self._stories, calls_made, applied),
            approved=sum(story.plan == "Approve" for story in self._stories.values()),
            calls=len(calls_made),
            faults=self._faults,
            violations=[violation for chat in self._chats for violation in chat.violations],
            seconds=time.monotonic() - started,
        )

    def _resolution(self) -> object:
        roll = self._random.random()
        if roll < 0.2:
            self._faults["lost responses" if roll < 0.15 else "503s"] += 1
        return LOSE if roll < 0.15 else (503, "") if roll < 0.2 else None

    def _ask(self, plan: str) -> None:
        chat, channel = self._random.choice(self._channels)
        account, user = f"acme{10_000 + len(self._stories)}", chat.add_user()
        self._stories[account] = Story(user, plan)
        self._dms.append((chat, chat.dm(user)))
        said = chat.say(user, channel, f"Please extend the trial of {account}.", mention=True)
        if self._random.random() < 0.1:
            self._faults["duplicate messages"] += 1
            chat.redeliver(said)
        if self._random.random() < 0.1:
            self._faults["lost responses to posts"] += 1
            chat.lose_post_responses(1)

    def _look(self) -> int:
        """Staff work through the cards. Returns how many requests are not yet finished."""
        cards: dict[str, list[BotPost]] = {account: [] for account in self._stories}
        for post in self._office.posts(self.staff_channel):
            if "Arguments" in post.text and (named := _ACCOUNT.search(post.text)):
                cards[named[0]].append(post)
        posts = [post.text for chat, dm in self._dms for post in chat.posts(dm)]
        told = Counter(a for text in posts if "longer" in text for a in set(_ACCOUNT.findall(text)))
        for form in [form for form in self._forms if form.form is not None]:
            self._forms.remove(form)
            self._office.submit(form)
        in_hand = 0
        for account, story in self._stories.items():
            story.cards, story.results = len(cards[account]), told[account]
            for card in cards[account]:
                self._decide(account, story, copy.copy(card))
            is_declined = any("declined" in card.text for card in cards[account])
            finished = {"Approve": story.results, "Decline": is_declined, "": story.cards}
            in_hand += not finished[story.plan]
        return in_hand

    def _decide(self, account: str, story: Story, card: BotPost) -> None:
        if "declined" in card.text and (stale := self._open_cards.pop(account, None)):
            self._faults["presses of Approve after Decline"] += 1
            self._office.press(self._staff[0], stale, "Approve")
        label = "Try again" if "Try again" in card.buttons else story.plan
        waited = time.monotonic() - self._pressed_at.get(account, -_PRESS_AGAIN_SECONDS)
        if label not in card.buttons or waited < _PRESS_AGAIN_SECONDS:
            return
        # Staff repeat a press that met no bot. One that was confirmed has to do by itself.
        presses = self._presses.setdefault(account, [])
        if label == "Approve" and any("Approved." in n for press in presses for n in press.notes):
            return
        if not self._office.connections():
            return
        self._pressed_at[account] = time.monotonic()
        if label == "Decline":
            self._open_cards[account] = card
            self._forms.append(self._office.press(self._staff[0], card, label))
            return
        self._faults["presses of Try again"] += label == "Try again"
        pressers = self._random.choices(self._staff, k=self._random.choice((1, 1, 2, 3)))
        self._faults["duplicate presses"] += len(pressers) - 1
        story.approvers.update(pressers)
        presses += [self._office.press(presser, card, label) for presser in pressers]

    def _kill(self, victim: Deskhand) -> None:
        self._faults["kills"] += 1
        victim.kill()
        for chat in self._chats:
            if isinstance(chat, FakeDiscord):
                chat.lapse_nonces()
        victim.launch()
