"""Where a page is published."""

import posixpath
import re
from pathlib import PurePosixPath
from urllib.parse import quote, urlsplit

from knowledge.config import KnowledgeConfig
from knowledge.pages import lies_in_any
from knowledge.readers import READER_OF
from knowledge.readers.exports.notion import without_id
from knowledge.stores.manifest import Entry

INDEX_NAMES = ("index", "_index", "readme")
_URL_CHARACTERS = "%/:?#@!$&+,;=~"


class Links:
    """Gives a citation its link. A private page is not on its source's public site, so it has a
    link only if it has an address of its own."""

    def __init__(self, config: KnowledgeConfig) -> None:
        self._docs_url = config.docs_url
        self._private = config.private
        self._public_sites = tuple(
            source.url.rstrip("/") + "/"
            for source in config.sources
            if source.url and not self._is_private(source.name)
        )

    def to(self, entry: Entry, anchor: str) -> str | None:
        if not any(map(self._is_private, (entry.path, *entry.includes))):
            return page_url(self._docs_url, entry.route, anchor)
        own = "" if entry.route.startswith(self._public_sites) else entry.route
        return page_url("", own, anchor)

    def _is_private(self, path: str) -> bool:
        return lies_in_any(path, self._private)


def page_route(path: str, slug: str = "", url: str = "") -> str:
    """Returns a page's encoded address in the site. Only an author's own starts with a slash."""
    file = PurePosixPath(path)
    reader = READER_OF.get(file.suffix.lower())
    is_index = file.stem.lower() in INDEX_NAMES and reader in ("markdown", "rst", "html")
    folder = quote(posixpath.dirname(path))
    if url or slug.startswith("/") or _is_whole(slug):
        return quote(url or slug, safe=_URL_CHARACTERS)
    if slug:
        # In Hugo, the slug of an index page renames its folder.
        renames_folder = is_index and not slug.startswith(".")
        beside = posixpath.dirname(folder) if renames_folder else folder
        route = posixpath.normpath(f"/{beside}/".replace("//", "/") + quote(slug, safe="%/"))
        return route.lstrip("/") or "/"
    if is_index:
        return f"{folder}/"
    suffix = {"markdown": "", "rst": ".html"}.get(reader or "", file.suffix)
    return posixpath.join(folder, quote(file.stem + suffix))


def page_url(docs_url: str, route: str, anchor: str) -> str | None:
    if _is_whole(anchor):  # An article of an export has an address of its own.
        return quote(anchor, safe=_URL_CHARACTERS)
    if _is_whole(route):
        url = route
    elif docs_url and route:
        base = docs_url.rstrip("/")
        mount = urlsplit(base).path
        # `url: /help/refunds` under https://example.com/help counts from the site's root.
        if route.startswith(f"{mount}/"):
            route = route.removeprefix(mount)
        url = f"{base}/{route.lstrip('/')}"
    else:
        return None
    return f"{url.partition('#')[0]}#{quote(anchor, safe='=:/')}" if anchor else url


def title_from(path: str) -> str:
    file = PurePosixPath(path)
    name = file.parent.name if file.stem.lower() in INDEX_NAMES else ""
    words = re.sub(r"[-_\s]+", " ", without_id(name or file.stem)).strip() or file.name
    return words[0].upper() + words[1:]


def _is_whole(route: str) -> bool:
    return route.lower().startswith(("http://", "https://"))
