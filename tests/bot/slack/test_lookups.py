import asyncio
import json
from dataclasses import replace

import pytest
from aiohttp import web

from bot.desk.chat.messages import Place, Post
from bot.desk.chat.platform import Member, Refused, Unreachable
from bot.slack.doctor import OPTIONAL_SCOPES
from tests.fakes.loopback import LoopbackServer

LOG = ("app.log", "text/plain", b"error 500\n" * 10)


async def test_a_thread_is_read_as_its_first_and_latest(platform, slack, desk, user, channel):
    slack.methods.page_size = 2
    first = slack.say(user, channel, "0")
    for number in "12345":
        slack.say(user, channel, number, thread=first.id)
    await platform.post(Place("slack", channel, first.id), Post("The bot's"), "key")
    asked = await desk.heard(slack.say(user, channel, "and?", thread=first.id))
    slack.say(user, channel, "afterwards", thread=first.id)
    for limit, expected in [(0, ""), (1, "0"), (3, "045"), (50, "012345")]:
        assert "".join(each.text for each in await platform.read_thread(asked, limit)) == expected


@pytest.mark.parametrize("where", ["top", "thread", "dm"])
async def test_history_gives_the_messages_that_events_gave(
    platform, slack, desk, user, channel, where
):
    slack.methods.page_size = 2
    channel = slack.dm(user) if where == "dm" else channel
    old = slack.say(user, channel, "old")
    thread = old.id if where == "thread" else ""
    said = [slack.say(user, channel, text, thread=thread, mention=True) for text in "abcde"]
    heard = [await desk.heard(each) for each in said]
    place = Place("slack", channel, thread)
    assert await platform.read_since(place, heard[0].sent_at, 50) == heard
    assert await platform.read_since(place, heard[0].sent_at, 2) == heard[:2]


async def test_threads_are_listed_by_their_latest_reply(platform, slack, desk, user, channel):
    slack.methods.page_size = 2
    first, second, quiet, _ = (slack.say(user, channel, text).id for text in "abcd")
    slack.say(user, channel, "before", thread=quiet)
    since = (await desk.heard(slack.say(user, channel, "now"))).sent_at
    for thread in (second, first):
        slack.say(user, channel, "after", thread=thread)
    assert await platform.list_threads(channel, since, since) == [first, second]


async def test_rights(platform, slack):
    assert await platform.member(slack.add_user(admin=True)) == Member(admin=True)
    assert await platform.member(slack.add_user(outsider=True)) == Member()
    assert await platform.member(slack.add_user()) == Member()
    assert await platform.member("U0NOBODY") == Member()


async def test_a_crowd_shares_its_lookups_and_a_failure_is_not_kept(platform, slack):
    staff = slack.add_user(staff=True)
    slack.endpoints.broken["users.info"] = (503, "text/plain", "")
    with pytest.raises(Unreachable):
        await platform.member(staff)
    slack.endpoints.broken.clear()
    slack.endpoints.calls.clear()
    members = await asyncio.gather(*(platform.member(staff) for _ in range(100)))
    assert set(members) == {Member(staff=True)}
    assert slack.endpoints.calls == {"users.info": 1, "usergroups.users.list": 1}


async def test_admins_are_known_without_the_user_group_scope(platform, slack):
    slack.space.scopes.remove("usergroups:read")
    assert await platform.member(slack.add_user(admin=True, staff=True)) == Member(admin=True)


async def test_a_file_downloads_also_after_a_restart(platform, build, slack, desk, user, channel):
    message = await desk.heard(slack.say(user, channel, "", files=[LOG]))
    (file,) = message.files
    assert (file.name, file.media_type, file.size) == ("app.log", "text/plain", 100)
    assert await platform.download(message, file, 100) == LOG[2]
    assert await build().download(message, file, 100) == LOG[2]
    for claimed in (file, replace(file, size=1)):
        with pytest.raises(Refused, match="larger than 99"):
            await platform.download(message, claimed, 99)
    slack.space.scopes.remove("files:read")
    with pytest.raises(Refused, match="files:read"):
        await platform.download(message, file, 100)


class OtherHost(LoopbackServer):
    def add_routes(self, app):
        self.visits = []
        app.router.add_get("/file", self.serve)

    async def serve(self, request):
        self.visits.append(request.headers)
        return web.Response(text="content")


async def test_the_token_stays_with_slack(platform, build, slack, desk, user, channel):
    message = await desk.heard(slack.say(user, channel, "", files=[LOG]))
    with OtherHost() as other:
        slack.space.files[message.files[0].id][0]["url_private_download"] = f"{other.url}/file"
        with pytest.raises(Refused, match="not kept by Slack"):
            await build().download(message, message.files[0], 100)
        assert other.visits == []


@pytest.mark.parametrize(
    ("teams", "admin"), [(["T0SIBLING", "T0HOME"], True), (["T0SIBLING"], False)]
)
async def test_an_admin_on_enterprise_grid_must_belong_to_our_workspace(
    platform, slack, teams, admin
):
    user = slack.add_user(admin=True)
    slack.space.users[user] |= {"team_id": "T0SIBLING", "enterprise_user": {"teams": teams}}
    assert await platform.member(user) == Member(admin=admin)


async def test_an_app_without_the_optional_scopes_works_and_passes_its_checks(
    build, slack, channel
):
    slack.space.scopes -= OPTIONAL_SCOPES
    platform = build()
    await platform.log_in()
    assert all(check.ok for check in await platform.check(channel))
    assert await platform.name_of_channel(channel) == ""
    assert await platform.visibility(channel)


@pytest.mark.parametrize("flag", ["is_shared", "is_ext_shared", "is_pending_ext_shared"])
async def test_a_channel_shared_with_another_company_is_private(platform, slack, channel, flag):
    described = {"ok": True, "channel": {"id": channel, "is_private": False, flag: True}}
    slack.endpoints.broken["conversations.info"] = (200, "application/json", json.dumps(described))
    assert await platform.visibility(channel) == channel
