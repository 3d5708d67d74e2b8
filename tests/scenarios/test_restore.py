import re
from contextlib import closing

import pytest
from sqlalchemy import select

from bot.records.backup import back_up
from bot.records.database import Records
from bot.records.tables import Outgoing
from tests.bot.desk.erasure.test_erasure import stored
from tests.fakes.loopback import wait_until
from tests.fakes.slack import FakeSlack
from tests.scenarios.faults.moves import wait_idle
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import REFUND, Customer

pytestmark = pytest.mark.slow


def test_a_reply_that_waited_at_the_backup_is_not_posted_again(tmp_path):
    with FakeSlack() as slack, Deskhand(tmp_path, slack) as bot:
        customer = Customer(slack)
        slack.rate_limit_posts(1, seconds=2)
        customer.say(REFUND, mention=True)
        with closing(Records(bot.data / "records.sqlite")) as records:
            wait_until(lambda: is_put_off(records), "the reply to be put off")
        back_up(bot.data, tmp_path / "copy.zip")
        customer.wait_replies(1)
        bot.kill()

        assert bot.run("restore", "copy.zip").returncode == 0
        wait_idle(bot.restart())
        assert len(customer.replies()) == 1


@pytest.mark.parametrize("platform", CHATS)
def test_what_only_the_replaced_data_holds_is_checked_after_downtime(tmp_path, platform):
    with CHATS[platform]() as chat, Deskhand(tmp_path, chat) as bot:
        Customer(chat).ask(REFUND)
        wait_idle(bot)
        back_up(bot.data, tmp_path / "copy.zip")
        deleted, edited, kept = (Customer(chat) for _ in range(3))
        for customer, city in ((deleted, "Oslo"), (edited, "Quito"), (kept, "Accra")):
            customer.ask(f"{REFUND} From {city}")
        wait_idle(bot)
        bot.kill()
        wait_until(lambda: not chat.connections(), "the connection to close")
        chat.delete(deleted.said)
        chat.edit(edited.said, REFUND, mention=True)

        assert bot.run("restore", "copy.zip").returncode == 0
        [replaced] = bot.data.glob("replaced-*")
        bot.restart()
        wait_until(lambda: not re.search(b"Oslo|Quito", stored(replaced)), "their words to go")
        assert b"Accra" in stored(replaced)
        wait_idle(bot)
        assert [len(customer.replies()) for customer in (deleted, edited, kept)] == [1, 1, 1]


def is_put_off(records):
    with records.transaction(writes=False) as session:
        return session.scalar(select(Outgoing.key).where(Outgoing.failures > 0))
