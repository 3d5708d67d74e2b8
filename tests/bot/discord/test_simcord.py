"""The adapter against an independent model of Discord, which has no sockets."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import simcord

from bot.desk.chat.actions import Action, Field, Form
from bot.desk.chat.messages import Button, Place, Post
from bot.discord.platform import DiscordPlatform
from bot.settings.environment import parse_settings
from tests.bot.recording_desk import RecordingDesk


@asynccontextmanager
async def simulated():
    desk = RecordingDesk()
    env = {"DISCORD_TOKEN": "token", "DESKHAND_DISCORD_API_URL": "http://127.0.0.1:9/api/v10"}
    platform = DiscordPlatform(parse_settings(env), "")
    platform._gateway.run = asyncio.Event().wait  # simcord feeds the events itself.
    async with simcord.run(platform._client) as env:
        await platform.log_in()
        listening = asyncio.create_task(platform.listen(desk.desk_events))
        await asyncio.sleep(0.01)
        guild = env.create_guild()
        yield SimpleNamespace(
            desk=desk,
            platform=platform,
            bot=f"<@{env.bot.user.id}>",
            channel=guild.create_text_channel("help"),
            user=guild.add_member(env.create_user("customer")),
        )
        listening.cancel()


async def test_a_mention_a_long_reply_and_a_follow_up_in_its_thread():
    async with simulated() as sim:
        asked = await sim.user.send(sim.channel, f"{sim.bot} How?", attachments=[("a.log", b"x")])
        (question,) = sim.desk.messages
        assert (question.text, question.mentions_bot) == ("How?", True)
        assert question.place == Place("discord", str(sim.channel.id), str(asked.id))
        assert await sim.platform.download(question, question.files[0], 10) == b"x"
        await sim.platform.show_working(question)

        parts = sim.platform.render("@everyone\n\n```sh\n" + "echo step\n" * 500 + "```")
        for number, part in enumerate(parts):
            await sim.platform.post(question.place, Post(part, title="How?"), f"key-{number}")
        (thread,) = sim.channel.threads
        assert len(parts) > 2
        assert [m.content for m in thread.history() if m.content] == parts

        await sim.user.send(thread, "And then?")
        follow_up = sim.desk.messages[-1]
        assert (follow_up.place, follow_up.mentions_bot) == (question.place, False)
        assert [m.text for m in await sim.platform.read_thread(follow_up, 9)] == ["How?"]


async def test_a_dm():
    async with simulated() as sim:
        await sim.user.send_dm("Hello")
        (message,) = sim.desk.messages
        assert message.direct
        posted = await sim.platform.post(message.place, Post("Hi"), "key")
        assert sim.user.user.dm_channel.last_message.content == "Hi"
        assert (
            await sim.platform.find_post(message.place, Post("Hi").likeness, "key", message.sent_at)
            == posted
        )


async def test_slash_commands():
    async with simulated() as sim:
        result = await sim.user.slash(sim.channel, "reindex")
        assert result.ephemeral and result.response.content == "Noted."
        await sim.user.slash(sim.channel, "deskhand mode", text="auto")
        top = Place("discord", str(sim.channel.id))
        assert sim.desk.actions[-1] == Action("deskhand", str(sim.user.id), top, text="mode auto")


async def test_a_button_a_context_menu_and_its_form():
    async with simulated() as sim:
        top = Place("discord", str(sim.channel.id))
        posted = await sim.platform.post(top, Post("Card", (Button("claim", "7", "Claim"),)), "key")
        card = sim.channel.last_message
        result = await sim.user.click(card, label="Claim")
        assert result.ephemeral and result.response.content == "Noted."
        assert sim.desk.actions == [Action("claim", str(sim.user.id), top, "7")]

        choice = Field("audience", "Audience", "here", choices=(("here", "Here"), ("all", "All")))
        sim.desk.response = Form("save", posted, "Save", (Field("answer", "Answer"), choice))
        shown = await sim.user.context_menu(sim.channel, "Save as answer", card)
        await sim.user.submit_modal(shown, {"answer": "New", "audience": ["all"]})
        assert sim.desk.actions[-1].fields == {"answer": "New", "audience": "all"}

        await sim.platform.edit(top, posted, Post("Claimed"))
        assert (sim.channel.last_message.content, sim.channel.last_message.components) == (
            "Claimed",
            [],
        )
