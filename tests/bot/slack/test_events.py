import asyncio
import logging

import pytest

from bot.desk.chat.messages import Place, Post
from bot.desk.chat.platform import Misconfigured
from bot.slack import connection
from tests.bot.recording_desk import until


async def test_a_mention_arrives_twice_as_the_same_message(platform, slack, desk, user, channel):
    said = slack.say(user, channel, "is 1 < 2 & see https://example.com/a?b=1&c=2", mention=True)
    await until(lambda: len(desk.messages) == 2 and said.acked_in)
    first, second = desk.messages
    assert first == second
    assert first.text == "is 1 < 2 & see https://example.com/a?b=1&c=2"
    assert (first.place, first.author) == (Place("slack", channel, said.id), user)
    assert first.mentions_bot and first.starts_thread and not first.direct


async def test_only_a_one_to_one_dm_is_direct(platform, slack, desk, user):
    top = await desk.heard(slack.say(user, slack.dm(user), "hello"))
    reply = await desk.heard(slack.say(user, slack.dm(user), "more", thread=top.id))
    group = await desk.heard(slack.say(user, slack.add_channel("group_dm"), "hello"))
    assert (top.direct, top.place.thread) == (True, "")
    assert (reply.direct, reply.place.thread) == (True, top.id)
    assert (group.direct, group.place.thread) == (False, group.id)


async def test_bots_unfurls_and_notices_are_dropped(platform, slack, desk, user, channel):
    said = slack.say(user, channel, "https://example.com")
    other_bot = slack.say(slack.add_user(bot=True), channel, "beep", mention=True)
    slack.unfurl(said)
    await platform.post(Place("slack", channel), Post("My own words"), "key")
    event = {"user": user, "ts": "1.000001", "text": slack.mention(slack.bot_user)}
    slack.send_event(channel, {**event, "type": "message", "subtype": "channel_join"})
    for slack_itself in ("USLACKBOT", "USLACK"):
        notice = {"type": "message", "ts": "1.000002", "text": "You were added to #help."}
        slack.send_event(slack.dm(user), {**notice, "user": slack_itself})
    last = await desk.heard(slack.say(user, channel, "last"))
    assert [message.id for message in desk.messages] == [said.id, last.id]
    assert other_bot.acked_in


async def test_deletions_are_passed_on_with_or_without_replies(
    platform, slack, desk, user, channel
):
    first = slack.say(user, channel, "first")
    reply = slack.say(user, channel, "reply", thread=first.id)
    slack.delete(first)
    slack.delete(reply)
    await until(lambda: len(desk.withdrawn) == 2)
    assert desk.withdrawn == [("slack", channel, first.id), ("slack", channel, reply.id)]


async def test_a_burst_keeps_its_order_and_is_acknowledged_only_once_stored(
    platform, slack, desk, user, channel
):
    desk.open.clear()
    calls = slack.endpoints.calls.total()
    burst = [slack.say(user, channel, f"question {number}") for number in range(100)]
    await until(lambda: len(desk.messages) == 100)
    assert [message.id for message in desk.messages] == [said.id for said in burst]
    assert not any(said.acked_in for said in burst)
    desk.open.set()
    await until(lambda: all(said.acked_in for said in burst))
    assert slack.endpoints.calls.total() == calls


async def test_an_event_that_was_not_stored_comes_again(
    platform, slack, desk, user, channel, caplog
):
    caplog.set_level(logging.DEBUG)
    slack.delivery.resend_seconds, desk.failures = 0.1, 2
    said = slack.say(user, channel, "my private question")
    await until(lambda: said.acked_in)
    assert len(desk.messages) >= 3
    assert "disk full" in caplog.text
    assert "private question" not in caplog.text


@pytest.mark.parametrize("fault", ["drop_sockets", "silence_sockets"])
async def test_it_reconnects(fault, build, listen, slack, desk, user, channel, monkeypatch):
    if fault == "silence_sockets":
        monkeypatch.setattr(connection, "HEARTBEAT_SECONDS", 0.2)
    await listen(build())
    getattr(slack, fault)()
    await until(lambda: len(desk.connections) >= 2 and slack.connections())
    for text in ("on one socket", "on the other"):
        assert (await desk.heard(slack.say(user, channel, text))).text == text


@pytest.mark.parametrize("closing", [False, True])
async def test_a_refresh_is_no_outage(platform, slack, desk, user, channel, closing):
    (old,) = slack.delivery.ready
    slack.refresh_sockets(closing=closing)
    await until(lambda: set(slack.delivery.ready) - {old})
    for text in ("on one socket", "on the other"):
        assert (await desk.heard(slack.say(user, channel, text))).text == text
    assert (desk.connections, desk.refreshes) == (["slack"], ["slack"] * closing)


async def test_it_is_offline_during_an_outage_and_comes_back(platform, slack, desk):
    slack.set_outage(True)
    await until(lambda: not platform.online)
    await asyncio.sleep(0.3)
    slack.set_outage(False)
    await until(lambda: platform.online)
    assert desk.connections == ["slack", "slack"]


async def test_a_revoked_app_token_ends_listening(build, listen, slack):
    listening = await listen(build())
    slack.endpoints.app_token = "xapp-another"
    slack.drop_sockets()
    with pytest.raises(Misconfigured, match="SLACK_APP_TOKEN"):
        await listening


async def test_stopping_finishes_what_is_being_stored_and_posts_still_work(
    build, listen, slack, desk, user, channel
):
    listening = await listen(platform := build())
    desk.open.clear()
    await desk.heard(said := slack.say(user, channel, "just in time"))
    listening.cancel()
    await until(lambda: not platform.online)
    desk.open.set()
    await until(lambda: said.acked_in and not slack.connections())
    assert await platform.post(Place("slack", channel, said.id), Post("Bye"), "key")


async def test_two_replicas_share_the_events(build, listen, slack, desk, user, channel):
    await listen(build())
    await listen(build())
    burst = [slack.say(user, channel, "question") for _ in range(10)]
    await until(lambda: all(said.acked_in for said in burst))
    assert sorted(message.id for message in desk.messages) == [said.id for said in burst]


async def test_oauth_settings_in_the_environment_change_nothing(
    build, listen, slack, desk, user, channel, monkeypatch, tmp_path
):
    for name, value in {
        "SLACK_CLIENT_ID": "1",
        "SLACK_CLIENT_SECRET": "2",
        "HOME": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))
    await listen(build())
    assert (await desk.heard(slack.say(user, channel, "hello"))).text == "hello"
