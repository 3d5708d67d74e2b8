import asyncio

from bot.desk.chat.actions import Action, Field, Form, Note
from bot.desk.chat.messages import Button, Place, Post
from bot.desk.chat.platform import Member
from tests.bot.recording_desk import until

FIELDS = (
    Field("answer", "Answer", "Old"),
    Field("audience", "Audience", "here", choices=(("here", "This channel"), ("all", "Everyone"))),
)
FORM = Form("edit_draft", "r" * 60, "Edit", FIELDS)


async def registered(fake):
    await until(lambda: fake.interactions.commands)


async def test_a_command_gets_a_private_note_then_its_report(fake, desk, user, channel):
    async def report():
        return "@everyone " + "skipped " * 400

    desk.response = Note("Started.", later=report)
    await registered(fake)
    exchange = fake.command(user, channel, "/reindex")
    await until(lambda: len(exchange.notes) == 3)
    assert exchange.notes[0] == "Started."
    assert "".join(exchange.notes).count("skipped") == 400
    assert desk.actions == [Action("reindex", user, Place("discord", channel))]


async def test_a_subcommand_in_a_thread_names_its_parent(fake, desk, user, channel):
    thread = fake.say(user, channel, "Question").thread
    fake.say(user, channel, "More", thread=thread)
    await registered(fake)
    fake.command(user, channel, f"/deskhand forget {fake.mention(user)}", thread)
    (action,) = await until(lambda: desk.actions)
    assert action == Action(
        "deskhand", user, Place("discord", channel, thread), "", f"forget {user}"
    )


async def test_buttons_and_forms_outlive_a_restart(fake, start, user, channel):
    async def restart(old):
        old.listening.cancel()
        await asyncio.wait([old.listening])
        return await start()

    first, top = await start(), Place("discord", channel)
    await first.platform.post(top, Post("Draft", (Button("edit_draft", "7", "Edit"),)), "key")
    second = await restart(first)
    second.response = FORM
    opened = fake.press(user, fake.posts(channel)[0], "Edit")
    assert await until(lambda: opened.form) == {"answer": "Old", "audience": "here"}
    assert second.actions == [Action("edit_draft", user, top, "7")]

    third = await restart(second)
    submitted = fake.submit(opened, audience="all")
    assert await until(lambda: submitted.notes) == ["Noted."]
    fields = {"answer": "Old", "audience": "all"}
    assert third.actions == [Action("edit_draft", user, top, FORM.ref, fields=fields)]


async def test_a_shortcut_and_its_form_name_the_messages_place(fake, desk, user, channel):
    desk.response = FORM
    await registered(fake)
    said = fake.say(user, channel, "Restart it.")
    opened = fake.pick(user, said, "Save as answer")
    await until(lambda: opened.form)
    fake.submit(opened)
    await until(lambda: len(desk.actions) == 2)
    place = Place("discord", channel, said.id)
    assert desk.actions[0] == Action("save", user, place, said.id, "Restart it.")
    assert desk.actions[1].place == place


async def test_a_slow_form_is_still_acknowledged(fake, desk, user, channel, monkeypatch):
    monkeypatch.setattr("bot.discord.interactions._FORM_SECONDS", 0.02)
    desk.response, desk.act_seconds = FORM, 0.1
    await registered(fake)
    exchange = fake.pick(user, fake.say(user, channel, "Text"), "Save as answer")
    assert "try again" in (await until(lambda: exchange.notes))[0]


async def test_of_two_replicas_one_acts(fake, start, user, channel):
    desks = [await start(), await start()]
    for desk in desks:
        desk.response = FORM
    await registered(fake)
    opened = fake.pick(user, fake.say(user, channel, "Text"), "Save as answer")
    await until(lambda: opened.form and all(desk.actions for desk in desks))
    for desk in desks:
        desk.response, desk.actions = Note("Noted."), []
    exchanges = [fake.submit(opened), fake.command(user, channel, "/deskhand pause")]
    await until(lambda: fake.calls["POST /interactions/{id}/{token}/callback"] == 6)
    await until(lambda: all(exchange.notes for exchange in exchanges))
    await asyncio.sleep(0.05)
    assert sorted(a.name for desk in desks for a in desk.actions) == ["deskhand", "edit_draft"]
    assert [exchange.notes for exchange in exchanges] == [["Noted."], ["Noted."]]


async def test_rights_come_only_from_the_home_server(fake, desk, user):
    member, world = desk.platform.member, fake.world
    for admin in (fake.owner, world.guilds[fake.guild]["owner_id"], fake.add_user(admin=True)):
        assert await member(admin) == Member(admin=True)
    assert await member(fake.add_user(staff=True)) == Member(staff=True)
    outsider = fake.add_user(outsider=True)
    await registered(fake)
    fake.command(outsider, fake.add_channel("shared"), "/reindex")
    await until(lambda: desk.actions)
    for nobody in (user, outsider, world.guilds[world.other]["owner_id"], "404", "U123", ""):
        assert await member(nobody) == Member()


async def test_a_staff_roles_id_counts_in_any_server_but_makes_no_admin(fake, start):
    desk = await start(DESKHAND_DISCORD_GUILDS="", staff_role=fake.world.outsider_role)
    assert await desk.platform.member(fake.add_user(outsider=True)) == Member(staff=True)
    assert await desk.platform.member(fake.add_user(admin=True)) == Member()


async def test_a_team_owns_the_application(fake, start):
    developer, invited = fake.add_user(), fake.add_user()
    members = [
        {"user": {"id": developer}, "membership_state": 2},
        {"user": {"id": invited}, "membership_state": 1},
    ]
    fake.application = {"team": {"members": members}}
    member = (await start()).platform.member
    assert [(await member(user)).admin for user in (developer, invited)] == [True, False]


async def test_a_message_spares_the_call_and_a_role_change_counts_at_once(fake, desk, channel):
    admin = fake.add_user(admin=True)
    await desk.heard(fake.say(admin, channel, "Hello"))
    assert (await desk.platform.member(admin)).admin
    gone = {"guild_id": fake.guild, "role_id": fake.world.admin_role}
    fake._do(fake.world.emit, "GUILD_ROLE_DELETE", gone)
    await desk.heard(fake.say(fake.add_user(), channel, "Next"))
    assert not (await desk.platform.member(admin)).admin
    assert fake.calls["GET /guilds/{guild}/members/{user}"] == 0
