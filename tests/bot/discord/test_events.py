import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from bot.desk.chat.messages import Place, Post
from bot.desk.chat.platform import Refused
from tests.bot.recording_desk import until


async def test_a_mention_belongs_to_the_thread_that_it_would_start(fake, desk, user, channel):
    said = fake.say(user, channel, f"Is <#{channel}> down <:sad:123>?", mention=True)
    message = await desk.heard(said)
    assert message.place == Place("discord", channel, said.id)
    assert (message.author, message.text) == (user, "Is #help down :sad:?")
    assert message.mentions_bot and not message.direct and not message.for_someone_else
    assert abs(datetime.now(UTC) - message.sent_at) < timedelta(seconds=30)
    await desk.platform.show_working(message)
    assert said.signs_of_life == 1


async def test_a_dm_has_no_thread_and_is_no_mention(fake, desk, user):
    message = await desk.heard(fake.say(user, fake.dm(user), "Hello"))
    assert message.place == Place("discord", fake.dm(user))
    assert message.direct and not message.mentions_bot


async def test_who_is_addressed(fake, desk, user, channel):
    async def addressed(text, **more):
        message = await desk.heard(fake.say(user, channel, text, **more))
        return message.mentions_bot, message.for_someone_else

    other = fake.add_user()
    await desk.platform.post(Place("discord", channel), Post("Hi"), "key")
    assert await addressed(f"<@&{fake.world.bot_role}> hi") == (True, False)
    assert desk.messages[-1].text == "hi"
    assert await addressed("thanks", reply_to=fake.posts(channel)[0]) == (True, False)
    assert await addressed("@everyone hi") == (False, True)
    assert await addressed(f"{fake.mention(other)} hi") == (False, True)
    assert await addressed(f"{fake.mention(fake.staff_group)} hi") == (False, True)
    assert await addressed("yes", reply_to=fake.say(other, channel, "Q")) == (False, True)
    assert await addressed("also", reply_to=fake.say(user, channel, "Q")) == (False, False)


async def test_bots_unfurls_and_notices_are_not_messages(fake, desk, user, channel):
    first = fake.say(user, channel, "https://example.com")
    fake.unfurl(first)
    fake.say(fake.add_user(bot=True), channel, "beep", mention=True)
    fake._do(lambda: fake.world.add_message(fake.world.channels[channel], user, "Thread", type=18))
    fake._do(fake.world.emit, "MESSAGE_CREATE", {"author": {"id": user}})
    last = await desk.heard(fake.say(user, channel, "last"))
    assert [message.id for message in desk.messages] == [first.id, last.id]


async def test_a_forum_post_starts_with_its_title(fake, desk, user):
    forum = fake.add_channel("forum")
    said = fake.say(user, forum, "It fails.", title="Login")
    message = await desk.heard(said)
    assert (message.place, message.text) == (Place("discord", forum, said.id), "Login\n\nIt fails.")
    reply = await desk.heard(fake.say(user, forum, "Still.", thread=said.thread))
    assert reply.text == "Still."
    assert await desk.platform.read_thread(reply, 10) == [message]


async def test_an_unknown_thread_keeps_its_parent_and_its_order(fake, start, user, channel):
    thread = fake.say(user, channel, "Old question").thread
    fake.say(user, channel, "Old reply", thread=thread)
    fake.archive(thread)
    desk = await start()
    fake.delays["GET /channels/{channel}"] = 0.02
    said = [fake.say(user, channel, str(number), thread=thread) for number in range(30)]
    await desk.heard(said[-1])
    assert [message.id for message in desk.messages] == [one.id for one in said]
    assert {message.place for message in desk.messages} == {Place("discord", channel, thread)}
    assert fake.calls["GET /channels/{channel}"] == 1


async def test_a_message_that_could_not_be_stored_is_offered_again(fake, desk, user, channel):
    desk.failures = 1
    assert (await desk.heard(fake.say(user, channel, "Keep me"))).text == "Keep me"


async def test_deletions_name_the_parent_channel(fake, desk, user, channel):
    thread = fake.say(user, channel, "Question").thread
    one, two, three = (fake.say(user, channel, text, thread=thread) for text in "abc")
    fake.delete(one)
    fake.delete(two, three)
    fake.delete_thread(thread)
    await until(lambda: len(desk.withdrawn) == 4)
    assert desk.withdrawn == [
        *(("discord", channel, id_) for id_ in (one.id, two.id, three.id)),
        Place("discord", channel, thread),
    ]


async def test_a_long_thread_is_read_as_its_first_and_latest(fake, desk, user, channel):
    thread = fake.say(user, channel, "first").thread
    for number in range(120):
        fake.say(user, channel, str(number), thread=thread)
    await desk.platform.post(Place("discord", channel, thread), Post("mine"), "key")
    message = await desk.heard(fake.say(user, channel, "now", thread=thread))
    fake.say(user, channel, "later", thread=thread)
    assert [m.text for m in await desk.platform.read_thread(message, 3)] == ["first", "118", "119"]
    assert [m.text for m in await desk.platform.read_thread(message, 1)] == ["first"]
    since = datetime.now(UTC) - timedelta(hours=1)
    assert len(await desk.platform.read_since(message.place, since, 110)) == 110


async def test_a_top_level_reply_is_read_with_what_it_answers(fake, desk, user, channel):
    fake.forbid_threads(channel)
    question = await desk.heard(fake.say(user, channel, "How?"))
    await desk.platform.post(question.place, Post("So."), "key")
    reply = await desk.heard(fake.say(user, channel, "Why?", reply_to=fake.posts(channel)[0]))
    assert await desk.platform.read_thread(reply, 10) == [question]


@pytest.mark.parametrize("kind", ["text", "forum", "dm"])
async def test_history_gives_what_the_events_would_have(fake, start, user, kind):
    channel = fake.dm(user) if kind == "dm" else fake.add_channel(kind)
    fake.say(user, channel, "Too old")
    desk, since = await start(), datetime.now(UTC)
    said = [fake.say(user, channel, text, mention=True, title="Title") for text in "ab"]
    if kind == "forum":
        fake.archive(said[0].thread)
    live = [await desk.heard(one) for one in said]
    assert await (await start()).platform.read_since(Place("discord", channel), since, 9) == live
    assert await desk.platform.read_since(Place("discord", channel, "123"), since, 9) == []


@pytest.mark.parametrize("kind", ["text", "forum"])
async def test_threads_are_listed_by_their_last_message(fake, desk, user, kind):
    channel, other = fake.add_channel(kind), fake.add_channel(kind)
    first, archived, quiet = (fake.say(user, channel, text).thread for text in "abc")
    fake.say(user, channel, "before", thread=quiet)
    await asyncio.sleep(0.002)  # An id tells the time to a millisecond.
    since = datetime.now(UTC)
    assert await desk.platform.list_threads(channel, since, since) == []
    for thread in (archived, first):
        fake.say(user, channel, "after", thread=thread)
    fake.say(user, other, "elsewhere", thread=fake.say(user, other, "d").thread)
    fake.archive(archived)
    assert await desk.platform.list_threads(channel, since, datetime.now(UTC)) == [first, archived]
    assert await desk.platform.list_threads(fake.dm(user), since, since) == []


async def test_a_file_is_fetched_by_a_fresh_link_and_within_its_limit(fake, desk, user, channel):
    said = fake.say(user, channel, "", files=[("app.log", "text/plain; charset=utf-8", b"boom")])
    message = await desk.heard(said)
    (file,) = message.files
    assert (file.name, file.media_type, file.size) == ("app.log", "text/plain", 4)
    fake.expire_file_links()
    assert await desk.platform.download(message, file, 4) == b"boom"
    with pytest.raises(Refused, match="larger than 3 bytes"):
        await desk.platform.download(message, file, 3)
    fake.delete(said)
    with pytest.raises(Refused, match="deleted"):
        await desk.platform.download(message, file, 4)


async def test_an_apps_post_is_context_if_replied_to_or_just_above_its_person(
    fake, desk, user, channel
):
    app, other = fake.add_user(bot=True), fake.add_user()
    ticket = {
        "content": f"<@{user}> https://example.com",
        "embeds": [{"type": "rich", "url": "https://example.com", "title": "A preview"}],
        "components": [{"type": 17, "components": [{"type": 10, "content": "Why?"}]}],
    }
    for asker, replies, found in [(user, False, True), (other, False, False), (other, True, True)]:
        posted = fake.say_raw(app, channel, **ticket)
        said = fake.say(asker, channel, "this?", mention=True, reply_to=replies and posted)
        earlier = await desk.platform.read_thread(await desk.heard(said), 10)
        expected = [f"@{fake.name_of(user)} https://example.com\n\nWhy?"] * found
        assert [message.text for message in earlier] == expected
