"""What is meant for one channel, or for one person, reaches no other."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call, FakeOpenAI
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import REFUND, Customer, Office, staff_section

pytestmark = pytest.mark.slow


def test_a_notice_typed_in_a_private_channel_stays_there_unless_it_is_for_all(office, chat):
    private = chat.add_channel("private")
    office.command(chat, private, "/deskhand notice 1h All refunds to Acme are delayed.")
    try:
        assert "Acme" in Customer(chat, private).ask(REFUND).text
        assert "Acme" not in Customer(chat).ask(REFUND).text
        office.command(chat, private, "/deskhand notice all 1h Refunds are slow today.")
        assert "slow today" in Customer(chat).ask(REFUND).text
    finally:
        office.command(chat, private, "/deskhand notice clear")


LOOKUP = """
[[lookups]]
name = "balance"
description = "The customer's balance."
database = "sqlite:///{database}"
query = "SELECT note FROM accounts WHERE user = :user"
asker_parameter = "user"
"""


def looks_up(body):
    if "tools" not in body:
        return "OK"
    has_rows = body["messages"][-1]["role"] == "tool"
    return "Your account is marked Zanzibar. [1]" if has_rows else Call("balance")


def test_the_askers_own_rows_reach_them_alone(tmp_path):
    with ExitStack() as stack:
        chats = [stack.enter_context(fake()) for fake in CHATS.values()]
        model, staff_channel = stack.enter_context(FakeOpenAI()), chats[0].add_channel()
        config = staff_section(staff_channel, chats) + LOOKUP.format(database=tmp_path / "shop.db")
        people = [(Customer(chat), Customer(chat)) for chat in chats]
        with closing(sqlite3.connect(tmp_path / "shop.db")) as shop, shop:
            shop.execute("CREATE TABLE accounts (user, note)")
            rows = [(customer.id,) for pair in people for customer in pair]
            shop.executemany("INSERT INTO accounts VALUES (?, 'marked Zanzibar')", rows)
        bot = stack.enter_context(Deskhand(tmp_path / "bot", *chats, model, config=config))
        office = Office(bot, chats[0], staff_channel)
        for chat, (customer, shy) in zip(chats, people, strict=True):
            model.always = looks_up
            assert "sent it to you" in customer.ask("How is my account marked?").text
            (private,) = chat.posts(chat.dm(customer.id))
            assert "Zanzibar" in private.text and "Helpful" in private.buttons

            model.summary = "SUMMARY: About their account.\nSUGGESTED: We are checking it."
            chat.press(customer.id, private, "Talk to a person").wait_note()
            card = office.wait_card("Hand-off", customer.id, "by DM", "Suggested reply")
            assert "Zanzibar" not in str(model.summaries)
            office.press(card, "Send suggestion").wait_note()
            assert "checking it" in chat.wait_posts(chat.dm(customer.id), count=2)[1].text
            office.fill_in(card, "Reply", text="Zanzibar means that you owe us.")
            assert "owe us" in chat.wait_posts(chat.dm(customer.id), count=3)[2].text
            office.press(card, "Resolve").wait_note()
            office.settle(chat)

            model.reset()
            chat.say(customer.id, chat.dm(customer.id), "What does that mark mean?")
            wait_until(lambda: "marked Zanzibar" in model.sent(), "the DM to know its last reply")
            office.settle(chat)
            assert "owe us" in model.sent()

            model.always = looks_up
            chat.forbid(chat.dm(shy.id))
            assert "couldn't send you" in shy.ask("How is my account marked?").text
            office.wait_card("Not delivered", shy.id)

            model.reset()
            customer.ask(REFUND)
            assert "Zanzibar" not in model.sent()
            assert all("Zanzibar" not in p.text for p in (*customer.replies(), *shy.replies()))
