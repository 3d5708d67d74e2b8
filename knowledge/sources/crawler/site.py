"""Which addresses belong to a site, and the path of each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from yarl import URL

from knowledge.text.addresses import plain_address

HOME = "index.html"
"""The path of the page at the site's own address."""
LONGEST_ADDRESS = 2000

_FILE = re.compile(r".*\.(?:html?|php|aspx?|jsp|pdf|txt|xml|md)", re.IGNORECASE)
_TRACKING = re.compile(r"utm_\w+|gclid|fbclid|msclkid|_ga|_gl")


@dataclass(frozen=True)
class Section:
    """A part of a host, around a site's start."""

    folder: str
    """Percent-encoded, with both slashes."""
    pages: tuple[str, ...] = ()
    """If that folder is the whole of the host, the only addresses in it that belong."""


class Site:
    def __init__(self, address: str, section: Section | None = None) -> None:
        self.start = URL(address).with_fragment(None)
        folder = self.start.raw_path
        folder = folder.rpartition("/")[0] if _FILE.fullmatch(folder) else folder.rstrip("/")
        self._own_top = self.start.with_path(f"{folder}/", encoded=True)
        self.top = self.start.with_path(section.folder, encoded=True) if section else self._own_top
        self._only = frozenset(map(plain_address, section.pages if section else ()))
        self._joined = lru_cache(maxsize=50_000)(self._join)

    def on_host(self, url: URL) -> URL | None:
        """Returns the address to ask for, never less secure than the site's; None if off-host."""
        start = self.start
        if url.scheme not in ("http", "https") or url.host != start.host:
            return None
        if url.port != start.port and not (url.is_default_port() and start.is_default_port()):
            return None
        scheme = url.scheme if url.port != start.port and url.scheme == "https" else start.scheme
        if url.query_string and any(map(_TRACKING.fullmatch, url.query)):
            url = url.with_query([p for p in url.query.items() if not _TRACKING.fullmatch(p[0])])
        origin = start.origin().with_scheme(scheme)
        origin = origin.with_port(None) if start.is_default_port() else origin
        return URL(f"{origin}{url.raw_path_qs}", encoded=True)

    def inside(self, url: URL) -> URL | None:
        """Returns the address to ask for, or None unless it lies below the site's own."""
        if not (own := self.on_host(url)) or len(str(own)) > LONGEST_ADDRESS:
            return None
        if self._only and plain_address(str(own)) not in self._only and not self._is_own(own):
            return None
        # A server may take an encoded slash or dot for a way up.
        climbs = ".." in re.split(r"[/\\;]", unquote(own.raw_path))
        return own if f"{own.path}/".startswith(self.top.path) and not climbs else None

    def holds(self, url: str) -> bool:
        return bool(self.inside(URL(url, encoded=True)))

    def path(self, url: str) -> str:
        return _path_below(self.top, url)

    def ruled_by(self, url: str) -> set[str]:
        """Returns the paths that a private rule may name it by: also without its query, and also as
        it would be without a section."""
        tops = {self.top, self._own_top} if self._is_own(URL(url, encoded=True)) else {self.top}
        return {_path_below(top, each) for top in tops for each in (url, url.partition("?")[0])}

    def _is_own(self, url: URL) -> bool:
        return f"{url.path}/".startswith(self._own_top.path)

    def link(self, page: str, href: str) -> str:
        """Returns where a link leads; empty if that is outside the site."""
        return next(self.links(page, [href]))

    def links(self, page: str, hrefs: Iterable[str]) -> Iterator[str]:
        # Menus repeat on every page. Counted from the folder that they reach, they are alike.
        parts = page.partition("?")[0].split("/")
        folders = ["/".join(parts[:end]) + "/" for end in range(max(len(parts) - 1, 3), 2, -1)]
        for written in hrefs:
            climbs, href = _split_climb(written)
            base = page if climbs is None else folders[min(climbs, len(folders) - 1)]
            yield self._joined(base, href)

    def _join(self, base: str, href: str) -> str:
        try:
            return str(self.inside(URL(base, encoded=True).join(URL(href))) or "")
        except ValueError:
            return ""


def _path_below(top: URL, url: str) -> str:
    parsed = URL(url, encoded=True)
    below = parsed.path[len(top.path) :].lstrip("/") or HOME
    path = f"{below}?{parsed.query_string}" if parsed.query_string else below
    return "".join(filter(str.isprintable, path))


@lru_cache(maxsize=10_000)
def _split_climb(written: str) -> tuple[int | None, str]:
    """How many folders up a link starts, and its rest. None if it starts at the page itself."""
    href = written.strip().partition("#")[0]
    if not href or href[0] == "?":
        return None, href
    if href.startswith(("/", "http://", "https://")):
        return LONGEST_ADDRESS, href
    rest = re.sub(r"^(?:\.\./)+", "", href)
    return (len(href) - len(rest)) // 3, f"./{rest}" if rest != href else rest
