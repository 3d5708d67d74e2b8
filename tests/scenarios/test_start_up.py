"""Wrong settings, and a desk with no staff channel."""

import sqlite3
from contextlib import closing

import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("platform", "settings", "named"),
    [
        (FakeSlack, {"SLACK_BOT_TOKEN": "xoxb-wrong"}, "SLACK_BOT_TOKEN"),
        (FakeSlack, {"SLACK_APP_TOKEN": "xapp-wrong"}, "SLACK_APP_TOKEN"),
        (FakeSlack, {"DYNO": "web.1"}, "DATABASE_URL"),
        (FakeDiscord, {"DISCORD_TOKEN": "wrong"}, "DISCORD_TOKEN"),
        (lambda: FakeDiscord(message_content=False), {}, "Message Content"),
    ],
)
def test_a_wrong_setting_stops_start_up(tmp_path, platform, settings, named):
    with platform() as chat:
        stopped = Deskhand(tmp_path, chat, **settings).run("serve")
    assert stopped.returncode == 2
    assert named in stopped.stderr
    assert "Traceback" not in stopped.stderr


@pytest.fixture(scope="module")
def no_staff(tmp_path_factory):
    config = '[handoff]\ncontact = "help@example.com"'
    with (
        FakeSlack() as slack,
        FakeDiscord() as discord,
        Deskhand(tmp_path_factory.mktemp("plain"), slack, discord, config=config) as bot,
    ):
        yield bot


def test_the_discord_invite_link_is_printed(no_staff):
    assert "https://discord.com/oauth2/authorize?client_id=" in no_staff.log()


@pytest.mark.parametrize("platform", [0, 1], ids=["slack", "discord"])
def test_with_no_staff_channel_it_gives_the_contact_and_promises_nobody(no_staff, platform):
    chat = no_staff.chats[platform]
    customer = Customer(chat)
    reply = customer.ask("Let me speak to a person")
    assert ("help@example.com" in reply.text, "will reply" in reply.text) == (True, False)
    assert REFUND_ANSWER in customer.ask(REFUND).text
    admin = chat.add_user(admin=True)
    assert "[staff]" in chat.command(admin, customer.channel, "/deskhand mode draft").wait_note()


def test_whoever_asks_gets_a_reply_when_something_is_broken(no_staff):
    with closing(sqlite3.connect(no_staff.data / "memory.sqlite")) as memory:
        memory.execute("ALTER TABLE checkpoints RENAME TO mislaid")
        replies = [Customer(chat).ask(REFUND) for chat in no_staff.chats]
        memory.execute("ALTER TABLE mislaid RENAME TO checkpoints")
    assert ["something went wrong" in reply.text for reply in replies] == [True, True]
