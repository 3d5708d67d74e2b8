"""One `deskhand serve` on both platforms, shared by the scenarios that need no restart."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.fakes.actions import FakeActions
from tests.fakes.openai import FakeOpenAI
from tests.fakes.search import FakeSearch
from tests.fakes.tickets import FakeTickets
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import Office, staff_section

CONFIG = """
{staff}
[handoff]
topics = ["chargebacks"]
webhook = "${{TICKET_WEBHOOK}}"
webhook_events = ["claimed", "replied", "resolved"]
reminder_minutes = 0.05

[[routes]]
topics = ["security"]
channel = "{security}"

[[actions]]
name = "extend_trial"
description = "Extend a trial."
url = "${{ACTION_URL}}"
headers = {{ Authorization = "Bearer ${{ACTION_TOKEN}}" }}
parameters = {{ account = "The account" }}
channels = ["{slack[trials]}", "{discord[trials]}"]

[[private]]
path = "partners"
channels = ["{slack[partners]}", "{discord[partners]}"]

[channels.{slack[billing]}]
paths = ["billing"]
web = false
tone = "formal, like a banker"

[channels.{discord[billing]}]
paths = ["billing"]
web = false
tone = "formal, like a banker"

[channels.{slack[help]}]
mode = "auto"

[channels.{discord[help]}]
mode = "auto"
"""
SERVICES = (FakeOpenAI, FakeSearch, FakeTickets, FakeActions)
PARTNER_PAGE = (
    "# Partner discount\n\nResellers get a partner discount of 37% with the code MARIGOLD.\n"
)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    with ExitStack() as stack:
        chats = {name: stack.enter_context(fake()) for name, fake in CHATS.items()}
        services = [stack.enter_context(fake()) for fake in SERVICES]
        channels = {
            name: {use: chat.add_channel() for use in ("partners", "billing", "help", "trials")}
            for name, chat in chats.items()
        }
        admins = {name: chat.add_user() for name, chat in chats.items()}
        staff_channel, security = chats["slack"].add_channel(), chats["slack"].add_channel()
        bot = Deskhand(
            tmp_path_factory.mktemp("office"),
            *chats.values(),
            *services,
            config=CONFIG.format(
                staff=staff_section(staff_channel, chats.values()), security=security, **channels
            ),
            DESKHAND_ADMINS=",".join(admins.values()),
            DESKHAND_SYNC_SECONDS=3600,
        )
        bot.write_page("partners/discount.md", PARTNER_PAGE)
        office = Office(stack.enter_context(bot), chats["slack"], staff_channel)
        office.model, office.search, office.tickets, office.service = services
        yield SimpleNamespace(
            office=office, chats=chats, channels=channels, admins=admins, security_channel=security
        )


@pytest.fixture
def office(shared):
    shared.office.model.reset()
    shared.office.search.reset()
    logged_before = len(shared.office.bot.log())
    yield shared.office
    assert '"level": "error"' not in shared.office.bot.log()[logged_before:]


@pytest.fixture(params=CHATS)
def chat(request, shared, office):
    chat = shared.chats[request.param]
    yield chat
    violations, chat.violations[:] = list(chat.violations), []
    assert violations == []


@pytest.fixture
def channels(shared, chat):
    """The platform's channels that the settings name."""
    return shared.channels[chat.name]
