import asyncio
from datetime import UTC, datetime

import pytest

from bot.desk.chat.messages import Button, Place, Post
from bot.desk.chat.platform import Refused, Unreachable
from bot.slack.rendering import PART_LIMIT
from tests.fakes.slack.workspace import STAFF_GROUP, STAFF_HANDLE

ANSWER = Post("An answer", (Button("vote", "1", "Helpful"),))


@pytest.fixture
def place(slack, user, channel):
    return Place("slack", channel, slack.say(user, channel, "question").id)


async def test_a_reply_is_threaded_with_its_text_twice_and_no_previews(platform, slack, place):
    (part,) = platform.render("See [the **docs**](https://example.com/a?b&c), <!here>")
    posted = await platform.post(place, Post(part, ANSWER.buttons), "key")
    (post,) = slack.posts(place.channel, place.thread)
    assert (post.id, list(post.buttons), post.pings) == (posted, ["Helpful"], [])
    assert post.text == "See [the docs](https://example.com/a?b&c), <!here>"
    assert post.sent["text"] == part
    assert (post.sent["unfurl_links"], post.sent["unfurl_media"]) == (False, False)


@pytest.mark.parametrize(
    ("group", "pings"),
    [(STAFF_GROUP, [STAFF_GROUP]), (f"@{STAFF_HANDLE}", [STAFF_GROUP]), ("typo", []), ("", [])],
)
async def test_only_the_staff_group_is_ever_pinged(build, slack, place, group, pings):
    unrendered = f"<!channel> @here <@U1> @{STAFF_HANDLE} ".ljust(PART_LIMIT, "x")
    await build(staff_group=group).post(place, Post(unrendered, ping_staff=True), "key")
    assert slack.posts(place.channel)[0].pings == pings


async def test_refused_blocks_are_resent_as_text(platform, slack, place):
    first = await platform.post(place, ANSWER, "first")
    slack.methods.refuses_blocks = True
    started = datetime.now(UTC)
    second = await platform.post(place, ANSWER, "second")
    await platform.edit(place, first, Post("Corrected"))
    assert [post.text for post in slack.posts(place.channel)] == ["Corrected", "An answer"]
    assert await platform.find_post(place, ANSWER.likeness, "second", started) == second


@pytest.mark.parametrize("keeps_metadata", [True, False])
@pytest.mark.parametrize("in_dm", [True, False])
async def test_a_post_whose_response_was_lost_is_found_not_repeated(
    platform, slack, user, place, in_dm, keeps_metadata
):
    place = Place("slack", slack.dm(user)) if in_dm else place
    slack.methods.page_size, slack.methods.keeps_metadata = 2, keeps_metadata
    started = datetime.now(UTC)
    for number in range(3):
        await platform.post(place, ANSWER, f"earlier-{number}")
    slack.lose_post_responses(1)
    with pytest.raises(Unreachable):
        await platform.post(place, ANSWER, "lost")
    for _ in range(3):
        slack.say(user, place.channel, "more", thread=place.thread)
    assert len(posts := slack.posts(place.channel)) == 4
    assert await platform.find_post(place, ANSWER.likeness, "lost", started) == posts[-1].id
    assert await platform.find_post(place, ANSWER.likeness, "never", started) is None


async def test_a_429_holds_back_that_channel_for_as_long_as_told(platform, slack, place):
    slack.rate_limit_posts(1, 0.5)
    with pytest.raises(Unreachable) as limited:
        await platform.post(place, ANSWER, "key")
    assert limited.value.retry_after == 0.5
    with pytest.raises(Unreachable) as held:
        await platform.post(place, ANSWER, "key")
    assert slack.endpoints.calls["chat.postMessage"] == 1
    await platform.post(Place("slack", slack.add_channel()), ANSWER, "elsewhere")
    await asyncio.sleep(held.value.retry_after + 0.01)
    assert await platform.post(place, ANSWER, "key")


@pytest.mark.parametrize(
    ("reply", "expected", "words"),
    [
        ((503, "text/html", "<html>"), Unreachable, "503"),
        ((502, "text/plain", "Bad gateway"), Unreachable, "502"),
        ((200, "application/json", '{"ok": tr'), Unreachable, "chat.postMessage"),
        ((200, "text/html", "<html>"), Unreachable, "chat.postMessage"),
        ((200, "text/plain", "hello"), Unreachable, "chat.postMessage"),
        ((429, "text/plain", ""), Unreachable, "rate-limiting"),
        ((200, "application/json", '{"ok":false,"error":"fatal_error"}'), Unreachable, "fatal"),
        ((200, "application/json", '{"ok":false,"error":"not_in_channel"}'), Refused, "/invite"),
        ((200, "application/json", '{"ok":false,"error":"is_archived"}'), Refused, "unarchive"),
        ((404, "text/plain", "Not found"), Refused, "DESKHAND_SLACK_API_URL"),
    ],
)
async def test_failures_are_passing_or_permanent(build, slack, place, reply, expected, words):
    slack.endpoints.broken["chat.postMessage"] = reply
    with pytest.raises(expected, match=words):
        await build().post(place, ANSWER, "key")
    assert slack.endpoints.calls["chat.postMessage"] == 1


async def test_edit_link_and_delete(platform, slack, user, place):
    posted = await platform.post(place, ANSWER, "key")
    await platform.edit(place, posted, Post("Corrected"))
    (post,) = slack.posts(place.channel)
    assert (post.text, post.buttons, post.edits) == ("Corrected", {}, 1)
    assert posted.replace(".", "") in await platform.link(place, posted)
    await platform.delete(place, posted)
    await platform.delete(place, posted)
    assert slack.posts(place.channel) == []
    assert await platform.link(place, posted) == ""
    private = slack.say(user, slack.dm(user), "hello")
    assert await platform.link(Place("slack", private.channel), private.id) == ""


async def test_a_reaction_is_best_effort(platform, slack, desk, user, channel):
    message = await desk.heard(said := slack.say(user, channel, "question"))
    await platform.show_working(message)
    await platform.show_working(message)
    slack.set_outage(True)
    await platform.show_working(message)
    assert said.signs_of_life == 1


async def test_plain_text_keeps_its_buttons_unless_those_are_refused_too(platform, slack, place):
    slack.methods.refuses_blocks = True
    first = await platform.post(place, ANSWER, "first")
    assert list(slack.posts(place.channel)[0].buttons) == [each.label for each in ANSWER.buttons]
    slack.methods.refuses_blocks = False
    await platform.edit(place, first, Post("Retracted"))
    slack.methods.refuses_blocks = slack.methods.refuses_attachments = True
    await platform.post(place, ANSWER, "second")
    shown = [(post.text, post.buttons) for post in slack.posts(place.channel)]
    assert shown == [("Retracted", {}), ("An answer", {})]
