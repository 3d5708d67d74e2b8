"""A thread that has both a problem's card and a hand-off's: each names the other."""

import re

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI, text_of
from tests.fakes.slack import FakeSlack
from tests.fakes.trackers import FAKE_TRACKERS
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import Customer, Office, staff_section

pytestmark = pytest.mark.slow

CRASH = "The app crashes when I open the {} tab."
PERSON = "I want to talk to a human please"
OPEN = "also has an open hand-off"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with FakeSlack() as chat, FakeOpenAI() as model, FAKE_TRACKERS["github"]() as tracker:
        staff = chat.add_channel()
        config = staff_section(staff, [chat]) + tracker.toml()
        bot = Deskhand(tmp_path_factory.mktemp("both"), chat, model, config=config)
        office = Office(bot, chat, staff)
        office.model, office.tracker = model, tracker
        with bot:
            yield office
            assert '"level": "error"' not in bot.log()


def report(desk, tab, customer=None):
    """Returns the reporter, the problem's card, and the name that leads it."""
    customer = customer or Customer(desk.staff_chat)
    desk.model.always = lambda body: (
        "OK" if "<draft>" in text_of(body["messages"][-1]) else "BUG: Sorry about that."
    )
    customer.ask(CRASH.format(tab), mention=True)
    card = desk.wait_card("from 1 person", f"the {tab} tab")
    desk.model.reset()
    return customer, card, re.search(r"Bug \w{6}", card.text)[0]


def hand_off(desk, customer):
    customer.ask(PERSON, mention=True)
    return desk.wait_card("Hand-off", customer.id)


def test_each_card_names_the_other_until_the_hand_off_is_resolved(desk):
    customer, bug, name = report(desk, "calendar")
    stranger = hand_off(desk, Customer(desk.staff_chat))
    desk.settle(desk.staff_chat)
    assert OPEN not in bug.text and name not in stranger.text

    handoff = hand_off(desk, customer)
    assert name in handoff.text
    wait_until(lambda: OPEN in bug.text, "the hand-off on the bug's card")
    assert "person" not in bug.text.partition(OPEN)[2]  # Its reason may be for another channel.

    desk.press(bug, "File").wait_note()
    wait_until(lambda: desk.tracker.issues, "the issue")
    [(url,)] = wait_until(lambda: desk.query("SELECT url FROM problems WHERE url != ''"), "its url")
    wait_until(lambda: url in handoff.text, "the issue on the hand-off's card")
    assert "hand-off" not in repr(desk.tracker.issues)

    desk.press(handoff, "Resolve")
    wait_until(lambda: OPEN not in bug.text, "the line to go")


def test_a_hand_off_follows_a_later_report_as_it_is_joined_and_dismissed(desk):
    customer = Customer(desk.staff_chat)
    handoff = hand_off(desk, customer)
    _, bug, name = report(desk, "billing", customer)
    wait_until(lambda: name in handoff.text and OPEN in bug.text, "each to name the other")

    _, other, other_name = report(desk, "search")
    desk.fill_in(bug, "Link", text=other_name.removeprefix("Bug "))
    wait_until(lambda: other_name in handoff.text and OPEN in other.text, "the joined card")
    assert name not in handoff.text

    desk.press(other, "Not a bug").wait_note()
    wait_until(lambda: other_name not in handoff.text, "the name to go")


def test_a_forgotten_customers_hand_off_no_longer_names_their_report(desk):
    customer, _, name = report(desk, "photos")
    handoff = hand_off(desk, customer)
    assert name in handoff.text
    desk.staff_chat.command(customer.id, customer.channel, "/deskhand forget").wait_note(2)
    wait_until(lambda: "erased" in handoff.text, "the erasure")
    assert name not in handoff.text
