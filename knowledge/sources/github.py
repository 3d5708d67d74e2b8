"""The issues and discussions of a GitHub repository, as threads."""

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from knowledge.config import SourceConfig
from knowledge.sources.github_api import MOST_PAGES, PAGE_SIZE, GitHubApi, Json
from knowledge.sources.http import Host, talk_to
from knowledge.sources.kinds import Fetch
from knowledge.threads import ANYWHERE, Solved, Thread, ThreadPost

log = logging.getLogger(__name__)

LOCATION = "address"
_STAFF = ("OWNER", "MEMBER", "COLLABORATOR")
_DELETED_USER = "ghost"
_MOST_LISTS = 40
"""Of single issues' comments in one fetch, within the 60 requests that need no token."""
_CODE_OR_HIDDEN = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]*`)|<!--.*?(?:-->|\Z)", re.DOTALL)

_SAID = "id body createdAt authorAssociation author { __typename login ... on User { name } }"
_MORE = "pageInfo { hasNextPage endCursor }"
_REPLIES = f"{_MORE} nodes {{ {_SAID} isAnswer isMinimized }}"
_COMMENTS = f"{_MORE} nodes {{ {_SAID} isAnswer isMinimized replies(first: 20) {{ {_REPLIES} }} }}"
# Small pages, since a query costs points for every list of replies that it might return.
DISCUSSIONS = f"""query Discussions($owner: String!, $name: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    discussions(first: 25, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
      {_MORE}
      nodes {{
        {_SAID} number title url updatedAt stateReason
        comments(first: 20) {{ {_COMMENTS} }}
      }}
    }}
  }}
}}"""
MORE = {
    "comments": f"""query Comments($id: ID!, $after: String) {{ node(id: $id) {{
      ... on Discussion {{ comments(first: 100, after: $after) {{ {_COMMENTS} }} }} }} }}""",
    "replies": f"""query Replies($id: ID!, $after: String) {{ node(id: $id) {{
      ... on DiscussionComment {{ replies(first: 100, after: $after) {{ {_REPLIES} }} }} }} }}""",
}
MINIMIZED = """query Minimized($ids: [ID!]!) {
  nodes(ids: $ids) { ... on IssueComment { id isMinimized } }
}"""


@dataclass(frozen=True)
class Options:
    token: str = field(default="", repr=False)
    issues: bool = True
    discussions: bool = True
    api_url: str = ""
    """Empty for the one that belongs to the location's host."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "token", self.token.strip())
        if not re.fullmatch(r"[!-~]*", self.token):
            raise ValueError("has a token with a space or another stray character in it")
        if self.api_url and not re.fullmatch(r"https?://[^\s@?#/]+[^\s?#]*", self.api_url):
            raise ValueError("has an api_url that is no address like https://api.github.com")
        if not (self.issues or self.discussions):
            raise ValueError("has neither issues nor discussions: turn one on")


@dataclass(frozen=True)
class _Said:
    """A person's post, with the role that they have unless they asked."""

    post: ThreadPost
    name: str = ""


@dataclass(frozen=True)
class _Topic:
    """An issue or a discussion, without its comments."""

    path: str
    title: str
    url: str
    first: _Said
    is_resolved: bool

    def thread(self, comments: Iterable[_Said]) -> Thread:
        asker = self.first.post.author
        said = [self.first, *sorted((c for c in comments if c.post.text), key=lambda c: c.post.at)]
        posts = [replace(s.post, role="asker") if s.post.author == asker else s.post for s in said]
        solved: Solved = "tagged" if self.is_resolved else ""
        return Thread(
            path=self.path,
            title=self.title,
            posts=tuple(posts),
            solved="accepted" if any(post.is_answer for post in posts) else solved,
            url=self.url,
            opens_in=ANYWHERE,
            people={n for s in said for n in (s.post.author, s.name)} - {"", _DELETED_USER},
            opened_by_staff=self.first.post.role == "staff",
        )


class GitHubHistory:
    def __init__(self, config: SourceConfig) -> None:
        self._location = config.location
        self._options = Options(**config.options)

    def fetch(
        self, call: Fetch, since: datetime | None, keep: Callable[[list[Thread]], None]
    ) -> None:
        talk_to(call.stop, partial(self._fetch, call, since, keep))

    async def _fetch(
        self, call: Fetch, since: datetime | None, keep: Callable[[list[Thread]], None], host: Host
    ) -> None:
        api = GitHubApi(host, self._location, self._options.token, self._options.api_url)
        count = 0
        async for batch in self._batches(api, since):
            await asyncio.to_thread(keep, batch)
            count += len(batch)
            call.progress(count, count)

    async def _batches(self, api: GitHubApi, since: datetime | None) -> AsyncIterator[list[Thread]]:
        try:
            repository = await api.repository()
            readers = [_issues] if self._options.issues else []
            if self._options.discussions and repository.get("has_discussions"):
                if api.has_token:
                    readers.append(_discussions)
                else:
                    log.warning(
                        "The discussions of %s/%s are left out, since GitHub needs a token for "
                        "them. Give the source a token, or discussions = false.",
                        api.owner,
                        api.name,
                    )
            for read in readers:
                async for batch in read(api, since):
                    is_private = repository["private"]
                    yield [replace(t, url="", opens_in="") if is_private else t for t in batch]
        except (LookupError, TypeError, ValueError, AttributeError):
            raise api.unavailable("its reply is not that of GitHub's API") from None


open_history = GitHubHistory


async def _issues(api: GitHubApi, since: datetime | None) -> AsyncIterator[list[Thread]]:
    topics, commented = dict[int, _Topic](), set[int]()
    async for issue in api.changed("issues", since, state="all"):
        if "pull_request" not in issue and (first := _from_rest(issue)):
            number, is_done = issue["number"], issue.get("state_reason") == "completed"
            path = f"issues/{number}"
            topics[number] = _Topic(path, issue["title"], issue["html_url"], first, is_done)
            commented |= {number} if issue["comments"] else set()
    comments = defaultdict[int, dict[str, _Said]](dict)
    # A changed issue needs its older comments too, which only its own list has.
    lists = [api.every(f"issues/{number}/comments") for number in commented]
    if commented and (since is None or len(commented) > _MOST_LISTS):
        lists = [api.changed("issues/comments", None)]
    for listed in lists:
        async for comment in listed:
            number = int(comment["issue_url"].rpartition("/")[2])
            if number in topics and (said := _from_rest(comment)):
                comments[number][said.post.id] = said
    numbers = list(topics)
    for start in range(0, len(numbers), PAGE_SIZE):
        batch = {number: comments.pop(number, {}) for number in numbers[start : start + PAGE_SIZE]}
        hidden = await _minimized(api, [id_ for said in batch.values() for id_ in said])
        yield [
            topics[number].thread(each for id_, each in said.items() if id_ not in hidden)
            for number, said in batch.items()
        ]


async def _minimized(api: GitHubApi, ids: list[str]) -> set[str]:
    """Only GraphQL tells which comments a moderator has hidden, and it needs a token."""
    hidden = set[str]()
    for start in range(0, len(ids) if api.has_token else 0, PAGE_SIZE):
        found = await api.query(MINIMIZED, ids=ids[start : start + PAGE_SIZE])
        hidden |= {node["id"] for node in found["nodes"] if node and node["isMinimized"]}
    return hidden


async def _discussions(api: GitHubApi, since: datetime | None) -> AsyncIterator[list[Thread]]:
    after = None
    for _ in range(MOST_PAGES):
        found = await api.query(DISCUSSIONS, owner=api.owner, name=api.name, after=after)
        page = found["repository"]["discussions"]
        listed = list(filter(None, page["nodes"]))
        fresh = [d for d in listed if not since or datetime.fromisoformat(d["updatedAt"]) >= since]
        yield [thread for each in fresh if (thread := await _discussion(api, each))]
        if len(fresh) < len(listed) or not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]
    raise api.unavailable("it has too many discussions; give the source discussions = false")


async def _discussion(api: GitHubApi, discussion: Json) -> Thread | None:
    reason = discussion["stateReason"]
    if reason == "OUTDATED" or not (first := _from_graphql(discussion)):
        return None
    comments = await _all_of(api, discussion, "comments")
    comments += [reply for each in comments for reply in await _all_of(api, each, "replies")]
    path = f"discussions/{discussion['number']}"
    topic = _Topic(path, discussion["title"], discussion["url"], first, reason == "RESOLVED")
    return topic.thread(filter(None, map(_from_graphql, comments)))


async def _all_of(api: GitHubApi, parent: Json, listed: str) -> list[Json]:
    """Returns a discussion's comments or a comment's replies, of which it has the first page."""
    page, found = parent[listed], list[Json]()
    for _ in range(MOST_PAGES):
        found += filter(None, page["nodes"])
        if not page["pageInfo"]["hasNextPage"]:
            break
        more = await api.query(MORE[listed], id=parent["id"], after=page["pageInfo"]["endCursor"])
        if not more["node"]:
            break
        page = more["node"][listed]
    return found


def _from_rest(item: Json) -> _Said | None:
    user = item["user"] or {}
    return _from_graphql(
        {
            "id": item["node_id"],
            "body": item.get("body"),
            "createdAt": item["created_at"],
            "authorAssociation": item.get("author_association"),
            "author": {"login": user.get("login"), "__typename": user.get("type")},
        }
    )


def _from_graphql(item: Json) -> _Said | None:
    """Gives None for a bot's post, or one that a moderator has hidden."""
    author = item["author"] or {}
    if author.get("__typename") == "Bot" or item.get("isMinimized"):
        return None
    # Readers don't see an HTML comment, such as the instructions of an issue template.
    text = _CODE_OR_HIDDEN.sub(r"\1", item["body"] or "").replace("\r\n", "\n").strip()
    post = ThreadPost(
        id=item["id"],
        author=author.get("login") or _DELETED_USER,
        role="staff" if item["authorAssociation"] in _STAFF else "member",
        text=text,
        at=datetime.fromisoformat(item["createdAt"]),
        is_answer=bool(item.get("isAnswer")),
    )
    return _Said(post, author.get("name") or "")
