"""One visit to a site: its robots.txt and lists of pages, then every address that is known."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from protego import Protego
from yarl import URL

from knowledge.errors import SourceUnavailable, Unreadable
from knowledge.index.chunking import CHUNKER_VERSION
from knowledge.readers.dispatch import read_web_page
from knowledge.readers.limits import MAX_FILE_BYTES, MB
from knowledge.sources.copy import CopiedSource
from knowledge.sources.crawler import content
from knowledge.sources.crawler.section import section_of
from knowledge.sources.crawler.site import Section, Site
from knowledge.sources.http import ROBOT, Host, Reply, RequestFailed
from knowledge.sources.kinds import Progress

MAX_DEPTH = 100
MAX_BYTES = 1024 * MB
MAX_SECONDS = 15 * 60
MAX_LISTS = 100
CHECKS_A_ROUND = 10
"""A site may have so many times `max_pages` addresses, and its checks take them in turn."""
MAX_REDIRECTS = 5
AT_ONCE = 4
FAILURES_IN_A_ROW = 12
LONGEST_PAUSE = 30
REMEMBERED_SECONDS = 30 * 86400
"""For how long an address without a page is tried again, since a 404 may be a slip."""
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Address:
    """What is known of a URL. With no file, target or reason, there is no page there."""

    depth: int = 0
    """Links followed from the start page or a sitemap."""
    alive: float = 0
    """When it last had a page, or a link to it was seen."""
    checked: float = 0
    etag: str = ""
    modified: str = ""
    file: str = ""
    fingerprint: str = ""
    title: str = ""
    canonical: str = ""
    notice: list[str] | None = None
    """If it says that it is not of the current version, the addresses to which it points."""
    moved_to: str = ""
    has_moved_for_good: bool = False
    left_out: str = ""
    failure: str = ""
    reader: int = 0
    """The version that trimmed its file. What that one cut away, a later one may want."""


class Crawl:
    def __init__(
        self,
        site: Site,
        login: Mapping[str, str],
        known: Mapping[str, Address],
        copy: CopiedSource,
        max_pages: int,
        progress: Progress,
    ) -> None:
        self.site = site
        self._login = login
        self._copy = copy
        self._max_pages = max(max_pages, 2)  # The start may be spelled in two ways.
        self._progress = progress
        self.began = time.time()
        self.start = str(site.on_host(site.start))
        fresh = self.began - REMEMBERED_SECONDS
        self.addresses = {
            url: a for url, a in known.items() if (a.file or a.alive > fresh) and site.holds(url)
        }
        for url in (self.start, str(site.inside(site.top) or self.start)):
            self.addresses.setdefault(url, Address(alive=self.began))
        # Those that a limit cut off last time come first.
        self._waiting = deque(sorted(self.addresses, key=lambda url: self.addresses[url].checked))
        self._robots = Protego.parse("")
        self._failures = 0
        self.limit = ""
        """The one that ended the visit early."""

    async def run(self, host: Host) -> None:
        """Visits the site. Raises `SourceUnavailable`."""
        try:
            async with asyncio.timeout(MAX_SECONDS):
                await self._read_robots(host)
                await self._read_lists(host)
                await self._visit_all(host)
        except TimeoutError:
            self.limit = f"{MAX_SECONDS // 60} minutes"

    async def section_around(self, host: Host, url: str) -> Section | None:
        """Finds the part of the site that a visited page's menu belongs to."""
        asked, address = URL(url, encoded=True), self.addresses.get(url, Address())
        if not (address.file or address.failure):
            return None
        try:
            reply = await host.ask(asked, partial(content.size_limit, asked.path), self._login)
            reader = partial(section_of, str(self.site.top), reply.headers.get("Content-Type", ""))
            return await asyncio.to_thread(read_web_page, reader, reply.body, url)
        except (RequestFailed, Unreadable):
            return None

    async def _read_robots(self, host: Host) -> None:
        top = self.site.top
        try:
            reply = await self._robots_file(host)
        except RequestFailed as failure:
            raise SourceUnavailable(f"{top} can't be reached: {failure}.") from None
        if reply and reply.status >= 500:  # By RFC 9309, that forbids everything for now.
            raise SourceUnavailable(f"{top} can't be reached: HTTP {reply.status} for robots.txt.")
        self._robots = Protego.parse(reply.body.decode("utf-8-sig", "replace") if reply else "")
        host.pause = min(self._robots.crawl_delay(ROBOT) or 0, LONGEST_PAUSE)

    async def _robots_file(self, host: Host) -> Reply | None:
        """By RFC 9309 it counts wherever its redirects lead, and whatever its content type."""
        url = self.site.top.with_path("/robots.txt")
        for _ in range(MAX_REDIRECTS + 1):
            own = self.site.on_host(url)
            reply = await host.ask(own or url, lambda _: MAX_FILE_BYTES, self._login if own else {})
            if reply.status not in _REDIRECTS:
                return reply
            url = _target(url, reply)
        return None

    async def _read_lists(self, host: Host) -> None:
        top = self.site.top
        usual = [f"{at}{name}" for name in ("sitemap.xml", "llms.txt") for at in (top.path, "/")]
        lists = list(dict.fromkeys(str(top.with_path(path)) for path in usual))
        lists += [url for url in self._robots.sitemaps if url not in lists]
        for number, listed in enumerate(lists):
            if number == MAX_LISTS:
                break
            with suppress(RequestFailed, ValueError):
                if reply := await self._list_file(host, top.join(URL(listed))):
                    pages, further = content.listed_in(reply.body)
                    further = [str(URL(listed).join(URL(url))) for url in further[:MAX_LISTS]]
                    lists += [url for url in further if url not in lists]
                    for page in pages:
                        self._found(self.site.link(listed, page), 0)

    async def _list_file(self, host: Host, wanted: URL) -> Reply | None:
        """A sitemap or an `llms.txt`. It may lie at the top of the host, above the site."""
        for _ in range(MAX_REDIRECTS):
            url = self.site.on_host(wanted)
            if not url or not self._robots.can_fetch(str(url), ROBOT):
                break
            reply = await host.ask(
                url, lambda kind: MAX_FILE_BYTES * (kind != "text/html"), self._login
            )
            if reply.status not in _REDIRECTS:
                return reply
            wanted = _target(url, reply)
            if not wanted.name.endswith((".txt", ".xml", ".gz")):
                break
        return None

    async def _visit_all(self, host: Host) -> None:
        running: set[asyncio.Task[None]] = set()
        visits_left = self._max_pages
        try:
            while (self._waiting and visits_left) or running:
                if host.downloaded > MAX_BYTES:
                    self.limit = f"{MAX_BYTES // MB:,} MB"
                    return
                while self._waiting and visits_left and len(running) < AT_ONCE:
                    visits_left -= 1
                    running.add(asyncio.create_task(self._visit(host, self._waiting.popleft())))
                done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*done)
                total = len(self.addresses)
                self._progress(total - len(self._waiting) - len(running), total)
            if self._waiting:
                self.limit = f"{self._max_pages:,} pages"
        finally:
            for task in running:
                task.cancel()

    def _found(self, url: str, depth: int) -> None:
        if known := self.addresses.get(url):
            if known.alive < self.began or depth < known.depth:
                self.addresses[url] = replace(
                    known, alive=self.began, depth=min(depth, known.depth)
                )
        elif url and len(self.addresses) < self._max_pages * CHECKS_A_ROUND:
            self.addresses[url] = Address(depth, self.began)
            self._waiting.append(url)

    async def _visit(self, host: Host, url: str) -> None:
        old = self.addresses[url]
        try:
            new = await self._check(host, url, old)
            self._failures = 0
        except RequestFailed as failure:
            new = replace(old, failure=str(failure))
            self._failures += not new.failure.startswith("too large")
            if self._failures >= FAILURES_IN_A_ROW:
                raise SourceUnavailable(f"{self.site.top} stopped answering: {failure}.") from None
        now = self.addresses[url]
        alive = self.began if new.file else now.alive
        self.addresses[url] = replace(new, depth=now.depth, alive=alive, checked=self.began)

    async def _check(self, host: Host, url: str, old: Address) -> Address:
        if old.depth > MAX_DEPTH:
            return Address(left_out=f"it is more than {MAX_DEPTH} links from the start")
        if not self._robots.can_fetch(url, ROBOT):
            return Address(left_out="robots.txt forbids it")
        asked = URL(url, encoded=True)
        conditions = {"If-None-Match": old.etag, "If-Modified-Since": old.modified}
        # A header may have been what left a page out, and it can go while the page stays the same.
        is_whole = self._copy.holds(old.file) and old.reader == CHUNKER_VERSION
        headers = {name: value for name, value in conditions.items() if value and is_whole}
        reply = await host.ask(
            asked, partial(content.size_limit, asked.path), {**self._login, **headers}
        )
        if reply.status == 304 and headers:
            is_barred = content.forbids_indexing(reply)
            return Address(left_out=content.NO_INDEX) if is_barred else replace(old, failure="")
        if reply.status in (401, 403):
            return Address(left_out=f"it asks for a login, or refuses us: HTTP {reply.status}")
        if reply.status in (404, 410):
            return Address()
        if reply.status in _REDIRECTS:
            return self._moved(old, _target(asked, reply), for_good=reply.status in (301, 308))
        if reply.status != 200:
            return replace(old, failure=f"HTTP {reply.status}")
        suffix = content.suffix_of(asked.path, reply.content_type)
        return await self._read(url, old, reply, suffix) if suffix else Address()

    def _moved(self, old: Address, target: URL, *, for_good: bool = False) -> Address:
        if inside := self.site.inside(target):
            self._found(str(inside), old.depth + 1)
            return Address(moved_to=str(inside), has_moved_for_good=for_good)
        reason = f"it leads to {target.with_query(None).with_fragment(None)}, outside the site"
        return Address(left_out=reason)  # Also if only for now: that is how a login begins.

    async def _read(self, url: str, old: Address, reply: Reply, suffix: str) -> Address:
        page = await asyncio.to_thread(content.content_of, url, reply, suffix)
        if page.moved_to:
            return self._moved(old, URL(page.moved_to))
        links = filter(None, dict.fromkeys(self.site.links(page.base, page.links)))
        wanted = [link for link in links if link in self.addresses or content.may_be_page(link)]
        for link in wanted:
            self._found(link, old.depth + 1)
        # If a link found no room, a 304 must not hide it from the next check.
        is_done = all(link in self.addresses for link in wanted)
        if page.failure:
            return replace(old, failure=page.failure)
        return Address(
            etag=reply.headers.get("ETag", "") if is_done else "",
            modified=_last_modified(reply) if is_done else "",
            file=self._copy.keep(page.text, suffix) if page.text else "",
            fingerprint=page.fingerprint,
            title=page.title,
            canonical=page.canonical and self.site.link(url, page.canonical),
            notice=page.notice and list(self.site.links(page.base, page.notice)),
            left_out=page.left_out,
            reader=CHUNKER_VERSION,
        )


def _target(url: URL, reply: Reply) -> URL:
    try:
        return url.join(URL(reply.headers.get("Location", "")))
    except ValueError:
        raise RequestFailed("it redirects to no valid address") from None


def _last_modified(reply: Reply) -> str:
    """Dates count whole seconds, so that of a page saved just now could hide its next edit."""
    modified = reply.headers.get("Last-Modified", "")
    return "" if modified == reply.headers.get("Date") else modified
