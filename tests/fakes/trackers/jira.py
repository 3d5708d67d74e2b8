"""One project in Jira Cloud: the REST calls that file and watch its issues."""

import json
import re
import time
from base64 import b64encode

from aiohttp import web

from tests.fakes.trackers.base import OWN_WORDS, FakeTracker, units

_CHILDREN = {
    "doc": {"paragraph", "codeBlock"},
    "paragraph": {"text", "hardBreak"},
    "codeBlock": {"text"},
}
_JQL = re.compile(r'(project =|description ~) "(\w+)" ORDER BY (?:key|created) (ASC|DESC)')


class FakeJira(FakeTracker):
    """As Jira does, it takes a bad token for an anonymous visitor, who finds nothing."""

    kind = "jira"
    location = "https://acme.atlassian.net/browse/SUP"
    email = "deskhand@acme.example"
    prefix, moved_prefix = "SUP-", "OPS-"

    def __init__(self):
        super().__init__()
        self.states = {
            "open": ("new", "To Do", None),
            "done": ("done", "Done", "Done"),
            "not_planned": ("done", "Closed", "Won't Do"),
            "duplicate": ("done", "Closed", "Duplicate"),
        }
        """The status's category, its name, and the resolution."""
        self.lag_seconds = 60
        """Before search knows an issue. It is longer than the client's `settle_seconds`."""
        self.types = ["Epic", "Task", "Story", "Bug"]
        self.fields = {"summary": True, "reporter": True, "description": False, "labels": False}
        """Whether each is required."""
        self.unreadable = set()
        """The keys for which bulkfetch reports a passing error."""

    def add_routes(self, app):
        super().add_routes(app)
        app.middlewares.append(self._guard)
        api, meta = "/rest/api/3", "/rest/api/3/issue/createmeta/SUP/issuetypes"
        app.router.add_get(api + "/myself", self._exists)
        app.router.add_get(api + "/project/SUP", self._exists)
        app.router.add_get(meta, self._list_types)
        app.router.add_get(meta + r"/{id:\d+}", self._list_fields)
        app.router.add_post(api + "/issue", self._create)
        app.router.add_post(api + "/issue/bulkfetch", self._fetch)
        app.router.add_post(api + "/search/jql", self._search)

    def rate_limited(self):
        return _error(429, {"Retry-After": str(self.pause_seconds)})

    def refused(self):
        return _error(403)

    @web.middleware
    async def _guard(self, request, handler):
        login = b64encode(f"{self.email}:{self.token}".encode()).decode()
        known = request.headers.get("Authorization") == f"Basic {login}"
        name = request.path.rpartition("/")[2]
        if name == "search":
            return _error(410)
        if request.method == "POST" and request.content_type != "application/json":
            return _error(415)
        if known and (self.visible or name == "myself"):
            return await handler(request)
        if name in ("jql", "bulkfetch"):
            return web.json_response({"issues": []})
        return _error({"myself": 401, "issue": 400}.get(name, 404))

    async def _exists(self, _):
        return web.json_response({"id": "10000"})

    async def _list_types(self, request):
        types = [
            {"id": str(id), "name": name, "subtask": False} for id, name in enumerate(self.types)
        ]
        return _page(request, "issueTypes", types)

    async def _list_fields(self, request):
        fields = [
            {"fieldId": id, "name": id.title(), "required": required, "hasDefaultValue": False}
            for id, required in self.fields.items()
        ]
        return _page(request, "fields", fields)

    async def _create(self, request):
        sent = (await request.json())["fields"]
        title, body = sent["summary"], sent["description"]
        required = {id for id, needed in self.fields.items() if needed} - {"reporter"}
        if not (
            required <= sent.keys() <= {"project", "issuetype", *self.fields}
            and sent["project"] == {"key": "SUP"}
            and 0 < units(title) <= 255
            and "\n" not in title
            and is_document(body)
        ):
            return _error(400)

        def make():
            labels = [self.types[int(sent["issuetype"]["id"])]]
            issue = self.store(title, text=text_of(body), body=body, labels=labels)
            return web.json_response({"id": str(issue.number), "key": issue.key}, status=201)

        return await self.create(request, make)

    async def _fetch(self, request):
        sent = await request.json()
        keys = {key.upper() for key in sent["issueIdsOrKeys"]}
        if not 0 < len(keys) <= 100:
            return _error(400)
        errors = [{"id": key, "errorMessage": OWN_WORDS} for key in keys & self.unreadable]
        found = [each for each in self.issues if {each.key, each.old_key} & keys - self.unreadable]
        issues = [_json(issue, sent.get("fields", ["status"])) for issue in found]
        return web.json_response({"issues": issues, "issueErrors": errors})

    async def _search(self, request):
        sent = await request.json()
        if "startAt" in sent or not (jql := _JQL.fullmatch(sent["jql"])):  # Or it is unbounded.
            return _error(400)
        known = [each for each in self.issues if each.created + self.lag_seconds <= time.time()]
        if jql[1] == "project =":
            found = [issue for issue in known if issue.key.startswith(f"{jql[2]}-")]
        else:
            found = [issue for issue in known if jql[2] in re.findall(r"\w+", issue.text)]
        found = found[:: -1 if jql[3] == "DESC" else 1][: sent.get("maxResults", 50)]
        return web.json_response({"issues": [_json(each, sent.get("fields")) for each in found]})


def is_document(body):
    """Tells whether it is valid Atlassian Document Format of text alone, and within the limit."""
    fits = units(json.dumps(body, ensure_ascii=False)) <= 32_767
    return isinstance(body, dict) and body.get("version") == 1 and fits and _is_valid(body, "")


def text_of(node):
    parts = map(text_of, node.get("content", []))
    own = "\n" if node["type"] == "hardBreak" else node.get("text", "")
    return own + ("\n\n" if node["type"] == "doc" else "").join(parts)


def _is_valid(node, parent):
    if node.get("type") not in _CHILDREN.get(parent, {"doc"} if not parent else ()):
        return False
    if node["type"] == "text":
        marks = [None] if parent == "codeBlock" else [None, [{"type": "code"}]]
        return bool(node.get("text")) and node.get("marks") in marks
    return all(_is_valid(child, node["type"]) for child in node.get("content", []))


def _json(issue, names):
    if not names:
        return {"id": str(issue.number)}
    category, status, resolution = issue.state
    fields = {
        "status": {"name": status, "statusCategory": {"key": category}},
        "resolution": resolution and {"name": resolution},
        "description": issue.body,
    }
    return {"id": str(issue.number), "key": issue.key, "fields": {n: fields[n] for n in names}}


def _page(request, name, items):
    start = int(request.query.get("startAt", 0))
    return web.json_response({name: items[start : start + 50], "total": len(items)})


def _error(status, headers=None):
    return web.json_response({"errorMessages": [OWN_WORDS]}, status=status, headers=headers)
