"""Files issues amid duplicate presses, lost responses and kills, and counts what the tracker has.

    python -m benchmarks.filing [--tracker github|linear|jira] [--issues 100] [--kills 5] [--seed 1]

The baseline sends each request again until it gets an answer, to a tracker with the same faults.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from bot.desk.chat.platform import Unreachable
from bot.desk.trackers.tracker import NewIssue, open_tracker
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI, text_of
from tests.fakes.slack import FakeSlack
from tests.fakes.trackers import FAKE_TRACKERS
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import Customer, Office, staff_section

FAULTS = ("lose_response", "hang_after", "error_after", "late", "error_before", "rate_limit")
_BUSY = "SELECT 1 FROM jobs WHERE kind LIKE '% issue' UNION SELECT 1 FROM outgoing WHERE pending"


def _draft(body: dict[str, Any]) -> str:
    screen = re.findall(r"screen \d+", text_of(body["messages"][-1]))[0]
    return f"TITLE: Crash on {screen}\nBODY: It crashes."


def through_the_desk(kind: str, issues: int, kills: int, dice: random.Random) -> Counter[str]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeSlack() as chat,
        FakeOpenAI() as model,
        FAKE_TRACKERS[kind]() as tracker,
    ):
        model.always, model.issue, staff = "BUG:", _draft, chat.add_channel()
        config = staff_section(staff, [chat]) + tracker.toml()
        with Deskhand(Path(scratch), chat, model, config=config) as bot:
            office = Office(bot, chat, staff)
            for number in range(issues):
                Customer(chat).ask(f"The app crashes on screen {number} when I open it.")
            wait_until(lambda: not office.query(_BUSY), "the drafts", 300)
            cards, killed_at = office.cards("Crash on"), dice.sample(range(issues), kills)
            assert len(cards) == issues, f"{len(cards)} cards"
            for number, card in enumerate(cards):
                if dice.random() < 1 / 3 or number in killed_at:
                    tracker.script("hang_after" if number in killed_at else dice.choice(FAULTS))
                made = len(tracker.stored)
                for press in [office.press(card, "File") for _ in range(dice.randint(1, 3))]:
                    press.wait_note()
                if number in killed_at:  # Just as the tracker has made an issue.
                    wait_until(lambda: len(tracker.stored) > made, "an issue", 300)  # noqa: B023
                    bot.restart()
            wait_until(lambda: not office.query(_BUSY), "the filing", 1200)
            time.sleep(tracker.late_seconds)
            linked = {key for (key,) in office.query("SELECT issue FROM problems")}
            assert linked <= {issue.key for issue in tracker.issues}, "a card has no issue"
            return Counter(issue.title for issue in tracker.issues)


async def by_trying_again(kind: str, issues: int, dice: random.Random) -> Counter[str]:
    with FAKE_TRACKERS[kind]() as tracker:
        tracker.late_seconds = tracker.pause_seconds = 0
        client = open_tracker(tracker.config())
        for number in range(issues):
            if dice.random() < 1 / 3:
                tracker.script(dice.choice(FAULTS).replace("hang_after", "lose_response"))
            for _ in range(3):
                with suppress(Unreachable):
                    await client.create(NewIssue(uuid4().hex, "bug", f"Crash {number}", "It does."))
                    break
        return Counter(issue.title for issue in tracker.issues)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tracker", choices=FAKE_TRACKERS, default="github")
    for name, default in (("issues", 100), ("kills", 5), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    kind, issues, dice = options.tracker, options.issues, random.Random(options.seed)
    ours = through_the_desk(kind, issues, options.kills, dice)
    baseline = asyncio.run(by_trying_again(kind, issues, dice))
    for name, titles in (("Deskhand", ours), ("Trying again", baseline)):
        doubled, lost = titles.total() - len(titles), issues - len(titles)
        print(f"{name}, {kind}: {issues} issues, {doubled} doubled, {lost} lost")


if __name__ == "__main__":
    main()
