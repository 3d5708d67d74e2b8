"""Calls GitHub's REST and GraphQL APIs for one repository, within their rate limits."""

import json
import math
import re
import time
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from yarl import URL

from knowledge.errors import SignInNeeded, SourceUnavailable
from knowledge.http_clients import retry_after
from knowledge.readers.limits import MAX_FILE_BYTES
from knowledge.sources.http import LONGEST_WAIT, Host, Reply, RequestFailed

Json = dict[str, Any]

PAGE_SIZE = 100
MOST_PAGES = 2000
"""Of one list."""
REPOSITORY = re.compile(r"/([\w.-]+)/([\w.-]+?)(?:\.git)?(?:/issues|/discussions)?/?")
NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')
_MAY_READ = "check that its token may read the repository's issues and discussions"


class GitHubApi:
    def __init__(self, host: Host, location: str, token: str, api_url: str) -> None:
        self._host = host
        self._address = address = URL(location)
        self._login = {"Authorization": f"Bearer {token}"} if token else {}
        if not (named := REPOSITORY.fullmatch(address.path)):
            raise self.unavailable("write its location as https://github.com/OWNER/REPO")
        self.owner, self.name = named.groups()
        root = URL(api_url.rstrip("/")) if api_url else api_of(address)
        self._rest = root / "repos" / self.owner / self.name
        self._graphql = (root.parent if root.name == "v3" else root) / "graphql"

    @property
    def has_token(self) -> bool:
        return bool(self._login)

    async def repository(self) -> Json:
        reply = await self._ask(self._rest)
        if reply.status in (401, 404) and not self._login:
            raise SignInNeeded(
                f"The repository {self._address.with_query(None)} is private or doesn't exist. "
                "Correct the source's location, or give it a token."
            )
        return dict(self._read(reply))

    async def every(self, path: str) -> AsyncIterator[Json]:
        """Yields the items of a list below the repository."""
        url: URL | None = (self._rest / path).with_query(per_page=PAGE_SIZE)
        for _ in range(MOST_PAGES):
            if url is None:
                return
            page, url = await self._page(url)
            for item in page:
                yield item
        raise self._too_many(path)

    async def changed(self, path: str, since: datetime | None, **query: str) -> AsyncIterator[Json]:
        """Yields the items of a list that were updated since then, some more than once.

        Each page begins at the time where the last ended. Numbered pages end early in a large
        repository, and skip an item whenever another is updated meanwhile.
        """
        query |= {"sort": "updated", "direction": "asc", "per_page": str(PAGE_SIZE)}
        first = (self._rest / path).with_query(query)
        url = _since(first, since) if since else first
        for _ in range(MOST_PAGES):
            page, following = await self._page(url)
            for item in page:
                yield item
            if not (page and following):
                return
            reached = datetime.fromisoformat(page[-1]["updated_at"]) - timedelta(seconds=1)
            if since and reached <= since:
                url = following  # A whole page was updated in one second.
            else:
                url, since = _since(first, reached), reached
        raise self._too_many(path)

    async def query(self, query: str, **variables: object) -> Json:
        """Runs a GraphQL query. What was deleted meanwhile is null."""
        body = self._read(await self._ask(self._graphql, {"query": query, "variables": variables}))
        for error in body.get("errors") or ():
            # Only its type, since a message may quote the request.
            kind = re.sub(r"\W", "", str(error.get("type", "an_error")))[:40]
            if kind.startswith("RATE_LIMIT"):
                raise self.unavailable("its token has used up this hour's requests")
            if kind != "NOT_FOUND":
                raise self.unavailable(f"GraphQL answered {kind}; {_MAY_READ}")
        return dict(body["data"])

    def unavailable(self, cause: str) -> SourceUnavailable:
        named = self._address.with_query(None)
        return SourceUnavailable(f"The repository {named} can't be read: {cause}.")

    def _too_many(self, path: str) -> SourceUnavailable:
        return self.unavailable(f"it has over {MOST_PAGES * PAGE_SIZE:,} items in {path}")

    async def _page(self, url: URL) -> tuple[list[Json], URL | None]:
        """Returns a page, and the address of the next one."""
        reply = await self._ask(url)
        page, link = list(self._read(reply)), NEXT_PAGE.search(reply.headers.get("Link", ""))
        # Only the link's query, as it may name another host than the one that the token is for.
        return page, url.with_query(URL(link[1]).query) if link else None

    async def _ask(self, url: URL, post: Mapping[str, object] | None = None) -> Reply:
        headers = {"Accept": "application/vnd.github+json", **self._login}
        try:
            return await self._host.ask(url, lambda _: MAX_FILE_BYTES, headers, post, self._wait)
        except RequestFailed as failure:
            raise self.unavailable(str(failure)) from None

    def _wait(self, reply: Reply, attempt: int) -> float | None:
        """Returns the seconds before a request is repeated, or None if the reply stands."""
        if reply.status in (502, 503, 504):
            return retry_after(reply.headers.get("Retry-After"), default=2.0**attempt)
        if reply.status not in (403, 429):
            return None
        if told := reply.headers.get("Retry-After"):
            return retry_after(told, default=60)
        if reply.headers.get("X-RateLimit-Remaining") != "0":
            return 60 if reply.status == 429 else None
        wait = max(float(reply.headers["X-RateLimit-Reset"]) - time.time(), 0) + 1
        if wait > LONGEST_WAIT:
            remedy = "" if self._login else "; give the source a token, which raises the limit"
            minutes = math.ceil(wait / 60)
            raise self.unavailable(f"GitHub allows no more requests for {minutes} minutes{remedy}")
        return wait

    def _read(self, reply: Reply) -> Any:
        if reply.status == 200:
            return json.loads(reply.body)
        remedy = ""
        if 300 <= reply.status < 400:
            remedy = "; it has moved, so give its new address"
        elif reply.status == 401 and self._login:
            remedy = "; its token is wrong or has expired"
        elif reply.status in (401, 403, 404):
            remedy = f"; {_MAY_READ}" if self._login else "; give the source a token"
        raise self.unavailable(f"HTTP {reply.status}{remedy}")


def api_of(address: URL) -> URL:
    host = (address.host or "").removeprefix("www.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return URL.build(scheme="https", host=f"api.{host}")
    return address.origin() / "api" / "v3"  # GitHub Enterprise Server.


def _since(url: URL, since: datetime) -> URL:
    return url.update_query(since=f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}")
