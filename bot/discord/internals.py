"""The private attributes of discord.py that Deskhand needs. No other module touches one."""

from collections.abc import Callable
from typing import Any

from discord import Client
from discord.gateway import DiscordWebSocket


def event_parsers(client: Client) -> dict[str, Callable[[Any], None]]:
    """Returns what is called with each event's payload. The public events come later, as tasks."""
    return client._connection.parsers


def heartbeat_seconds(socket: DiscordWebSocket) -> float:
    return (socket._keep_alive and socket._keep_alive.interval) or 45


def end_global_wait(client: Client) -> None:
    """Lets calls through again. One cancelled while it waits out a global 429 blocks all others."""
    if gate := client.http._global_over:
        gate.set()
