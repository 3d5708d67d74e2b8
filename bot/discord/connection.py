"""Keeps a gateway connection alive.

`Client.connect` is not used: it backs off for up to 17 minutes after an outage, fails if the
very first connection does, and closes the HTTP session along with the socket.
"""

import asyncio
import logging
import random
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from yarl import URL

from bot.desk.chat.platform import Misconfigured, Unreachable
from bot.discord.api import WRONG_TOKEN, Payload
from bot.discord.internals import event_parsers, heartbeat_seconds

log = logging.getLogger(__name__)

Handler = Callable[[Payload], object]

MISSING_INTENT = (
    "The bot behind DISCORD_TOKEN lacks the Message Content intent. In the Developer Portal, open "
    "the application's Bot page and turn on Message Content Intent."
)
_FINAL_CLOSES = {
    4004: WRONG_TOKEN,
    4011: "The bot behind DISCORD_TOKEN is in too many servers. Deskhand serves up to 2,500.",
    4014: MISSING_INTENT,
}
_SESSION_OVER = (4007, 4009)
_SESSIONS_AN_HOUR = 20
_CONNECT_SECONDS = 15
_BROKEN = (OSError, ValueError, aiohttp.ClientError, discord.ConnectionClosed, ReconnectWebSocket)


def make_client() -> discord.Client:
    """Returns a client that only carries payloads: it builds no models and caches nothing."""
    # Its warning of a 429 holds the address, and so an interaction's token.
    logging.getLogger("discord.http").setLevel(logging.ERROR)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    intents = discord.Intents(
        guilds=True, guild_messages=True, dm_messages=True, message_content=True
    )
    client = discord.Client(intents=intents, max_messages=None)
    event_parsers(client).clear()
    return client


class Gateway:
    def __init__(self, client: discord.Client, url: str) -> None:
        self._client = client
        self._url = URL(url)
        self._socket: DiscordWebSocket | None = None
        self._identified_at: deque[float] = deque(maxlen=_SESSIONS_AN_HOUR)
        self._failures = 0
        self.online = False
        self.subscribe({"READY": lambda _: None, "RESUMED": lambda _: None})

    def subscribe(self, handlers: Mapping[str, Handler]) -> None:
        """Has each handler called with its event's payload at once, in the gateway's order."""
        for event, handler in handlers.items():
            event_parsers(self._client)[event] = self._guarded(event, handler)

    async def run(self) -> None:
        """Reconnects until cancelled or `Misconfigured`."""
        while True:
            try:
                await self._converse(until=lambda: False)
            except Unreachable as error:
                log.log(logging.INFO if self._failures else logging.WARNING, "%s", error)
                self._failures += 1
            await asyncio.sleep(self._pause())

    async def probe(self) -> None:
        """Connects once, which is the only sure test of the intents."""
        try:
            await asyncio.wait_for(self._converse(until=lambda: self.online), _CONNECT_SECONDS)
        except TimeoutError:
            raise Unreachable("Discord's gateway did not answer") from None

    def _guarded(self, event: str, handler: Handler) -> Callable[[Payload], None]:
        def handle(payload: Payload) -> None:
            if event in ("READY", "RESUMED"):
                self.online, self._failures = True, 0
            try:
                handler(payload)
            except (LookupError, TypeError, ValueError, AttributeError):
                log.exception("Skipped a Discord %s event that could not be read", event)

        return handle

    async def _converse(self, until: Callable[[], bool]) -> None:
        socket = None
        close_code = 1000
        try:
            self._socket = socket = await self._open()
            beat = heartbeat_seconds(socket)
            while not until():
                # Every heartbeat is acknowledged, so a longer silence means a dead socket.
                async with asyncio.timeout(beat + min(2 * beat, 10)):
                    await socket.poll_event()
        except _BROKEN as error:
            close_code = 4000  # 1000 would end the session, and with it the replay.
            if isinstance(error, discord.ConnectionClosed) and error.code in _FINAL_CLOSES:
                raise Misconfigured(_FINAL_CLOSES[error.code]) from None
            if socket and socket.socket.close_code in _SESSION_OVER:
                socket.session_id = None
            raise Unreachable(f"No connection to Discord ({type(error).__name__})") from None
        finally:
            self.online = False
            if socket:
                with suppress(OSError, aiohttp.ClientError):
                    await asyncio.wait_for(socket.close(close_code), 0.5)

    async def _open(self) -> DiscordWebSocket:
        last = self._socket
        async with asyncio.timeout(_CONNECT_SECONDS):
            if last and last.session_id:
                return await DiscordWebSocket.from_client(
                    self._client,
                    gateway=last.gateway if self._failures < 4 else self._url,
                    session=last.session_id,
                    sequence=last.sequence,
                    resume=True,
                )
            socket = await DiscordWebSocket.from_client(
                self._client, gateway=self._url, initial=True
            )
        self._identified_at.append(time.monotonic())
        return socket

    def _pause(self) -> float:
        pause = min(0.1 * 2.0 ** min(self._failures, 10), 10) * random.uniform(0.5, 1)
        if self._socket and self._socket.session_id:
            return pause
        now = time.monotonic()
        lately = sum(now - at < 3600 for at in self._identified_at)
        if not lately:
            return pause
        # Discord resets the token after 1,000 new sessions in a day: 120 s apart makes 720.
        spacing = 120 if lately == _SESSIONS_AN_HOUR else min(lately / 2, 5)
        return max(pause, self._identified_at[-1] + spacing - now)
