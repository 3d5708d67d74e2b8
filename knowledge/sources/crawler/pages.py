"""The pages that a site's addresses come to: each once, and none that another has replaced."""

import re
from collections import defaultdict
from collections.abc import Mapping

from knowledge.index.editions import CURRENT, are_versions, edition_of, version_rank
from knowledge.sources.copy import Copied
from knowledge.sources.crawler.crawl import MAX_REDIRECTS, Address
from knowledge.sources.crawler.site import Site
from knowledge.text.addresses import name_of, plain_address

Addresses = Mapping[str, Address]

_VERSION_IN_TITLE = re.compile(r"\([^()]*\)|\bv?\d[\w.-]*|\W")


def redirects(url: str, addresses: Addresses) -> list[str]:
    """Returns the address, and those that it leads on to."""
    way = [url]
    while len(way) <= MAX_REDIRECTS and (target := addresses.get(way[-1], Address()).moved_to):
        way.append(target)
    return way


def reached(url: str, addresses: Addresses) -> Address:
    """Returns what a browser would show there."""
    address = addresses.get(redirects(url, addresses)[-1], Address())
    return Address(failure="it redirects in a circle") if address.moved_to else address


def pages_of(site: Site, addresses: Addresses) -> dict[str, Copied]:
    pages = {
        site.path(url): Copied(url, left_out=address.left_out, failure=address.failure)
        for url, address in addresses.items()
        if not address.file and (address.left_out or address.failure)
    }
    groups = same_pages(addresses)
    replaced = _replaced(site, groups, addresses)
    for url, *others in groups:
        path, address = site.path(url), addresses[url]
        if current := replaced.get(url):
            reason = f"it says that it is not the current version, which is {site.path(current)}"
            pages[path] = Copied(url, left_out=reason)
            continue
        original = [address.canonical] if _original_of(address, addresses) else []
        paths = {each for other in (url, *others, *original) for each in site.ruled_by(other)}
        pages[path] = Copied(url, address.file, "", address.failure, sorted(paths - {path}))
        for other in others:
            if addresses[other].canonical and addresses[other].fingerprint != address.fingerprint:
                pages[site.path(other)] = Copied(other, left_out=f"its canonical link names {path}")
    return pages


def same_pages(addresses: Addresses) -> list[list[str]]:
    """Returns each page's addresses, the one to cite first."""
    found = {url: address for url, address in addresses.items() if address.file}
    web_pages = {plain_address(url): a for url, a in found.items() if a.file.endswith(".html")}
    groups: dict[str, list[str]] = defaultdict(list)
    for url, address in found.items():
        original = _original_of(address, addresses) or address
        if address.file.endswith(".md"):  # llms.txt lists a Markdown twin of each page.
            original = web_pages.get(plain_address(url), address)
        elif _may_differ(url, address.canonical):
            original = address
        groups[original.fingerprint].append(url)
    canonical = {address.canonical for address in found.values()}

    def plainness(url: str) -> tuple[object, ...]:
        return (url not in canonical, "?" in url, len(url.rstrip("/")), -len(url), url)

    def standing(url: str) -> tuple[object, ...]:
        """Ranks the addresses of one text, the latest version's highest: an old path would lose."""
        version = version_rank(edition_of(url, "en").version)
        return (not found[url].file.endswith(".md"), found[url].notice is None, version)

    return [
        sorted(sorted(urls, key=plainness), key=standing, reverse=True) for urls in groups.values()
    ]


def _original_of(address: Address, addresses: Addresses) -> Address | None:
    """The page that its canonical link names. Some sites name their home page on every page."""
    original = addresses.get(address.canonical)
    return original if original and original.file and original.title == address.title else None


def _may_differ(url: str, canonical: str) -> bool:
    """Sites also name the first page of several as canonical, or the current version."""
    rest = plain_address(url).removeprefix(plain_address(canonical.partition("?")[0]))
    goes_on = rest not in ("", plain_address(url))
    return goes_on or _supersedes(canonical, url) or _supersedes(url, canonical)


def _supersedes(path: str, other: str) -> bool:
    """Whether a search shows it in place of the other, by their paths alone."""
    one, two = edition_of(path, "en"), edition_of(other, "en")
    is_twin = one.twin == two.twin and are_versions([one.version, two.version])
    return is_twin and version_rank(one.version) > version_rank(two.version)


def _replaced(site: Site, groups: list[list[str]], addresses: Addresses) -> dict[str, str]:
    """Pages that say they are old or unreleased though their paths don't, with the current ones."""

    def title(url: str) -> str:
        return _VERSION_IN_TITLE.sub("", addresses[url].title.casefold())

    def subject(url: str) -> tuple[str, str]:
        return edition_of(site.path(url), "en").twin, title(url)

    def is_like(url: str, other: str) -> bool:
        """Whether they share a title or name. A notice may link to just a first page."""
        return title(url) == title(other) or name_of(url) == name_of(other)

    urls = [group[0] for group in groups]
    current = {
        url
        for url in urls
        if addresses[url].notice is None or edition_of(site.path(url), "en").version in CURRENT
    }
    twins = defaultdict(list)
    for url in sorted(current):
        twins[subject(url)].append(url)
    cited = {url: group[0] for group in groups for url in group}
    replaced = {}
    for url in (url for url in urls if url not in current):
        linked = (cited.get(redirects(to, addresses)[-1], "") for to in addresses[url].notice or ())
        same = [to for to in linked if to in current and is_like(url, to)] + twins[subject(url)]
        if same and not any(_supersedes(site.path(other), site.path(url)) for other in same):
            replaced[url] = same[0]
    return replaced
