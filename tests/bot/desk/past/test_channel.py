"""A channel's history, read through the real SDKs from the fake platforms."""

import asyncio
import os
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pytest

from bot.app import App
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.messages import Place, Post
from bot.desk.past.channel import read_thread
from bot.settings.fields import SettingsError
from knowledge.errors import SourceUnavailable
from knowledge.sources.channel import open_history
from knowledge.sources.kinds import Fetch
from tests.fakes.discord import FakeDiscord
from tests.fakes.discord.world import PRIVATE_THREAD
from tests.fakes.slack import FakeSlack

on_slack = pytest.mark.parametrize("chat", [FakeSlack], indirect=True)
on_discord = pytest.mark.parametrize("chat", [FakeDiscord], indirect=True)


@pytest.fixture(params=[FakeSlack, FakeDiscord])
def chat(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with request.param() as chat, mock.patch.dict(os.environ, chat.env()):
        yield chat
        assert chat.violations == []
        assert chat.connections() == 0


def app_for(chat, channel, more=""):
    key = "slack_group" if chat.name == "slack" else "discord_role"
    Path("deskhand.toml").write_text(
        f'[[sources]]\nname = "past"\nkind = "channel"\nlocation = "{chat.name}:{channel}"\n'
        f'public = true\n[staff]\n{key} = "{chat.staff_group}"\n{more}'
    )
    return App.load()


def fetch(chat, channel, since=None, more="", call=None):
    """Returns the threads by their ids."""
    history, kept = open_history(app_for(chat, channel, more).knowledge_config.sources[0]), []
    history.fetch(call or Fetch(threading.Event()), since, kept.extend)
    assert len({thread.path for thread in kept}) == len(kept)
    return {thread.path.removeprefix(f"{channel}/"): thread for thread in kept}


def with_platform(chat, channel, work):
    async def run():
        (platform,) = app_for(chat, channel).platforms()
        platforms = Platforms(())
        platforms.add(platform)
        try:
            await platform.log_in()
            return await work(platforms, platform)
        finally:
            await platform.close()

    return asyncio.run(run())


def said_in(thread):
    return [(post.role, post.text) for post in thread.posts]


def now():
    time.sleep(0.002)  # Discord's ids count milliseconds.
    return datetime.now(UTC)


def test_a_thread_has_its_people_by_role_and_no_bots(chat):
    channel, asker, member, named, routed = chat.add_channel(), *(chat.add_user() for _ in "abcd")
    chat.add_group("billing", routed)
    question = chat.say(asker, channel, f"How do I export? {chat.mention(named)} asks too")
    place = Place(chat.name, channel, question.thread)
    with_platform(chat, channel, lambda _, platform: platform.post(place, Post("Ours."), "key"))
    repliers = [chat.add_user(bot=True), member, chat.add_user(staff=True), routed, asker]
    replies = [chat.say(user, channel, "Reply.", thread=question.thread) for user in repliers]
    alone = chat.say(chat.add_user(admin=True), channel, "We are back.")
    chat.say(repliers[0], channel, "Deployed.")

    route = '[[routes]]\ntopics = ["money"]\ngroup = "billing"'
    found = fetch(chat, channel, more=f'channel = "{chat.add_channel()}"\n{route}')

    assert found.keys() == {question.id, alone.id}
    thread = found[question.id]
    assert [post.role for post in thread.posts] == ["asker", "member", "staff", "staff", "asker"]
    assert [post.id for post in thread.posts] == [said.id for said in (question, *replies[1:])]
    assert (thread.place, thread.opens_in, thread.solved) == (place.key, f"{chat.name}:", "")
    assert {chat.name_of(user) for user in (asker, member, named)} <= thread.people
    assert (thread.opened_by_staff, found[alone.id].opened_by_staff) == (False, True)
    assert thread.url == with_platform(chat, channel, lambda _, p: p.link(place, question.id))
    one = with_platform(chat, channel, lambda platforms, _: read_thread(platforms, place))
    assert [post.id for post in one.posts] == [post.id for post in thread.posts]


def test_a_later_fetch_has_what_changed_and_a_deleted_question_takes_its_thread(chat):
    channel, asker, staff = chat.add_channel("private"), chat.add_user(), chat.add_user(staff=True)
    late, quiet, deleted = (chat.say(asker, channel, "How?") for _ in range(3))
    for question in (quiet, deleted):
        chat.say(staff, channel, "So.", thread=question.thread)
    since = now()
    for question in (late, deleted):
        chat.say(staff, channel, "Late.", thread=question.thread)
    chat.delete(deleted)

    (thread,) = fetch(chat, channel, since).values()

    assert said_in(thread) == [("asker", "How?"), ("staff", "Late.")]
    assert thread.opens_in == f"{chat.name}:{channel}:"


def test_what_cannot_be_read_says_why(chat):
    with pytest.raises(SourceUnavailable, match="It is a DM"):
        fetch(chat, chat.dm(chat.add_user()))
    with pytest.raises(SourceUnavailable, match="id"):
        fetch(chat, "C404" if chat.name == "slack" else "404")
    channel = chat.add_channel()
    with pytest.raises(SettingsError, match="is a staff channel"):
        fetch(chat, channel, more=f'channel = "{channel}"')
    with pytest.raises(SettingsError, match="past must be a channel's id"):
        fetch(chat, "#help")
    for name in chat.env():
        del os.environ[name]
    with pytest.raises(SourceUnavailable, match=r"Set (SLACK_BOT|DISCORD)_TOKEN"):
        fetch(chat, channel)


@on_slack
def test_slack_is_read_page_by_page_within_its_limits_with_the_bot_token_alone(chat):
    del os.environ["SLACK_APP_TOKEN"]
    channel, asker, staff = chat.add_channel(), chat.add_user(), chat.add_user(staff=True)
    chat.space.users[asker]["profile"]["display_name"] = "Nick"
    ticked = chat.say_raw(asker, channel, text="How?", reactions=[{"name": "white_check_mark"}])
    preview = [{"is_msg_unfurl": True, "from_url": "https://example.slack.com", "text": "Secret"}]
    for _ in range(3):
        chat.say_raw(staff, channel, thread=ticked.id, text="So.", attachments=preview)
    chat.say_raw(staff, channel, thread=ticked.id, text="Also.", subtype="thread_broadcast")
    for number in range(30):
        chat.say(asker, channel, f"Question {number}")
    chat.methods.page_size, chat.endpoints.limit_seconds = 1, 0.02
    chat.endpoints.limited_methods["conversations.replies"] = 1

    with mock.patch("bot.slack.api.READING_PAUSES", (0,)):
        found = fetch(chat, channel)

    assert len(found) == 31
    assert [post.text for post in found[ticked.id].posts] == ["How?", "So.", "So.", "So.", "Also."]
    assert found[ticked.id].solved == "tagged"
    assert {"Nick", chat.name_of(asker)} <= found[ticked.id].people


@on_slack
def test_slack_refuses_a_group_dm_and_names_a_missing_scope(chat):
    with pytest.raises(SourceUnavailable, match="It is a DM"):
        fetch(chat, chat.add_channel("group_dm"))
    chat.space.scopes.remove("users:read")
    with pytest.raises(SourceUnavailable, match="add users:read"):
        fetch(chat, chat.add_channel())


@on_discord
@pytest.mark.slow
def test_a_forum_has_its_open_and_archived_posts_with_their_tags(chat):
    forum, asker, staff = chat.add_channel("forum"), chat.add_user(), chat.add_user(staff=True)
    chat.add_tags(forum, "Solved", "Unsolved")
    posts = [chat.say(asker, forum, "How?", title=f"Title {n}") for n in range(103)]
    chat.say(staff, forum, "So.", thread=posts[0].thread)
    chat.tag(posts[0].thread, "Solved")
    chat.tag(posts[1].thread, "Unsolved")
    for post in posts[:-1]:
        chat.archive(post.thread)

    found = fetch(chat, forum)

    assert found.keys() == {post.id for post in posts}
    first = found[posts[0].id]
    assert (first.title, said_in(first)) == ("Title 0", [("asker", "How?"), ("staff", "So.")])
    assert [thread.path for thread in found.values() if thread.solved] == [first.path]
    since = now()
    chat.say(asker, forum, "Thanks.", thread=posts[1].thread)
    assert fetch(chat, forum, since).keys() == {posts[1].id}


@on_discord
@pytest.mark.slow
def test_a_text_channel_has_inline_replies_and_no_private_thread(chat):
    channel, asker, staff = chat.add_channel(), chat.add_user(), chat.add_user(staff=True)
    question, bot = chat.say(asker, channel, "How?"), chat.add_user(bot=True)
    answer = chat.say(staff, channel, "So.", reply_to=question)
    for _ in range(101):
        chat.say(bot, channel, "Deployed.")
    chat.say(asker, channel, "Thanks.", reply_to=answer)
    parent = chat.world.channel(channel)
    own, private = (
        chat.world.add_thread(parent, "Export", *kind, owner_id=asker)["id"]
        for kind in ((), (PRIVATE_THREAD,))
    )
    for thread in (own, private):
        chat.say(asker, channel, "Where?", thread=thread)

    found = fetch(chat, channel)

    assert found.keys() == {question.id, own}
    assert [post.text for post in found[question.id].posts] == ["How?", "So.", "Thanks."]
    assert found[own].opening == "Export\n\nWhere?"
    hidden = Place("discord", channel, private)
    assert with_platform(chat, channel, lambda all_, _: read_thread(all_, hidden)) is None


@on_discord
@pytest.mark.slow
def test_a_fetch_ends_when_it_is_stopped(chat):
    chat.delays["GET /channels/{channel}"] = 60
    call = Fetch(threading.Event())
    call.stop.set()
    with pytest.raises(SourceUnavailable, match="stopped"):
        fetch(chat, chat.add_channel(), call=call)
