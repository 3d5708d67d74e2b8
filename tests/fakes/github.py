"""One repository on a GitHub Enterprise Server: the REST and GraphQL calls that read it."""

import itertools
import re
import time
from datetime import UTC, datetime

from aiohttp import web

from tests.fakes.loopback import LoopbackServer

TOKEN = "github-test-token"
REPOSITORY = "acme/widgets"
MOST_NODES = 500_000


class FakeGitHub(LoopbackServer):
    """Posts are kept as GraphQL spells them. A login that ends in `[bot]` is a bot's."""

    def __init__(self):
        self.private = False
        self.issues, self.discussions, self.nodes = [], [], {}
        self.names, self.associations = {}, {}
        """By login."""
        self.clock, self.tick = 1_700_000_000, 60
        self.requests, self.violations = [], []
        self.refusals = []
        """The status and headers that the next requests get."""
        self.quota = {False: 60, True: 5000}
        """The requests left this hour, without a token and with one."""
        self.last_page = 100
        self.link_origin = ""
        self.may_read_discussions = True
        self._numbers = itertools.count(1)

    @property
    def location(self):
        return f"{self.url}/{REPOSITORY}"

    @property
    def now(self):
        return datetime.fromtimestamp(self.clock, UTC)

    def open_issue(self, login, title, body, **rest_fields):
        self.issues.append(self._topic("issues", login, title, body) | {"rest": rest_fields})
        return self.issues[-1]

    def open_discussion(self, login, title, body, **fields):
        discussion = self._topic("discussions", login, title, body)
        discussion |= {"stateReason": None} | fields
        self.discussions.append(discussion)
        return discussion

    def comment(self, topic, login, body, *, below=None, **fields):
        """`below` is the discussion's comment that it replies to."""
        comment = self._post(login, body)
        comment |= {"isAnswer": False, "isMinimized": False, "replies": []} | fields
        (below["replies"] if below else topic["comments"]).append(comment)
        topic["updatedAt"] = comment["createdAt"]
        return comment

    def _topic(self, kind, login, title, body):
        topic, number = self._post(login, body), next(self._numbers)
        url = f"{self.location}/{kind}/{number}"
        topic |= {"number": number, "title": title, "url": url, "comments": []}
        return topic

    def _post(self, login, body):
        self.clock += self.tick
        at, kind = f"{self.now:%Y-%m-%dT%H:%M:%SZ}", "Bot" if "[bot]" in str(login) else "User"
        post = {
            "id": f"node{len(self.nodes)}",
            "body": body,
            "createdAt": at,
            "updatedAt": at,
            "authorAssociation": self.associations.get(login, "NONE"),
            "author": login and {"__typename": kind, "login": login, "name": self.names.get(login)},
        }
        self.nodes[post["id"]] = post
        return post

    def add_routes(self, app):
        app.middlewares.append(self._guard)
        base = f"/api/v3/repos/{REPOSITORY}"
        app.router.add_get(base, self._repository)
        app.router.add_get(base + "/issues", self._list_issues)
        app.router.add_get(base + "/issues/comments", self._list_comments)
        app.router.add_get(base + r"/issues/{number:\d+}/comments", self._list_comments)
        app.router.add_post("/api/graphql", self._graphql)

    @web.middleware
    async def _guard(self, request, handler):
        self.requests.append(request.path.rpartition(REPOSITORY)[2])
        login = request.headers.get("Authorization")
        if self.refusals:
            status, headers = self.refusals.pop(0)
            return web.Response(status=status, headers=headers)
        if login != f"Bearer {TOKEN}" and (login or request.path == "/api/graphql"):
            raise web.HTTPUnauthorized
        if not self.quota[bool(login)]:
            reset = str(int(time.time()) + 1800)
            limits = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}
            raise web.HTTPForbidden(headers=limits)
        self.quota[bool(login)] -= 1
        if self.private and not login:
            raise web.HTTPNotFound
        return await handler(request)

    async def _repository(self, _):
        details = {"private": self.private, "has_discussions": bool(self.discussions)}
        return web.json_response(details)

    async def _list_issues(self, request):
        issues = [
            _as_rest(issue)
            | {"number": issue["number"], "title": issue["title"], "html_url": issue["url"]}
            | {"comments": len(issue["comments"]), "state": "open", "state_reason": None}
            | issue["rest"]
            for issue in self.issues
        ]
        state = request.query.get("state", "open")
        return self._page(request, [issue for issue in issues if state in ("all", issue["state"])])

    async def _list_comments(self, request):
        comments = [
            _as_rest(comment)
            | {"issue_url": f"{self.url}/api/v3/repos/{REPOSITORY}/issues/{number}"}
            for issue in self.issues
            if request.match_info.get("number") in (None, number := str(issue["number"]))
            for comment in issue["comments"]
        ]
        return self._page(request, comments)

    def _page(self, request, items):
        query = request.query
        items = [item for item in items if item["updated_at"] > query.get("since", "")]
        if sort := query.get("sort"):
            items.sort(key=lambda item: item[f"{sort}_at"], reverse=query.get("direction") != "asc")
        size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        if number > self.last_page:
            raise web.HTTPUnprocessableEntity
        following = f"{self.link_origin or self.url}{request.rel_url.update_query(page=number + 1)}"
        links = {"Link": f'<{following}>; rel="next"'} if number * size < len(items) else {}
        return web.json_response(items[(number - 1) * size : number * size], headers=links)

    async def _graphql(self, request):
        """Tells the queries apart by name, and gives every field."""
        sent = await request.json()
        query, given = sent["query"], sent["variables"]
        sizes = {name: int(size) for name, size in re.findall(r"(\w+)\(first: (\d+)", query)}
        nodes = sum(itertools.accumulate(sizes.values(), int.__mul__))
        if max([*sizes.values(), len(given.get("ids", ()))]) > 100 or nodes > MOST_NODES:
            self.violations.append("a query asks for too many nodes")
            return web.json_response({"errors": [{"type": "EXCESSIVE_PAGINATION"}]})
        operation, after = re.match(r"query (\w+)", query)[1], given.get("after")
        if operation == "Minimized":
            data = {"nodes": [self.nodes.get(id_) for id_ in given["ids"]]}
        elif not self.may_read_discussions:
            return web.json_response({"data": None, "errors": [{"type": "FORBIDDEN"}]})
        elif operation == "Discussions":
            latest = sorted(self.discussions, key=lambda each: each["updatedAt"], reverse=True)
            data = {"repository": _paged({"discussions": latest}, sizes, after)}
        else:
            data = {"node": _paged(self.nodes[given["id"]], sizes, after)}
        return web.json_response({"data": data})


def _paged(node, sizes, after=None):
    """Turns the node's lists into connections."""
    shown = dict(node)
    for name in sizes.keys() & node.keys():
        end = (start := int(after or 0)) + sizes[name]
        inner = {other: size for other, size in sizes.items() if other != name}
        shown[name] = {
            "pageInfo": {"hasNextPage": end < len(node[name]), "endCursor": str(end)},
            "nodes": [_paged(each, inner) for each in node[name][start:end]],
        }
    return shown


def _as_rest(post):
    author = post["author"]
    return {
        "node_id": post["id"],
        "body": post["body"],
        "created_at": post["createdAt"],
        "updated_at": post["updatedAt"],
        "author_association": post["authorAssociation"],
        "user": author and {"login": author["login"], "type": author["__typename"]},
    }
