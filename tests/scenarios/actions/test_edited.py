"""A request that changes after it was proposed."""

import copy

from tests.fakes.loopback import wait_until
from tests.scenarios.actions.moves import EXTENDED, Request, proposing
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

UNTOLD = "SELECT 1 FROM proposals WHERE state = 'withdrawn' AND id IN (SELECT subject FROM jobs)"


def test_an_edit_withdraws_the_proposal_and_is_read_afresh(office, chat, channels):
    wrong, right = (f"{name}@{chat.name}.example" for name in ("jon", "john"))
    request = Request(office, customer := Customer(chat, channels["trials"]), account=wrong)
    as_it_was = copy.copy(request.card)
    office.model.always = proposing(right)
    chat.edit(customer.said, f"Please extend the trial of {right}.", mention=True)
    card = office.wait_card("Arguments", f'"{right}"')
    request.wait_status("withdrawn")
    assert wrong not in request.card.text
    assert "withdrawn" in office.press(as_it_was, "Approve").wait_note()

    office.model.reset()
    office.press(card, "Approve")
    assert right in request.wait_told(EXTENDED) and request.calls == []
    assert "direct message" in customer.wait_replies(3)[2].text

    office.model.always = proposing(right)
    chat.edit(customer.said, f"Please extend the trial of {right}. Thanks!", mention=True)
    office.settle(chat)
    wait_until(lambda: not office.query(UNTOLD), "the withdrawal to be dealt with")
    assert len(customer.replies()) == 3 and len(office.cards(f'"{right}"')) == 1
    assert not any(EXTENDED in post.text for post in customer.replies())


def test_a_deletion_that_no_event_told_of_is_found_at_the_press(shared, office):
    chat = shared.chats["slack"]
    request = Request(office, customer := Customer(chat, shared.channels["slack"]["trials"]))
    del chat.space.channels[customer.channel].messages[customer.said.id]
    request.press("Approve")
    wait_until(lambda: "withdrawn" in request.card.text, "the withdrawal")
    assert request.calls == []


def test_an_edit_that_makes_no_new_card_says_that_the_request_has_ended(office, chat, channels):
    request = Request(office, customer := Customer(chat, channels["trials"]))
    chat.edit(customer.said, REFUND, mention=True)
    request.wait_told("was withdrawn")
    assert any(REFUND_ANSWER in post.text for post in customer.replies())
