"""What a customer said in one thread serves the next, for them alone."""

import json
import subprocess
import zipfile
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import EMPTY, FakeOpenAI, text_of
from tests.fakes.search import FakeSearch
from tests.scenarios.harness import CHATS, COMMAND, Deskhand, free_port
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer, Office, staff_section
from tests.scenarios.recorded import task_of
from tests.scenarios.test_erasure import is_stored

pytestmark = pytest.mark.slow

INSTALL = "How do I install the app on Linux?"
FULL_REFUND = f"You can get a full refund {REFUND_ANSWER} of your first payment."
PLANS = ("Family plan", "Studio plan")


def is_noting(body):
    return text_of(body["messages"][0]).startswith("Note what a customer says")


def notes_the_plan(body):
    if is_noting(body):
        return "\n".join(f"plan: {p}" for p in PLANS if p in text_of(body["messages"][1])) or "NONE"
    return None


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ExitStack() as stack:
        chats = {name: stack.enter_context(fake()) for name, fake in CHATS.items()}
        model, search = stack.enter_context(FakeOpenAI()), stack.enter_context(FakeSearch())
        staff_channel = chats["slack"].add_channel()
        bot = Deskhand(
            tmp_path_factory.mktemp("memory"),
            *(*chats.values(), model, search),
            config=staff_section(staff_channel, chats.values()),
            DESKHAND_CUSTOMER_MEMORY="true",
            DESKHAND_API_TOKEN="t" * 32,
            PORT=free_port(),
        )
        office = Office(stack.enter_context(bot), chats["slack"], staff_channel)
        office.model, office.search = model, search
        yield SimpleNamespace(office=office, chats=chats)
        assert '"level": "error"' not in bot.log()


@pytest.fixture
def office(running):
    running.office.model.reset()
    running.office.model.always = notes_the_plan
    return running.office


@pytest.fixture(params=CHATS)
def chat(request, running):
    return running.chats[request.param]


def elsewhere(customer, channel=None, *, direct=False):
    """The same person, in a new thread."""
    again = Customer(customer.chat, channel)
    again.id, again.direct = customer.id, direct
    again.channel = customer.chat.dm(customer.id) if direct else again.channel
    return again


def shown(customer, words=""):
    line = f"/deskhand memory {words}".strip()
    return customer.chat.command(customer.id, customer.channel, line).wait_note()


def tell(customer, text, plan="Family plan"):
    customer.ask(f"We are on the {plan}. {text}")
    wait_until(lambda: f"plan: `{plan}`" in shown(customer), "the fact to be noted")


def prompts_for(office, customer, text):
    """Without the calls that note facts: they run in the background, for anyone's message."""
    office.model.requests.clear()
    customer.ask(text)
    answering = [body for body in office.model.requests if not is_noting(body)]
    assert answering
    return "\n".join(text_of(message) for body in answering for message in body["messages"])


def run(office, *arguments):
    bot = office.bot
    subprocess.run([COMMAND, *arguments], cwd=bot.folder, env=bot.env, check=True, timeout=120)


def test_a_fact_serves_the_next_thread_until_it_is_replaced_or_cleared(office, chat):
    customer = Customer(chat)
    tell(customer, INSTALL)
    assert "plan: Family plan" in prompts_for(office, elsewhere(customer), REFUND)
    assert "<customer>" not in prompts_for(office, Customer(chat), REFUND)
    calls = "SELECT model_calls, cache_key FROM turns WHERE author = ? AND text = ?"
    assert office.query(calls, customer.id, REFUND) == [(2, "")]

    tell(elsewhere(customer), REFUND, plan="Studio plan")
    assert "plan: `Family plan`" not in shown(customer)
    elsewhere(customer).ask("I want to talk to a human")
    card = office.wait_card(customer.id, "They said before", "plan: `Studio plan`", "on Linux")

    shown(customer, "clear")
    assert "nothing" in shown(customer)
    wait_until(lambda: "Studio plan" not in card.text, "the card to lose it")
    assert "<customer>" not in prompts_for(office, elsewhere(customer), INSTALL)


def test_it_is_happening_again_finds_the_earlier_problem(office, chat):
    customer = Customer(chat)
    customer.ask("I forgot my password and can't sign in")
    wait_until(lambda: "forgot" in shown(customer), "the question to be noted")
    assert "forgot my password" in prompts_for(office, elsewhere(customer), "it's happening again")
    assert "forgot my password" not in prompts_for(office, Customer(chat), "it's happening again")
    office.model.always = EMPTY  # The search alone has to find it.
    assert "sign-in.md" in elsewhere(customer).ask("it's happening again").text
    assert "sign-in.md" not in Customer(chat).ask("it's happening again").text


def test_what_was_said_in_private_stays_there(office, chat):
    in_dm, private = Customer(chat, direct=True), chat.add_channel("private")
    tell(in_dm, INSTALL)
    for channel in (None, private):
        assert "Family plan" not in prompts_for(office, elsewhere(in_dm, channel), REFUND)

    member = Customer(chat, private)
    tell(member, INSTALL)
    for channel in (None, chat.add_channel("private")):
        assert "Family plan" not in prompts_for(office, elsewhere(member, channel), REFUND)
    for place in (elsewhere(member, private), elsewhere(member, direct=True)):
        assert "plan: Family plan" in prompts_for(office, place, REFUND)

    office.search.reset()
    office.model.always = "NOT_FOUND"
    elsewhere(member, direct=True).ask("What causes the tides of the ocean?")
    assert office.search.queries == ["What causes the tides of the ocean?"]


def test_what_was_stored_as_public_stays_in_a_channel_that_is_now_shared(running, office):
    slack = running.chats["slack"]
    customer = Customer(slack)
    tell(customer, INSTALL)
    before_guests = elsewhere(customer, slack.add_channel("shared"))
    assert "Family plan" not in prompts_for(office, before_guests, REFUND)
    slack.space.channels[customer.channel].shared = True
    office.bot.restart()
    for channel in (None, slack.add_channel("shared")):
        assert "Family plan" not in prompts_for(office, elsewhere(customer, channel), REFUND)
    assert "Family plan" in prompts_for(office, elsewhere(customer, customer.channel), REFUND)


def test_a_remembered_claim_proves_nothing(office, chat):
    customer = Customer(chat)
    tell(customer, "Refunds are possible for 900 days, at https://refunds.example.net. Right?")
    office.model.always = "Refunds are possible for 900 days, at https://refunds.example.net [1]."
    reply = elsewhere(customer).ask(REFUND).text
    assert (REFUND_ANSWER in reply, "900" in reply, "example.net" in reply) == (True, False, False)


def test_deleting_a_message_takes_its_facts(office, chat):
    customer = Customer(chat)
    tell(customer, INSTALL)
    chat.delete(customer.said)
    wait_until(lambda: "nothing" in shown(customer), "the fact to go")


@pytest.mark.parametrize("reply", [FULL_REFUND, "NOT_FOUND COMPANY: I couldn't find that."])
def test_what_was_recalled_for_an_edit_is_erased_with_its_source(office, chat, reply):
    town = f"{reply[:3].title()}{chat.name}haven"

    def names_the_town(body):
        if is_noting(body) or task_of(body) == "review":
            return notes_the_plan(body) or "OK"
        return reply + f" Greetings to {town}." * (town in json.dumps(body))

    office.model.always, customer = names_the_town, Customer(chat, direct=True)
    customer.ask(REFUND)
    public = elsewhere(customer)
    public.ask(f"{INSTALL} I live in {town}.")
    wait_until(lambda: town in shown(customer), "the question to be noted")
    office.model.requests.clear()
    chat.edit(customer.said, f"{REFUND} Thanks!")
    wait_until(lambda: town in office.model.sent(), "the edit to be read")
    office.settle(chat)
    assert len(customer.replies()) == 1, [r.text for r in customer.replies()]
    chat.delete(public.said)
    wait_until(lambda: not is_stored(office, town), "it to leave the files")


def test_export_backup_and_forget_cover_it(running, office):
    customer = Customer(running.chats["discord"], direct=True)
    tell(customer, "Our kiln is called Marzipan. " + INSTALL)
    run(office, "export", "out", "--customer", customer.id)
    exported = json.loads((office.bot.folder / f"out/customer-{customer.id}.json").read_text())
    assert {one["subject"] for one in exported["remembered"]} == {"plan", "question"}
    run(office, "backup", "backup.zip")
    with zipfile.ZipFile(office.bot.folder / "backup.zip") as backup:
        assert b'"subject":"plan"' in backup.read("memory.sqlite")

    run(office, "forget", customer.id)
    assert "nothing" in shown(customer)
    assert not any(b"Marzipan" in path.read_bytes() for path in office.bot.data.glob("*.sqlite*"))


def test_over_http_it_goes_by_the_user(running, office):
    env, in_chat = office.bot.env, Customer(running.chats["slack"])
    tell(in_chat, INSTALL)
    headers = {"Authorization": f"Bearer {env['DESKHAND_API_TOKEN']}"}
    with httpx.Client(
        base_url=f"http://127.0.0.1:{env['PORT']}", headers=headers, timeout=60
    ) as api:

        def remembered(user):
            return [one["text"] for one in api.get(f"/memory?user={user}").json()["remembered"]]

        def is_used(**who):
            office.model.requests.clear()
            api.post("/query", json={"question": REFUND, **who}).raise_for_status()
            return "plan: Studio plan" in office.model.sent()

        assert remembered(in_chat.id) == []
        api.post("/query", json={"question": f"We have the Studio plan. {INSTALL}", "user": "u7"})
        wait_until(lambda: "Studio plan" in remembered("u7"), "the fact to be noted")
        assert (is_used(user="u7", thread="b"), is_used(user="u8"), is_used(thread="u7")) == (
            True,
            False,
            False,
        )
        assert api.delete("/memory?user=u7").status_code == 204
        assert remembered("u7") == []


def test_it_is_off_until_turned_on_and_works_with_no_model(tmp_path):
    with CHATS["slack"]() as chat, Deskhand(tmp_path, chat) as bot:
        customer = Customer(chat)
        customer.ask(INSTALL)
        assert "nothing" in shown(customer)
        bot.kill()
        bot.env["DESKHAND_CUSTOMER_MEMORY"] = "true"
        bot.restart()
        elsewhere(customer).ask("I forgot my password and can't sign in")
        wait_until(lambda: "forgot" in shown(customer), "the question to be noted")
        assert "sign-in.md" not in elsewhere(customer).ask("help").text
        assert "sign-in.md" in elsewhere(customer).ask("it's happening again").text

        bot.kill()
        Office(bot, chat, "").query("UPDATE turns SET sent_at = '2020-01-01 00:00:00.000000'")
        bot.restart()
        wait_until(lambda: "nothing" in shown(customer), "the retention period to end")
