"""A hand-off's card gets a summary and a suggested reply, which staff send or edit."""

import json
import re
from copy import deepcopy

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import HANG, FakeOpenAI, default_reply
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer, Office, staff_section
from tests.scenarios.test_erasure import is_stored
from tests.scenarios.test_modes import drafted, in_mode

pytestmark = pytest.mark.slow

SEND, EDIT = "Send suggestion", "Edit suggestion"
SUGGESTED = "We are looking into your refund."
WRITTEN = f"SUMMARY: They want their money back.\nSUGGESTED: {SUGGESTED}"
HUMAN = "I want to talk to a human"


def names_towns(body):
    """Repeats each made-up town that it is shown."""
    towns = " and ".join(dict.fromkeys(re.findall(r"\w+haven", json.dumps(body)))) or "nowhere"
    return f"SUMMARY: They write from {towns}.\nSUGGESTED: Greetings to {towns}."


def suggested_to(office, chat, asked=REFUND, **options):
    customer = Customer(chat, **options)
    customer.ask(asked)
    customer.first = customer.said
    customer.ask(HUMAN)
    return customer, office.wait_card(customer.id, "Suggested reply")


def wait_asked(office, words):
    wait_until(lambda: words in json.dumps(office.model.summaries), "the model to be asked")


def test_the_card_comes_first_and_its_suggestion_is_sent_once(office, chat):
    office.model.summary = HANG
    customer = Customer(chat)
    chat.press(customer.id, customer.ask(REFUND), "Talk to a person").wait_note()
    card = office.wait_card("Hand-off", customer.id)
    wait_asked(office, REFUND_ANSWER)
    wait_until(lambda: customer.id in json.dumps(office.tickets.tickets), "the ticket")
    assert list(card.buttons) == ["Claim", "Reply", "Resolve"]

    office.model.summary = WRITTEN
    wait_until(lambda: SEND in card.buttons, "the suggestion")
    assert "their money back" in card.text and SUGGESTED in card.text
    stale = deepcopy(card)
    notes = [press.wait_note() for press in (office.press(stale, SEND), office.press(stale, SEND))]
    assert sorted("on its way" in note for note in notes) == [False, True]
    office.settle(chat)
    [sent] = customer.replies()[2:]
    assert SUGGESTED in sent.text and "checked by our support team" in sent.text
    assert "their money back" in card.text and SUGGESTED not in card.text
    assert not card.buttons.keys() & {SEND, EDIT}
    wait_until(lambda: "their money back" in json.dumps(office.tickets.tickets), "an event")


def test_what_the_customer_adds_is_summed_up_and_staff_send_only_what_they_saw(office, chat):
    office.model.summary = names_towns
    customer, card = suggested_to(office, chat, direct=True)
    stale = deepcopy(card)
    editing = office.press(card, EDIT)
    assert editing.wait_form() == {"text": "Greetings to nowhere."}
    customer.say("I bought it in Elmhaven")
    wait_until(lambda: "Greetings to Elmhaven" in card.text, "a new suggestion")
    assert "has changed" in office.press(stale, SEND).wait_note()
    office.staff_chat.submit(editing, text="Greetings, and sorry.").wait_note()
    office.settle(chat)
    assert [reply.text[:21] for reply in customer.replies()[2:]] == ["Greetings, and sorry."]


@pytest.mark.parametrize("how", ["deleted", "edited", "forgotten"])
def test_an_earlier_message_is_erased_from_the_summary(office, chat, how):
    office.model.summary, town = names_towns, f"{how}{chat.name}haven"
    customer, card = suggested_to(office, chat, f"{REFUND} I live in {town}.")
    editing = office.press(card, EDIT)
    assert town in editing.wait_form()["text"]
    if how == "deleted":
        chat.delete(customer.first)
    elif how == "edited":
        chat.edit(customer.first, REFUND, mention=True)
    else:
        chat.command(customer.id, customer.channel, "/deskhand forget").wait_note(2)
    wait_until(lambda: not office.cards(town), "the cards to lose it")
    if how != "forgotten":
        office.wait_card(customer.id, "Greetings to nowhere")
    assert "nothing was sent" in office.staff_chat.submit(editing).wait_note()
    wait_until(lambda: not is_stored(office, town), "it to leave the files")


def test_an_overheard_message_that_a_reply_repeated_is_erased_from_the_summary(office, chat):
    office.model.summary, town = names_towns, f"heard{chat.name}haven"
    office.model.script(lambda body: f"{default_reply(body)} You may also care about {town}.", "OK")
    customer = Customer(chat)
    overheard = chat.say(chat.add_user(), customer.channel, f"Our office is in {town}")
    customer.thread = overheard.thread
    reply = customer.ask(REFUND, mention=True)
    chat.press(customer.id, reply, "Talk to a person").wait_note()
    office.wait_card(customer.id, f"Greetings to {town}")
    chat.delete(overheard)
    office.wait_card(customer.id, "Greetings to nowhere")
    assert not office.cards(town)


def test_what_the_model_was_writing_during_a_deletion_is_dropped(office, chat):
    office.model.summary, town = HANG, f"Late{chat.name}haven"
    customer = Customer(chat)
    customer.ask(f"{REFUND} I live in {town}.")
    first = customer.said
    customer.ask(HUMAN)
    wait_asked(office, town)
    chat.delete(first)
    wait_until(lambda: not office.cards(town), "the card to lose it")
    office.model.summary = lambda body: names_towns(body) if town in json.dumps(body) else ""
    wait_until(lambda: len(office.model.summaries) > 1, "the model to be asked again")
    office.settle(chat)
    assert not office.cards(town)
    assert not office.query("SELECT 1 FROM handoffs WHERE summary LIKE ?", f"%{town}%")


def test_requests_that_share_a_card_have_their_summaries_under_it(office, chat):
    office.query("UPDATE handoffs SET resolved_at = opened_at")
    office.model.always, office.model.summary = "NOT_FOUND", names_towns
    channel, people = in_mode(office, chat, "auto"), {}
    for town in (f"Oak{chat.name}haven", f"Ash{chat.name}haven"):
        customer = people[town] = Customer(chat, channel)
        customer.said = customer.say(f"Why did our webhook in {town} stop triggering builds?")
        office.settle(chat)
        office.end_timers(customer)
        office.wait_card(customer.id, f"Greetings to {town}")
    office.settle(chat)
    card = office.wait_card("2 requests", *people)
    (kept, answered), (erased, deleting) = people.items()
    posts = [office.wait_card(f"Greetings to {town}") for town in people]
    assert "Greetings" not in card.text and {post.thread for post in posts} == {card.id}

    office.press(posts[0], SEND).wait_note()
    chat.delete(deleting.said)
    wait_until(lambda: not office.cards(erased), "its post to be blanked")
    office.settle(chat)
    assert kept in answered.replies()[-1].text and kept in posts[0].text
    assert [post.buttons for post in posts] == [{}, {}]


@pytest.mark.parametrize("first", ["suggestion", "draft"])
def test_the_customer_gets_a_draft_or_the_suggestion_and_never_both(office, chat, first):
    office.model.summary = WRITTEN
    customer, draft = drafted(office, chat)
    customer.say(HUMAN)
    card = office.wait_card(customer.id, "Suggested reply")
    stale = deepcopy(card)
    editing = office.press(draft, "Edit")
    editing.wait_form()
    moves = [lambda: office.press(stale, SEND), lambda: office.staff_chat.submit(editing)]
    for move in moves if first == "suggestion" else moves[::-1]:
        move().wait_note()
    office.settle(chat)
    assert [SUGGESTED in reply.text for reply in customer.replies()] == [first == "suggestion"]
    assert not draft.buttons and SEND not in card.buttons


@pytest.mark.parametrize("platform", CHATS)
def test_a_long_suggestion_outlives_a_kill_and_is_shown_whole_as_plain_text(tmp_path, platform):
    # No two are alike, or the model would be taken to loop.
    asks = [
        f"Can you {verb} the {age} {thing}? "
        for verb in ("open", "copy", "move", "see", "find")
        for age in ("old", "new", "big", "last")
        for thing in ("file", "folder", "photo", "video", "note")
    ]
    long = f"Run `sync` <!channel> @everyone\n```\n**now**\n```\n{''.join(asks)}Bye."
    with CHATS[platform]() as chat, FakeOpenAI() as model:
        staff_channel, model.summary = chat.add_channel(), HANG
        with Deskhand(tmp_path, chat, model, config=staff_section(staff_channel, [chat])) as bot:
            office, customer = Office(bot, chat, staff_channel), Customer(chat)
            customer.ask(HUMAN)
            wait_until(lambda: model.summaries, "the model to be asked")
            bot.kill()
            model.summary = f"SUMMARY: They want <!here> a person.\nSUGGESTED: {long}"
            bot.restart()
            last = office.wait_card("Bye.")
            card, *under = office.cards()
            shown = "".join(post.text for post in under)
            assert "under this card" in card.text and last.thread == card.id
            assert "`sync`" in shown and shown.count("?") == len(asks)
            assert not any(post.pings for post in under)
            assert office.press(last, EDIT).wait_form() == {"text": long}
            office.press(last, SEND).wait_note()
            wait_until(lambda: "Bye." in customer.replies()[-1].text, "the reply")
            assert chat.violations == []
