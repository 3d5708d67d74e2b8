from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web

from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.trackers import calls
from tests.bot.desk.trackers.clients import client_of, new_issue
from tests.fakes.trackers import FakeGitHubIssues


@pytest.fixture
def fake():
    with FakeGitHubIssues() as running:
        yield running


def redirect(status, server):
    location = f"{server.url}/repos/acme/widgets/issues"
    return web.Response(status=status, headers={"Location": location})


async def test_a_redirect_is_followed_within_the_origin_and_not_for_ever(fake):
    fake.answers.append(redirect(307, fake))
    assert (await client_of(fake).create(new_issue())).key == "#1"
    with FakeGitHubIssues() as other:
        for answers in ([redirect(307, other)], [redirect(307, fake) for _ in range(9)]):
            fake.answers.extend(answers)
            with pytest.raises(Refused, match="HTTP 307"):
                await client_of(fake).create(new_issue())
        assert not other.requests


async def test_a_call_times_out(fake, monkeypatch):
    monkeypatch.setattr(calls, "CALL_SECONDS", 0.05)
    fake.script("hang_after")
    with pytest.raises(Unreachable, match="TimeoutError"):
        await client_of(fake).create(new_issue())


async def test_an_answer_is_bounded(fake, monkeypatch):
    monkeypatch.setattr(calls, "MOST_BYTES", 10)
    with pytest.raises(Unreachable, match="too large"):
        await client_of(fake).check()


async def test_a_pause_is_read_from_whatever_the_service_gives(fake):
    tomorrow = f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%dT%H:%MZ}"
    used_up = {"X-RateLimit-Remaining": "0"}
    for status, headers, message, seconds in [
        (403, {"Retry-After": "7"}, "", 7),
        (503, {"Retry-After": "7"}, "", 7),
        (403, {}, "You have exceeded a secondary rate limit.", 60),
        (429, used_up | {"X-RateLimit-Reset": "soon"}, "", 60),
        (429, used_up | {"X-RateLimit-Reset": tomorrow}, "", 3600),
    ]:
        fake.answers.append(web.json_response({"message": message}, status=status, headers=headers))
        with pytest.raises(Unreachable) as caught:
            await client_of(fake).read(["#1"])
        assert caught.value.retry_after == seconds


def test_a_token_that_no_header_can_hold_is_a_wrong_setting(fake):
    with pytest.raises(ValueError, match="line break"):
        client_of(fake, token="abc\n")
