"""The part of a question that an answer leaves open becomes a gap, and reaches staff."""

import pytest

from tests.fakes.openai import text_of
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer
from tests.scenarios.test_modes import in_mode
from tests.scenarios.test_waiting import card_once_due, gaps_of, state

pytestmark = pytest.mark.slow


def answer_in_part(office, part="And in euros?"):
    answer = f"You can get a full refund {REFUND_ANSWER}."

    def reply(body):
        asked = text_of(body["messages"][-1]).rpartition("Question: ")[2]
        partly = f"PARTLY: {answer} I couldn't find the rest.\nLEFT_OPEN: {part}"
        return "OK" if "<draft>" in asked else partly if part in asked else f"ANSWER: {answer}"

    office.model.always = reply


def test_an_edit_adds_an_open_part_or_takes_it_away(office, chat):
    answer_in_part(office, "And in florins?")
    customer = Customer(chat, in_mode(office, chat, "auto"))
    customer.ask(REFUND, mention=False)
    chat.edit(customer.said, f"{REFUND} And in florins?")
    assert "would like our team to look into it" in customer.wait_replies(2)[1].text
    assert state(office, customer) == "waiting" and len(gaps_of(office, customer)) == 1
    chat.edit(customer.said, f"{REFUND} Thank you.")
    customer.wait_replies(3)
    assert state(office, customer) == "assumed" and not gaps_of(office, customer)
    assert not office.query("SELECT 1 FROM events WHERE text LIKE '%florins%'")


def test_a_partial_draft_waits_for_staff_and_on_no_timer(office, chat):
    answer_in_part(office)
    customer = Customer(chat, in_mode(office, chat, "draft"))
    customer.say(f"{REFUND} And in euros?")
    card = office.wait_card("Draft", customer.id)
    assert not office.watched(customer) and "LEFT_OPEN" not in card.text
    assert "Sent" in office.press(card, "Send").wait_note()


def test_a_gap_is_about_the_open_part_and_is_filled_by_a_page_on_that(shared, office):
    chat = shared.chats["slack"]
    for part in ("Do you have an office in Berlin?", "Is there an affiliate programme?"):
        answer_in_part(office, part)
        Customer(chat, direct=True).ask(f"{REFUND} {part}")
    office.settle(chat)
    office.bot.write_page("offices.md", "# Offices\n\nWe have an office in Berlin.")
    office.reindex(chat)
    card = office.wait_card("A gap is filled", "1 waiting", "We have an office in Berlin")
    assert "affiliate" not in card.text and "refund" not in card.text
    office.press(card, "Dismiss").wait_note()


def test_the_open_half_of_a_question_in_an_auto_channel_reaches_staff(office, chat):
    answer_in_part(office)
    customer = Customer(chat, in_mode(office, chat, "auto"))
    assert REFUND_ANSWER in customer.ask(f"{REFUND} And in euros?", mention=False).text
    assert state(office, customer) == "waiting"
    assert "left `And in euros?` open" in card_once_due(office, customer).text


def test_a_partial_answer_offers_a_person_and_stays_a_gap_though_it_helped(office, chat):
    answer_in_part(office)
    customer = Customer(chat, direct=True)
    reply = customer.ask(f"{REFUND} And in euros?")
    assert REFUND_ANSWER in reply.text and "would like our team to look into it" in reply.text
    assert state(office, customer) == "partly"
    chat.press(customer.id, reply, "Helpful").wait_note()
    assert state(office, customer) == "confirmed" and len(gaps_of(office, customer)) == 1
