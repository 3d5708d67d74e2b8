"""Gets payloads to the bot, over one of its sockets or as signed HTTP requests."""

import asyncio
import contextlib
import hashlib
import hmac
import itertools
import json
import time
import uuid
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.fakes.slack.workspace import SIGNING_SECRET

ACK_SECONDS = 3
RESENDS = 3
MOST_SOCKETS = 10


def signed_headers(body, secret=SIGNING_SECRET, age=0):
    timestamp = str(int(time.time()) - age)
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:".encode() + body, hashlib.sha256)
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={digest.hexdigest()}"}


class Delivery:
    """Runs on the server's loop."""

    def __init__(self):
        self.http_url = None
        self.resend_seconds = ACK_SECONDS
        self.down = False
        self.ready = []
        self._tickets = set()
        self._open = {}
        self._silent = set()
        self._acks = {}
        self._tasks = set()
        self._turns = itertools.count()

    def issue_ticket(self):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return ticket

    async def serve_socket(self, request):
        if request.query.get("ticket") not in self._tickets or len(self.ready) >= MOST_SOCKETS:
            raise web.HTTPForbidden
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        self._open[socket] = request.transport
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.ready) + 1})
            self.ready.append(socket)
            async for frame in socket:
                if socket not in self._silent:
                    await self._read(socket, frame)
        except ConnectionError:
            pass
        finally:
            del self._open[socket]
            self._silent.discard(socket)
            self.ready = [other for other in self.ready if other is not socket]
        return socket

    def send(self, kind, payload, on_ack):
        task = asyncio.create_task(self._deliver(kind, payload, on_ack))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def drop(self):
        self.ready = []
        for transport in self._open.values():
            transport.abort()

    async def silence(self):
        self._silent.update(self._open)
        self.ready = []

    async def refresh(self, reason, closing):
        for socket in list(self.ready):
            await socket.send_json({"type": "disconnect", "reason": reason})
            if closing:
                await socket.close()

    async def close(self, _):
        await self.drop()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _read(self, socket, frame):
        if frame.type is aiohttp.WSMsgType.PING:
            await socket.pong(frame.data)
        elif frame.type is aiohttp.WSMsgType.TEXT:
            ack = frame.json()
            if (waiting := self._acks.pop(ack["envelope_id"], None)) is not None:
                waiting(ack.get("payload") or {})

    async def _deliver(self, kind, payload, on_ack):
        if self.down or not (self.http_url or self.ready):
            return
        acked = asyncio.Event()

        def acknowledge(reply):
            acked.set()
            on_ack(reply)

        attempt_once = self._post if self.http_url else self._push
        for attempt in range(1 + (RESENDS if kind == "events_api" else 0)):
            with contextlib.suppress(TimeoutError):
                patience = self.resend_seconds if kind == "events_api" else ACK_SECONDS
                async with asyncio.timeout(patience):
                    with contextlib.suppress(aiohttp.ClientError, ConnectionError):
                        await attempt_once(kind, payload, attempt, acknowledge)
                    await acked.wait()
            if acked.is_set():
                return

    async def _push(self, kind, payload, attempt, acknowledge):
        if not self.ready:
            return
        envelope = {"type": kind, "envelope_id": str(uuid.uuid4()), "payload": payload}
        envelope["accepts_response_payload"] = kind != "events_api"
        if kind == "events_api":
            envelope.update(retry_attempt=attempt, retry_reason="timeout" if attempt else "")
        self._acks[envelope["envelope_id"]] = acknowledge
        await self.ready[next(self._turns) % len(self.ready)].send_json(envelope)

    async def _post(self, kind, payload, attempt, acknowledge):
        if kind == "events_api":
            body, media_type = json.dumps(payload), "application/json"
        else:
            fields = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, media_type = urlencode(fields), "application/x-www-form-urlencoded"
        headers = {"Content-Type": media_type, **signed_headers(body.encode())}
        if attempt:
            headers["X-Slack-Retry-Num"] = str(attempt)
        async with aiohttp.request("POST", self.http_url, data=body, headers=headers) as response:
            if response.status == 200:
                acknowledge(json.loads(await response.text() or "{}"))
