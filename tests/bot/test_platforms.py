"""What the desk may count on from either platform."""

import asyncio

import pytest

from bot.desk.chat.messages import Place, Post
from bot.desk.chat.platform import Refused
from bot.discord.platform import DiscordPlatform
from bot.settings.environment import parse_settings
from bot.slack.platform import SlackPlatform
from tests.bot.discord.harness import config_for
from tests.bot.recording_desk import RecordingDesk, until
from tests.scenarios.harness import CHATS

PAGE = ("reset.md", "# Réinitialiser\n\nPress **Reset**.\n")


@pytest.fixture(params=CHATS)
def chat(request):
    with CHATS[request.param]() as fake:
        yield fake
    assert fake.violations == []


@pytest.fixture
def desk():
    return RecordingDesk()


@pytest.fixture
async def platform(chat, desk):
    if chat.name == "slack":
        platform = SlackPlatform(parse_settings(chat.env()), chat.staff_group)
    else:
        platform = DiscordPlatform(*config_for(chat))
    await platform.log_in()
    listening = asyncio.create_task(platform.listen(desk.desk_events))
    await until(lambda: platform.online and chat.connections())
    yield platform
    listening.cancel()
    await asyncio.gather(listening, return_exceptions=True)
    await platform.close()


async def test_people_and_channels_have_names(chat, platform):
    user = chat.add_user()
    assert await platform.name_of_user(user) == chat.name_of(user)
    assert await platform.name_of_channel(chat.add_channel()) == "help"
    assert await platform.name_of_channel(chat.dm(user)) == ""
    assert await platform.name_of_user("404") == await platform.name_of_channel("404") == ""


async def test_a_channel_is_private_unless_everyone_can_read_it(chat, platform):
    assert not await platform.visibility(chat.add_channel())
    for channel in (chat.add_channel("private"), chat.dm(chat.add_user()), "404"):
        assert await platform.visibility(channel) == channel


async def test_an_outage_leaves_names_empty_and_channels_private(chat, platform):
    user, channel = chat.add_user(), chat.add_channel()
    chat.set_outage(True)
    assert (await platform.name_of_user(user), await platform.visibility(channel)) == ("", channel)
    chat.set_outage(False)
    assert await platform.name_of_user(user)
    assert not await platform.visibility(channel)


async def test_a_group_is_found_and_pinged_by_name_or_id(chat, platform, desk):
    member, staff, channel = chat.add_user(), chat.add_user(staff=True), chat.add_channel()
    group = chat.add_group("billing", member)
    await desk.heard(chat.say(member, channel, "The events before this one have arrived"))
    for number, name in enumerate(("@Billing", group, "nobody")):
        assert await platform.in_group(member, name) == (name != "nobody")
        assert not await platform.in_group(staff, name)
        await platform.post(Place(chat.name, channel), Post("Card", ping_group=name), str(number))
    assert [post.pings for post in chat.posts(channel)] == [[group], [group], [chat.staff_group]]


async def test_a_file_is_attached_once_or_refused_with_nothing_posted(chat, platform):
    channel, post = chat.add_channel(), Post("A page", file=PAGE)
    for _ in range(2):
        id = await platform.post(Place(chat.name, channel), post, "key")
    await platform.edit(Place(chat.name, channel), id, Post("Still a page"))
    assert chat.files(channel) == [PAGE]
    for _ in range(2):
        await platform.edit(Place(chat.name, channel), id, Post("Erased", drops_file=True))
    assert chat.files(channel) == []
    if chat.name == "slack":
        chat.space.scopes.remove("files:write")
    else:
        chat.api.may_attach = False
    channel = chat.add_channel()
    with pytest.raises(Refused, match=r"files:write|Attach Files"):
        await platform.post(Place(chat.name, channel), post, "other")
    assert chat.posts(channel) == []


async def test_an_attachment_has_a_link_for_staff(chat, platform, desk):
    said = chat.say(
        chat.add_user(), chat.add_channel(), "See", files=[("a.log", "text/plain", b"x")]
    )
    assert (await desk.heard(said)).files[0].url.startswith("https://")


async def test_a_dm_can_be_opened(chat, platform):
    user = chat.add_user()
    assert await platform.dm_with(user) == Place(chat.name, chat.dm(user))
    with pytest.raises(Refused):
        await platform.dm_with("404")
    if chat.name == "slack":
        chat.space.scopes.remove("im:write")
    await platform.post(await platform.dm_with(user), Post("Alert"), "key")
    assert [post.text for post in chat.posts(chat.dm(user))] == ["Alert"]


async def test_a_message_lists_the_people_that_it_mentions(chat, platform, desk):
    user, other, channel = chat.add_user(), chat.add_user(), chat.add_channel()
    group = f"<!subteam^{chat.staff_group}>" if chat.name == "slack" else f"<@&{chat.staff_group}>"
    text = f"{group} {chat.mention(other)} {chat.mention(user)}"
    assert (await desk.heard(chat.say(user, channel, text, mention=True))).mentioned == (other,)
    if chat.name == "discord":
        first = chat.say(other, channel, "Why?")
        reply = await desk.heard(chat.say(user, channel, "Because.", reply_to=first))
        assert (reply.replies_to, reply.mentioned) == (first.id, (other,))
