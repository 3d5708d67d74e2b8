"""Files and watches issues in a project of Jira Cloud."""

import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime

from bot.desk.chat.markup import inline
from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.trackers import text
from bot.desk.trackers.calls import Api, Json, address_in, expects_json
from bot.desk.trackers.tracker import Issue, IssueState, NewIssue, TrackerConfig

_MOST_PAGES = 10
_PROJECT_PATH = re.compile(r"(?:/browse|.*?/projects)/([A-Za-z][A-Za-z0-9_]*)(?:/.*)?")
_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,30}-[1-9][0-9]{0,9}")
_STATE_FIELDS = ["status", "resolution"]
_FILLED = {"project", "issuetype", "summary", "description", "reporter"}
"""Jira fills the last itself."""
_FINISHED = {*"done closed resolved fixed released complete completed shipped deployed".split()}
_DECLINED = {"wont do", "wont fix", "declined", "rejected", "canceled", "cancelled", "not planned"}
_REMEDIES = {
    400: "Check that the account may create issues in the project, with `deskhand doctor`.",
    401: "The email or the API token is wrong, or the token has expired. Correct them.",
    403: "Give the account the permissions Browse projects and Create issues.",
    404: "The account can't see the project. Correct the location, or give it access.",
}


class Client:
    title = "Jira"
    settle_seconds = 30.0

    def __init__(self, config: TrackerConfig) -> None:
        address = address_in(config.location)
        named, self._host = _PROJECT_PATH.fullmatch(address.path), address.host or ""
        if not (named and self._host.endswith(".atlassian.net") and address.scheme == "https"):
            raise ValueError("has a location that is not https://SITE.atlassian.net/browse/KEY")
        if not config.email:
            raise ValueError("has no email, which Jira needs to know whose token it is")
        self._project = named[1].upper()
        self._types = {
            "bug": [config.bug_label] if config.bug_label else ["Bug", "Task"],
            "request": [config.request_label] if config.request_label else ["Story", "Task"],
        }
        login = b64encode(f"{config.email}:{config.token}".encode()).decode()
        # Or the names of types and statuses come in the account's language.
        english = {"Accept-Language": "en", "X-Force-Accept-Language": "true"}
        root = (config.api_url or f"https://{self._host}").rstrip("/") + "/rest/api/3"
        self._api = Api(self.title, root, {"Authorization": f"Basic {login}", **english}, _REMEDIES)

    @expects_json
    async def create(self, new: NewIssue) -> Issue:
        await self._require_access()
        issue_type = await self._type_for(new.kind)
        marker = {"type": "text", "text": f"Reference: {_marker(new.id)}"}
        content = [*text.document_nodes(new.body), {"type": "paragraph", "content": [marker]}]
        fields = {
            "project": {"key": self._project},
            "issuetype": {"id": issue_type["id"]},
            "summary": text.title(new.title),
            "description": {"type": "doc", "version": 1, "content": content},
        }
        try:
            made = await self._api.call("issue", {"fields": fields})
        except Refused:
            await self._require_fields(issue_type["id"], new.kind)  # It can name the cause.
            raise
        return self._issue(made.body["key"], "open")

    @expects_json
    async def find(self, id: str, since: datetime) -> Issue | None:
        """Searches, then fetches the keys that search may not know yet. Fetching doesn't lag."""
        await self._require_access()
        marker, fields = _marker(id), [*_STATE_FIELDS, "description"]
        newest = await self._search(f'project = "{self._project}" ORDER BY key DESC', ["status"])
        # In any project, as it may have moved; the oldest, as a clone has the marker too.
        items = await self._search(f'description ~ "{marker}" ORDER BY created ASC', fields)
        # Issues don't reach the index in order, so the window starts below the newest.
        start = max(int(newest[0]["key"].rpartition("-")[2]) - 49, 1) if newest else 1
        for page in range(_MOST_PAGES):
            numbers = range(start + 100 * page, start + 100 * (page + 1))
            window = await self._fetch([f"{self._project}-{each}" for each in numbers], fields)
            for item in items + window:
                if marker in str(item["fields"].get("description")):
                    return self._issue(item["key"], _state(item["fields"]))
            if page and not window:
                return None
        raise Unreachable("Jira's search is too far behind to tell what was filed. Try later.")

    @expects_json
    async def read(self, keys: Sequence[str]) -> dict[str, Issue]:
        await self._require_access()
        items = {item["key"]: item for item in await self._fetch(keys, _STATE_FIELDS)}
        issues = {}
        for key in keys:
            # A moved issue comes under its new key, with no word of which key was its old one.
            found = [items[key]] if key in items else await self._fetch([key], _STATE_FIELDS)
            known = [self._issue(item["key"], _state(item["fields"])) for item in found]
            issues[key] = known[0] if known else Issue(key, "", "gone")
        return issues

    def key_in(self, typed: str) -> str:
        address, key = address_in(typed), typed.strip()
        if address.host == self._host:
            key = address.query.get("selectedIssue") or address.path.rstrip("/").rpartition("/")[2]
        return key.upper() if _KEY.fullmatch(key) else ""

    @expects_json
    async def check(self) -> str:
        await self._require_access()
        uses = []
        for kind in self._types:
            issue_type = await self._type_for(kind)
            await self._require_fields(issue_type["id"], kind)
            uses.append(f"{kind}s as {issue_type['name']}")
        return f"The account can file in {self._project}: {' and '.join(uses)}."

    async def _require_access(self) -> None:
        """Raises for a bad token or a hidden project, for which other calls just find nothing."""
        await self._api.call("myself")
        await self._api.call(f"project/{self._project}")

    async def _type_for(self, kind: str) -> Json:
        types = await self._create_meta("", "issueTypes")
        by_name = {each["name"].lower(): each for each in types if not each["subtask"]}
        for name in self._types[kind]:
            if name.lower() in by_name:
                return by_name[name.lower()] | {"name": name}
        raise Refused(
            f"The account can create no {' or '.join(self._types[kind])} in {self._project}. Give "
            f"it the permission Create issues, or set {kind}_label to a type's English name."
        )

    async def _require_fields(self, type_id: str, kind: str) -> None:
        fields = {each["fieldId"]: each for each in await self._create_meta(type_id, "fields")}
        if "description" not in fields:
            raise Refused(f"Jira's issue type for {kind}s has no description. Add that field.")
        if missing := [
            inline(field["name"], 60)
            for id, field in fields.items()
            if field["required"] and not field.get("hasDefaultValue") and id not in _FILLED
        ]:
            raise Refused(
                f"Jira requires fields that Deskhand doesn't fill: {', '.join(missing[:10])}. "
                f"Make them optional, give them defaults, or set {kind}_label to another type."
            )

    async def _create_meta(self, type_id: str, name: str) -> list[Json]:
        """Lists the types that the account may create or, given one, its fields."""
        path = f"issue/createmeta/{self._project}/issuetypes/{type_id}".rstrip("/")
        items: list[Json] = []
        for _ in range(_MOST_PAGES):
            page = (await self._api.call(path, query={"startAt": len(items)})).body
            items += page[name]
            if len(items) >= page["total"]:
                break
        return items

    async def _search(self, jql: str, fields: list[str]) -> list[Json]:
        request = {"jql": jql, "fields": fields, "maxResults": 1}
        return list((await self._api.call("search/jql", request)).body["issues"])

    async def _fetch(self, keys: Sequence[str], fields: list[str]) -> list[Json]:
        if not keys:
            return []
        request = {"issueIdsOrKeys": list(keys), "fields": fields}
        found = (await self._api.call("issue/bulkfetch", request)).body
        if found.get("issueErrors"):  # Never for issues that don't exist.
            raise Unreachable("Jira couldn't read some issues. If this lasts, see its status page.")
        return list(found["issues"])

    def _issue(self, key: str, state: IssueState) -> Issue:
        return Issue(key, f"https://{self._host}/browse/{key}", state)


def _marker(id: str) -> str:
    return f"deskhand{id}"  # One word, since search splits at punctuation.


def _state(fields: Json) -> IssueState:
    if fields["status"]["statusCategory"]["key"] != "done":
        return "open"
    # Both count: a team-managed project resolves as Done even in a column named "Won't Do".
    both = fields["status"]["name"], (fields.get("resolution") or {}).get("name", "")
    names = {re.sub("['’]", "", name).strip().lower() for name in both}
    if names <= _FINISHED:
        return "done"
    return "not_planned" if names & _DECLINED and "duplicate" not in names else "closed"
