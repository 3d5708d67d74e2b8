"""From the bot to a person and back. The staff channel is on Slack, for Discord's customers too."""

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG, Call
from tests.scenarios.office import DONT_KNOW, REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow

PROMISE = "A person will reply here"


def handed_off(office, chat, **options):
    customer = Customer(chat, **options)
    customer.ask(REFUND)
    assert PROMISE in customer.ask("I want to talk to a human").text
    return customer, office.wait_card("Hand-off", customer.id)


def test_the_button_makes_one_card_one_ping_and_one_ticket(office, chat):
    customer = Customer(chat)
    reply = customer.ask(f"{REFUND} <!channel> @everyone [click](https://example.org)")
    for _ in range(2):
        assert PROMISE in chat.press(customer.id, reply, "Talk to a person").wait_note()
    office.settle(chat)
    [card] = office.cards("Hand-off", customer.id)
    assert REFUND in card.text
    assert "answered from the docs" in card.text
    assert "Open the conversation" in card.text
    assert list(card.buttons) == ["Claim", "Reply", "Resolve"]
    assert card.pings == [office.staff_chat.staff_group]
    assert len(customer.replies()) == 2

    [ticket] = wait_until(
        lambda: [t for t in office.tickets.tickets if t["user"] == customer.id], "it"
    )
    assert ticket["question"].startswith(REFUND)
    assert (ticket["key"], ticket["platform"]) == (ticket["id"], chat.name)


def test_asking_for_help_is_not_asking_for_a_person(chat):
    assert "install.md" in Customer(chat).ask("can someone help me install this on Linux").text


def test_a_configured_topic_goes_straight_to_a_person(office, chat):
    customer = Customer(chat)
    assert PROMISE in customer.ask("My bank filed a chargeback").text
    office.wait_card("Hand-off", customer.id, "chargeback")
    assert office.model.requests == []


def test_the_second_miss_in_a_thread_hands_off(office, chat):
    office.model.always = "NOT_FOUND"
    customer = Customer(chat)
    assert PROMISE not in customer.ask("Do you sell gift vouchers for weddings?").text
    second = customer.ask("Can you deliver a cake on a Sunday?")
    assert (DONT_KNOW in second.text, PROMISE in second.text) == (True, True)
    office.wait_card("Hand-off", "gift vouchers", "deliver a cake", customer.id)


def test_the_bot_is_silent_until_resolved(office, chat):
    customer, card = handed_off(office, chat)
    customer.say("How do I install the app on Linux?")
    office.settle(chat)
    assert len(customer.replies()) == 2
    assert office.wait_card(customer.id, "added", "on Linux").thread == card.id
    office.press(card, "Resolve").wait_note()
    customer.wait_replies(3)
    assert "install.md" in customer.ask("How do I install the app on Linux?").text
    wait_until(lambda: "resolved" in card.text, "the card to close")


def test_once_staff_write_in_a_thread_the_bot_is_silent_until_mentioned(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    chat.say(office.staff_on[chat], customer.channel, "I'll take this", thread=customer.thread)
    customer.say("How do I install the app on Linux?")
    office.settle(chat)
    assert len(customer.replies()) == 1
    assert REFUND_ANSWER in customer.ask(REFUND, mention=True).text


def test_reply_reaches_a_dm_and_talk_under_the_card_does_not(office, chat):
    customer, card = handed_off(office, chat, direct=True)
    office.staff_chat.say(
        office.staff, office.staff_channel, "Is this one a fraud?", thread=card.id
    )
    wait_until(lambda: [c for c in office.cards("can't see") if c.thread == card.id], "a warning")
    office.fill_in(card, "Reply", text="Your money is on its way.")
    assert "Your money is on its way." in customer.wait_replies(3)[2].text
    customer.say("It has not arrived in my bank")
    assert office.wait_card(customer.id, "not arrived").thread == card.id
    office.settle(office.staff_chat)
    assert len(customer.replies()) == 3


def test_an_unclaimed_hand_off_gets_one_reminder_and_is_listed(shared, office):
    chat = shared.chats["discord"]
    cards = {}
    for subject in ("claimed", "unclaimed"):
        customer = Customer(chat)
        customer.ask(f"I want to talk to a human, to be left {subject}")
        cards[subject] = office.wait_card("Hand-off", customer.id)
        if subject == "claimed":
            office.press(cards[subject], "Claim").wait_note()
            reminders = len(office.cards("Reminder", "left claimed"))
    assert office.wait_card("Reminder", "left unclaimed").pings == []
    office.settle(chat)
    assert len(office.cards("Reminder", "left unclaimed")) == 1
    assert len(office.cards("Reminder", "left claimed")) == reminders
    assert f"claimed by `{office.staff}`" in cards["claimed"].text
    others = "SELECT id FROM turns WHERE text NOT LIKE '%to be left%'"
    office.query(f"UPDATE handoffs SET resolved_at = opened_at WHERE turn_id IN ({others})")
    assert "left unclaimed" in office.command(chat, chat.add_channel(), "/deskhand open")


def test_a_dm_still_reaches_the_card_after_a_mention_and_during_a_pause(office, chat):
    customer, card = handed_off(office, chat, direct=True)
    assert "install.md" in customer.ask("How do I install the app on Linux?", mention=True).text
    office.command(chat, chat.add_channel(), "/deskhand pause all")
    try:
        customer.say("My order number is 5512")
        assert office.wait_card(customer.id, "5512").thread == card.id
    finally:
        office.command(chat, chat.add_channel(), "/deskhand resume all")


def test_staff_hear_when_their_reply_could_not_be_delivered(office, chat):
    customer, card = handed_off(office, chat)
    chat.forbid(customer.channel)
    office.fill_in(card, "Reply", text="It is on its way.")
    office.wait_card("Not delivered", customer.id, "It is on its way.")


def test_a_hand_off_outlives_the_deleted_message_that_asked_for_it(office, chat):
    customer, card = handed_off(office, chat)
    chat.delete(customer.said)
    wait_until(lambda: "talk to a human" not in card.text, "the card to lose the message")
    assert (REFUND in card.text, list(card.buttons)) == (True, ["Claim", "Reply", "Resolve"])


def test_called_into_a_thread_the_card_holds_the_threads_question(office, chat):
    customer = Customer(chat)
    customer.say("My invoice shows the wrong company name")
    assert PROMISE in customer.ask("I need a human", mention=True).text
    office.wait_card("Hand-off", customer.id, "wrong company name")


def test_asking_for_a_person_in_auto_mode_is_acknowledged(chat, channels):
    assert (
        PROMISE
        in Customer(chat, channels["help"]).ask("Can I talk to a human?", mention=False).text
    )


def test_the_card_names_the_customer_and_links_their_file(office, chat):
    customer = Customer(chat)
    customer.ask("I need a human", files=[("receipt.txt", "text/plain", b"Order 17")])
    card = office.wait_card("Hand-off", customer.id)
    for part in (chat.name_of(customer.id), "asked for a person", "high", "receipt.txt", "Open"):
        assert part in card.text


def test_after_resolve_the_customer_is_asked_once_and_the_webhook_hears_each_step(office, chat):
    customer, card = handed_off(office, chat)
    office.fill_in(card, "Reply", text="It is refunded.")
    presses = [office.press(card, "Resolve"), office.press(card, "Resolve")]
    assert sorted(press.wait_note()[:4] for press in presses) == ["Reso", "That"]
    question = customer.wait_replies(4)[3]
    assert "person who asked" in chat.press(chat.add_user(), question, "Good").wait_note()
    rated = chat.press(customer.id, question, "Not good")
    assert "Sorry that didn't help" in rated.wait_note() and "Talk to a person" in rated.buttons
    wait_until(lambda: "rated not good" in card.text, "the rating on the card")

    def events():
        theirs = [t.get("event") for t in office.tickets.tickets if t["user"] == customer.id]
        return len(theirs) == 4 and theirs

    assert wait_until(events, "four calls") == [None, "claimed", "replied", "resolved"]
    assert len(customer.replies()) == 4


def test_a_route_has_its_own_channel(shared, office, chat):
    customer = Customer(chat)
    assert PROMISE in customer.ask("I think I found a security vulnerability in your API").text
    routed = office.staff_chat.posts(shared.security_channel)
    assert ["urgent" in card.text for card in routed if customer.id in card.text] == [True]
    assert office.cards(customer.id) == []


def test_open_lists_the_urgent_first_and_takes_a_code(office, chat):
    office.query("UPDATE handoffs SET resolved_at = opened_at")
    first, urgent = Customer(chat), Customer(chat)
    first.ask("Please let a human handle this")
    urgent.ask("Please delete my account under GDPR")
    listed = office.command(chat, first.channel, "/deskhand open")
    assert listed.index(urgent.id) < listed.index(first.id)
    [(id,)] = office.query("SELECT id FROM handoffs WHERE resolved_at IS NULL AND priority = 2")
    assert "You have claimed" in office.command(chat, first.channel, f"/deskhand claim {id[:6]}")
    assert "Resolved" in office.command(chat, first.channel, f"/deskhand resolve {id[:6]}")
    assert urgent.id not in office.command(chat, first.channel, "/deskhand open")


def test_save_as_answer_offers_the_real_question(office, chat):
    office.model.always = "NOT_FOUND"
    customer = Customer(chat)
    customer.ask("Do you sell gift vouchers for weddings?")
    customer.ask("ok who can I ask then?")
    card = office.wait_card("Hand-off", customer.id)
    office.fill_in(card, "Reply", text="We do, at the kiosk.")
    wait_until(lambda: "Save as answer" in card.buttons, "the button")
    assert "gift vouchers" in office.press(card, "Save as answer").wait_form()["question"]


def test_an_outage_is_one_card_one_notice_and_one_all_clear(office, chat, channels):
    office.query("UPDATE handoffs SET resolved_at = opened_at")
    reports = (
        "Is the service down? Nothing loads",
        "Your site is down for us",
        "are you having an outage?",
    )
    customers = [Customer(chat, channels["help"]) for _ in reports]
    for customer, report in zip(customers, reports, strict=True):
        assert PROMISE in customer.ask(report, mention=False).text
    card = office.wait_card("3 reports", *(customer.id for customer in customers))
    assert office.cards("Hand-off", customers[0].id) == [card]

    office.fill_in(card, "Send a notice", text="Backups are down. We are on it.")
    late = Customer(chat, channels["help"])
    assert "We are on it" in late.ask("Everything is down, what is going on?", mention=False).text
    chat.delete(customers[0].said)
    wait_until(lambda: customers[0].id not in card.text, "the card to lose a deleted report")
    assert late.id in card.text
    office.press(card, "All clear").wait_note()
    office.settle(chat)
    for customer in (*customers[1:], late):
        told = [reply.text for reply in customer.replies()]
        assert [sum(part in text for text in told) for part in ("on it", "All clear")] == [1, 1]
    assert office.query("SELECT text FROM notices") == []


def test_an_outages_notices_reach_those_who_wait_and_those_who_come_later(office, chat, channels):
    office.query("UPDATE handoffs SET resolved_at = opened_at")
    office.model.always = "NOT_FOUND"
    waiting, first, late = (Customer(chat, channels["help"]) for _ in range(3))
    waiting.say("can't open the dashboard, it just spins")
    office.settle(chat)
    first.ask("Our dashboard is down, we all get a 503", mention=False)
    card = office.wait_card("Hand-off", first.id)
    office.fill_in(card, "Send a notice", text="The dashboard and backups are down.")
    assert "backups are down" in waiting.wait_replies(1)[0].text
    office.fill_in(card, "Send a notice", text="About 20 more minutes.")
    told = late.ask("The dashboard won't load, is something wrong?", mention=False)
    assert "20 more minutes" in told.text
    office.press(card, "All clear").wait_note()
    office.settle(chat)


def test_a_card_says_that_an_action_was_proposed(office, chat, channels):
    office.model.script(Call("extend_trial", {"account": "acme"}))
    customer = Customer(chat, channels["trials"])
    customer.ask("Please extend the trial of acme")
    customer.ask("Please let a human handle this")
    assert "proposed `extend_trial`" in office.wait_card("Hand-off", customer.id).text


def test_asking_for_a_person_again_is_acknowledged_once(office, chat):
    customer, _ = handed_off(office, chat)
    assert "already has this conversation" in customer.ask("I said I want a human").text
    customer.say("I want to talk to a human")
    office.settle(chat)
    assert len(customer.replies()) == 3


def test_after_a_bad_rating_a_press_reaches_staff_who_see_what_they_said(office, chat):
    customer, card = handed_off(office, chat)
    office.fill_in(card, "Reply", text="We have no discount for students.")
    office.press(card, "Resolve").wait_note()
    rated = chat.press(customer.id, customer.wait_replies(4)[3], "Not good")
    rated.wait_note()

    office.model.reset()
    customer.ask("Is there one for teachers, then?")
    assert "no discount for students" in office.model.sent()
    assert PROMISE in chat.press_on_note(rated, "Talk to a person").wait_note()

    wait_until(lambda: len(office.cards("Hand-off", customer.id)) == 2, "a second card")
    assert "resolved, rated not good" in office.cards("Hand-off", customer.id)[1].text
    wait_until(lambda: "no discount for students" in str(office.model.summaries), "its summary")


def test_a_complaint_that_the_model_passes_on_after_staff_helped_is_high(office, chat):
    customer, card = handed_off(office, chat)
    office.fill_in(card, "Reply", text="Restart the app.")
    office.press(card, "Resolve").wait_note()
    customer.wait_replies(4)

    office.model.script("NOT_SOLVED HANDOFF: Sorry about that.", "OK")
    customer.ask("Could it be the name of the folder?")

    office.wait_card("Hand-off", customer.id, "high", "still not solved")


@pytest.mark.slow
def test_a_pasted_secret_gets_its_warning_although_the_model_is_slow(shared, office):
    office.model.script(lambda body: None if "Sort a message" in str(body) else HANG, HANG)
    said = "My password: Hunter2!xyz9 stopped working, and backups fail. I need to talk to a human"
    reply = Customer(shared.chats["slack"], direct=True).ask(said)
    assert PROMISE in reply.text and "replace" in reply.text


def test_a_hand_off_cites_only_what_the_model_cited(shared, office):
    office.model.script(
        "HANDOFF: Sorry about that. Could you say which requests hit a limit?", "OK"
    )
    reply = Customer(shared.chats["slack"]).ask("Could you raise the API rate limit for our key?")
    assert "which requests" in reply.text and "Sources" not in reply.text
