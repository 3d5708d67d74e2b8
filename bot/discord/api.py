"""Calls Discord's HTTP API through discord.py's rate limiter, with the desk's kinds of failure."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import discord
from discord.http import Route

from bot.desk.chat.platform import (
    READING_PAUSES,
    Misconfigured,
    Refused,
    Unreachable,
    retry_unreachable,
)
from bot.discord.internals import end_global_wait
from bot.discord.setup import DiscordSettings
from knowledge.http_clients import ProxyConnector, retry_after

Payload = dict[str, Any]

UNKNOWN_MESSAGE = 10008
THREAD_ARCHIVED = 50083
THREAD_LOCKED = 160005

WRONG_TOKEN = (
    "Discord rejected DISCORD_TOKEN. In the Developer Portal, open the application's Bot page, "
    "press Reset Token, and set DISCORD_TOKEN to the new token."
)
_CALL_SECONDS = 30
_LOG_IN_SECONDS = 10
_LONGEST_WAIT = 10
_REMEDIES = {
    10003: "The channel or thread was deleted, or its id is wrong.",
    UNKNOWN_MESSAGE: "The message was deleted.",
    50001: "Invite the bot to the server and give it the View Channel permission there.",
    50007: "The person has closed their DMs or blocked the bot.",
    50013: (
        "Give the bot these permissions in the channel: View Channel, Send Messages, "
        "Send Messages in Threads, Create Public Threads, Read Message History and Attach Files."
    ),
    THREAD_ARCHIVED: "Reopen the thread.",
    160002: "Give the bot the Read Message History permission in the channel.",
    THREAD_LOCKED: "Unlock the thread.",
    200000: "Exempt the bot's role from the AutoMod rule that blocked the message.",
}


class Rejected(Refused):
    """A refusal with its HTTP status and Discord's error code."""

    def __init__(self, status: int, code: int = 0, reason: str = "") -> None:
        remedy = WRONG_TOKEN if status == 401 else _REMEDIES.get(code, "")
        super().__init__(
            f"Discord refused: {reason or 'HTTP'} ({code or status}). {remedy}".strip()
        )
        self.status = status
        self.code = code
        self.gone = status == 404


class DiscordApi:
    def __init__(self, client: discord.Client, settings: DiscordSettings) -> None:
        self._client = client
        self._settings = settings
        self._has_session = False
        self.only_reads = False
        """Nobody waits for its calls, and they are safe to repeat."""

    async def log_in(self) -> Payload:
        """Tries the token, and returns the bot's user. May be repeated."""
        token = self._settings.discord_token.get_secret_value().removeprefix("Bot ")
        # discord.py has the address only process-wide.
        Route.BASE = self._settings.deskhand_discord_api_url.rstrip("/")
        http = self._client.http
        http.token = token
        http.max_ratelimit_timeout = _LONGEST_WAIT  # The constructor takes nothing under 30 s.
        try:
            async with self._translated(_LOG_IN_SECONDS):
                if self._has_session:
                    user = await http.request(Route("GET", "/users/@me"))
                else:
                    self._has_session = True
                    http.connector = ProxyConnector(limit=0)
                    await self._client.__aenter__()
                    user = await http.static_login(token)
        except discord.LoginFailure:
            raise Misconfigured(WRONG_TOKEN) from None
        except Rejected as refusal:
            if refusal.status == 401:
                raise Misconfigured(WRONG_TOKEN) from None
            user = None
        if not isinstance(user, dict) or "id" not in user:
            raise Misconfigured(
                "Discord's API does not answer at DESKHAND_DISCORD_API_URL. "
                "Unset it, or give the whole address, ending in /api/v10."
            )
        return user

    async def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Payload | None = None,
        once: bool = False,
        file: tuple[str, str] | None = None,
        **ids: Any,
    ) -> Any:
        """Calls the path, filled in from `ids`. With `once`, a 429 or 5xx is not tried again."""
        options: Payload = {"params": query} if query else {}
        if file:
            content = file[1].encode(errors="replace")
            options["form"] = [
                {"name": "payload_json", "value": json.dumps(body)},
                {"name": "files[0]", "filename": file[0], "value": content},
            ]
        elif body is not None:
            options["json"] = body
        if once:
            options["raise_for_status"] = True  # Raised before discord.py sees the status.
        route = Route(method, path, **ids)
        if self.only_reads:
            return await retry_unreachable(READING_PAUSES)(self._send, route, options)
        return await self._send(route, options)

    async def find(self, path: str, query: Payload | None = None, **ids: Any) -> Any:
        """A GET that gives None for what does not exist."""
        try:
            return await self.call("GET", path, query=query, **ids)
        except Rejected as refusal:
            if refusal.gone:
                return None
            raise

    async def fetch_file(self, url: str) -> bytes:
        async with self._translated(_CALL_SECONDS):
            return await self._client.http.get_from_cdn(url)

    async def _send(self, route: Route, options: Payload) -> Any:
        async with self._translated(_CALL_SECONDS):
            return await self._client.http.request(route, **options)

    @asynccontextmanager
    async def _translated(self, seconds: float) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                try:
                    yield
                except asyncio.CancelledError:
                    end_global_wait(self._client)
                    raise
        except discord.RateLimited as limit:
            raise Unreachable("Discord's rate limit was reached", limit.retry_after) from None
        except discord.HTTPException as error:
            reason = error.text[:200] if error.code else ""
            raise _failure(error.status, error.response.headers, error.code, reason) from None
        except aiohttp.ClientResponseError as error:
            raise _failure(error.status, error.headers or {}) from None
        except (aiohttp.ClientError, OSError) as error:
            # Only the type: the text may hold an address with an interaction's token in it.
            raise Unreachable(f"Discord did not answer ({type(error).__name__})") from None


def _failure(status: int, headers: Any, code: int = 0, reason: str = "") -> Exception:
    if status == 429:
        seconds = retry_after(headers.get("Retry-After"), default=_LONGEST_WAIT)
        return Unreachable("Discord's rate limit was reached", seconds)
    if status >= 500 or status == 408:
        return Unreachable(f"Discord answered HTTP {status}")
    if code == 40058:
        return Unreachable("The forum post's first message has not arrived yet", 1)
    return Rejected(status, code, reason)
