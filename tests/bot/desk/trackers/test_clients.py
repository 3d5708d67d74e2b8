"""What holds for every tracker."""

import asyncio
import tomllib

import pytest
from aiohttp import web

from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.trackers.tracker import TrackerConfig
from tests.bot.desk.trackers.clients import client_of, find, new_issue
from tests.fakes.loopback import wait_until
from tests.fakes.trackers import FAKE_TRACKERS
from tests.fakes.trackers.base import OWN_WORDS, TOKEN


@pytest.fixture(params=FAKE_TRACKERS)
def fake(request):
    with FAKE_TRACKERS[request.param]() as running:
        yield running


async def failure(kind, call):
    with pytest.raises(kind) as caught:
        await call
    assert TOKEN not in str(caught.value) and OWN_WORDS not in str(caught.value)
    return caught.value


async def test_an_issue_is_filed_and_found_by_its_id_even_when_closed(fake):
    client, new = client_of(fake), new_issue(body="Ask @ana:\n```\nx = [1]\n```")
    await client.create(new_issue())
    assert await find(fake, new) is None
    made = await client.create(new)
    assert (made.key, made.state) == (fake.issues[1].key, "open")
    assert fake.issues[1].title == "Export fails"
    assert fake.issues[1].text.startswith("Ask @ana:\n\nx = [1]")
    assert await find(fake, new) == made
    assert client.key_in(made.url) == client.key_in(f" {made.key.lower()} ") == made.key
    fake.close(made.key, "done")
    assert (await find(fake, new)).state == "done"


async def test_each_kind_gets_its_usual_label_or_the_configured_one(fake):
    usual = {"github": "bug enhancement", "linear": "Bug Feature", "jira": "Bug Story"}
    bug, request = usual[fake.kind].split()
    await client_of(fake).create(new_issue("bug"))
    await client_of(fake).create(new_issue("request"))
    await client_of(fake, request_label=bug).create(new_issue("request"))
    assert [issue.labels for issue in fake.issues] == [[bug], [request], [bug]]


@pytest.mark.parametrize(
    "text", ["", "😀" * 70_000, "@`\n" * 30_000], ids=["none", "wide", "lines"]
)
async def test_any_title_and_body_fit(fake, text):
    new = new_issue(title=text, body=text)
    assert await client_of(fake).create(new) == await find(fake, new)


@pytest.mark.parametrize("fault", ["lose_response", "error_after", "late"])
async def test_an_issue_whose_answer_was_lost_is_found(fake, fault):
    fake.late_seconds, new = 0.01, new_issue()
    fake.script(fault)
    await failure(Unreachable, client_of(fake).create(new))
    [issue] = wait_until(lambda: fake.issues, "the issue")
    assert (await find(fake, new)).key == issue.key


async def test_an_issue_is_found_after_a_kill_while_its_answer_hung(fake):
    fake.script("hang_after")
    creating = asyncio.create_task(client_of(fake).create(new := new_issue()))
    [issue] = await asyncio.to_thread(wait_until, lambda: fake.issues, "the issue")
    assert creating.cancel()
    assert (await find(fake, new)).key == issue.key


async def test_a_create_that_is_turned_down_makes_nothing(fake):
    client, new = client_of(fake), new_issue()
    fake.pause_seconds = 900
    fake.script("error_before", "rate_limit", "refuse")
    assert (await failure(Unreachable, client.create(new))).retry_after == 0
    assert 600 < (await failure(Unreachable, client.create(new))).retry_after <= 900
    await failure(Refused, client.create(new))
    assert not fake.issues and await find(fake, new) is None


async def test_states_are_read_by_the_key_that_was_asked_for(fake):
    keys = [fake.add("By staff") for _ in range(7)]
    for key, how in zip(keys, ["done", "not_planned", "duplicate", "done", "done"], strict=False):
        fake.close(key, how)
    fake.reopen(keys[3])
    moved = fake.move(keys[4])
    fake.delete(keys[5])
    read = await client_of(fake).read([*keys, f"{fake.prefix}99", moved])
    states = "done not_planned closed open done gone open gone done".split()
    assert [issue.state for issue in read.values()] == states
    assert read[keys[4]] == read[moved] and read[moved].key == moved
    assert await client_of(fake).read([]) == {}


async def test_a_hundred_issues_are_read_at_once(fake):
    keys = [fake.add("By staff") for _ in range(100)]
    assert [issue.key for issue in (await client_of(fake).read(keys)).values()] == keys
    assert len(fake.requests) <= (100 if fake.kind == "github" else 3)


@pytest.mark.parametrize("change", [{"token": "another"}, {"visible": False}], ids=str)
async def test_a_token_without_access_raises_and_nothing_reads_as_gone(fake, change):
    client, key = client_of(fake), fake.add("By staff")
    vars(fake).update(change)
    for call in (client.read([key]), client.create(new_issue()), client.check()):
        await failure(Refused, call)
    await failure(Refused, find(fake, new_issue()))


@pytest.mark.parametrize("body", [f"<p>{OWN_WORDS}</p>", "{}"])
async def test_an_answer_that_is_not_the_apis_is_no_answer(fake, body):
    client = client_of(fake)
    fake.answers.extend(web.Response(text=body) for _ in range(20))
    for call in (client.create(new_issue()), client.read([f"{fake.prefix}1"]), client.check()):
        await failure(Unreachable, call)
    await failure(Unreachable, find(fake, new_issue()))


async def test_a_check_names_the_place_and_creates_nothing(fake):
    place = {"github": "acme/widgets", "linear": "ENG", "jira": "SUP"}[fake.kind]
    assert place in await client_of(fake).check()
    assert not fake.issues


async def test_an_address_elsewhere_holds_no_key_of_ours(fake):
    client = client_of(fake)
    url = (await client.create(new_issue())).url
    others = [url.replace("acme", "acme2"), url.replace("://", "://not"), fake.location]
    for typed in [*others, f"https://example.com/{url}", "", "soon", "http://[", "1.2"]:
        assert client.key_in(typed) == "", typed


def test_wrong_settings_are_named(fake):
    plain = fake.location.replace("https", "http")
    for location in ("", "acme", "https://[", "https://example.com/", plain):
        with pytest.raises(ValueError, match=r"^has a location that is not https://"):
            client_of(fake, location=location)
    with pytest.raises(ValueError, match=r"^has an api_url"):
        client_of(fake, api_url="localhost")
    assert TrackerConfig(**tomllib.loads(fake.toml())["tracker"]) == fake.config()
