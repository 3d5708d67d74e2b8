import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.desk.chat.actions import Form
from tests.bot.recording_desk import until
from tests.fakes.slack.delivery import signed_headers
from tests.fakes.slack.workspace import SIGNING_SECRET

CHALLENGE = json.dumps({"type": "url_verification", "challenge": "abc123"}).encode()


@pytest.fixture
async def served(slack, build):
    platform = build(SLACK_APP_TOKEN="", SLACK_SIGNING_SECRET=SIGNING_SECRET)

    async def events(request):
        status, headers, body = await platform.handle_http(await request.read(), request.headers)
        return web.Response(status=status, headers=headers, body=body.encode())

    app = web.Application()
    app.router.add_post("/slack/events", events)
    async with TestServer(app) as server:
        slack.use_http(str(server.make_url("/slack/events")))
        yield platform


async def test_events_commands_and_forms_arrive(served, listen, slack, desk, user, channel):
    await listen(served)
    slack.delivery.resend_seconds, desk.failures = 0.2, 1
    said = slack.say(user, channel, "你好")
    await until(lambda: said.acked_in)
    assert [message.text for message in desk.messages[:2]] == ["你好", "你好"]
    command = slack.command(user, channel, "/reindex")
    assert await until(lambda: command.notes) == ["Done."]
    desk.responses = [Form("save_form", "1", "Save", ())]
    shortcut = slack.pick(user, said, "Save as answer")
    await until(lambda: shortcut.view)
    submission = slack.submit(shortcut)
    assert await until(lambda: submission.notes) == ["Done."]
    assert desk.connections == ["slack"]


async def test_only_fresh_signed_requests_are_taken(served, listen):
    good = signed_headers(CHALLENGE)
    assert (await served.handle_http(CHALLENGE, good))[0] == 503
    await listen(served)
    status, _, body = await served.handle_http(CHALLENGE, good)
    assert status == 200 and "abc123" in body
    for headers in (
        {},
        signed_headers(CHALLENGE, secret="another"),
        signed_headers(CHALLENGE, age=600),
        signed_headers(b"another body"),
        {**good, "X-Slack-Request-Timestamp": "noon"},
        {**good, "X-Slack-Signature": "é"},
    ):
        assert (await served.handle_http(CHALLENGE, headers))[0] == 401
    assert (await served.handle_http(b"{oops", signed_headers(b"{oops")))[0] == 400


async def test_without_a_secret_nothing_is_taken(platform):
    assert (await platform.handle_http(CHALLENGE, signed_headers(CHALLENGE, secret="")))[0] == 404
