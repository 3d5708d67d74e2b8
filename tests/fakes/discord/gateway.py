"""The gateway: every session gets every event, and a resumed one gets what it missed."""

import asyncio
import json
import time
from collections import deque
from contextlib import suppress

from aiohttp import WSMsgType, web

from tests.fakes.discord.world import is_thread

GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1, 1 << 9, 1 << 12, 1 << 15
MEMBERS_AND_PRESENCES = 1 << 1 | 1 << 8
RESUMABLE_SECONDS = 120


class Connection:
    def __init__(self, transport):
        self.transport = transport
        self.outbox = asyncio.Queue()
        self.silent = False
        self.session = None

    def send(self, op, payload=None):
        self.outbox.put_nowait(json.dumps({"op": op, "d": payload}))

    async def write_to(self, socket):
        with suppress(ConnectionError):
            while frame := await self.outbox.get():
                if not self.silent:
                    await socket.send_str(frame)


class Session:
    def __init__(self, session_id, intents):
        self.id, self.intents = session_id, intents
        self.sequence = 0
        self.sent = deque(maxlen=10_000)
        self.connection = None
        self.left_at = None

    def dispatch(self, event, payload):
        needed = GUILDS
        if event.startswith("MESSAGE_"):
            needed = GUILD_MESSAGES if payload.get("guild_id") else DIRECT_MESSAGES
            if needed == GUILD_MESSAGES and not self.intents & MESSAGE_CONTENT:
                payload = payload | {"content": "", "attachments": []}
        if self.intents & needed or event in ("READY", "RESUMED", "INTERACTION_CREATE"):
            self.sequence += 1
            frame = json.dumps({"op": 0, "t": event, "s": self.sequence, "d": payload})
            self.sent.append((self.sequence, frame))
            if self.connection:
                self.connection.outbox.put_nowait(frame)


class Gateway:
    def __init__(self, fake):
        self.fake, self.world = fake, fake.world
        self.connections, self.sessions = [], {}
        self.identifies = self.resumes = 0
        self.world.emit = self.emit

    def emit(self, event, payload):
        for session in list(self.sessions.values()):
            if session.connection or time.monotonic() - session.left_at < RESUMABLE_SECONDS:
                session.dispatch(event, payload)
            else:
                del self.sessions[session.id]

    def drop(self):
        for connection in self.connections:
            connection.silent = True
            connection.transport.abort()

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        connection = Connection(request.transport)
        self.connections.append(connection)
        writing = asyncio.create_task(connection.write_to(socket))
        connection.send(10, {"heartbeat_interval": self.fake.heartbeat_seconds * 1000})
        try:
            async for frame in socket:
                heard = frame.type == WSMsgType.TEXT and not connection.silent
                if heard and (close_code := self._handle(connection, frame.json())):
                    await socket.close(code=close_code)
        finally:
            writing.cancel()
            self.connections.remove(connection)
            if (session := connection.session) and session.connection is connection:
                session.connection, session.left_at = None, time.monotonic()
        return socket

    def _handle(self, connection, frame):
        """Returns a close code, or None."""
        op, payload = frame["op"], frame["d"]
        if op == 1:
            return connection.send(11)
        if op not in (2, 6):
            return 4001
        if payload["token"] != self.fake.token:
            return 4004
        return (self._identify if op == 2 else self._resume)(connection, payload)

    def _identify(self, connection, payload):
        withheld = MEMBERS_AND_PRESENCES | (0 if self.fake.message_content else MESSAGE_CONTENT)
        if payload["intents"] & withheld:
            return 4014
        world = self.world
        self.identifies += 1
        session = Session(world.new_id(), payload["intents"])
        self.sessions[session.id] = session
        session.connection = connection
        ready = {
            "user": world.users[world.bot],
            "session_id": session.id,
            "resume_gateway_url": self.fake.gateway_url,
            "guilds": [{"id": guild, "unavailable": True} for guild in world.guilds],
            "application": {"id": world.bot, "flags": 0},
        }
        session.dispatch("READY", ready)
        for guild in world.guilds.values():
            channels = [c for c in world.channels.values() if c.get("guild_id") == guild["id"]]
            contents = {
                "channels": [channel for channel in channels if not is_thread(channel)],
                "threads": [t for t in world.threads(False) if t["guild_id"] == guild["id"]],
                "members": [world.member(guild["id"], world.bot)],
            }
            session.dispatch("GUILD_CREATE", guild | contents)
        connection.session = session
        return None

    def _resume(self, connection, payload):
        session = self.sessions.get(payload["session_id"])
        if session is None or session.sent[0][0] > payload["seq"] + 1:
            return connection.send(9, False)
        self.resumes += 1
        session.connection, connection.session = connection, session
        for sequence, frame in session.sent:
            if sequence > payload["seq"]:
                connection.outbox.put_nowait(frame)
        return session.dispatch("RESUMED", {})
