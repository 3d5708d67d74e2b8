"""A card is posted, the response is lost, and the card changes before the bot can look for it."""

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.faults.moves import unreadable_history, wait_idle
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import Customer, Office, staff_section

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("staff_on", ["slack", "discord"])
def test_a_card_that_changed_while_its_post_was_in_doubt_is_edited(tmp_path, chats, staff_on):
    staff_chat, other = sorted(chats, key=lambda chat: chat.name != staff_on)
    channel = staff_chat.add_channel()
    with Deskhand(tmp_path, *chats, config=staff_section(channel, chats)) as bot:
        office, customer = Office(bot, staff_chat, channel), Customer(other, direct=True)
        customer.ask("hello")
        with unreadable_history(staff_chat):
            staff_chat.lose_post_responses(1)
            said = customer.say("I want to talk to a human about my otter")
            assert office.wait_card("otter").pings
            other.delete(said)
            revised = "SELECT 1 FROM outgoing WHERE is_card AND text NOT LIKE '%otter%'"
            wait_until(lambda: office.query(revised), "the card to be reworded")
            chats[1].lapse_nonces()
        wait_idle(bot)
        assert ["otter" in card.text for card in office.cards()] == [False]
