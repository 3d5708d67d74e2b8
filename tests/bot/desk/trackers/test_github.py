import pytest

from bot.desk.chat.platform import Refused
from bot.desk.trackers import github
from tests.bot.desk.trackers.clients import client_of, find, new_issue, state_of
from tests.fakes.trackers import FakeGitHubIssues


@pytest.fixture
def fake():
    with FakeGitHubIssues() as running:
        yield running


async def test_find_pages_back_to_the_time_and_raises_if_it_cannot(fake, monkeypatch):
    new = new_issue()
    made = await client_of(fake).create(new)
    fake.issues[0].created -= 60  # GitHub's clock is behind.
    for _ in range(250):
        fake.add("By staff")
    assert await find(fake, new) == made
    monkeypatch.setattr(github, "MOST_PAGES", 2)
    with pytest.raises(Refused, match="too many"):
        await find(fake, new)
    for issue in fake.issues[:100]:
        issue.created -= 3600
    assert await find(fake, new_issue()) is None


async def test_a_copied_marker_or_a_pull_request_is_not_the_issue(fake):
    new = new_issue()
    made = await client_of(fake).create(new)
    copy = fake.store("A copy", body=fake.issues[0].body)
    assert await find(fake, new) == made
    fake.delete(made.key)
    fake.pull_requests.add(copy.key)
    assert await find(fake, new) is None
    assert (await client_of(fake).read([copy.key]))[copy.key].state == "gone"


async def test_only_a_known_reason_counts(fake):
    assert await state_of(fake, ("closed", None)) == "closed"
    assert await state_of(fake, ("open", "reopened")) == "open"


async def test_a_check_tells_who_can_read_and_what_is_in_the_way(fake):
    client = client_of(fake)
    assert "private" in await client.check()
    fake.repository["private"] = fake.may_push = False
    assert "public" in (found := await client.check()) and "drop the labels" in found
    for change, cause in [({"has_issues": False}, "turned off"), ({"archived": True}, "archived")]:
        fake.repository |= change
        with pytest.raises(Refused, match=cause):
            await client.check()


async def test_an_enterprise_server_gets_no_version_and_has_its_own_addresses(fake):
    fake.version = None
    client = client_of(fake, location="https://git.acme.example/acme/widgets.git")
    await client.check()
    assert client.key_in("https://git.acme.example/Acme/widgets/issues/7#issuecomment-1") == "#7"
    assert client.key_in("7") == client.key_in("acme/widgets#7") == "#7"
    assert client.key_in(f"{fake.location}/issues/7") == client.key_in("acme/gadgets#7") == ""
