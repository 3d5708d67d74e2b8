"""An attached log reaches a bug's draft cleaned and short, and leaves it with its message."""

import json

import pytest

from tests.bot.desk.erasure.test_erasure import stored
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI, text_of
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import Customer, Office, staff_section

pytestmark = pytest.mark.slow

CRASH = "The app crashes when I open the {} tab, see the log."
KEY = "sk-proj-" + "a1B2c3D4e5" * 4
QUIET = "10:00:01 INFO the queue is idle\n" * 2000


def log(failure, name="app.log"):
    text = f"App 4.2.1 starting\n{QUIET}10:00:02 ERROR {failure}\n{QUIET}"
    return name, "text/plain", text.encode()


def repeats_the_failures(body):
    """A model that copies every error message that it is shown."""
    reports = json.loads(text_of(body["messages"][-1]))["reports"]
    failures = [line for line in "\n".join(reports).splitlines() if "ERROR" in line]
    return f"TITLE: {reports[0][:60]}\nBODY: Actual: {' '.join(failures) or 'not given'}"


@pytest.fixture(scope="module", params=CHATS)
def office(request, tmp_path_factory):
    with CHATS[request.param]() as chat, FakeOpenAI() as model:
        staff, folder = chat.add_channel(), tmp_path_factory.mktemp("attachments")
        bot = Deskhand(folder, chat, model, config=staff_section(staff, [chat]))
        office = Office(bot, chat, staff)
        office.model = model
        with bot:
            yield office
            assert '"level": "error"' not in bot.log()


@pytest.fixture
def desk(office):
    model = office.model
    model.reset()
    model.issue = repeats_the_failures
    model.always = lambda body: (
        "OK" if "<draft>" in text_of(body["messages"][-1]) else "BUG: Sorry about that."
    )
    return office


def test_the_model_gets_a_logs_failures_without_what_points_to_the_customer(desk):
    customer = Customer(desk.staff_chat)
    name = desk.staff_chat.name_of(customer.id)
    private = [name, "kim@customer.example", KEY, "intranet.customer.example"]
    private += ["10.4.0.17", "9f3a1c77e0b24d6a8c51", "fd12:3456:789a:1::5", "AbCdEfGhIjKlMnOp"]
    failure = "index out of range for {} {} with {} at https://{}/x ".format(*private[:4])
    failure += "({}, sid {}, {}, cookie={})".format(*private[4:])
    files = [log(failure), *(log("disk is full", f"{n}.log") for n in range(3))]

    customer.ask(CRASH.format("calendar"), files=files)

    card = desk.wait_card("calendar", "index out of range", "disk is full")
    sent = text_of(desk.model.issue_drafts[-1]["messages"][-1])
    assert "App 4.2.1" in sent and len(sent) < 4000
    assert not any(word in sent + card.text for word in private)


@pytest.mark.parametrize("how", ["forget", "delete", "edit"])
def test_a_logs_words_leave_the_draft_with_their_message(desk, how):
    chat, word = desk.staff_chat, f"wombat{how}"
    first, second = Customer(chat), Customer(chat)
    first.ask(CRASH.format(how))
    card = desk.wait_card(f"the {how} tab", "not given")
    desk.model.match = "1"
    second.ask(CRASH.format(how), files=[log(f"the {word} table is locked")])
    wait_until(lambda: word in card.text, "the log in the draft")

    if how == "forget":
        chat.command(second.id, second.channel, "/deskhand forget").wait_note(2)
    elif how == "delete":
        chat.delete(second.said)
    else:
        remove_files(chat, second.said)
        chat.edit(second.said, CRASH.format(how), mention=True)

    wait_until(lambda: "not given" in card.text, "a draft without the log")
    wait_until(lambda: word.encode() not in stored(desk.bot.data), "the words to go")


def remove_files(chat, said):
    if chat.name == "slack":
        chat.space.channels[said.channel].messages[said.id]["files"] = []
    else:
        chat.world.locate(said)["attachments"] = []


def test_without_the_models_draft_no_log_is_quoted(desk):
    desk.model.issue = "Nothing of use."
    Customer(desk.staff_chat).ask(CRASH.format("billing"), files=[log("no ledger was found")])
    wait_until(lambda: desk.query("SELECT 1 FROM problems WHERE body LIKE '%billing%'"), "a draft")
    assert not desk.query("SELECT 1 FROM problems WHERE body LIKE '%ledger%'")


def test_at_last_a_logs_words_go_with_the_retention_period(desk):
    Customer(desk.staff_chat).ask(CRASH.format("search"), files=[log("the numbat is stuck")])
    desk.press(desk.wait_card("search", "numbat"), "File").wait_note()
    desk.settle(desk.staff_chat)
    desk.bot.kill()
    desk.query("UPDATE turns SET sent_at = '2020-01-01 00:00:00.000000'")
    desk.bot.restart()
    wait_until(lambda: not desk.query("SELECT 1 FROM turns WHERE NOT erased"), "the expiry")
    assert desk.query("SELECT body FROM problems") == [("",)]
