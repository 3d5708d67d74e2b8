import pytest

from bot.desk.chat.platform import Refused, Unreachable
from tests.bot.desk.trackers.clients import client_of, find, new_issue, state_of
from tests.fakes.trackers.linear import FakeLinear, error


@pytest.fixture
def fake():
    with FakeLinear() as running:
        yield running


async def test_a_second_create_returns_the_first_issue_even_from_the_trash(fake):
    client, new = client_of(fake), new_issue()
    made = await client.create(new)
    assert await client.create(new) == made
    fake.delete(made.key)
    assert (await client.create(new)).state == (await find(fake, new)).state == "gone"
    assert len(fake.stored) == 1


async def test_a_label_that_the_team_lacks_is_left_out(fake):
    fake.labels = [("Bug", "another team")]
    await client_of(fake).create(new_issue())
    assert fake.issues[0].labels == []
    assert "no label Bug" in await client_of(fake).check()


async def test_a_key_of_another_workspace_is_refused_though_it_has_such_a_team(fake):
    fake.workspace = "other"
    for call in (client_of(fake).create(new_issue()), client_of(fake).read([fake.add("Theirs")])):
        with pytest.raises(Refused, match="isn't for acme"):
            await call


async def test_duplicates_and_unknown_states_are_just_closed(fake):
    assert await state_of(fake, ("canceled", "Duplicate")) == "closed"
    assert await state_of(fake, ("shelved", "Shelved")) == "closed"


async def test_an_error_of_linears_own_is_worth_repeating(fake):
    fake.answers.append(error("lock timeout", status=200))
    with pytest.raises(Unreachable):
        await find(fake, new_issue())
