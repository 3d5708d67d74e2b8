"""Hands Bolt what Slack sends, over a Socket Mode connection or as signed HTTP requests.

The SDK's own client retries a revoked token for ever, redials a spent address, and closes the old
socket before it opens the new one.
"""

import asyncio
import json
import logging
import time
from collections.abc import Mapping

import aiohttp
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

from bot.background import Background
from bot.desk.chat.platform import DeskEvents, HttpReply, Unreachable
from bot.slack.api import Payload, SlackApi
from bot.slack.login import socket_url
from bot.slack.reading import PLATFORM

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 10.0
"""A socket quiet for this long is pinged, and given up after half as long again."""

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 10.0
_STEADY_SECONDS = 2.0
_DRAIN_SECONDS = 2.0
_HANDOVER_SECONDS = 15.0


class SocketMode:
    def __init__(self, api: SlackApi, app: AsyncApp) -> None:
        self._api = api
        self._app = app
        self._sockets: set[aiohttp.ClientWebSocketResponse] = set()
        self._readers = Background(most=5)
        self._handover_ends = 0.0

    @property
    def online(self) -> bool:
        return any(not socket.closed for socket in self._sockets)

    async def run(self, desk: DeskEvents) -> None:
        pause = 0.0
        try:
            while True:
                await asyncio.sleep(pause)
                pause = min(max(2 * pause, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
                await self._readers.wait_for_room()
                try:
                    socket = await self._connect()
                except Unreachable as error:
                    log.warning("Can't connect to Slack, and will try again. %s", error)
                    pause = max(pause, error.retry_after)
                    continue
                opened, spent = time.monotonic(), asyncio.Event()
                overlaps, announced = self.online, opened < self._handover_ends
                self._handover_ends = 0.0
                self._sockets.add(socket)
                self._readers.start(self._serve(socket, spent))
                log.info("Connected to Slack")
                if not overlaps:  # While the old socket is open, nothing is missed.
                    (desk.refreshed if announced else desk.connected)(PLATFORM)
                await spent.wait()
                if time.monotonic() - opened > _STEADY_SECONDS:
                    pause = 0.0
        finally:
            await self._readers.finish(0)

    async def _connect(self) -> aiohttp.ClientWebSocketResponse:
        url = await socket_url(self._api)
        try:
            return await self._api.session.ws_connect(
                url,
                heartbeat=HEARTBEAT_SECONDS,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
            )
        except (aiohttp.ClientError, OSError) as error:
            # The error's text would hold the address, which is a credential.
            raise Unreachable(f"The socket did not open ({type(error).__name__}).") from None

    async def _serve(self, socket: aiohttp.ClientWebSocketResponse, spent: asyncio.Event) -> None:
        """Sets `spent` when a new socket is needed, and reads on while Slack uses this one."""
        envelopes = Background(most=1000)
        try:
            async with asyncio.timeout(None) as handover:
                async for frame in socket:
                    envelope = _parse(frame)
                    if envelope.get("type") == "disconnect" and not spent.is_set():
                        log.info("Slack is ending the connection (%s)", envelope.get("reason"))
                        handover.reschedule(asyncio.get_running_loop().time() + _HANDOVER_SECONDS)
                        self._handover_ends = time.monotonic() + _HANDOVER_SECONDS
                        spent.set()
                    elif "envelope_id" in envelope:
                        # Tasks start in this order, and Bolt reaches a listener without pausing.
                        await envelopes.wait_for_room()
                        envelopes.start(self._dispatch(socket, envelope))
        except TimeoutError:
            log.info("Closing a replaced connection that Slack left open")
        finally:
            spent.set()
            self._sockets.discard(socket)
            try:
                await envelopes.finish(_DRAIN_SECONDS)
            finally:
                await socket.close()

    async def _dispatch(self, socket: aiohttp.ClientWebSocketResponse, envelope: Payload) -> None:
        request = AsyncBoltRequest(mode="socket_mode", body=envelope.get("payload") or {})
        response = await self._app.async_dispatch(request)
        if response.status >= 500:
            return
        ack = {"envelope_id": envelope["envelope_id"]}
        if response.status == 200 and response.body:
            ack["payload"] = json.loads(response.body)
        try:
            await socket.send_json(ack)
        except (aiohttp.ClientError, OSError):
            log.info("The socket closed before an acknowledgement; Slack may send the event again")


def _parse(frame: aiohttp.WSMessage) -> Payload:
    try:
        envelope = json.loads(frame.data) if frame.type is aiohttp.WSMsgType.TEXT else None
    except ValueError:
        return {}
    return envelope if isinstance(envelope, dict) else {}


def plain_reply(status: int, text: str) -> HttpReply:
    return status, {"content-type": "text/plain; charset=utf-8"}, text


async def dispatch_signed(
    app: AsyncApp, secret: str, body: bytes, headers: Mapping[str, str]
) -> HttpReply:
    if not secret:
        return plain_reply(404, "HTTP events are off: SLACK_SIGNING_SECRET is not set.")
    if not _is_signed(secret, body, headers):
        return plain_reply(401, "The signature is too old, or not made with SLACK_SIGNING_SECRET.")
    try:
        request = AsyncBoltRequest(body=body.decode(), headers=dict(headers))
    except (ValueError, AttributeError):
        return plain_reply(400, "The body is not a Slack payload.")
    response = await app.async_dispatch(request)
    return response.status, response.first_headers(), response.body


def _is_signed(secret: str, body: bytes, headers: Mapping[str, str]) -> bool:
    try:
        return SignatureVerifier(secret).is_valid_request(body, dict(headers))
    except (ValueError, TypeError, OverflowError):
        return False
