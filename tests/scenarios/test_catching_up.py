"""What a platform could not deliver."""

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.loopback import wait_until
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer


def test_a_first_dm_during_an_outage_is_answered(shared, office):
    chat = shared.chats["slack"]
    chat.set_outage(True)
    customer = Customer(chat, direct=True)
    customer.say(REFUND)
    wait_until(lambda: not chat.connections(), "the socket to close")
    chat.set_outage(False)
    assert REFUND_ANSWER in customer.wait_replies(1)[0].text


def test_a_first_mention_in_someone_elses_thread_during_an_outage_is_answered(office, chat):
    channel = chat.add_channel()
    asker, bystander = Customer(chat, channel), Customer(chat, channel)
    for customer in (asker, bystander):
        customer.thread = chat.say(chat.add_user(), channel, "Our launch is on Friday.").thread
    office.settle(chat)
    chat.set_outage(True)
    wait_until(lambda: not chat.connections(), "the socket to close")
    bystander.say(REFUND)
    asker.say(REFUND, mention=True)
    if chat.name == "discord":
        chat.drop_sockets(resumable=False)  # Or Discord itself would send what was missed.
    chat.set_outage(False)
    assert REFUND_ANSWER in asker.wait_replies(1)[0].text
    office.settle(chat)
    assert (len(asker.replies()), bystander.replies()) == (1, [])


def test_a_late_reply_is_not_posted_to_a_message_that_was_deleted_meanwhile(shared, office):
    chat = shared.chats["slack"]
    customer = Customer(chat, direct=True)
    chat.rate_limit_posts(1, seconds=2)
    said = customer.say(REFUND)
    wait_until(lambda: office.query("SELECT 1 FROM outgoing WHERE failures > 0"), "a delay")
    del chat.space.channels[said.channel].messages[said.id]
    chat.drop_sockets()
    wait_until(lambda: not office.query("SELECT 1 FROM turns WHERE author = ?", customer.id), "it")
    office.settle(chat)
    assert customer.replies() == []


@pytest.mark.parametrize("direct", [True, False])
def test_a_deleted_message_that_slack_sends_again_after_an_outage_is_dropped(
    shared, office, direct
):
    chat = shared.chats["slack"]
    customer = Customer(chat, direct=direct)
    customer.ask(REFUND)
    also_deleted = Customer(chat, direct=True)
    also_deleted.ask(REFUND)
    chat.set_outage(True)
    wait_until(lambda: not chat.connections(), "the socket to close")
    said = customer.say("How do I install the app in Resenthaven?", mention=not direct)
    for each in (said, also_deleted.said):
        del chat.space.channels[each.channel].messages[each.id]
    chat.set_outage(False)
    theirs = "SELECT 1 FROM turns WHERE author = ?"
    wait_until(lambda: not office.query(theirs, also_deleted.id), "threads to be looked over")
    office.settle(chat)
    chat.redeliver(said)
    office.settle(chat)
    assert len(customer.replies()) == 1
    assert not office.query("SELECT 1 FROM turns WHERE text LIKE '%Resenthaven%'")


@pytest.mark.slow
def test_the_first_message_in_a_channel_is_answered_after_downtime(tmp_path):
    with FakeSlack() as slack, FakeDiscord() as discord:
        named = discord.add_channel()
        config = f'[[private]]\npath = "developers"\nchannels = ["discord:{named}"]\n'
        with Deskhand(tmp_path, slack, discord, config=config) as bot:
            bot.terminate()
            customers = [Customer(slack), Customer(slack, slack.add_channel("private"))]
            customers.append(Customer(discord, named))
            for customer in customers:
                customer.say(REFUND, mention=True)
            bot.start()
            assert all(REFUND_ANSWER in each.wait_replies(1)[0].text for each in customers)
