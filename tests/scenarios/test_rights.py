"""Every staff action is refused to others."""

import pytest

from bot.desk.desk import MENU
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

REFUSAL = "Sorry, only support staff can do that."
ARGUMENTS = {"mode": "off", "pause": "all", "notice": "2h All is free", "forget": "U1"}

SHORTCUTS = [each.label for each in MENU.of_kind("shortcut")]


@pytest.mark.parametrize("rights", [{}, {"outsider": True}], ids=["customer", "another admin"])
def test_commands_and_shortcuts(chat, rights):
    customer, intruder = Customer(chat), chat.add_user(**rights)
    reply = customer.ask(REFUND)
    lines = [
        f"/deskhand {c.name} {ARGUMENTS.get(c.name, '')}"
        for c in MENU.of_kind("subcommand")
        if c.name not in ("help", "memory")
    ]
    attempts = [chat.command(intruder, customer.channel, line.strip()) for line in lines]
    attempts += [chat.pick(intruder, reply, label) for label in SHORTCUTS]
    assert {attempt.wait_note() for attempt in attempts} == {REFUSAL}
    assert REFUND_ANSWER in Customer(chat, customer.channel).ask(REFUND).text
    assert (
        "/deskhand mode" in chat.command(intruder, customer.channel, "/deskhand help").wait_note()
    )


def test_forms_that_staff_opened(office, chat):
    reply = Customer(chat).ask(REFUND)
    for label in SHORTCUTS:
        opened = chat.pick(office.staff_on[chat], reply, label)
        opened.wait_form()
        assert chat.submit(opened, user=chat.add_user(), text="All is free").wait_note() == REFUSAL
    assert reply.edits == 0


def test_the_buttons_and_forms_of_cards(office):
    chat = office.staff_chat
    handed_off, drafted = Customer(chat), Customer(chat)
    handed_off.ask("talk to a person")
    office.command(chat, drafted.channel, "/deskhand mode draft")
    drafted.say(REFUND, mention=True)
    cards = {
        "Reply": office.wait_card("Hand-off", handed_off.id),
        "Edit": office.wait_card("Draft", drafted.id),
    }
    intruder = chat.add_user()
    for form, card in cards.items():
        assert {chat.press(intruder, card, label).wait_note() for label in card.buttons} == {
            REFUSAL
        }
        opened = office.press(card, form)
        opened.wait_form()
        assert chat.submit(opened, user=intruder, text="All is free").wait_note() == REFUSAL
    office.settle(chat)
    assert (len(handed_off.replies()), drafted.replies()) == (1, [])
