"""Each private attribute of discord.py that we use. After an upgrade, look here first."""

import re
from pathlib import Path

import bot.discord
from bot.discord.internals import end_global_wait, event_parsers, heartbeat_seconds


async def test_the_socket_dispatches_through_connection_parsers(desk):
    platform = desk.platform
    assert platform._gateway._socket._discord_parsers is event_parsers(platform._client)


async def test_keep_alive_has_the_interval_that_the_gateway_asked_for(fake, start):
    fake.heartbeat_seconds = 33
    assert heartbeat_seconds((await start()).platform._gateway._socket) == 33


async def test_global_over_is_the_gate_of_all_calls(desk):
    client = desk.platform._client
    client.http._global_over.clear()
    end_global_wait(client)
    assert client.http._global_over.is_set()


def test_no_other_module_uses_one():
    files = Path(bot.discord.__file__).parent.glob("*.py")
    users = [f.name for f in files if re.search(r"(?<!self)\._[a-z]", f.read_text())]
    assert users == ["internals.py"]
