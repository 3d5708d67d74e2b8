import asyncio
import time
from datetime import UTC, datetime

import pytest

from bot.desk.chat.messages import Button, Place, Post
from bot.desk.chat.platform import Refused, Unreachable
from tests.fakes.discord.world import PRIVATE_THREAD

BUTTONS = tuple(Button("vote", f"turn-{number}", f"Vote {number}") for number in range(6))


@pytest.fixture
async def place(fake, desk, user, channel):
    return (await desk.heard(fake.say(user, channel, "Question"))).place


async def test_a_reply_opens_one_named_thread_across_replicas(fake, start, desk, place):
    post = Post("Answer", BUTTONS, title="@everyone\n" + "why " * 60)
    other = await start()
    await asyncio.gather(
        desk.platform.post(place, post, "a"), other.platform.post(place, post, "b")
    )
    first, _ = fake.posts(place.channel, place.thread)
    assert list(first.buttons) == [button.label for button in BUTTONS]
    assert fake.world.channels[place.thread]["name"].startswith("@\u200beveryone why why")
    link = f"https://discord.com/channels/{fake.guild}/{place.thread}/{first.id}"
    assert await desk.platform.link(place, first.id) == link


@pytest.mark.parametrize("kind", ["text", "threadless", "voice", "forum", "dm"])
async def test_a_post_is_found_edited_and_deleted_anywhere(fake, start, desk, user, kind):
    channel = (
        fake.dm(user) if kind == "dm" else fake.add_channel(kind.replace("threadless", "text"))
    )
    if kind == "threadless":
        fake.forbid_threads(channel)
    place = (await desk.heard(fake.say(user, channel, "Question"))).place
    post, began = Post("See https://example.com ", BUTTONS), datetime.now(UTC)
    assert await desk.platform.find_post(place, post.likeness, "key", began) is None
    fake.lose_post_responses(1)
    with pytest.raises(Unreachable):
        await desk.platform.post(place, post, "key")
    (made,) = fake.posts(channel, place.thread if kind in ("text", "forum") else "")
    assert await desk.platform.post(place, post, "key") == made.id

    fake.lapse_nonces()
    restarted = (await start()).platform
    assert await restarted.find_post(place, post.likeness, "key", began) == made.id
    assert await restarted.find_post(place, Post(post.text).likeness, "key", began) is None
    assert await restarted.find_post(place, post.likeness, "key", datetime.now(UTC)) is None
    assert fake.world.locate(made)["embeds"] == []

    await restarted.edit(place, made.id, Post("Now https://example.org @everyone"))
    assert (made.edits, made.buttons, made.pings) == (1, {}, [])
    assert fake.world.locate(made)["embeds"] == []
    await restarted.delete(place, made.id)
    await restarted.delete(place, made.id)
    assert fake.posts(channel) == []


async def test_an_equal_reply_to_another_question_is_not_found(fake, desk, user, place):
    fake.forbid_threads(place.channel)
    began, other = datetime.now(UTC), await desk.heard(fake.say(user, place.channel, "Another"))
    await desk.platform.post(other.place, Post("No idea."), "a")
    assert await desk.platform.find_post(place, Post("No idea.").likeness, "b", began) is None


async def test_a_private_threads_reply_never_lands_in_its_channel(fake, desk, channel):
    parent = fake.world.channels[channel]
    thread = fake._do(fake.world.add_thread, parent, "Ticket", PRIVATE_THREAD)["id"]
    fake.delete_thread(thread)
    with pytest.raises(Refused):
        await desk.platform.post(Place("discord", channel, thread), Post("Your order"), "key")
    assert fake.posts(channel) == []


async def test_only_ping_staff_pings_and_only_that_role(fake, desk, user, channel):
    text, top = f"@everyone <@{user}> <@&{fake.world.admin_role}>", Place("discord", channel)
    await desk.platform.post(top, Post(text), "a")
    await desk.platform.post(top, Post(text, ping_staff=True), "b")
    longest = desk.platform.render("x" * 5000)[0]
    await desk.platform.post(top, Post(longest, ping_staff=True), "c")
    assert [post.pings for post in fake.posts(channel)] == [[], *[[fake.staff_group]] * 2]


async def test_an_archived_thread_is_reopened_but_a_locked_one_refuses(fake, desk, place):
    posted = await desk.platform.post(place, Post("Wrong"), "a")
    fake.archive(place.thread)
    await desk.platform.edit(place, posted, Post("Right"))
    fake.archive(place.thread, locked=True)
    with pytest.raises(Refused, match="Unlock the thread"):
        await desk.platform.post(place, Post("More"), "b")
    assert [post.text for post in fake.posts(place.channel)] == ["Right"]


async def test_a_short_429_is_waited_out_and_a_long_one_handed_back(fake, desk, place):
    fake.rate_limit_posts(1, 0.2)
    began = time.monotonic()
    await desk.platform.post(place, Post("One"), "a")
    assert fake.posts(place.channel)[0].at >= began + 0.2
    fake.rate_limit_posts(1, 45)
    with pytest.raises(Unreachable) as caught:
        await desk.platform.post(place, Post("Two"), "b")
    assert caught.value.retry_after == 45


async def test_a_missing_permission_names_its_remedy(fake, desk, place):
    fake.forbid(place.channel)
    with pytest.raises(Refused, match="Send Messages in Threads"):
        await desk.platform.post(place, Post("Answer"), "key")


@pytest.mark.parametrize(("status", "signs"), [(500, 0), (429, 0), (403, 1)])
async def test_a_reaction_is_tried_once(fake, desk, user, channel, status, signs):
    route = "PUT /channels/{channel}/messages/{id}/reactions/{emoji}/@me"
    fake.failures[route] = status
    said = fake.say(user, channel, "Question")
    await desk.platform.show_working(await desk.heard(said))
    assert (fake.calls[route], said.signs_of_life) == (1, signs)


async def test_posting_outlives_listening(fake, desk, place):
    desk.listening.cancel()
    await asyncio.wait([desk.listening])
    assert not desk.platform.online
    await desk.platform.post(place, Post("Last words"), "key")
    assert len(fake.posts(place.channel)) == 1
