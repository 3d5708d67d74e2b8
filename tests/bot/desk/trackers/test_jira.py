import pytest

from bot.desk.chat.platform import Refused, Unreachable
from tests.bot.desk.trackers.clients import client_of, find, new_issue, state_of
from tests.fakes.trackers import FakeJira


@pytest.fixture
def fake():
    with FakeJira() as running:
        yield running


def add(fake, count, *, indexed):
    for _ in range(count):
        fake.store("By staff", **({"created": 0} if indexed else {}))


@pytest.mark.parametrize(("unindexed_before", "indexed_after"), [(0, 0), (250, 0), (0, 30)])
async def test_an_issue_that_search_lacks_is_found(fake, unindexed_before, indexed_after):
    new = new_issue()
    add(fake, 300, indexed=True)
    add(fake, unindexed_before, indexed=False)
    made = await client_of(fake).create(new)
    add(fake, indexed_after, indexed=True)
    assert await find(fake, new) == made


async def test_search_finds_an_old_issue_that_was_cloned_and_moved(fake):
    fake.lag_seconds, new = 0, new_issue()
    moved = fake.move((await client_of(fake).create(new)).key)
    add(fake, 300, indexed=True)
    fake.store("A clone", text=fake.issues[0].text, body=fake.issues[0].body)
    assert (await find(fake, new)).key == moved


async def test_what_is_not_certain_raises(fake):
    fake.unreadable = {fake.add("By staff")}
    for call in (find(fake, new_issue()), client_of(fake).read(["SUP-1"])):
        with pytest.raises(Unreachable, match="couldn't read"):
            await call
    fake.unreadable = set()
    add(fake, 1100, indexed=False)
    with pytest.raises(Unreachable, match="behind"):
        await find(fake, new_issue())


async def test_done_takes_the_category_the_status_and_the_resolution(fake):
    for *spelled, state in [
        ("done", "Released", "Fixed", "done"),
        ("indeterminate", "Resolved", "Done", "open"),
        ("done", "Won’t Do", "Done", "not_planned"),
        ("done", "Done", "Declined", "not_planned"),
        ("done", "Rejected", "Duplicate", "closed"),
        ("done", "Parked", "Done", "closed"),
        ("done", "Done", "Cannot Reproduce", "closed"),
        ("done", "Done", None, "closed"),
    ]:
        assert await state_of(fake, spelled) == state, spelled


async def test_a_usual_type_falls_back_to_task_and_a_configured_one_does_not(fake):
    fake.types = ["Task"]
    await client_of(fake).create(new_issue())
    assert fake.issues[0].labels == ["Task"]
    with pytest.raises(Refused, match="no Defect in SUP"):
        await client_of(fake, bug_label="Defect").check()


async def test_fields_that_are_in_the_way_are_named(fake):
    client = client_of(fake)
    fake.fields |= {f"optional{number}": False for number in range(60)} | {"severity": True}
    for call in (client.check(), client.create(new_issue())):
        with pytest.raises(Refused, match=r"doesn't fill: `Severity`\."):
            await call
    del fake.fields["description"]
    with pytest.raises(Refused, match="no description"):
        await client.check()


async def test_a_boards_address_names_the_project_and_an_issue(fake):
    board = "https://acme.atlassian.net/jira/software/c/projects/SUP/boards/1"
    client = client_of(fake, location=board)
    assert "SUP" in await client.check()
    assert client.key_in(f"{board}?selectedIssue=SUP-7") == "SUP-7"
    with pytest.raises(ValueError, match=r"^has no email"):
        client_of(fake, email="")
