"""The walk of docs/tools.md, with the example as it stands, and then a backup and old age."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.fakes.loopback import wait_until
from tests.fakes.openai import Call, FakeOpenAI
from tests.fakes.slack import FakeSlack
from tests.scenarios.actions.moves import ASKED
from tests.scenarios.harness import HELP_CENTRE, Deskhand, free_port
from tests.scenarios.office import Customer, Office

pytestmark = pytest.mark.slow
SHOP = HELP_CENTRE.with_name("shop")


@pytest.fixture
def shop(tmp_path):
    with FakeSlack() as slack, FakeOpenAI() as model:
        customer, port = Customer(slack, direct=True), str(free_port())
        channel = slack.add_channel()
        config = (SHOP / "deskhand.toml").read_text().replace("8099", port)
        settings = {"STAFF_CHANNEL": f"slack:{channel}", "DESKHAND_ADMINS": customer.id}
        bot = Deskhand(tmp_path, slack, model, config=config, **settings)
        command = [sys.executable, shutil.copy(SHOP / "shop.py", tmp_path), customer.id]
        with subprocess.Popen([*command, "--port", port], stdout=subprocess.PIPE) as service:
            try:
                assert b"open" in service.stdout.readline()
                with bot:
                    office = Office(bot, slack, channel)
                    office.staff, office.model = customer.id, model
                    yield office, customer
            finally:
                service.kill()


def propose(office, customer, order):
    office.model.script(Call("cancel_order", {"order_id": order}))
    assert ASKED in customer.ask(f"Please cancel {order}.").text
    return office.wait_card(f'order_id = "{order}"')


def approve(office, customer, card):
    before = len(customer.replies())
    office.press(card, "Approve")
    return customer.wait_replies(before + 1)[before].text


def test_the_shop_from_request_to_result(shop):
    office, customer = shop
    office.model.script(Call("my_orders"), "You ordered A1042, a Brass lantern.", "OK")
    assert "Brass lantern" in customer.ask("What have I ordered?").text
    told = approve(office, customer, propose(office, customer, "A1042"))
    assert "Order A1042 is cancelled. $64.00 goes back to your card within 5 days." in told
    assert "already shipped" in approve(office, customer, propose(office, customer, "A1041"))

    card, bot = propose(office, customer, "A1043"), office.bot
    assert bot.run("export", "out", "--customer", customer.id).returncode == 0
    exported = json.loads((bot.folder / f"out/customer-{customer.id}.json").read_text())
    assert [one["state"] for one in exported["actions"]] == ["done", "failed", "open"]
    assert bot.run("backup", "kept.zip").returncode == 0
    bot.kill()
    shutil.rmtree(bot.data)
    assert bot.run("restore", "kept.zip").returncode == 0
    bot.restart()
    assert "$6.50" in approve(office, customer, card)

    bot.kill()
    office.query("UPDATE turns SET sent_at = '2001-01-01 00:00:00.000000'")
    bot.restart()
    wait_until(lambda: not office.query("SELECT 1 FROM proposals WHERE user != ''"), "erasure")
    kept = office.query("SELECT state, arguments, result, reply FROM proposals ORDER BY state")
    assert kept == [(state, "{}", "", "") for state in ("done", "done", "failed")]
