"""The issues of one repository on github.com: the REST calls that file and watch them."""

import time
from datetime import UTC, datetime

from aiohttp import web

from tests.fakes.trackers.base import OWN_WORDS, FakeTracker, shown

REPOSITORY = "acme/widgets"


class FakeGitHubIssues(FakeTracker):
    kind = "github"
    location = f"https://github.com/{REPOSITORY}"
    prefix, moved_prefix = "#", "acme/gadgets#"

    def __init__(self):
        super().__init__()
        self.states = {
            "open": ("open", None),
            "done": ("closed", "completed"),
            "not_planned": ("closed", "not_planned"),
            "duplicate": ("closed", "duplicate"),
        }
        self.repository = {"private": True, "archived": False, "has_issues": True}
        self.may_push = True
        self.version = "2026-03-10"
        """The header that calls must have. An older Enterprise Server wants none."""
        self.pull_requests = set()
        """The keys that are those of pull requests."""

    def add_routes(self, app):
        super().add_routes(app)
        app.middlewares.append(self._guard)
        app.router.add_get(f"/repos/{REPOSITORY}", self._repository)
        app.router.add_get(f"/repos/{REPOSITORY}/issues", self._list)
        app.router.add_post(f"/repos/{REPOSITORY}/issues", self._create)
        app.router.add_get(r"/repos/{name:[^/]+/[^/]+}/issues/{number:\d+}", self._get)

    def rate_limited(self):
        reset = str(int(time.time()) + self.pause_seconds)
        return _error(403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset})

    def refused(self):
        return _error(403)

    @web.middleware
    async def _guard(self, request, handler):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return _error(401)
        if request.headers.get("X-GitHub-Api-Version") != self.version:
            return _error(400)
        return await handler(request) if self.visible else _error(404)

    async def _repository(self, _):
        return web.json_response(self.repository | {"permissions": {"push": self.may_push}})

    async def _list(self, request):
        query = request.query
        here = [self._json(issue) for issue in self.issues if not issue.old_key]
        items = [item for item in here if query.get("state", "open") in ("all", item["state"])]
        items.sort(key=lambda item: (item["created_at"], item["number"]))
        if query.get("direction") != "asc":
            items.reverse()
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        following = request.url.update_query(page=page + 1)
        link = {"Link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        return web.json_response(items[(page - 1) * size : page * size], headers=link)

    async def _get(self, request):
        name, number = request.match_info.values()
        key = f"{name.removeprefix(REPOSITORY)}#{number}"
        if not (issue := self.issue(key)):
            return _error(404)
        if key == issue.old_key:
            return _error(301, {"Location": f"{self.url}/repos/{_path(issue)}"})
        return _error(410) if issue.deleted else web.json_response(self._json(issue))

    async def _create(self, request):
        sent = await request.json()
        title, body = sent.get("title", ""), sent.get("body", "")
        if self.repository["archived"] or not self.repository["has_issues"]:
            return _error(403 if self.repository["archived"] else 410)
        if not 0 < len(title.strip()) <= 256 or len(body) > 65_536:
            return _error(422)

        def make():
            labels = sent.get("labels", []) if self.may_push else []
            issue = self.store(title, text=shown(body), body=body, labels=labels)
            return web.json_response(self._json(issue), status=201)

        return await self.create(request, make)

    def _json(self, issue):
        return {
            "number": issue.number,
            "title": issue.title,
            "body": issue.body,
            "state": issue.state[0],
            "state_reason": issue.state[1],
            "html_url": f"https://github.com/{_path(issue)}",
            "created_at": f"{datetime.fromtimestamp(issue.created, UTC):%Y-%m-%dT%H:%M:%SZ}",
        } | ({"pull_request": {}} if issue.key in self.pull_requests else {})


def _path(issue):
    return f"{issue.key.partition('#')[0] or REPOSITORY}/issues/{issue.number}"


def _error(status, headers=None):
    return web.json_response({"message": OWN_WORDS}, status=status, headers=headers)
