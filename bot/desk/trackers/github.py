"""Files and watches issues in a GitHub repository."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from bot.desk.chat.platform import Refused
from bot.desk.trackers import text
from bot.desk.trackers.calls import Api, Json, address_in, expects_json
from bot.desk.trackers.tracker import Issue, IssueState, NewIssue, TrackerConfig
from knowledge.sources.github_api import NEXT_PAGE, REPOSITORY, api_of

MOST_PAGES = 20
_CLOCK_SKEW = timedelta(minutes=10)
_KEY = re.compile(r"(?:([\w.-]+/[\w.-]+)#|#)?([1-9][0-9]{0,9})")
_ISSUE_PATH = re.compile(r"/([\w.-]+/[\w.-]+)/issues/([1-9][0-9]{0,9})/?")
_STATES: dict[str, IssueState] = {"completed": "done", "not_planned": "not_planned"}
_REMEDIES = {
    401: "The token is wrong or has expired. Give the tracker a new one.",
    403: "Let the token read and write the repository's issues, and see that it isn't archived.",
    404: "The token can't see the repository. Correct the location, or give the token access.",
    410: "The repository has issues turned off. Turn them on in its settings.",
    422: "It doesn't accept the issue. Check bug_label and request_label.",
}


class Client:
    title = "GitHub"
    settle_seconds = 30.0

    def __init__(self, config: TrackerConfig) -> None:
        address = address_in(config.location)
        named = REPOSITORY.fullmatch(address.path)
        if not (named and address.host and address.scheme == "https"):
            raise ValueError("has a location that is not https://github.com/OWNER/REPO")
        self._host = address.host.removeprefix("www.")
        self._repository = "/".join(named.groups())
        self._issues = f"repos/{self._repository}/issues"
        self._labels = {
            "bug": config.bug_label or "bug",
            "request": config.request_label or "enhancement",
        }
        root, headers = api_of(address), {"Authorization": f"Bearer {config.token}"}
        headers["Accept"] = "application/vnd.github+json"
        if root.name != "v3":  # An Enterprise Server refuses a version newer than itself.
            headers["X-GitHub-Api-Version"] = "2026-03-10"
        self._api = Api(self.title, config.api_url or str(root), headers, _REMEDIES)

    @expects_json
    async def create(self, new: NewIssue) -> Issue:
        fields = {
            "title": text.title(new.title),
            "body": f"{text.markdown(new.body)}\n\n{_marker(new.id)}",
            "labels": [self._labels[new.kind]],
        }
        return self._issue((await self._api.call(self._issues, fields)).body)

    @expects_json
    async def find(self, id: str, since: datetime) -> Issue | None:
        """Goes through the list of issues, which doesn't lag as search does."""
        query: Mapping[str, str]
        query = {"state": "all", "sort": "created", "direction": "desc", "per_page": "100"}
        found = None
        for _ in range(MOST_PAGES):
            page = await self._api.call(self._issues, query=query)
            for item in page.body[:]:  # A slice raises if the answer isn't a list.
                if "pull_request" not in item and _marker(id) in (item.get("body") or ""):
                    found = self._issue(item)  # The oldest wins, as anyone can copy a marker.
            link = NEXT_PAGE.search(page.headers.get("Link", ""))
            if not link or _created(page.body[-1]) < since - _CLOCK_SKEW:
                return found
            query = address_in(link[1]).query
        if found:
            return found
        raise Refused(
            "GitHub has too many newer issues to tell whether this one was filed. "
            "Look for it in the repository."
        )

    @expects_json
    async def read(self, keys: Sequence[str]) -> dict[str, Issue]:
        # One at a time, as GitHub's secondary rate limits ask.
        issues = {key: await self._read(key) for key in keys}
        if any(issue.state == "gone" for issue in issues.values()):
            await self._require_access()
        return issues

    def key_in(self, typed: str) -> str:
        address, named = address_in(typed), _KEY.fullmatch(typed.strip())
        if (address.host or "").removeprefix("www.") == self._host:
            named = _ISSUE_PATH.fullmatch(address.path)
        return f"#{named[2]}" if named and self._is_ours(named[1]) else ""

    @expects_json
    async def check(self) -> str:
        repository = (await self._api.call(f"repos/{self._repository}")).body
        if repository["archived"]:
            raise Refused(f"{self._repository} is archived. Unarchive it, or name another.")
        if not repository["has_issues"]:
            raise Refused(_REMEDIES[410])
        await self._require_access()
        seen = "private" if repository["private"] else "public, so anyone can read what is filed"
        found = f"The token reads the issues of {self._repository}, which is {seen}."
        if not repository.get("permissions", {}).get("push", True):
            found += " GitHub will drop the labels, as the token's account may not push."
        return f"{found} GitHub doesn't tell whether the token may write issues."

    async def _read(self, key: str) -> Issue:
        if named := _KEY.fullmatch(key):
            path = f"repos/{named[1] or self._repository}/issues/{named[2]}"
            reply = await self._api.call(path, allow=(403, 404, 410))
            if reply.status == 200 and "pull_request" not in reply.body:
                return self._issue(reply.body)
        return Issue(key, "", "gone")

    async def _require_access(self) -> None:
        """Raises if the token can't read issues here, which makes each of them look deleted."""
        await self._api.call(self._issues, query={"per_page": 1})

    def _issue(self, item: Json) -> Issue:
        repository = "/".join(address_in(item["html_url"]).parts[1:3])
        key = f"{'' if self._is_ours(repository) else repository}#{item['number']}"
        closed_as = _STATES.get(item.get("state_reason", ""), "closed")
        return Issue(key, item["html_url"], "open" if item["state"] == "open" else closed_as)

    def _is_ours(self, repository: str | None) -> bool:
        return not repository or repository.lower() == self._repository.lower()


def _marker(id: str) -> str:
    return f"<!-- deskhand:{id} -->"


def _created(item: Json) -> datetime:
    return datetime.fromisoformat(item["created_at"])
