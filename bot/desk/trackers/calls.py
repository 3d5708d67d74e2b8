"""Makes a JSON call to a tracker, and turns what goes wrong into `Refused` or `Unreachable`."""

import json
import time
from collections.abc import Callable, Collection, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import aiohttp
from yarl import URL

from bot.desk.chat.platform import Refused, Unreachable
from bot.desk.trackers.tracker import CALL_SECONDS
from knowledge.http_clients import open_session, retry_after

Json = dict[str, Any]
_P = ParamSpec("_P")
_T = TypeVar("_T")

MOST_BYTES = 16 * 2**20
"""Room for a hundred issues with long descriptions."""
_MOST_REDIRECTS = 3
_LONGEST_PAUSE = 3600
_UNEXPECTED = "The tracker's answer isn't what its API documents. Check its location and api_url."


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Any
    """None if it isn't JSON."""


class Api:
    """One service's API. `remedies` holds a sentence for each status by which it refuses."""

    def __init__(
        self, title: str, root: str, headers: dict[str, str], remedies: Mapping[int, str]
    ) -> None:
        self._title, self._remedies = title, remedies
        self._root = address_in(root.rstrip("/"))
        self._headers = {"Accept": "application/json", "User-Agent": "deskhand", **headers}
        if self._root.scheme not in ("http", "https") or not self._root.host:
            raise ValueError("has an api_url that is not an http or https address")
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ValueError("has a line break or another stray character in its token")

    async def call(
        self,
        path: str,
        post: Json | None = None,
        *,
        query: Mapping[str, str | int] | None = None,
        allow: Collection[int] = (),
    ) -> Reply:
        """Gets the path, or posts to it. Raises unless the status is a success or in `allow`."""
        try:
            reply = await self._follow((self._root / path).with_query(query), post)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(
                f"{self._title} gave no answer ({type(error).__name__}). "
                "If this lasts, check the network and the tracker's address."
            ) from None
        status = reply.status
        said = f"{self._title} answered HTTP {status}."
        if status == 429 or (status == 403 and _is_rate_limit(reply)):
            raise self.rate_limited(reply)
        if status >= 500 or status == 408:
            pause = retry_after(reply.headers.get("Retry-After"), longest=_LONGEST_PAUSE)
            raise Unreachable(f"{said} If this lasts, see its status page.", pause)
        if status >= 300 and status not in allow:
            remedy = self._remedies.get(status, "Check the tracker's location and api_url.")
            raise Refused(f"{said} {remedy}")
        return reply

    def rate_limited(self, reply: Reply) -> Unreachable:
        told = reply.headers.get("Retry-After")
        pause = retry_after(told, default=_until_reset(reply.headers), longest=_LONGEST_PAUSE)
        return Unreachable(f"{self._title}'s rate limit is reached. Wait {pause:.0f} s.", pause)

    async def _follow(self, url: URL, post: Json | None) -> Reply:
        """Follows redirects within the API's origin, since no other may see the token."""
        # The other redirects would turn a POST into a GET.
        method, redirects = ("POST", (307, 308)) if post else ("GET", (301, 302, 307, 308))
        async with open_session(aiohttp.ClientTimeout(CALL_SECONDS), headers=self._headers) as http:
            for _ in range(_MOST_REDIRECTS + 1):
                async with http.request(method, url, json=post, allow_redirects=False) as response:
                    reply = Reply(response.status, response.headers, await self._read(response))
                url = url.join(address_in(reply.headers.get("Location", "")))
                if reply.status not in redirects or url.origin() != self._root.origin():
                    break
        return reply

    async def _read(self, response: aiohttp.ClientResponse) -> Any:
        content = bytearray()
        async for piece in response.content.iter_any():
            content += piece
            if len(content) > MOST_BYTES:
                raise Unreachable(f"{self._title}'s answer is too large. Check its api_url.")
        with suppress(ValueError, RecursionError):
            return json.loads(content)
        return None


def expects_json(
    method: Callable[_P, Coroutine[Any, Any, _T]],
) -> Callable[_P, Coroutine[Any, Any, _T]]:
    """Makes a method raise `Unreachable` for an answer of another shape, such as a proxy's page."""

    @wraps(method)
    async def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return await method(*args, **kwargs)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Unreachable(_UNEXPECTED) from None  # The error may quote the answer.

    return guarded


def address_in(text: str) -> URL:
    """Parses an address. One that can't be parsed is empty."""
    with suppress(ValueError):
        return URL(text.strip())
    return URL()


def _is_rate_limit(reply: Reply) -> bool:
    """Tells GitHub's rate limits from its other 403s. A secondary one may have no header."""
    used_up = reply.headers.get("X-RateLimit-Remaining") == "0"
    return used_up or "Retry-After" in reply.headers or "rate limit" in str(reply.body).lower()


def _until_reset(headers: Mapping[str, str]) -> float:
    """Returns the seconds until the quotas that are used up start afresh; a minute if unknown."""
    resets = []
    for quota in ("", "Requests-", "Endpoint-Requests-", "Complexity-"):
        if headers.get(f"X-RateLimit-{quota}Remaining") == "0":
            told = headers.get(f"X-RateLimit-{quota}Reset", "")
            with suppress(ValueError):
                # GitHub gives seconds, Linear milliseconds, and Jira a date.
                at = float(told) if told.isdigit() else datetime.fromisoformat(told).timestamp()
                resets.append(at / 1000 if quota else at)
    return min(max(max(resets) - time.time(), 1), _LONGEST_PAUSE) if resets else 60
