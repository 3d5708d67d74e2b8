"""Files and watches issues of a Linear team."""

import re
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.trackers import text
from bot.desk.trackers.calls import Api, Json, address_in, expects_json
from bot.desk.trackers.tracker import Issue, IssueState, NewIssue, TrackerConfig

_TEAM_PATH = re.compile(r"/([\w-]+)/team/([A-Za-z0-9]+)(?:/.*)?")
_KEY = re.compile(r"([A-Za-z0-9]{1,10})-([1-9][0-9]{0,9})")
_STATES: dict[str, IssueState] = {
    **dict.fromkeys(("triage", "backlog", "unstarted", "started"), "open"),
    "completed": "done",
    "canceled": "not_planned",
}
_BAD_KEY = "The API key is wrong or was revoked. Give the tracker a new token."
_NO_RIGHT = "Let the API key read and create the team's issues."
_REMEDIES = {
    "authentication error": _BAD_KEY,
    "forbidden": _NO_RIGHT,
    "feature not accessible": "The workspace's plan doesn't allow it. Check the plan.",
    "usage limit exceeded": "The workspace is at its plan's limit. Archive issues, or upgrade.",
    "invalid input": "It doesn't accept the issue. Check the team's settings and the labels.",
    "graphql error": "Its API has changed. Upgrade Deskhand.",
}
"""By an error's type. Any other type may pass."""

_FIELDS = "identifier url trashed state { type name }"
_TEAM = """query Team($key: String!, $labels: IssueLabelFilter!) {
  organization { urlKey }
  teams(filter: { key: { eq: $key } }, first: 1) { nodes { id } }
  issueLabels(filter: $labels, first: 250) { nodes { id name isGroup team { id } } }
}"""
_ISSUES = f"""query Issues($filter: IssueFilter!) {{
  issues(filter: $filter, first: 100, includeArchived: true) {{ nodes {{ {_FIELDS} }} }}
}}"""
_ISSUE = f"query Issue($id: String!) {{ issue(id: $id) {{ {_FIELDS} }} }}"
_CREATE = f"""mutation Create($input: IssueCreateInput!) {{
  issueCreate(input: $input) {{ issue {{ {_FIELDS} }} }}
}}"""


class Client:
    title = "Linear"
    settle_seconds = 0.0
    """Linear takes an id once, so a second `create` is harmless."""

    def __init__(self, config: TrackerConfig) -> None:
        address = address_in(config.location)
        named = _TEAM_PATH.fullmatch(address.path)
        if not (named and address.host == "linear.app" and address.scheme == "https"):
            raise ValueError("has a location that is not https://linear.app/WORKSPACE/team/KEY")
        self._workspace, self._key = named[1].lower(), named[2].upper()
        self._labels = {
            "bug": config.bug_label or "Bug",
            "request": config.request_label or "Feature",
        }
        root, login = config.api_url or "https://api.linear.app", {"Authorization": config.token}
        self._api = Api(self.title, root, login, {401: _BAD_KEY, 403: _NO_RIGHT})

    @expects_json
    async def create(self, new: NewIssue) -> Issue:
        team, labels = await self._team()
        label = labels.get(self._labels[new.kind].lower())
        fields = {
            "id": str(UUID(new.id)),
            "teamId": team,
            "title": text.title(new.title),
            "description": text.markdown(new.body),
            "labelIds": [label] if label else [],
        }
        try:
            return _issue((await self._ask(_CREATE, input=fields))["issueCreate"]["issue"])
        except Refused:
            # Only its wording tells a taken id from other invalid input.
            if made := await self._with_id(new.id):
                return made
            raise

    @expects_json
    async def find(self, id: str, since: datetime) -> Issue | None:
        await self._team()  # A key without access would find nothing.
        return await self._with_id(id)

    @expects_json
    async def read(self, keys: Sequence[str]) -> dict[str, Issue]:
        await self._team()  # With another workspace's key, issues would be gone, or not ours.
        named = filter(None, map(_KEY.fullmatch, keys))
        numbers = [int(key[2]) for key in named if key[1] == self._key]
        wanted = {"team": {"key": {"eq": self._key}}, "number": {"in": numbers}}
        ours = {issue.key: issue for issue in await self._matching(wanted)}
        return {key: ours.get(key) or await self._elsewhere(key) for key in keys}

    def key_in(self, typed: str) -> str:
        address, key = address_in(typed), typed.strip()
        path = address.path.lower().removeprefix(f"/{self._workspace}/issue/")
        if address.host == "linear.app":
            key = path.partition("/")[0]
        return key.upper() if _KEY.fullmatch(key) else ""

    @expects_json
    async def check(self) -> str:
        _, labels = await self._team()
        found = f"The API key reads the team {self._key} of {self._workspace}."
        for name in self._labels.values():
            if name.lower() not in labels:
                found += f" It has no label {name}, so those issues get none."
        return f"{found} Linear doesn't tell whether the key may create issues."

    async def _team(self) -> tuple[str, dict[str, str]]:
        """Returns the team's id, and the ids of our labels by their names in lower case."""
        names = [{"name": {"eqIgnoreCase": name}} for name in self._labels.values()]
        data = await self._ask(_TEAM, key=self._key, labels={"or": names})
        if data["organization"]["urlKey"].lower() != self._workspace:
            raise Refused(f"The Linear API key isn't for {self._workspace}. Make one there.")
        if not (teams := data["teams"]["nodes"]):
            raise Refused(
                f"The Linear API key sees no team {self._key}. "
                "Correct the location, or give the key access to the team."
            )
        return teams[0]["id"], {
            label["name"].lower(): label["id"]
            for label in data["issueLabels"]["nodes"]
            if label["team"] in (None, teams[0]) and not label["isGroup"]
        }

    async def _with_id(self, id: str) -> Issue | None:
        return next(iter(await self._matching({"id": {"eq": str(UUID(id))}})), None)

    async def _matching(self, wanted: Json) -> list[Issue]:
        return list(map(_issue, (await self._ask(_ISSUES, filter=wanted))["issues"]["nodes"]))

    async def _elsewhere(self, key: str) -> Issue:
        """Looks up one issue. Unlike a filter, this knows the key that it had before a move."""
        node = (await self._ask(_ISSUE, id=key))["issue"]
        return _issue(node) if node else Issue(key, "", "gone")

    async def _ask(self, query: str, **variables: object) -> Json:
        request = {"query": query, "variables": variables}
        reply = await self._api.call("graphql", request, allow=(400,))
        if not reply.body.get("errors"):
            return dict(reply.body["data"])
        error = reply.body["errors"][0]
        details = error.get("extensions", {})
        if details.get("code") == "RATELIMITED":
            raise self._api.rate_limited(reply)
        missing = error["message"].lower().startswith("entity not found")
        if query == _ISSUE and (missing or details.get("type") == "forbidden"):
            return {"issue": None}
        if remedy := _REMEDIES.get(details.get("type")):
            raise Refused(f"Linear refused the call. {remedy}")
        raise Unreachable("Linear reported an error. If this lasts, see its status page.")


def _issue(node: Json) -> Issue:
    state = _STATES.get(node["state"]["type"], "closed")
    # Before duplicates had a type, theirs was a canceled status of that name.
    if state == "not_planned" and node["state"]["name"].lower() == "duplicate":
        state = "closed"
    return Issue(node["identifier"], node["url"], "gone" if node["trashed"] else state)
