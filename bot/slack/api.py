"""Calls to Slack's Web API: each within a time-out, and tried once unless it only reads."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import aiohttp
from cachetools import LRUCache
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.desk.chat.platform import READING_PAUSES, Refused, Unreachable, retry_unreachable
from bot.slack.setup import SlackSettings
from knowledge.http_clients import open_session, retry_after

Payload = dict[str, Any]

ADD_SCOPES = "under OAuth & Permissions > Bot Token Scopes, then reinstall the app"
COPY_BOT_TOKEN = "set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-) under OAuth & Permissions"
_BAD_TOKEN = (
    "invalid_auth not_authed account_inactive token_revoked token_expired not_allowed_token_type"
).split()
_PASSING = frozenset({"internal_error", "fatal_error", "service_unavailable", "request_timeout"})
_DEFAULT_WAIT_SECONDS = 5.0
_REMEDIES = {
    **dict.fromkeys(_BAD_TOKEN, COPY_BOT_TOKEN),
    "not_in_channel": "invite the bot to the channel with /invite",
    "channel_not_found": "use the channel's id, not its name, and invite the bot with /invite",
    "is_archived": "unarchive the channel",
    "restricted_action": "let the bot post, in the channel's posting permissions",
    "cannot_reply_to_message": "that message takes no replies, so ask again in a new one",
    "thread_not_found": "the thread was deleted, so there is nothing to do",
    "message_not_found": "the message was deleted, so there is nothing to do",
    "messages_tab_disabled": "turn on the Messages Tab under App Home in the app's settings",
    "edit_window_closed": "the workspace limits editing, so delete the message instead",
    "http_404": "check DESKHAND_SLACK_API_URL, which ends in /api/",
}
_TIMEOUT = aiohttp.ClientTimeout(total=15, sock_connect=5)
_PAGE_SIZE = 200
_MOST_PAGES = 25
_READING_PACE = {"conversations.history": 1.5, "conversations.replies": 1.5, "users.info": 0.75}
"""The seconds between calls that leave a fifth of each method's rate limit for answering."""


@dataclass(frozen=True)
class Identity:
    """Who the bot is, and where it is at home."""

    user: str = ""
    bot: str = ""
    team: str = ""
    team_name: str = ""
    url: str = ""
    """The workspace's address, with no closing slash."""
    missing_scopes: frozenset[str] | None = None
    """Of the manifest's; None if the server doesn't tell."""
    is_agent: bool = False
    """The app has Slack's Agents feature on."""


class Rejected(Refused):
    """A refusal that keeps Slack's own code for it."""

    def __init__(self, method: str, code: str, needed: str = "") -> None:
        if code == "missing_scope":
            remedy = f"add {needed or 'the scopes of the manifest'} {ADD_SCOPES}"
        else:
            kind = "restricted_action" if code.startswith("restricted_action") else code
            remedy = _REMEDIES.get(kind, f"see https://docs.slack.dev/reference/methods/{method}")
        super().__init__(f"Slack refused {method} ({code}): {remedy}.")
        self.code = code


def _failure(
    method: str, status: int, headers: Mapping[str, str], body: Any
) -> Rejected | Unreachable:
    fields = body if isinstance(body, dict) else {}
    code = str(fields.get("error") or f"http_{status}")
    if status == 429 or code in ("ratelimited", "rate_limited"):
        wait = retry_after(headers.get("Retry-After"), default=_DEFAULT_WAIT_SECONDS)
        return Unreachable(f"Slack is rate-limiting {method}.", wait)
    # An unreadable 200 may hide a success.
    if status >= 500 or code in _PASSING or code in ("http_200", "http_408"):
        return Unreachable(f"Slack failed on {method} ({code}).")
    return Rejected(method, code, str(fields.get("needed", "")))


@contextmanager
def ignoring(*codes: str) -> Iterator[None]:
    """Suppresses a refusal that has one of these codes."""
    try:
        yield
    except Rejected as error:
        if error.code not in codes:
            raise


def sdk_logger() -> logging.Logger:
    """Returns a logger for the SDKs that passes only errors: below that they quote customers."""
    logger = logging.getLogger(f"{__name__}.sdk")
    logger.setLevel(logging.ERROR)
    return logger


class SlackApi:
    def __init__(self, settings: SlackSettings) -> None:
        self.bot_token = settings.slack_bot_token.get_secret_value()
        self.app_token = settings.slack_app_token.get_secret_value()
        """Turns Socket Mode on. Without it, events come over HTTP."""
        self.url = settings.deskhand_slack_api_url
        self.identity = Identity()
        self._session: aiohttp.ClientSession | None = None
        self._limited_until: LRUCache[tuple[str, str], float] = LRUCache(1000)
        self.only_reads = False
        """Nobody waits for its calls, and they are safe to repeat."""
        self._pace: dict[str, float] = {}

    @property
    def session(self) -> aiohttp.ClientSession:
        if self._session is None or self._session.closed:
            self._session = open_session(_TIMEOUT)
        return self._session

    @cached_property
    def client(self) -> AsyncWebClient:
        client = AsyncWebClient(
            token=self.bot_token,
            base_url=self.url.rstrip("/") + "/",
            logger=sdk_logger(),
            # The default handler repeats a post whose response was lost, which doubles it.
            retry_handlers=[],
        )
        client.proxy = None  # The session chooses it. The SDK's choice ignores NO_PROXY.
        return client

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        """Calls a method once. Raises `Rejected` or `Unreachable`, at once while a 429 holds."""
        if self.only_reads:
            return await retry_unreachable(READING_PAUSES)(self._call_paced, method, arguments)
        bucket = (method, arguments["channel"] if method == "chat.postMessage" else "")
        if (wait := self._limited_until.get(bucket, 0) - time.monotonic()) > 0:
            raise Unreachable(f"Slack is rate-limiting {method}.", wait)
        try:
            return await self._send(method, arguments)
        except Unreachable as error:
            if error.retry_after:
                self._limited_until[bucket] = time.monotonic() + error.retry_after
            raise

    async def pages(
        self, method: str, listed: str, most: int = _MOST_PAGES, **arguments: Any
    ) -> AsyncIterator[Payload]:
        """Yields what is in the field `listed` of each page, for at most `most` pages."""
        cursor = None
        for _ in range(most):
            page = await self.call(method, cursor=cursor, limit=_PAGE_SIZE, **arguments)
            for each in page[listed] or ():
                yield each
            if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                return

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    async def _call_paced(self, method: str, arguments: Payload) -> AsyncSlackResponse:
        """Slows down for good after a 429, since the bot that answers shares the limit."""
        await asyncio.sleep(self._pace.get(method, 0))
        try:
            return await self._send(method, arguments)
        except Unreachable as error:
            if error.retry_after:
                self._pace[method] = min(_READING_PACE.get(method, 0), error.retry_after)
            raise

    async def _send(self, method: str, arguments: Payload) -> AsyncSlackResponse:
        self.client.session = self.session
        try:
            response: AsyncSlackResponse = await getattr(self.client, method.replace(".", "_"))(
                **arguments
            )
        except SlackApiError as error:
            reply = error.response
            # For a body that is not JSON, the SDK hands over aiohttp's response instead.
            if isinstance(reply, aiohttp.ClientResponse):
                raise _failure(method, reply.status, reply.headers, None) from None
            raise _failure(method, reply.status_code, reply.headers, reply.data) from None
        # The SDK trips with an AttributeError over a 200 that holds plain text.
        except (aiohttp.ClientError, OSError, AttributeError) as error:
            raise Unreachable(f"No answer to Slack's {method} ({type(error).__name__}).") from None
        return response
