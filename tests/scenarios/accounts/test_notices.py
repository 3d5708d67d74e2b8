"""Notices and all-clears, among the reports of several accounts."""

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.accounts.moves import person_at
from tests.scenarios.office import Customer

pytestmark = pytest.mark.slow


def test_an_all_clear_resolves_the_report_of_everyone_whom_it_tells(desk):
    free, globex = Customer(desk.slack), person_at(desk, "Globex")
    for each in (free, globex):
        each.ask("Everything is down, nobody can sign in!")
    card, theirs = (desk.wait_card("Hand-off", each.id) for each in (free, globex))
    desk.fill_in(card, "Send a notice", text="Signing in is down.")

    desk.press(card, "All clear").wait_note()

    wait_until(lambda: "All clear" in globex.replies()[-1].text, "their all-clear")
    wait_until(lambda: "All clear" not in theirs.buttons, "their card to be resolved")


def test_a_notice_on_another_subject_leaves_an_outages_report_alone(desk):
    customer = person_at(desk, "Initech")
    customer.ask("Is there an outage of webhooks? No webhook has been delivered since noon.")
    card = desk.wait_card("Hand-off", customer.id, "outage")

    desk.command(desk.slack, desk.staff_channel, "/deskhand notice 1h Refunds are slow today.")
    desk.settle(desk.slack)
    assert len(customer.replies()) == 1 and "unclaimed" in card.text

    desk.command(desk.slack, desk.staff_channel, "/deskhand notice 1h Webhooks are delayed.")
    assert "Webhooks" in customer.wait_replies(2)[1].text
    desk.press(card, "All clear").wait_note()
    desk.command(desk.slack, desk.staff_channel, "/deskhand notice clear")


def test_a_draft_is_not_sent_with_a_notice_that_has_ended(desk):
    channel = desk.slack.add_channel()
    desk.command(desk.slack, channel, "/deskhand mode draft")
    desk.command(desk.slack, desk.staff_channel, "/deskhand notice 1h Refunds are slow today.")
    customer = Customer(desk.slack, channel)
    customer.say("Can I get a refund?", mention=True)
    draft = desk.wait_card("Draft", customer.id, "slow today")

    desk.command(desk.slack, desk.staff_channel, "/deskhand notice clear")

    assert "notice has ended" in desk.press(draft, "Send").wait_note()
    assert customer.replies() == []
