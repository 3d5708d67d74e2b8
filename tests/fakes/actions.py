"""A company's service for approved actions, on loopback. It applies each Idempotency-Key once."""

import asyncio
from collections import deque

from aiohttp import web

from tests.fakes.loopback import LoopbackServer

TOKEN = "tangerine-7731-secret"
LOSE = object()
"""The action is applied, and the connection drops before the response."""
STALL = object()
"""The action is applied, and no response ever comes."""


class FakeActions(LoopbackServer):
    """What happens to a call comes from `script(...)`, then from `always()`: `None` (all goes
    well), `LOSE`, `STALL`, or a status and a body to answer with, in which case nothing is applied.
    """

    def __init__(self, delay=0.0):
        self.delay = delay
        self.always = lambda: None
        self.calls = []
        """Each request's JSON, with its `key`."""
        self.applied = {}
        self._script = deque()

    def env(self):
        return {"ACTION_URL": f"{self.url}/act", "ACTION_TOKEN": TOKEN}

    def script(self, *resolutions):
        self._script.extend(resolutions)

    def calls_for(self, account):
        return [call for call in self.calls if call["arguments"].get("account") == account]

    def add_routes(self, app):
        app.router.add_post("/act", self._act)

    async def _act(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized
        call = {**await request.json(), "key": request.headers["Idempotency-Key"]}
        self.calls.append(call)
        resolution = self._script.popleft() if self._script else self.always()
        if isinstance(resolution, tuple):
            return web.Response(status=resolution[0], text=resolution[1])
        account = self.applied.setdefault(call["key"], call)["arguments"].get("account")
        await asyncio.sleep(3600 if resolution is STALL else self.delay)
        if resolution is LOSE and request.transport:
            request.transport.abort()
        return web.json_response({"result": f"The trial of {account} runs 14 days longer."})
