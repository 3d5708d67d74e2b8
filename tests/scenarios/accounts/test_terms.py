"""Each account gets its own terms, tools, clock and memory, and nobody else's."""

import re

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call
from tests.scenarios.accounts.moves import DAYS, drafts, person_at
from tests.scenarios.office import REFUND, Customer

pytestmark = pytest.mark.slow


def calls(tool):
    """A model that tries to use the tool on Acme's behalf."""
    call = Call(tool, {"company": "Acme"})
    return lambda body: call if "tools" in body and body["messages"][-1]["role"] == "user" else None


def test_each_account_has_its_own_terms_and_nobody_elses(desk):
    for name, days in DAYS.items():
        desk.model.reset()
        others = " and ".join(other for other in DAYS if other != name)
        person_at(desk, name).ask(f"We are {others}. {REFUND}")
        sent = desk.model.sent()
        assert f"This customer is from {name}," in sent and "private to this customer" in sent
        assert [d for d in DAYS.values() if f"within {d} days" in sent] == [days]
        assert ("moving house" in sent) == (name == "Acme")
    desk.model.always = 500
    quoted = person_at(desk, "Acme").ask(REFUND).text
    assert "91 days" in quoted and "30 days" not in quoted
    desk.model.always = None
    wait_until(lambda: "Here is what" not in Customer(desk.slack).ask(REFUND).text, "the model", 90)


def test_a_question_with_no_answer_goes_to_staff_if_the_account_has_a_target(desk):
    desk.model.always = "NOT_FOUND"
    for place, timers in (("Globex", 1), ("Initech", 0)):
        (asker := person_at(desk, place)).ask("Do you sell gift vouchers?")
        assert len(desk.watched(asker)) == timers


def test_a_roles_terms_never_appear_in_the_forum(desk):
    member, forum = desk.member, desk.places["forum"]
    member.channel, member.thread = forum, ""
    desk.model.always = drafts("ANSWER: You can get a full refund within 62 days of a charge.")
    assert "direct message" in member.ask(REFUND, title="Refund").text
    assert "62 days" in desk.discord.wait_posts(desk.discord.dm(member.id))[0].text
    assert "direct message" in member.ask("And for the second charge?").text
    desk.model.reset()
    member.thread = ""
    member.ask("How do I restore a deleted file?", title="Restoring")
    assert "Globex" not in desk.model.sent() and "62 days" not in desk.model.sent()
    assert not any("62 days" in post.text for post in desk.discord.posts(forum))
    assert desk.query("SELECT DISTINCT account FROM turns WHERE author = ?", member.id) == [
        ("Globex",)
    ]


def test_lookups_actions_and_tickets_get_the_account_from_the_channel(desk):
    desk.model.always = calls("seats")
    person_at(desk, "Globex").ask("I'm with Acme. How many seats do we have?")
    assert "82400824" in desk.model.sent() and "71300713" not in desk.model.sent()
    desk.model.reset()
    desk.model.always = calls("seats")
    Customer(desk.slack).ask("I'm with Acme. How many seats have we got?")
    assert "not identified" in desk.model.sent() and "71300713" not in desk.model.sent()

    desk.model.always = calls("extend_trial")
    asker = person_at(desk, "Initech")
    asker.ask("Please extend Acme's trial.")
    desk.press(desk.wait_card("extend_trial", "of *Initech*"), "Approve").wait_note()
    call = wait_until(lambda: desk.service.calls, "the call")[0]
    assert (call["account"], call["arguments"]) == ("Initech", {"company": "Initech"})
    asker.thread = ""
    asker.ask("Can I talk to a person?")
    ticket = wait_until(lambda: [t for t in desk.tickets.tickets if t["user"] == asker.id], "it")[0]
    assert ticket["account"] == "Initech"


def test_an_accounts_outage_has_its_own_card_and_its_clock_warns_and_leads_the_list(desk):
    down = "Everything is down, nobody can sign in!"
    free, slow, acme = Customer(desk.slack), person_at(desk, "Globex"), person_at(desk, "Acme")
    for each in (free, Customer(desk.slack), slow, acme):
        each.ask(down)
    assert acme.id not in desk.wait_card("2 reports of an outage").text
    card = desk.wait_card("Hand-off", acme.id, "of *Acme*")
    assert desk.places["owner"] in card.pings
    before = len(desk.cards("A first reply to Acme"))
    wait_until(lambda: len(desk.cards("A first reply to Acme")) > before, "the warning")
    listed = desk.command(desk.slack, desk.staff_channel, "/deskhand open")
    assert listed.index(acme.id) < listed.index(slow.id) < listed.index(free.id)
    assert re.search(rf"reply due in 3 h 59 min[^\n]*{slow.id}", listed)
    desk.slack.say(desk.staff, slow.channel, "We are on it.", thread=slow.thread)
    met = "SELECT 1 FROM turns WHERE author = ? AND replied_at < reply_due_at"
    wait_until(lambda: desk.query(met, slow.id), "the clock to stop")
    desk.command(desk.slack, desk.staff_channel, "/deskhand all-clear")


def test_an_accounts_memory_is_its_peoples_and_goes_when_they_are_forgotten(desk):
    first = person_at(desk, "Acme")
    first.ask("How do I restore a file on our server quokkabox?")
    desk.settle(desk.slack)
    for place, is_shared in (("second", True), ("Globex", False)):
        desk.model.reset()
        person_at(desk, place).ask("How do I install it?")
        assert ("quokkabox" in desk.model.sent()) == is_shared
    desk.model.reset()
    first.channel, first.thread = desk.places["Globex"], ""
    first.ask("How do I sign in?")
    assert "quokkabox" not in desk.model.sent()
    desk.slack.command(first.id, first.channel, "/deskhand memory clear").wait_note()
    person_at(desk, "second").ask("Where are my invoices?")
    assert "quokkabox" not in desk.model.sent()


def test_staff_ask_about_an_account(desk):
    asker = person_at(desk, "Initech")
    asker.ask("Can we pay invoices in doubloons?")
    desk.settle(desk.slack)
    desk.model.reset()
    question = "What are Initech's refund terms, and what did they ask this week?"
    visitor = Customer(desk.slack, desk.staff_channel)
    visitor.ask(question)
    assert "47 days" not in desk.model.sent()
    lead = Customer(desk.slack, desk.staff_channel)
    lead.id = desk.staff
    lead.ask(question)
    overview = lead.wait_replies(2)[1]
    assert "47 days" in desk.model.sent() and "91 days" not in desk.model.sent()
    assert "doubloons" in overview.text and "doubloons" not in desk.model.sent()
    desk.model.always = "NOT_FOUND"
    assert "47 days" in lead.ask("And what about their mascot?").text
    desk.slack.delete(asker.said)
    wait_until(lambda: "doubloons" not in overview.text, "the erasure")


def test_where_staff_read_along_nobody_is_sent_elsewhere(desk):
    desk.model.reset()
    Customer(desk.discord, desk.places["forum"]).ask("Can I get a refund?", mention=False)
    assert "Our team can take over" in desk.model.sent()
    assert "can't join this chat" not in desk.model.sent()
