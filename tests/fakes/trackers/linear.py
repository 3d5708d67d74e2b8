"""One team in Linear: the GraphQL calls that file and watch its issues."""

import re
import time

from aiohttp import web

from tests.fakes.trackers.base import OWN_WORDS, FakeTracker, shown, units

TEAM_ID = "5b0c3c1e-7a52-4c1b-9d0e-2f6a8e41c7d3"
_UUID_4 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
_INPUT = {"id", "teamId", "title", "description", "labelIds", "priority"}


class FakeLinear(FakeTracker):
    """Tells queries apart by their root field. Closed and deleted issues count as archived."""

    kind = "linear"
    location = "https://linear.app/acme/team/ENG/active"
    prefix, moved_prefix = "ENG-", "OPS-"

    def __init__(self):
        super().__init__()
        self.states = {
            "open": ("triage", "Triage"),
            "done": ("completed", "Done"),
            "not_planned": ("canceled", "Canceled"),
            "duplicate": ("duplicate", "Duplicate"),
        }
        self.workspace = "acme"
        self.labels = [("Bug", None), ("Feature", TEAM_ID), ("Feature", "another team")]
        """A name and its team, or None for the workspace. The index is the id."""

    def add_routes(self, app):
        super().add_routes(app)
        app.router.add_post("/graphql", self._graphql)

    def rate_limited(self):
        reset = str(int((time.time() + self.pause_seconds) * 1000))
        limits = {"X-RateLimit-Requests-Remaining": "0", "X-RateLimit-Requests-Reset": reset}
        return error("ratelimited", code="RATELIMITED", headers=limits)

    def refused(self):
        return error("forbidden")

    async def _graphql(self, request):
        if request.headers.get("Authorization") != self.token:  # A key takes no "Bearer".
            return error("authentication error", status=401)
        sent = await request.json()
        head, _, query = sent["query"].partition("{")
        given = sent.get("variables", {})
        declared, used = (set(re.findall(r"\$(\w+)", part)) for part in (head, query))
        sizes = map(int, re.findall(r"first: (\d+)", query))
        if not declared == used == given.keys() or '"' in query or max(sizes, default=0) > 250:
            return error("graphql error")
        match re.search(r"\w+", query)[0], head.split()[0]:
            case "issueCreate", "mutation":
                return await self._create(request, given["input"], query)
            case "organization", "query":
                return self._team(given)
            case "issues", "query":
                return self._list(given["filter"], query)
            case "issue", "query":
                if self.visible and (issue := self.issue(given["id"])):
                    return _data(issue=self._node(issue, query))
                return error("invalid input", "Entity not found: Issue", status=200)
        return error("graphql error")

    def _team(self, given):
        names = [each["name"]["eqIgnoreCase"].lower() for each in given["labels"]["or"]]
        labels = [
            {"id": str(id), "name": name, "isGroup": False, "team": team and {"id": team}}
            for id, (name, team) in enumerate(self.labels)
            if name.lower() in names
        ]
        return _data(
            organization={"urlKey": self.workspace},
            teams={"nodes": [{"id": TEAM_ID}] if self.visible and given["key"] == "ENG" else []},
            issueLabels={"nodes": labels},
        )

    def _list(self, wanted, query):
        match wanted:
            case {"id": {"eq": id}} if _UUID_4.fullmatch(id):
                found = [issue for issue in self.stored if issue.id == id]
            case {"team": {"key": {"eq": team}}, "number": {"in": numbers}}:
                keys = [f"{team}-{number:d}" for number in numbers]
                found = [issue for issue in self.stored if issue.key in keys]
            case _:
                return error("graphql error")
        if "includeArchived: true" not in query:
            found = [each for each in found if each.state[0] == "triage" and not each.deleted]
        first = int(size[1]) if (size := re.search(r"first: (\d+)", query)) else 50
        nodes = [self._node(issue, query) for issue in found[:first] if self.visible]
        return _data(issues={"nodes": nodes})

    async def _create(self, request, sent, query):
        if sent.keys() - _INPUT:
            return error("graphql error")
        labels = [self.labels[int(id)] for id in sent.get("labelIds", [])]
        if not (
            _UUID_4.fullmatch(sent["id"])
            and sent["teamId"] == TEAM_ID
            and 0 < units(sent["title"]) <= 255
            and all(team in (None, TEAM_ID) for _, team in labels)
        ):
            return error("invalid input", status=200)

        def make():
            if any(issue.id == sent["id"] for issue in self.stored):
                return error("invalid input", "conflict on insert of Issue", status=200)
            body, names = sent.get("description", ""), [name for name, _ in labels]
            issue = self.store(
                sent["title"], text=shown(body), body=body, labels=names, id=sent["id"]
            )
            return _data(issueCreate={"issue": self._node(issue, query)})

        return await self.create(request, make)

    def _node(self, issue, query):
        node = {
            "identifier": issue.key,
            "url": f"https://linear.app/{self.workspace}/issue/{issue.key}/a-title",
            "trashed": issue.deleted or None,
            "state": {"type": issue.state[0], "name": issue.state[1]},
        }
        return {name: value for name, value in node.items() if name in query}


def error(kind, message="Failed", *, status=400, code="INPUT_ERROR", headers=None):
    errors = [{"message": f"{message}, {OWN_WORDS}", "extensions": {"type": kind, "code": code}}]
    return web.json_response({"data": None, "errors": errors}, status=status, headers=headers)


def _data(**fields):
    return web.json_response({"data": fields})
