"""Slack's agent pane, on the real `deskhand serve`."""

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG, FakeOpenAI
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer, Office, staff_section

PRIVATE = """
[[private]]
path = "a-partners"
channels = []
[[accounts]]
name = "Acme"
channels = ["C0ACME0001"]
path = "a-acme.md"
"""
PAGES = {
    "a-partners/discount.md": "# What is the MARIGOLD discount?\n\nResellers get 37% off.\n",
    "a-acme.md": "# What does Acme pay?\n\nAcme pays 12 dollars a seat.\n",
    "a-faq.md": "# FAQ\n\n## Can I back up a NAS?\n\nYes, you can back up a NAS over SMB.\n",
}


def open_office(folder, slack, *services, config=""):
    channel = slack.add_channel()
    bot = Deskhand(folder, slack, *services, config=staff_section(channel, [slack]) + config)
    for path, text in PAGES.items() if config else ():
        bot.write_page(path, text)
    return Office(bot, slack, channel)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with FakeSlack(pane=True) as slack, FakeOpenAI() as model:
        office = open_office(tmp_path_factory.mktemp("pane"), slack, model, config=PRIVATE)
        with office.bot:
            yield office, slack, model


@pytest.fixture
def pane(running):
    office, slack, model = running
    model.reset()
    yield running
    assert slack.violations == []
    assert '"level": "error"' not in office.bot.log()
    assert "deprecated" not in office.bot.log()


def suggested(slack):
    dm = slack.open_dm(slack.add_user())
    return wait_until(lambda: slack.methods.prompts.get(dm), "suggested questions")


def wait_cleared(office, session):
    jobs = "SELECT 1 FROM jobs WHERE kind IN ('answer', 'clear status')"
    wait_until(lambda: session.shown and not office.query(jobs), "the status to be cleared")
    assert session.status == ""


def test_a_dm_gets_a_named_thread_whose_status_follows_the_steps(pane):
    office, slack, model = pane
    model.delay = 0.3
    customer = Customer(slack, direct=True)

    reply = customer.ask(REFUND)

    session = slack.methods.sessions[customer.said.id]
    assert REFUND_ANSWER in reply.text and reply.thread == customer.said.id
    wait_cleared(office, session)
    assert session.shown[0] == "is reading your message…"
    assert session.shown[-3:] == [
        "is searching the docs…",
        "is writing a reply…",
        "is checking the reply…",
    ]
    assert session.title == REFUND

    model.reset()
    customer.ask("How long does the money take to come back?")
    assert REFUND in model.sent() and session.title == REFUND
    model.reset()
    customer.thread = ""
    customer.ask("How do I reset my password?")
    assert REFUND not in model.sent() and "we wrote to them here" in model.sent()


def test_the_status_is_in_the_customers_language_and_channels_get_none(pane):
    office, slack, _ = pane
    german, in_public = Customer(slack, direct=True), Customer(slack)

    german.ask("Wie kann ich eine gelöschte Datei wiederherstellen?")
    in_public.ask(REFUND)

    wait_cleared(office, slack.methods.sessions[german.said.id])
    assert slack.methods.sessions[german.said.id].shown[0] == "liest Ihre Nachricht…"
    assert in_public.said.id not in slack.methods.sessions


def test_a_title_has_no_secret_and_loses_what_is_edited_out_or_deleted(pane):
    _, slack, _ = pane
    customer = Customer(slack, direct=True)
    key = "sk-proj-" + "Zx81Qw7Lk2Mn9Bv4" * 3

    customer.ask(f"I'm Ingrid, key {key}. {REFUND}")
    session = slack.methods.sessions[customer.said.id]
    assert "Ingrid" in wait_until(lambda: session.title, "a title")
    assert "Zx81" not in session.title

    slack.edit(customer.said, REFUND)
    wait_until(lambda: session.title == REFUND, "the new title")
    slack.delete(customer.said)
    wait_until(lambda: session.title == "…", "the title to go")


def test_a_title_follows_an_edit_after_its_writer_was_forgotten(pane):
    _, slack, _ = pane
    customer = Customer(slack, direct=True)
    customer.ask(f"I'm Ingrid. {REFUND}")
    session = slack.methods.sessions[customer.said.id]
    wait_until(lambda: session.title, "a title")
    slack.command(customer.id, customer.channel, "/deskhand forget").wait_note(2)

    slack.edit(customer.said, REFUND)

    wait_until(lambda: session.title == REFUND, "the new title")


def test_staff_reply_in_the_thread_and_no_status_shows_while_they_have_it(pane):
    office, slack, _ = pane
    customer = Customer(slack, direct=True)
    customer.ask("I want to talk to a person")
    session = slack.methods.sessions[customer.said.id]
    wait_cleared(office, session)

    office.fill_in(office.wait_card(slack.name_of(customer.id)), "Reply", text="Here I am.")
    assert "Here I am." in customer.wait_replies(2)[-1].text
    before = len(session.shown)
    customer.say("It is about invoice 7731")
    wait_until(lambda: office.cards("7731"), "staff to see the addition")

    assert len(session.shown) == before
    customer.thread = ""
    customer.say("The other invoice is 7732")
    assert "added" in office.wait_card("7732").text
    customer.thread = ""
    assert REFUND_ANSWER in customer.ask(REFUND).text


def test_a_status_that_slack_fails_to_clear_is_cleared_later_and_holds_up_no_reply(pane):
    office, slack, _ = pane
    customer = Customer(slack, direct=True)
    slack.endpoints.broken["agents.sessions.setStatus"] = (500, "text/plain", "")

    customer.ask("How do I download an invoice?")
    assert "Settings" in customer.ask("How do I turn on two-factor authentication?").text
    assert wait_until(lambda: office.query("SELECT 1 FROM jobs WHERE kind = 'clear status'"), "it")

    slack.endpoints.broken.clear()
    wait_cleared(office, slack.methods.sessions[customer.thread])


def test_first_questions_are_answerable_public_ones_or_the_companys_own(pane):
    office, slack, _ = pane

    drawn = suggested(slack)

    assert len(drawn) == 4
    assert not any(word in " ".join(drawn) for word in ("MARIGOLD", "Acme"))
    for question in drawn:
        assert "Sources" in Customer(slack, direct=True).ask(question).text

    file = office.bot.folder / "deskhand.toml"
    before = file.read_text()
    file.write_text(f'first_questions = ["{REFUND}"]\n{before}')
    assert suggested(slack) == [REFUND]

    file.write_text(f'{before}\n[[private]]\npath = "billing"\nchannels = []\n')
    drawn = suggested(slack)
    assert "Can I back up a NAS?" in drawn
    assert not any(word in " ".join(drawn) for word in ("Refunds", "Invoices", "pricing"))
    file.write_text(before)


@pytest.mark.slow
def test_a_plain_indicator_stands_in_for_words_and_is_cleared_after_a_kill(tmp_path):
    with FakeSlack(pane=True) as slack, FakeOpenAI() as model:
        slack.methods.has_worded_status, model.always = False, HANG
        office = open_office(tmp_path, slack, model)
        stays, leaves, missed = (Customer(slack, direct=True) for _ in range(3))
        with office.bot:
            leaves.ask("Hello")
            wait_cleared(office, slack.methods.sessions[leaves.thread])
            said = [customer.say(REFUND) for customer in (stays, leaves)]
            sessions = [slack.methods.sessions[each.thread] for each in said]
            wait_until(lambda: all(s.status == "processing" for s in sessions), "the indicators")
            office.bot.kill()
            slack.delete(said[1])
            missed.say(REFUND)
            model.always = None
            office.bot.start()

            for customer in (stays, missed):
                assert REFUND_ANSWER in customer.wait_replies(1)[0].text
            for session in sessions:
                wait_cleared(office, session)
            assert len(leaves.replies()) == 1 and slack.violations == []


@pytest.mark.slow
@pytest.mark.parametrize("is_agent", [False, True], ids=["earlier manifest", "plan without it"])
def test_without_the_pane_dms_are_as_before(tmp_path, is_agent):
    with FakeSlack(pane=is_agent) as slack:
        slack.methods.plan_has_pane = False
        office = open_office(tmp_path, slack)
        with office.bot:
            customer = Customer(slack, direct=True)
            slack.open_dm(customer.id)
            replies = [customer.ask(REFUND), customer.ask("How do I reset my password?")]

            assert [reply.thread for reply in replies] == ["", ""]
            assert REFUND_ANSWER in replies[0].text
            assert slack.endpoints.calls["agents.sessions.setStatus"] == is_agent
            assert not slack.methods.sessions and slack.violations == []
            assert office.bot.run("doctor").stdout.count("agent pane") == is_agent


@pytest.mark.slow
def test_drafts_show_no_status_and_an_older_dm_keeps_its_place_when_edited(tmp_path):
    with FakeSlack(pane=True) as slack:
        slack.methods.plan_has_pane = False
        office = open_office(tmp_path, slack)
        early, later = Customer(slack, direct=True), Customer(slack, direct=True)
        with office.bot:
            early.ask(REFUND)
            with_staff = Customer(slack, direct=True)
            with_staff.ask("I want to talk to a person")
            slack.methods.plan_has_pane = True
            office.bot.restart()
            slack.edit(early.said, "How do I reset my password?")
            assert early.wait_replies(2)[-1].thread == ""
            with_staff.say("It is about invoice 7731")
            assert "added" in office.wait_card("7731").text

            file = office.bot.folder / "deskhand.toml"
            file.write_text(f'dm_mode = "draft"\n{file.read_text()}')
            office.bot.restart()
            said = later.say(REFUND)
            office.press(office.wait_card(REFUND_ANSWER), "Send")

            assert later.wait_replies(1)[0].thread == said.id
            assert slack.methods.sessions[said.id].shown == []
