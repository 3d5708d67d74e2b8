"""A desk with three accounts on Slack, a forum on Discord, and a tracker."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from tests.fakes.actions import FakeActions
from tests.fakes.discord import FakeDiscord
from tests.fakes.openai import FakeOpenAI
from tests.fakes.slack import FakeSlack
from tests.fakes.tickets import FakeTickets
from tests.fakes.trackers import FAKE_TRACKERS
from tests.scenarios.accounts.moves import DAYS
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import Customer, Office, staff_section

TERMS = (
    "# {name}'s terms\n\n## Refunds\n\nYou can get a full refund within {days} days of a charge.\n"
)
CONFIG = """
{staff}
[handoff]
webhook = "${{TICKET_WEBHOOK}}"

[channels.{forum}]
mode = "auto"

[[accounts]]
name = "Acme"
channels = ["{Acme}", "{second}"]
path = "accounts/acme"
priority = "high"
owner = "{owner}"
guidance = "They are moving house in March."
reply_minutes = 0.1
shared_memory = true

[[accounts]]
name = "Globex"
channels = ["{Globex}"]
discord_role = "{role}"
path = "accounts/globex"
reply_minutes = 240

[[accounts]]
name = "Initech"
channels = ["{Initech}"]
path = "accounts/initech"

[[lookups]]
name = "seats"
description = "The account's seats."
database = "sqlite:///{shop}"
query = "SELECT seats FROM plans WHERE company = :company"
account_parameter = "company"

[[actions]]
name = "extend_trial"
description = "Extend a trial."
url = "${{ACTION_URL}}"
headers = {{ Authorization = "Bearer ${{ACTION_TOKEN}}" }}
account_parameter = "company"

{tracker}seconds = 1
"""


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accounts")
    with closing(sqlite3.connect(folder / "shop.sqlite")) as shop, shop:
        shop.execute("CREATE TABLE plans (company, seats)")
        shop.execute("INSERT INTO plans VALUES ('Acme', 71300713), ('Globex', 82400824)")
    with ExitStack() as stack:
        fakes = (FakeSlack, FakeDiscord, FakeOpenAI, FakeTickets, FakeActions)
        slack, discord, *services = (stack.enter_context(fake()) for fake in fakes)
        tracker, member = stack.enter_context(FAKE_TRACKERS["github"]()), Customer(discord)
        places = {name: slack.add_channel("shared") for name in (*DAYS, "second")}
        places |= {"forum": discord.add_channel("forum"), "owner": slack.add_user(staff=True)}
        staff = slack.add_channel()
        config = CONFIG.format(
            staff=staff_section(staff, [slack, discord]),
            role=discord.add_group("Globex", member.id),
            shop=folder / "shop.sqlite",
            tracker=tracker.toml(),
            **places,
        )
        bot = Deskhand(folder, slack, discord, *services, config=config)
        for name, days in DAYS.items():
            bot.write_page(f"accounts/{name.lower()}/terms.md", TERMS.format(name=name, days=days))
        office = Office(stack.enter_context(bot), slack, staff)
        office.model, office.tickets, office.service = services
        office.slack, office.discord, office.tracker = slack, discord, tracker
        office.places, office.member = places, member
        yield office
        assert slack.violations == discord.violations == []


@pytest.fixture
def desk(week):
    week.model.reset()
    before = len(week.bot.log())
    yield week
    assert '"level": "error"' not in week.bot.log()[before:]
