"""A server with low limits, for the faults that it must ride out without a restart."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.fakes.openai import FakeOpenAI
from tests.fakes.search import FakeSearch
from tests.scenarios.harness import CHATS, Deskhand
from tests.scenarios.office import Office, staff_section


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Takes the place of the other scenarios' server, behind `office` and `chat`."""
    with ExitStack() as stack:
        chats = {name: stack.enter_context(fake()) for name, fake in CHATS.items()}
        model, staff_channel = stack.enter_context(FakeOpenAI()), chats["slack"].add_channel()
        bot = Deskhand(
            tmp_path_factory.mktemp("faults"),
            *chats.values(),
            model,
            config=staff_section(staff_channel, chats.values()),
            DESKHAND_SYNC_SECONDS=0.3,
            DESKHAND_QUESTIONS_PER_MINUTE=5,
            DESKHAND_DAILY_SPEND=1000,
            DESKHAND_INPUT_PRICE=1,
            DESKHAND_TOEN="a mistyped setting",
        )
        office = Office(stack.enter_context(bot), chats["slack"], staff_channel)
        office.model, office.search = model, FakeSearch()
        yield SimpleNamespace(office=office, chats=chats)


@pytest.fixture
def chats():
    """Both platforms afresh, for a story with a server of its own."""
    with CHATS["slack"]() as slack, CHATS["discord"]() as discord:
        yield [slack, discord]
        assert slack.violations + discord.violations == []


@pytest.fixture
def model():
    with FakeOpenAI() as fake:
        yield fake
