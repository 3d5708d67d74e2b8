import pytest

from bot.desk.chat.messages import Place
from bot.desk.chat.platform import Refused
from bot.discord.tags import solved_tags
from tests.bot.discord.harness import config_for, opened


@pytest.fixture
async def platform(fake):
    async with opened(config_for(fake)) as platform:
        await platform.log_in()
        yield platform


@pytest.fixture
def post(fake, user):
    forum = fake.add_channel("forum")
    fake.add_tags(forum, "Unsolved", "Answered", "✅ SOLVED", *"abcde")
    return Place("discord", forum, fake.say(user, forum, "How?").thread)


def test_the_tag_is_found_by_its_name():
    yes = ["Solved", "✔️resolved", "[Answered]", "Issue resolved", ":tick: Gelöst", "𝐒𝐨𝐥𝐯𝐞𝐝"]
    no = ["Unsolved", "Not solved", "un-resolved", "To be answered", "Closed", "✅", "Question"]
    tags = [{"id": name, "name": name} for name in yes + no]
    assert sorted(solved_tags({"available_tags": tags})) == sorted(yes)


async def test_a_post_gets_the_tag_once_and_loses_it_and_keeps_its_others(fake, platform, post):
    fake.tag(post.thread, "a")
    fake.archive(post.thread)
    for _ in range(2):
        await platform.mark_solved(post)
    assert fake.tags(post.thread) == ["a", "✅ SOLVED"]
    assert fake.world.channel(post.thread)["thread_metadata"]["archived"]
    await platform.mark_solved(post, False)
    assert fake.tags(post.thread) == ["a"]


async def test_with_no_tag_or_no_post_there_is_nothing_to_do(fake, platform, post, user, channel):
    fake.delete_thread(post.thread)
    await platform.mark_solved(post)
    for holder in (channel, fake.add_channel("forum")):
        await platform.mark_solved(Place("discord", holder, fake.say(user, holder, "Hi").thread))
    assert not fake.calls["PATCH /channels/{channel}"]


async def test_a_refusal_has_its_remedy(fake, platform, post):
    fake.api.may_manage_posts = False
    with pytest.raises(Refused, match="give the bot Manage Posts"):
        await platform.mark_solved(post)
    fake.tag(post.thread, *"abcde")
    with pytest.raises(Refused, match="Take one off"):
        await platform.mark_solved(post)


async def test_doctor_names_the_forum_that_lacks_the_permission(fake, platform, post):
    assert "Manage Posts in #help" in (await platform.check(""))[-1].detail
    allowed = {"id": fake.bot, "type": 1, "allow": str(1 << 34), "deny": "0"}
    fake.world.channel(post.channel)["permission_overwrites"] = [allowed]
    assert "Discord solved tag" not in [check.subject for check in await platform.check("")]
