"""Asks one host politely: under our own name, within limits, and more slowly when told to."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

import aiohttp
from yarl import URL

from knowledge.errors import SourceUnavailable
from knowledge.http_clients import open_session, retry_after
from knowledge.readers.limits import MB

ROBOT = "Deskhand"
USER_AGENT = f"{ROBOT}/1.0 (a support bot that reads its company's docs)"
SILENT_SECONDS = 20
REQUEST_SECONDS = 120
TRIES = 5
LONGEST_WAIT = 120


class RequestFailed(Exception):
    """A request got no usable reply. The message is the cause, in lower case."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    content_type: str
    body: bytes


def wait_if_told(reply: Reply, attempt: int) -> float | None:
    """Returns the seconds before a request is repeated, or None if the reply stands."""
    told = reply.headers.get("Retry-After")
    is_told = reply.status == 429 or (reply.status == 503 and told)
    return retry_after(told, default=2.0**attempt) if is_told else None


class Host:
    """Sends requests to one host. It follows no redirect, so that no login goes astray."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self._not_before = 0.0
        self.pause = 0.0
        """Between two requests."""
        self.downloaded = 0

    async def ask(
        self,
        url: URL,
        limit_of: Callable[[str], int],
        headers: Mapping[str, str],
        post: Mapping[str, object] | None = None,
        wait_after: Callable[[Reply, int], float | None] = wait_if_told,
    ) -> Reply:
        """Sends a GET, or a POST of `post` as JSON. `limit_of` gives the most bytes for a content
        type; with 0, the body is not read."""
        for attempt in range(TRIES):
            while (wait := self._not_before - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(wait)
            self._not_before = time.monotonic() + self.pause
            request = self._session.request(
                "POST" if post else "GET", url, headers=headers, json=post, allow_redirects=False
            )
            reply = await self._reply_to(request, limit_of)
            if (pause := wait_after(reply, attempt)) is None:
                return reply
            if pause > LONGEST_WAIT:
                raise SourceUnavailable(f"{url.host} asks us to wait {pause:,.0f} seconds.")
            if attempt < TRIES - 1:
                self._not_before = max(self._not_before, time.monotonic() + pause)
        cause = "no reply in time" if reply.status in (502, 504) else "too many requests"
        raise RequestFailed(f"{cause} (HTTP {reply.status})")

    async def _reply_to(
        self,
        request: AbstractAsyncContextManager[aiohttp.ClientResponse],
        limit_of: Callable[[str], int],
    ) -> Reply:
        try:
            async with request as response:
                body = bytearray()
                limit = limit_of(response.content_type) if response.status in (200, 201) else 0
                while limit and (part := await response.content.read(MB)):
                    body += part
                    self.downloaded += len(part)
                    if len(body) > limit:
                        raise RequestFailed(f"too large: it is over {limit // MB} MB")
                return Reply(response.status, response.headers, response.content_type, bytes(body))
        except TimeoutError:
            raise RequestFailed("no reply in time") from None
        except aiohttp.ClientSSLError:
            raise RequestFailed("its certificate is not trusted") from None
        except aiohttp.ClientConnectorError:
            raise RequestFailed("no connection") from None
        except aiohttp.ClientError as error:
            raise RequestFailed(f"a broken reply ({type(error).__name__})") from None


def talk_to(stop: threading.Event, work: Callable[[Host], Coroutine[Any, Any, None]]) -> None:
    """Blocks until the work is done or `stop` is set."""

    async def run() -> None:
        async with open_session(
            aiohttp.ClientTimeout(REQUEST_SECONDS, SILENT_SECONDS, SILENT_SECONDS),
            headers={"User-Agent": USER_AGENT},
            max_field_size=2**16,  # A content security policy often passes the usual 8 KB.
        ) as session:
            await work(Host(session))

    run_until_stopped(stop, run)


def run_until_stopped(stop: threading.Event, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Runs work in an event loop of its own. Raises `SourceUnavailable` once `stop` is set."""

    async def watch() -> None:
        task = asyncio.create_task(work())
        while not (await asyncio.wait([task], timeout=0.2))[0]:
            if stop.is_set():
                raise SourceUnavailable("The fetch was stopped.")  # The loop cancels the task.
        task.result()

    asyncio.run(watch())
