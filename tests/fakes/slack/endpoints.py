"""The fake's HTTP side: tokens, injected faults, files and response URLs."""

import json
import math
import time
from collections import Counter

from aiohttp import web

from tests.fakes.slack.methods import SlackError
from tests.fakes.slack.workspace import APP_TOKEN, BOT_TOKEN

RESPONSES = 5
RESPONSE_SECONDS = 30 * 60


class Endpoints:
    def __init__(self, workspace, methods, delivery, announce):
        self.space, self.methods, self.delivery = workspace, methods, delivery
        self.calls = Counter()
        self.app_token = APP_TOKEN
        self.reports_scopes = True
        self.broken = {}
        """By method: the (status, content type, body) that it answers with instead."""
        self.limited_posts = self.limit_seconds = self.lost_responses = 0
        self.limited_methods = Counter()
        """How many of each method's next calls get a 429, for `limit_seconds`."""
        self._not_before = {}
        self._announce = announce

    def add_routes(self, app):
        app.middlewares.append(self._outage)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket", self.delivery.serve_socket)
        app.router.add_get("/files/{id}", self._file)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_post("/respond/{id}", self._respond)
        app.on_shutdown.append(self.delivery.close)

    @web.middleware
    async def _outage(self, request, handler):
        return web.Response(status=503) if self.delivery.down else await handler(request)

    async def _api(self, request):
        method, arguments = request.match_info["method"], await _arguments(request)
        self.calls[method] += 1
        self.space.url = f"http://{request.host}"
        if method in self.broken:
            status, content_type, body = self.broken[method]
            return web.Response(status=status, content_type=content_type, text=body)
        posting = method == "chat.postMessage"
        if wait := self._rate_limit(arguments) if posting else self._limit_method(method):
            limited = {"ok": False, "error": "ratelimited"}
            return web.json_response(limited, status=429, headers={"Retry-After": f"{wait:g}"})
        try:
            body = {"ok": True, **self._call(request, method, arguments)}
        except SlackError as error:
            body = error.body
        if posting and body["ok"]:
            self._announce(body["channel"], body["message"])
            if self.lost_responses:
                self.lost_responses -= 1
                request.transport.abort()
        scopes = {"X-OAuth-Scopes": ",".join(sorted(self.space.scopes))}
        return web.json_response(body, headers=scopes if self.reports_scopes else None)

    def _call(self, request, method, arguments):
        opening = method == "apps.connections.open"
        token = _token(request)
        if token != (self.app_token if opening else BOT_TOKEN):
            mixed_up = token == (BOT_TOKEN if opening else self.app_token)
            raise SlackError("not_allowed_token_type" if mixed_up else "invalid_auth")
        if opening:
            return {"url": f"ws://{request.host}/socket?ticket={self.delivery.issue_ticket()}"}
        return self.methods.call(method, arguments)

    def _rate_limit(self, sent):
        post = json.dumps([sent.get(name) for name in ("channel", "thread_ts", "text", "metadata")])
        if (early := self._not_before.get(post, 0) - time.monotonic()) > 0.01:
            self.space.violations.append(f"a post repeated {early:.2f} s before its Retry-After")
            return math.ceil(early)
        if not self.limited_posts:
            return 0
        self.limited_posts -= 1
        self._not_before[post] = time.monotonic() + self.limit_seconds
        return self.limit_seconds

    def _limit_method(self, method):
        if (early := self._not_before.get(method, 0) - time.monotonic()) > 0.01:
            self.space.violations.append(f"{method} called {early:.2f} s before its Retry-After")
            return math.ceil(early)
        if not self.limited_methods[method]:
            return 0
        self.limited_methods[method] -= 1
        self._not_before[method] = time.monotonic() + self.limit_seconds
        return self.limit_seconds

    async def _file(self, request):
        if _token(request) != BOT_TOKEN or "files:read" not in self.space.scopes:
            return web.Response(text="<html>Sign in to Slack</html>", content_type="text/html")
        if request.match_info["id"] not in self.space.files:
            raise web.HTTPNotFound
        file, content = self.space.files[request.match_info["id"]]
        return web.Response(body=content, headers={"Content-Type": file["mimetype"]})

    async def _upload(self, request):
        self.space.uploads[request.match_info["id"]]["content"] = await request.read()
        return web.Response(text="OK")

    async def _respond(self, request):
        exchange, sent = self.space.exchanges[request.match_info["id"]], await request.json()
        exchange.responses += 1
        if exchange.responses > RESPONSES or time.monotonic() - exchange.started > RESPONSE_SECONDS:
            return web.Response(status=404, text="used_url")
        try:
            self.methods.check_content(sent, 40_000)
        except SlackError as error:
            return web.json_response(error.body, status=400)
        self.methods.show_note(exchange, sent)
        return web.Response(text="ok")


def _token(request):
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


async def _arguments(request):
    """The SDK uses JSON, a form or the query string, depending on the method."""
    if request.content_type == "application/json" and request.can_read_body:
        return {**request.query, **await request.json()}
    arguments = {**request.query, **await request.post()}
    for name in arguments.keys() & {"blocks", "metadata", "view"}:
        arguments[name] = json.loads(arguments[name])
    return arguments
