"""The pages of a website, below one address."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from knowledge.config import SourceConfig, check_header, may_hold_token
from knowledge.errors import DocsNotFound, SourceUnavailable
from knowledge.sources.copy import Contents, CopiedSource
from knowledge.sources.crawler.content import NEEDS_JAVASCRIPT
from knowledge.sources.crawler.crawl import Address, Crawl
from knowledge.sources.crawler.pages import Addresses, pages_of, reached, redirects, same_pages
from knowledge.sources.crawler.site import Section, Site
from knowledge.sources.http import Host, talk_to
from knowledge.sources.kinds import Fetch

LOCATION = "address"


@dataclass(frozen=True)
class Options:
    header: str = field(default="", repr=False)
    """`Name: value`, for a site behind a login."""
    max_pages: int = 5000

    def __post_init__(self) -> None:
        check_header(self.header)
        if self.max_pages < 1:
            raise ValueError("needs a max_pages of at least 1")

    def signs_in(self, location: str) -> bool:
        return bool(self.header) or may_hold_token(location)


class WebsiteSource(CopiedSource):
    def __init__(self, config: SourceConfig, folder: Path) -> None:
        super().__init__(folder)
        self._address = config.location
        self._options = Options(**config.options)
        # Only if no other source decides who may read the pages beside its own.
        self._may_widen = config.has_host_alone and not self._options.signs_in(self._address)

    def fetch(self, call: Fetch) -> None:
        talk_to(call.stop, partial(self._check, call))

    async def _check(self, call: Fetch, host: Host) -> None:
        before = {url: Address(**known) for url, known in self.contents().notes.items()}
        site = Site(self._address)
        crawl = await self._crawl(site, before, call, host)
        warning = advice = ""
        was_wider = self._may_widen and any(a.file and not site.holds(u) for u, a in before.items())
        if self._options.max_pages > 1 and (was_wider or _is_single_page(before, crawl)):
            start = redirects(crawl.start, crawl.addresses)[-1]
            section = await crawl.section_around(host, start)
            if section and self._may_widen:
                # Its links beyond the start's own folder are yet to be followed.
                unread = replace(crawl.addresses[start], etag="", modified="", checked=0)
                known = before | {start: unread}
                crawl = await self._crawl(Site(self._address, section), known, call, host)
            elif was_wider:
                _check_shows_pages(before, crawl)
                raise SourceUnavailable(f"{site.top} no longer shows the menu of its section.")
            advice = _advice(site, section, is_read=self._may_widen)
        _check_shows_pages(before, crawl)
        _check_shows_no_wall(before, crawl)
        if crawl.limit:
            warning = f"{crawl.site.top} was read only in part: a check ends after {crawl.limit}."
        after = _keeping_pages_behind_failures(before, crawl.addresses)
        notes = {url: vars(address) for url, address in after.items()}
        self.save(
            Contents(pages_of(crawl.site, after), notes, warning, advice=advice),
            spare=frozenset(address.file for address in after.values()),
        )

    async def _crawl(self, site: Site, known: Addresses, call: Fetch, host: Host) -> Crawl:
        name, _, value = self._options.header.partition(":")
        login = {name.strip(): value.strip()} if value else {}
        crawl = Crawl(site, login, known, self, self._options.max_pages, call.progress)
        await crawl.run(host)
        return crawl


open_source = WebsiteSource


def _is_single_page(before: Addresses, crawl: Crawl) -> bool:
    """Whether the start is all there is in a folder, and not just all that answers today."""
    site, after = crawl.site, crawl.addresses
    start = reached(crawl.start, after)
    pages = (
        [urls for urls in same_pages(known) if not known[urls[0]].file.endswith(".pdf")]
        for known in ({url: a for url, a in before.items() if site.holds(url)}, after)
    )
    return (
        site.top.path != "/"
        and not crawl.limit
        and bool(start.file or start.failure)
        and all(len(found) <= 1 for found in pages)
        and all(a == start or not (a.failure or a.left_out) for a in after.values())
    )


def _advice(site: Site, section: Section | None, *, is_read: bool) -> str:
    folder = section.folder if section else site.top.raw_path.rstrip("/").rpartition("/")[0] + "/"
    address = site.top.with_path(folder, encoded=True)
    done = ""
    if section and is_read:
        pages = "the pages in its menu" if section.pages else f"the pages below {address}"
        done = f", so {pages} were read too"
    return (
        f"{site.top} leads to a single page{done}. For all of them, use the address {address}; "
        "for that page alone, a source with max_pages = 1."
    )


def _check_shows_pages(before: Addresses, crawl: Crawl) -> None:
    site, after = crawl.site, crawl.addresses
    if not any(address.file and not address.failure for address in after.values()):
        start = reached(crawl.start, after)
        reason = start.failure or start.left_out
        if reason == NEEDS_JAVASCRIPT:
            raise SourceUnavailable(
                f"{site.top} needs JavaScript to show its text, and Deskhand runs none. "
                "Use the folder or repository that the site is built from."
            )
        if not reason and not before:
            raise DocsNotFound(f"There is no page at {site.start}. Check the address.")
        raise SourceUnavailable(f"{site.top} shows no pages: {reason or 'they are all gone'}.")


def _check_shows_no_wall(before: Addresses, crawl: Crawl) -> None:
    """A login or maintenance page need not look like one, but it stands where many others stood.
    So does a page that others were merged into, but they redirect for good, or not to the start."""
    after, start = crawl.addresses, reached(crawl.start, crawl.addresses).fingerprint
    checked = [url for url, a in after.items() if a.checked == crawl.began and url in before]
    pages = {before[url].fingerprint: url for url in checked if before[url].file}
    shown: Counter[str] = Counter()
    for was, url in pages.items():
        now, address = reached(url, after).fingerprint, after[url]
        is_merged = now and address.moved_to and (address.has_moved_for_good or now != start)
        shown[now] += now != was and not is_merged
    gone = shown.pop("", 0)
    alike = max(shown.values(), default=0)
    if alike > max(1, (len(pages) - gone) / 2):
        raise SourceUnavailable(
            f"{crawl.site.top} shows the same page at {alike:,} addresses, as a login page does."
        )


def _keeping_pages_behind_failures(before: Addresses, after: Addresses) -> Addresses:
    """A page that now redirects to one that fails is not gone."""
    return {
        url: replace(before[url], failure=failure)
        if url in before and before[url].file and (failure := reached(url, after).failure)
        else address
        for url, address in after.items()
    }
