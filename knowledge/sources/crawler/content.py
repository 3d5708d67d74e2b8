"""What a reply holds: a page to keep, and addresses to visit."""

import hashlib
import html as entities
import mimetypes
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from knowledge.errors import Unreadable
from knowledge.readers import prose
from knowledge.readers.article.version_notices import notice_links
from knowledge.readers.dispatch import read_web_page
from knowledge.readers.formats import html
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_FILE_BYTES, max_bytes
from knowledge.readers.tree import Element, as_html, parse, text_line
from knowledge.sources.http import ROBOT, Reply
from knowledge.text.addresses import whole

NEEDS_JAVASCRIPT = "it needs JavaScript to show its text"
NO_INDEX = "it is marked noindex"
_LOGIN_TEXT = 500
_PLACEHOLDER_TEXT = 120
_KEPT_AS = "utf-8-sig"
"""Its byte order mark overrules any charset that the text still declares."""

_SUFFIX_OF = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/markdown": ".md",
    "text/x-markdown": ".md",
}
_VAGUE_TYPES = ("text/plain", "application/octet-stream", "binary/octet-stream")
_NO_PAGE = re.compile(r"image/|audio/|video/|font/|text/(?:css|plain|csv)|.*(?:zip|x-tar)$")
_SITEMAP = re.compile(r"<(\w+:|)(urlset|sitemapindex)\b")
_LOCATION = re.compile(r"<(\w+:|)loc>\s*(?:<!\[CDATA\[)?\s*([^<\s\]]{1,2000})")
_LISTED_LINK = re.compile(r"\]\(<?([^\s)>]{1,2000})|(https?://[^\s)>\]]{1,2000})")
_NO_INDEX = re.compile(r"(?:^|,)\s*(?:noindex|none)\b")
_NO_FOLLOW = re.compile(r"(?:^|,)\s*(?:nofollow|none)\b")


@dataclass(frozen=True)
class Content:
    text: bytes = b""
    """In a format that a reader takes."""
    fingerprint: str = ""
    """The same for the same page under another address."""
    title: str = ""
    canonical: str = ""
    moved_to: str = ""
    left_out: str = ""
    failure: str = ""
    base: str = ""
    links: list[str] = field(default_factory=list)
    """As written, and relative to `base`."""
    notice: list[str] | None = None
    """If it says that it is not of the current version, the addresses to which it points."""


def suffix_of(path: str, content_type: str) -> str:
    """Returns the file ending that picks a reply's reader; empty if the reply is no page."""
    if content_type in _VAGUE_TYPES:
        return next((end for end in (".pdf", ".md", ".txt") if path.lower().endswith(end)), "")
    return _SUFFIX_OF.get(content_type, "")


def size_limit(path: str, content_type: str) -> int:
    return max_bytes(suffix) if (suffix := suffix_of(path, content_type)) else 0


def may_be_page(url: str) -> bool:
    """Returns False for the address of a picture, a download or a page's source text."""
    return not _NO_PAGE.match(mimetypes.guess_type(url.partition("?")[0])[0] or "")


def listed_in(body: bytes) -> tuple[list[str], list[str]]:
    """Returns the pages and the further sitemaps in a sitemap or an `llms.txt`."""
    if body.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_FILE_BYTES)
    text = body.decode(errors="replace")
    if root := _SITEMAP.search(text):
        # An address with another prefix than the root's is an extension's, such as <image:loc>.
        found = [entities.unescape(url) for at, url in _LOCATION.findall(text) if at == root[1]]
        return (found, []) if root[2] == "urlset" else ([], found)
    links = [inline or bare for inline, bare in _LISTED_LINK.findall(text)]
    lists = [link for link in links if link.endswith("llms.txt")]
    return [link for link in links if not link.endswith(("llms.txt", "llms-full.txt"))], lists


def content_of(url: str, reply: Reply, suffix: str) -> Content:
    content_type = reply.headers.get("Content-Type", "")
    if suffix == ".html":
        try:
            reader = partial(_web_page, content_type, _header_rules(reply))
            return read_web_page(reader, reply.body, url)
        except Unreadable as reason:
            return Content(failure=str(reason))
    if forbids_indexing(reply):
        return Content(left_out=NO_INDEX)
    body = reply.body
    if suffix != ".pdf" and "charset=" in content_type.lower():
        body = prose.decode_web_page(body, content_type).encode(_KEPT_AS)
    return Content(body, hashlib.sha256(body).hexdigest())


def forbids_indexing(reply: Reply) -> bool:
    """Returns whether the reply's headers say noindex."""
    return bool(_NO_INDEX.search(",".join(_header_rules(reply))))


def _header_rules(reply: Reply) -> list[str]:
    """Those for us. They are for all robots, unless they follow the name of one."""
    rules = [
        re.sub(rf"^\s*{ROBOT.lower()}\s*:", "", value.lower())
        for name, value in reply.headers.items()
        if name.lower() == "x-robots-tag"
    ]
    return [rule for rule in rules if not re.match(r"\s*(?!max-|unavailable)[\w-]+\s*:", rule)]


def _web_page(content_type: str, rules: list[str], content: bytes, at: Includes) -> Content:
    url, root = at.page, parse(prose.decode_web_page(content, content_type))
    base = base_of(url, root)
    for tag in root.iter("meta"):
        value = tag.get("content", "")
        if tag.get("name", "").lower() in ("robots", ROBOT.lower()):
            rules.append(value.lower())
        at_once = re.fullmatch(r"(?i)\s*[01]\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)['\"]?\s*", value)
        is_refresh = tag.get("http-equiv", "").lower() == "refresh"
        if at_once and is_refresh and not tag.xpath("ancestor::noscript"):
            return Content(moved_to=whole(base, at_once[1]))
    said = ",".join(rules)
    links = [] if _NO_FOLLOW.search(said) else root.xpath("//a/@href", smart_strings=False)
    canonical = root.xpath("string(//link[@rel='canonical']/@href)")
    has_script = root.find(".//script") is not None
    notice = notice_links(root, url, base)
    page = html.without_surroundings(root)
    body = page.xpath("body")[0]
    text = text_line(body)
    if len(text) < _LOGIN_TEXT and body.xpath(".//input[@type='password']"):
        return Content(left_out="it shows a login page")
    if _NO_INDEX.search(said):
        return Content(left_out=NO_INDEX, base=base, links=links)
    is_written = text and (len(text) > _PLACEHOLDER_TEXT or body.xpath(".//h1 | .//h2 | .//p"))
    if not text or (has_script and not is_written):
        failure = NEEDS_JAVASCRIPT if has_script else "it shows no text"
        return Content(failure=failure, base=base, links=links)
    make_links_whole(body, base)
    title = prose.one_line(body.xpath("string(.//h1)") or page.findtext("head/title") or "")
    return Content(
        as_html(page).encode(_KEPT_AS),
        hashlib.sha256(f"{title}\n{text}".encode()).hexdigest(),
        title=title,
        canonical=whole(base, canonical) if canonical else "",
        base=base,
        links=links,
        notice=notice,
    )


def base_of(url: str, root: Element) -> str:
    """Returns what the page's links are relative to."""
    return whole(url, root.xpath("string(head/base/@href)", smart_strings=False))


def make_links_whole(root: Element, base: str) -> None:
    """Makes relative links absolute, so that they work in a chat."""
    for link in root.xpath(".//a[@href][not(starts-with(@href, '#'))]"):
        link.set("href", whole(base, link.get("href")))
