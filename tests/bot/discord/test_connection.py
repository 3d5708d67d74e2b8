import time

import pytest

from bot.desk.chat.platform import Misconfigured, Unreachable
from bot.discord.connection import Gateway, make_client
from bot.settings.fields import SettingsError
from tests.bot.discord.harness import config_for, opened
from tests.bot.recording_desk import RecordingDesk, until


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("DISCORD_TOKEN", "wrong"),
        ("DISCORD_TOKEN", "two\nlines"),
        ("DESKHAND_DISCORD_GUILDS", "My Server"),
        ("DESKHAND_DISCORD_API_URL", "127.0.0.1/api"),
        ("DESKHAND_DISCORD_GATEWAY_URL", "127.0.0.1"),
    ],
)
async def test_a_wrong_setting_is_named(fake, setting, value):
    with pytest.raises((SettingsError, Misconfigured), match=setting):
        async with opened(config_for(fake, **{setting: value})) as platform:
            await platform.log_in()


async def test_a_missing_intent_stops_log_in_or_else_listening(fake):
    fake.message_content = False
    async with opened(config_for(fake)) as platform:
        with pytest.raises(Misconfigured, match="turn on Message Content"):
            await platform.log_in()
        fake.application = {"flags": None}
        await platform.log_in()
        with pytest.raises(Misconfigured, match="turn on Message Content"):
            await platform.listen(RecordingDesk().desk_events)


async def test_logging_in_can_be_repeated_after_an_outage(fake):
    async with opened(config_for(fake)) as platform:
        fake.set_outage(True)
        with pytest.raises(Unreachable):
            await platform.log_in()
        fake.set_outage(False)
        await platform.log_in()
        assert f"client_id={fake.bot}&" in platform.invite_link


async def test_a_failed_command_sync_stops_nothing(fake, start, user, channel, caplog):
    fake.failures["PUT /applications/{application}/commands"] = 404
    desk = await start()
    await until(lambda: "commands were not updated" in caplog.text)
    assert await desk.heard(fake.say(user, channel, "Hello"))


@pytest.mark.parametrize("fault", ["drop_sockets", "silence_sockets"])
async def test_a_broken_socket_is_resumed_and_replayed(fake, start, user, channel, fault):
    fake.heartbeat_seconds = 0.2
    desk = await start()
    getattr(fake, fault)()
    await desk.heard(fake.say(user, channel, "Meanwhile"))
    assert (fake.gateway.identifies, desk.connections) == (1, ["discord"])
    assert fake.gateway.resumes >= 1


async def test_a_lost_session_is_a_new_connection(fake, desk):
    fake.drop_sockets(resumable=False)
    await until(lambda: desk.connections == ["discord", "discord"])
    assert desk.platform.online


def test_a_day_of_failing_sessions_stays_under_the_limit_that_resets_the_token(monkeypatch):
    gateway, now, sessions = Gateway(make_client(), "ws://127.0.0.1"), 0.0, 0
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: now)
        while now < 24 * 3600:
            gateway._identified_at.append(now)
            now, sessions = now + gateway._pause(), sessions + 1
    assert sessions < 1000


async def test_an_outage_heals(fake, desk, user, channel):
    fake.set_outage(True)
    said = fake.say(user, channel, "Meanwhile")
    await until(lambda: desk.platform._gateway._failures >= 2)
    assert not desk.platform.online
    fake.set_outage(False)
    await desk.heard(said)


async def test_the_doctor_passes_a_good_set_up(fake, channel):
    async with opened(config_for(fake)) as platform:
        assert [check.ok for check in await platform.check(channel)] == [True] * 5


async def test_the_doctor_gives_each_remedy(fake, channel):
    fake.message_content = False
    no_sending = {"id": fake.guild, "type": 0, "allow": "0", "deny": str(1 << 11)}
    fake.world.channels[channel]["permission_overwrites"] = [no_sending]
    async with opened(config_for(fake, "Nobody", DESKHAND_DISCORD_GUILDS="5")) as platform:
        _, *checks = await platform.check(channel)
    remedies = ["Message Content", "not in server 5", "No role", "give the bot: Send Messages"]
    for check, remedy in zip(checks, remedies, strict=True):
        assert not check.ok and remedy in check.detail
