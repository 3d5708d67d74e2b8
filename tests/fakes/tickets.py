"""A ticket system's webhook on loopback."""

from aiohttp import web

from tests.fakes.loopback import LoopbackServer


class FakeTickets(LoopbackServer):
    def __init__(self):
        self.tickets = []
        self.failures = 0

    def env(self):
        return {"TICKET_WEBHOOK": f"{self.url}/hook"}

    def add_routes(self, app):
        app.router.add_post("/hook", self._hook)

    async def _hook(self, request):
        if self.failures:
            self.failures -= 1
            raise web.HTTPServiceUnavailable
        self.tickets.append({**await request.json(), "key": request.headers["Idempotency-Key"]})
        return web.Response(status=201)
