"""Votes, corrections and the figures."""

import re

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer


def votes(office, chat):
    stats = office.command(chat, chat.add_channel(), "/deskhand stats")
    return [int(count) for count in re.search(r"(\d+) helpful, (\d+) not helpful", stats).groups()]


def model_is_asked(office, chat, channel):
    before = len(office.model.requests)
    Customer(chat, channel).ask(REFUND)
    return len(office.model.requests) > before


def test_a_persons_vote_counts_once_and_a_down_vote_evicts_the_cached_answer(office, chat):
    helpful, unhelpful = votes(office, chat)
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    for _ in range(2):
        assert "Thanks" in chat.press(customer.id, reply, "Helpful").wait_note()
    assert votes(office, chat) == [helpful + 1, unhelpful]
    assert not model_is_asked(office, chat, customer.channel)

    chat.press(customer.id, reply, "Not helpful").wait_note()
    assert votes(office, chat) == [helpful, unhelpful + 1]
    assert model_is_asked(office, chat, customer.channel)
    office.command(chat, customer.channel, "/deskhand gaps")
    assert office.query("SELECT gap_state FROM turns WHERE author = ?", customer.id) == [("open",)]


def correct(office, chat, reply, text):
    opened = chat.pick(office.staff_on[chat], reply, "Correct this answer")
    assert REFUND_ANSWER in opened.wait_form()["text"]
    chat.submit(opened, text=text).wait_note()
    wait_until(lambda: reply.edits, "the edit")


def remembered_reply(office, customer):
    office.model.reset()
    customer.ask("How do I install the app on Linux?")
    return re.sub(r"<source .*?</source>", "", str(office.model.requests[0]))


def test_a_correction_replaces_the_post_the_memory_and_the_cached_answer(office, chat):
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    correct(office, chat, reply, "Refunds take a fortnight. @everyone")
    assert "Refunds take a fortnight" in reply.text
    assert (REFUND_ANSWER in reply.text, reply.pings) == (False, [])
    remembered = remembered_reply(office, customer)
    assert ("a fortnight" in remembered, REFUND_ANSWER in remembered) == (True, False)
    assert model_is_asked(office, chat, customer.channel)


def test_an_empty_correction_retracts_the_answer(office, chat):
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    correct(office, chat, reply, "")
    assert "withdrew this answer" in reply.text
    assert REFUND_ANSWER not in reply.text + remembered_reply(office, customer)


def corrected(office, chat, reply):
    """Mends the answer's sentence, and leaves its sources in the form. Returns the offer."""
    opened = chat.pick(office.staff_on[chat], reply, "Correct this answer")
    text = opened.wait_form()["text"].replace("30 days", "45 days")
    offer = chat.submit(opened, text=text)
    assert REFUND in offer.wait_note()
    return offer


def test_one_press_saves_a_correction_for_the_next_asker(office, chat):
    channel = chat.add_channel()
    offer = corrected(office, chat, Customer(chat, channel).ask(REFUND))
    refused = chat.press_on_note(offer, "Save for everyone", user=chat.add_user())
    assert "Saved" not in refused.wait_note()
    for _ in range(2):
        saved = chat.press_on_note(offer, "Save for this channel").wait_note()
    assert office.query("SELECT answer FROM learned WHERE audience = ?", channel) == [
        ("You can get a full refund within 45 days of your first payment.",)
    ]
    wait_until(lambda: "45 days" in Customer(chat, channel).ask(REFUND).text, "the correction")
    assert REFUND_ANSWER in Customer(chat).ask(REFUND).text
    assert "only" in saved


def test_a_correction_can_be_saved_for_everyone_or_edited_first(office, chat):
    offer = corrected(office, chat, Customer(chat).ask(REFUND))
    form = chat.press_on_note(offer, "Edit and save").wait_form()
    assert (form["question"], "45 days" in form["text"]) == (REFUND, True)
    saved = chat.press_on_note(offer, "Save for everyone").wait_note()
    number = re.search(r"\d+", saved)[0]

    def next_reply():
        return Customer(chat, direct=True).ask(REFUND).text

    try:
        wait_until(lambda: "45 days" in next_reply(), "the correction")
    finally:
        office.command(chat, chat.add_channel(), f"/deskhand learned remove {number}")
        wait_until(lambda: REFUND_ANSWER in next_reply(), "the docs' answer")


def test_a_retracted_correction_cannot_be_saved(office, chat):
    reply = Customer(chat).ask(REFUND)
    offer = corrected(office, chat, reply)
    opened = chat.pick(office.staff_on[chat], reply, "Correct this answer")
    retracted = chat.submit(opened, text="")
    assert "retracted" in retracted.wait_note() and not retracted.buttons
    assert "no longer" in chat.press_on_note(offer, "Save for everyone").wait_note()


def test_only_an_answer_can_be_corrected(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    picked = chat.pick(office.staff_on[chat], customer.said, "Correct this answer")
    assert "not an answer" in picked.wait_note()


def test_a_correction_can_grow_shrink_and_grow_again(office, chat):
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    long = "\n\n".join(f"Paragraph {n}. " + "It goes on. " * 20 for n in range(11))
    for text in (long, "Short.", long):
        opened = chat.pick(office.staff_on[chat], reply, "Correct this answer")
        opened.wait_form()
        chat.submit(opened, text=text).wait_note()
        office.settle(chat)
    assert "Paragraph 10." in customer.replies()[-1].text
    assert list(customer.replies()[-1].buttons) == ["Talk to a person"]


def test_saving_an_answer_offers_it_without_its_notice_and_sources(office, chat):
    office.command(chat, chat.add_channel(), "/deskhand notice 1h Refunds are delayed this week")
    reply = Customer(chat).ask(REFUND)
    office.command(chat, chat.add_channel(), "/deskhand notice clear")
    assert "delayed" in reply.text
    form = chat.pick(office.staff_on[chat], reply, "Save as answer").wait_form()
    assert form["text"] == "You can get a full refund within 30 days of your first payment."


@pytest.mark.slow
def test_a_report_names_the_channel_and_keeps_a_vote_with_what_it_rated(office, chat):
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    chat.press(customer.id, reply, "Not helpful").wait_note()
    correct(office, chat, reply, "Refunds take nine days.")
    named = "SELECT name FROM channels WHERE id = ? AND name != ''"
    [(name,)] = wait_until(lambda: office.query(named, customer.channel), "the channel's name")

    assert office.bot.run("report", "--channel", customer.channel).returncode == 0
    page = (office.bot.folder / "deskhand-report.html").read_text()
    told = (f"#{name}", REFUND_ANSWER, "voted not helpful", "Staff corrected", "take nine days")
    places = [page.index(part) for part in told]
    assert places == sorted(places)
