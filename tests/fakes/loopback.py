"""An aiohttp server on a thread of its own, so that tests can be plain, blocking stories."""

import asyncio
import threading
import time

from aiohttp import web

from tests.fakes import schemas


def wait_until(condition, what, seconds=30):
    """Returns the condition's first truthy value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.01)
    return value


class LoopbackServer:
    """Subclasses add routes. Use as a context manager; `url` is `http://127.0.0.1:PORT`."""

    service = path = ""
    """Requests below `path` are checked against this service's schema."""

    def add_routes(self, app):
        raise NotImplementedError

    def standard(self, body):
        """The body without what this server takes beyond the schema."""
        return body

    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self.run(self._start())
        return self

    def __exit__(self, *_):
        self.run(self._stop())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def run(self, coroutine):
        """Runs a coroutine on the server's loop and waits for it."""
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(30)

    async def _stop(self):
        await self._runner.cleanup()
        hanging = asyncio.all_tasks() - {asyncio.current_task()}
        for task in hanging:
            task.cancel()
        await asyncio.gather(*hanging, return_exceptions=True)

    @web.middleware
    async def _record(self, request, handler):
        if request.path.startswith(self.path + "/"):
            is_form = request.content_type == "multipart/form-data"
            body = (await request.post()).get("payload_json") if is_form else await request.read()
            path, query = request.path.removeprefix(self.path), dict(request.query)
            schemas.record(
                schemas.Sent(self.service, request.method, path, query, self.standard(body))
            )
        return await handler(request)

    async def _start(self):
        app = web.Application(client_max_size=32 * 2**20)
        if self.service and schemas.recording:
            app.middlewares.append(self._record)
        self.add_routes(app)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
