"""Conversations in five languages, with the completions that a strong model wrote for them.

Both sides are model-written. `benchmarks/conversations.py` records them.
"""

import json
import re
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from agent.model.output import read_draft
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import Customer, Office, staff_section
from tests.scenarios.recorded import BUSY, as_reply, task_of

pytestmark = pytest.mark.slow

RECORDED = Path(__file__).with_name("conversations.jsonl").read_text("utf-8").splitlines()
# Some replies count days from the one that they were written on.
ON_THAT_DAY = f"""#!{sys.executable}
import datetime
import agent.state
from bot.cli.main import main

class Then(datetime.datetime):
    @classmethod
    def now(cls, zone):
        return cls(2026, 12, 31, tzinfo=zone)

agent.state.datetime = Then
if __name__ == "__main__":
    main()
"""
CASES = [pytest.param(case, id=case["id"]) for case in map(json.loads, RECORDED)]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with ExitStack() as stack:
        chats = {name: stack.enter_context(fake()) for name, fake in CHATS.items()}
        model, staff = stack.enter_context(FakeOpenAI()), chats["slack"].add_channel()
        folder, config = tmp_path_factory.mktemp("recorded"), staff_section(staff, chats.values())
        (command := folder / "deskhand").write_text(ON_THAT_DAY)
        command.chmod(0o700)
        settings = {"config": config, "command": command, "DESKHAND_COMPANY": "Lanternbox"}
        bot = Deskhand(folder, *chats.values(), model, **settings)
        yield Office(stack.enter_context(bot), chats["slack"], staff), chats, model


def player(completions):
    left = list(completions)

    def reply(body):
        played = next((each for each in left if each[0] == task_of(body)), None)
        left[:] = [each for each in left if each is not played]
        return as_reply(played[1]) if played else ""

    return reply


def words(text):
    return re.findall(r"[^\W\d_]+", re.sub(r"```\w*|\S+://\S+|\S+@\S+", " ", text))


@pytest.mark.parametrize("platform", CHATS)
@pytest.mark.parametrize("case", CASES)
def test_the_customer_gets_what_the_model_wrote(desk, platform, case):
    office, chats, model = desk
    customer = Customer(chats[platform])
    for turn in case["turns"]:
        model.always = model.summary = player(turn["completions"])
        before = len(customer.replies()) if customer.thread else 0
        said = customer.say(turn["text"], mention=not customer.thread)
        stored = ("SELECT outcome FROM turns WHERE message_id = ?", said.id)
        wait_until(lambda stored=stored: office.query(*stored) and not office.query(BUSY), "it")
        assert office.query(*stored) == [(turn["outcome"],)]
        written = [text for task, text in turn["completions"] if task in ("draft", "review")]
        reply = " ".join(post.text for post in customer.replies()[before:])
        for final in [text for text in written if text != "OK"][-1:]:
            assert set(words(read_draft(final).text)) <= set(words(reply))
        if any(task == "summary" for task, _ in turn["completions"]):
            assert office.cards(customer.id)
    resolutions = office.query(
        "SELECT resolution FROM turns WHERE author = ? AND resolution != ''", customer.id
    )
    assert sorted(resolution for (resolution,) in resolutions) == sorted(case["fates"])
    # The next platform's customer must not join this outage, or be answered from the cache.
    office.query("UPDATE handoffs SET resolved_at = opened_at")
    office.command(office.staff_chat, office.staff_channel, f"/deskhand guidance Ref {customer.id}")
    office.query("DELETE FROM guidance WHERE text != ?", f"Ref {customer.id}")
