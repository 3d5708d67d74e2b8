"""No request vanishes: it has a reply, or staff can see that it is waiting."""

from contextlib import closing

import pytest
from sqlalchemy import select

from bot.desk.chat.actions import Action
from bot.desk.handoffs.staff import HandoffActions
from bot.desk.handoffs.waiting import who_waits
from bot.desk.policy import Policy
from bot.desk.turns.resolutions import resolutions_of
from bot.records.database import Records
from bot.records.tables import Turn, now
from tests.bot.desk.jobs import timer
from tests.bot.insights.month import turn
from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer
from tests.scenarios.test_modes import in_mode

pytestmark = pytest.mark.slow

UNANSWERABLE = "What causes the tides of the ocean?"


def state(office, customer):
    """Of the customer's conversation, which the list of those waiting has to agree with."""
    office.settle(customer.chat)
    with closing(Records(office.bot.data / "records.sqlite")) as records:  # noqa: SIM117
        with records.transaction(writes=False) as session:
            theirs = session.scalars(select(Turn).where(Turn.author == customer.id)).all()
            (resolution,) = set(resolutions_of(session, [turn.id for turn in theirs]).values())
            waits = [w for w in who_waits(session) if w.turn.conversation == theirs[0].conversation]
    assert len(waits) == (resolution == "waiting")
    return resolution


def gaps_of(office, customer):
    return office.query("SELECT text FROM turns WHERE author = ? AND gap_state != ''", customer.id)


def card_once_due(office, customer):
    office.settle(customer.chat)
    office.end_timers(customer)
    card = office.wait_card("Hand-off", customer.id)
    office.press(card, "Claim").wait_note()  # So that the next request gets a card of its own.
    return card


def test_a_colleague_in_an_answered_thread_is_heard(office, chat, channels):
    asker, colleague = Customer(chat, channels["help"]), Customer(chat, channels["help"])
    asker.ask("How much storage does the Business plan have?", mention=False)
    colleague.thread = asker.thread
    reply = colleague.ask("That can't be right, we pay for more")
    assert "Talk to a person" in reply.buttons and state(office, asker) == "waiting"
    assert "we pay for more" in card_once_due(office, colleague).text

    asker = Customer(chat, channels["help"])
    asker.ask("How do I install the app on Linux?", mention=False)
    colleague.thread = asker.thread
    assert REFUND_ANSWER in colleague.ask(REFUND).text


def post_twice(office, customer, second):
    """At the top of the channel. Returns the first post, a request that the docs can't answer."""
    office.model.always = "NOT_FOUND"
    first = customer.say("our webhook stopped triggering builds")
    office.settle(customer.chat)
    customer.chat.say(customer.id, customer.channel, second)
    office.settle(customer.chat)
    return first


def test_a_request_in_two_posts_is_one_question(office, chat):
    customer = Customer(chat, in_mode(office, chat, "auto"))
    post_twice(office, customer, "it's the gitlab one, returns a 400")
    assert state(office, customer) == "waiting"
    assert "triggering builds\nit's the gitlab one" in card_once_due(office, customer).text

    customer = Customer(chat, customer.channel)
    chat.delete(post_twice(office, customer, "it's the gitlab one, returns a 400"))
    office.settle(chat)
    card = card_once_due(office, customer)
    assert "gitlab" in card.text and "webhook" not in card.text


def test_a_second_post_that_asks_something_is_a_request_of_its_own(office, chat):
    customer = Customer(chat, in_mode(office, chat, "auto"))
    post_twice(office, customer, "anyone up for lunch on Friday?")
    assert len(set(office.watched(customer))) == 2


def test_an_action_asked_for_without_a_mention_is_proposed_or_left_to_staff(office, chat, channels):
    office.command(chat, channels["trials"], "/deskhand mode auto")
    office.model.always = lambda body: (
        Call("extend_trial", {"account": "acme"}) if body.get("tools") else None
    )
    customer = Customer(chat, channels["trials"])
    assert "approve" in customer.ask("Could you extend our trial?", mention=False).text
    assert "Approve" in office.wait_card("extend_trial", customer.id).buttons

    office.model.always = None  # This one answers from the docs, or not at all.
    customer = Customer(chat, channels["trials"])
    customer.say("Could you extend our free trial? We need another week on this plan.")
    assert state(office, customer) == "waiting"
    office.command(chat, channels["trials"], "/deskhand mode default")


def test_an_action_that_no_model_could_propose_is_left_to_staff(office, chat, channels):
    wanting, asking = (Customer(chat, channels["trials"]) for _ in range(2))
    for customer, words in (
        (wanting, "Please extend the free trial for our account bolt7"),
        (asking, REFUND),
    ):
        office.model.always = 400
        customer.ask(words)
        office.model.always = None  # And a call that works, or staff would hear of an outage.
        Customer(chat, channels["trials"]).ask(f"How do I reset my password, {customer.id}?")
    assert (state(office, wanting), state(office, asking)) == ("waiting", "assumed")
    assert "bolt7" in card_once_due(office, wanting).text


def test_a_dm_is_not_confirmed_while_another_of_its_subjects_is_unsolved(office, chat):
    for then, resolution in (
        ("How much storage does the Business plan have?", "unhelpful"),
        ("Within how many days can a yearly plan get a refund?", "confirmed"),
    ):
        customer = Customer(chat, direct=True)
        first = customer.ask(REFUND)
        chat.press(customer.id, first, "Not helpful").wait_note()
        office.settle(chat)
        chat.press(customer.id, customer.ask(then), "Helpful").wait_note()
        assert state(office, customer) == resolution
        chat.press(customer.id, first, "Helpful").wait_note()
        assert state(office, customer) == "confirmed"


def test_an_urgent_line_of_the_list_has_the_words_that_made_it_so(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    customer.ask("Someone has logged into my account and changed my email!")
    listed = office.command(office.staff_chat, office.staff_channel, "/deskhand open")
    [line] = [line for line in listed.splitlines() if customer.id in line]
    assert REFUND in line and "logged into my account" in line


def test_a_request_that_is_taken_back_in_a_new_post_shows_on_its_card(office, chat, channels):
    office.model.always = lambda body: (
        Call("extend_trial", {"account": "bolt7"}) if body.get("tools") else None
    )
    customer = Customer(chat, channels["trials"])
    customer.ask("Please extend the trial of bolt7")
    card, office.model.always = office.wait_card("extend_trial", customer.id), None
    chat.say(customer.id, customer.channel, "sorry, wrong account!")
    wait_until(lambda: "wrong account" in card.text, "the card to show it")


def test_the_list_of_those_waiting_has_pages(tmp_path):
    with closing(Records(tmp_path / "records.sqlite")) as records:
        records.migrate()
        asked = [turn(text=f"Question {n}.", sent_at=now()) for n in range(21)]
        with records.transaction() as session:
            session.add_all([*asked, *(timer(each.id) for each in asked)])
            staff = HandoffActions(Policy(), None)
            first, second = (
                staff.list_open(session, Action("open", "U1", None, text=page)).text
                for page in ("", "2")
            )
    assert "staff: 21" in first and "1 more: `/deskhand open 2`" in first
    assert "Question 20." in second and "Question 20." not in first and "more" not in second


def test_a_question_during_a_pause_is_listed_and_then_handed_off(office, chat):
    customer = Customer(chat)
    office.command(chat, customer.channel, "/deskhand pause")
    customer.say(REFUND, mention=True)
    assert state(office, customer) == "waiting"
    assert REFUND in card_once_due(office, customer).text and customer.replies() == []

    customer = Customer(chat, direct=True)
    customer.ask("hello")
    office.command(chat, customer.channel, "/deskhand pause")
    for question in (REFUND, f"Does {customer.id} get a GST invoice?"):
        customer.say(question)
        office.settle(chat)
    card = card_once_due(office, customer)
    assert REFUND in card.text and "Reply" in card.buttons
    office.wait_card(f"Does {customer.id} get a GST invoice?")


def test_a_reply_that_cannot_be_posted_goes_to_staff(office, chat):
    customer = Customer(chat)
    chat.forbid(customer.channel)
    customer.say(REFUND, mention=True)
    card = office.wait_card("Hand-off", customer.id)
    office.press(card, "Claim").wait_note()
    assert REFUND in card.text and state(office, customer) == "waiting"


def test_a_vote_against_or_a_complaint_gets_the_offer_of_a_person(office, chat):
    customer = Customer(chat)
    reply = customer.ask(REFUND)
    assert "Talk to a person" in chat.press(customer.id, reply, "Not helpful").wait_note()

    customer = Customer(chat)
    first = customer.ask(REFUND)
    offer = customer.ask("That is wrong, it did not work")
    assert "Talk to a person" in offer.buttons and "Talk to a person" in offer.text
    assert first.text.partition("\n")[0] not in offer.text
    assert state(office, customer) == "unhelpful" and gaps_of(office, customer) == [(REFUND,)]
    chat.press(customer.id, offer, "Talk to a person").wait_note()
    assert REFUND in office.wait_card("Hand-off", customer.id).text
    assert state(office, customer) == "waiting"


def test_a_complaint_after_a_resolved_hand_off_goes_back_to_staff(office, chat):
    customer = Customer(chat, direct=True)
    customer.ask("I want to talk to a person")
    office.press(office.wait_card("Hand-off", customer.id), "Resolve").wait_note()
    customer.wait_replies(2)
    assert "passed this on" in customer.ask("It isn't resolved").text
    assert "It isn't resolved" in office.wait_card("still not solved", customer.id).text


def test_the_same_answer_again_offers_a_person_and_is_no_success(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    assert "press" in customer.ask("refund within 30 days of my first payment").text
    assert state(office, customer) == "unhelpful"


def test_a_thumbs_down_or_a_complaint_in_a_new_post_rejects_the_answer(office, chat, channels):
    for words, in_thread in ("👎", True), ("that's wrong", False):
        customer = Customer(chat, channels["help"])
        customer.ask(REFUND, mention=False)
        chat.say(customer.id, customer.channel, words, thread=customer.thread * in_thread)
        assert "Talk to a person" in customer.wait_replies(2)[1].text
        assert state(office, customer) == "unhelpful"


def test_deskhand_is_not_credited_with_what_the_asker_solved_alone(office, chat):
    for label, resolution in (
        ("solved_alone", "assumed"),
        ("no label", "assumed"),
        ("solved", "confirmed"),
    ):
        office.model.reset()
        customer = Customer(chat)
        customer.ask("How do I reset my password?")
        office.model.always = label
        customer.ask("I got it working in the end, the problem is solved now")
        assert state(office, customer) == resolution


def test_the_askers_word_confirms_whoever_helped(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    assert state(office, customer) == "assumed"
    customer.ask("that fixed it, thanks")
    assert state(office, customer) == "confirmed"

    office.model.always = "NOT_FOUND"
    channel = in_mode(office, chat, "auto")
    for helper, resolution in (
        (chat.add_user(), "community"),
        (office.staff_on[chat], "person_confirmed"),
    ):
        customer = Customer(chat, channel)
        customer.say(UNANSWERABLE)
        assert state(office, customer) == "waiting"
        chat.say(helper, channel, "How do I put it? Can you see the moon?", thread=customer.thread)
        customer.say("that fixed it")
        assert state(office, customer) == resolution
        assert bool(gaps_of(office, customer)) == (resolution != "community")


def test_a_question_in_a_thread_that_staff_once_wrote_in_is_not_dropped(office, chat):
    customer = Customer(chat)
    customer.ask(REFUND)
    chat.say(office.staff_on[chat], customer.channel, "That's right.", thread=customer.thread)
    assert state(office, customer) == "person"
    customer.say("How do I install the app on Linux?")
    assert state(office, customer) == "waiting"


def test_a_question_in_a_thread_that_is_not_on_record_is_not_dropped(office, chat, channels):
    customer = Customer(chat, channels["help"])
    customer.ask(REFUND, mention=False)
    chat.command(customer.id, customer.channel, "/deskhand forget").wait_note(2)
    customer.say("I can't sign in. How do I reset my password?")
    assert state(office, customer) == "waiting"

    reader = Customer(chat, channels["help"])
    reader.thread = chat.say(office.staff_on[chat], reader.channel, "Version 5 is out.").thread
    reader.say("How do I install it on Linux?")
    assert state(office, reader) == "waiting"


def test_a_hand_off_outlasts_forget_and_deletion_without_its_words(shared, office, chat):
    customer = Customer(chat, direct=True)
    reply = customer.ask("Please delete my account and all my data under GDPR, says Quillon.")
    card = office.wait_card("Hand-off", customer.id)
    erased = chat.press(customer.id, reply, "Erase what this bot holds about me").wait_note(2)
    assert "still has 1 open hand-off" in erased
    wait_until(lambda: "data was erased" in card.text, "the card to say why")
    assert "Quillon" not in card.text and customer.id not in card.text
    assert "have their data erased" in card.text and "unclaimed" in card.text
    office.fill_in(card, "Reply", text="Your account is gone too.")
    office.press(card, "Resolve").wait_note()
    told = [post.text for post in customer.wait_replies(3)]
    assert "gone too" in told[1] and "resolved" in told[2]
    assert office.query("SELECT 1 FROM handoffs WHERE place LIKE ?", f"%{customer.channel}%") == []

    customer = Customer(chat)
    customer.ask("I found a security vulnerability: I can read other customers' backups.")
    routed = office.staff_chat.posts(shared.security_channel)
    (card,) = [post for post in routed if customer.id in post.text]
    chat.delete(customer.said)
    wait_until(lambda: "message was deleted" in card.text, "the card to say why")
    assert "backups" not in card.text and "security hole" in card.text and "Resolve" in card.buttons


def test_a_new_page_that_the_model_finds_beside_the_point_is_not_offered(shared, office):
    chat = shared.chats["slack"]
    customer = Customer(chat, direct=True)
    office.model.always = "NOT_FOUND"
    customer.ask("Do you sell branded umbrellas?")
    office.settle(chat)
    office.model.fit = "MISSES\n\nIt is about lending."
    office.bot.write_page("umbrellas.md", "# Branded umbrellas\n\nWe lend branded umbrellas.")
    office.reindex(chat)
    ruled_out = "SELECT 1 FROM turns WHERE author = ? AND gap_baseline != ''"
    wait_until(lambda: office.query(ruled_out, customer.id), "the model's verdict")
    assert "We lend" in str(office.model.fittings) and not office.cards(
        "gap is filled", "umbrellas"
    )

    office.model.fit = "ANSWERS"
    office.bot.write_page("umbrellas.md", "# Branded umbrellas\n\nWe sell branded umbrellas.")
    office.reindex(chat)
    card = office.wait_card("A gap is filled", "umbrellas")
    assert "We sell" in card.text
    office.press(card, "Dismiss").wait_note()


def test_sending_a_new_answer_to_those_waiting_ends_their_hand_off(shared, office):
    chat = shared.chats["slack"]
    customer = Customer(chat, direct=True)
    office.model.always = "NOT_FOUND"
    reply = customer.ask("Do you sell gift vouchers?")
    office.model.always = None
    chat.press(customer.id, reply, "Talk to a person").wait_note()
    card = office.wait_card("Hand-off", customer.id)
    office.bot.write_page("vouchers.md", "# Gift vouchers\n\nWe sell gift vouchers of ₹500.")
    office.reindex(chat)
    office.press(office.wait_card("A gap is filled", "vouchers"), "Send to those waiting")
    wait_until(lambda: "resolved" in card.text, "the hand-off to end")
    assert state(office, customer) == "person"
    assert REFUND_ANSWER in customer.ask(REFUND).text
