"""What each release stored, today's code opens and carries on with. Never remake the files."""

import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.fakes.actions import FakeActions
from tests.fakes.loopback import wait_until
from tests.fakes.openai import FakeOpenAI
from tests.fakes.slack import FakeSlack
from tests.fakes.slack.workspace import Channel, SlackPost
from tests.scenarios.actions.moves import EXTENDED
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND_ANSWER, Customer, Office

pytestmark = pytest.mark.slow


def unpack(archive, folder):
    """Moves the records' times up to now, so that no notice or retention period has run out."""
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
    with zipfile.ZipFile(archive.with_name("backup.zip")) as packed:
        made_at = datetime.fromisoformat(json.loads(packed.read("deskhand-backup.json"))["made_at"])
    age = datetime.now(UTC) - made_at

    def later(time):
        return time and (datetime.fromisoformat(time) + age).isoformat(" ", "microseconds")

    times = (
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.type = 'DATETIME'"
    )
    with closing(sqlite3.connect(folder / "records.sqlite")) as records, records:
        records.create_function("later", 1, later)
        for table, column in records.execute(times).fetchall():
            records.execute(f"UPDATE {table} SET {column} = later({column})")
        records.execute("UPDATE marks SET value = later(value) WHERE name LIKE 'heard:%'")


def from_the_data_folder(bot, release):
    unpack(release / "data.zip", bot.data)


def from_the_backup(bot, release):
    unpack(release / "backup.zip", bot.folder / "unpacked")
    with zipfile.ZipFile(bot.folder / "backup.zip", "w") as packed:
        for path in (bot.folder / "unpacked").iterdir():
            packed.write(path, path.name)
    restored = bot.run("restore", "backup.zip")
    assert restored.returncode == 0, restored.stderr


@pytest.fixture
def slack(release):
    """The workspace as the release left it, with the buttons that it posted."""
    with FakeSlack() as fake:
        saved = fake.saved = json.loads((release / "slack.json").read_text())
        fake.space.users |= saved["users"]
        for id, channel in saved["channels"].items():
            posts = {ts: SlackPost(**post) for ts, post in channel["posts"].items()}
            fake.space.channels[id] = Channel(
                channel["kind"], messages=channel["messages"], posts=posts
            )
        for _ in range(1000):  # New users and channels must not get the saved ones' ids.
            fake.space.new_id("")
        yield fake
        assert fake.violations == []


def returning(slack, name):
    customer = Customer(slack)
    customer.id, customer.channel, customer.thread = slack.saved["customers"][name]
    return customer


def check_memory_and_vote(office, slack, model):
    customer = returning(slack, "remembered")
    [old_reply] = customer.replies()
    model.reset()
    customer.ask("and how much is that one?")
    assert "How much storage does the Business plan have?" in model.sent()

    def stats():
        return office.command(slack, office.staff_channel, "/deskhand stats")

    assert "1 helpful, 0 not helpful" in stats()
    slack.press(customer.id, old_reply, "Not helpful").wait_note()
    assert "0 helpful, 1 not helpful" in stats()


def check_handoff(office, slack):
    def listed():
        return office.command(slack, office.staff_channel, "/deskhand open")

    [card] = office.cards("Hand-off", "wrong company name")
    old_buttons = dict(card.buttons)
    assert "wrong company name" in listed()
    office.press(card, "Claim").wait_note()
    wait_until(lambda: "claimed by" in card.text, "the old card to be edited")
    card.buttons = old_buttons
    office.fill_in(card, "Reply", text="The invoice is corrected.")
    assert "The invoice is corrected." in returning(slack, "handed_off").wait_replies(2)[1].text
    wait_until(lambda: "replied" in card.text, "the card to show the reply")
    card.buttons = old_buttons
    office.press(card, "Resolve").wait_note()
    assert "wrong company name" not in listed()


def check_proposal(office, slack):
    [card] = office.cards("Arguments", "acme42")
    assert office.service.calls == []
    office.press(card, "Approve").wait_note()
    customer = returning(slack, "proposed")
    assert EXTENDED in slack.wait_posts(slack.dm(customer.id))[0].text
    [call] = office.service.calls
    assert (call["arguments"], call["user"]) == ({"account": "acme42"}, customer.id)


def check_fact(office, slack):
    customer = Customer(slack)
    customer.id = returning(slack, "known").id
    office.model.reset()
    customer.ask("How do I restore a file?")
    assert "plan: Family plan" in office.model.sent()


def check_claim(office, slack):
    [card] = office.cards("Hand-off", "wrong colour")
    assert slack.saved["staff"] in office.press(card, "Claim").wait_note()
    office.fill_in(card, "Reply", text="New lanterns are on their way.")
    assert "on their way" in returning(slack, "claimed").wait_replies(2)[1].text


def check_page(office, slack):
    [card] = office.cards("Drafted page")
    opened = office.press(card, "Edit and save")
    assert "a flooded cellar" in opened.wait_form()["text"]
    slack.submit(opened, text="The warranty covers water damage.").wait_note()
    office.press(office.wait_card("A gap is filled"), "Send to those waiting").wait_note()
    assert "covers water damage" in returning(slack, "gap").wait_replies(2)[1].text


FIRST, SECOND = (Path(__file__).with_name(f"release_{number}") for number in (1, 2))
ADDED = {FIRST: (), SECOND: (check_proposal, check_fact, check_claim, check_page)}


@pytest.mark.parametrize(
    ("release", "install"),
    [
        pytest.param(FIRST, from_the_data_folder, id="first-data", marks=pytest.mark.slow),
        pytest.param(FIRST, from_the_backup, id="first-backup", marks=pytest.mark.slow),
        pytest.param(SECOND, from_the_data_folder, id="second-data", marks=pytest.mark.slow),
        pytest.param(SECOND, from_the_backup, id="second-backup"),
    ],
)
def test_nothing_that_a_release_stored_is_lost(release, install, tmp_path, slack):
    with FakeOpenAI() as model, FakeActions() as service:
        config, settings = slack.saved["config"], slack.saved.get("settings", {})
        bot = Deskhand(tmp_path, slack, model, service, config=config, **settings)
        office = Office(bot, slack, slack.saved["staff_channel"])
        office.model, office.service = model, service
        waiting = returning(slack, "waiting")
        assert waiting.replies() == []
        install(bot, release)
        with bot:
            waiting.wait_replies(1)
            question = slack.space.channels[waiting.channel].messages[waiting.thread]
            slack.send_event(waiting.channel, {**question, "type": "app_mention"})

            check_memory_and_vote(office, slack, model)
            check_handoff(office, slack)
            assert "40% off" in Customer(slack).ask("Do you offer charities a discount?").text
            reply = Customer(slack).ask("I can't log in to my account")
            assert "Signing in is down." in reply.text.partition("\n")[0]
            for check in ADDED[release]:
                check(office, slack)

            office.settle(slack)
            assert [REFUND_ANSWER in reply.text for reply in waiting.replies()] == [True]
            assert '"level": "error"' not in bot.log()
