"""Compares and resolves the addresses of pages."""

import re
from urllib.parse import urljoin

_SPELLING = re.compile(r"(?:/index)?(?:\.html?)?(?:\.md)?/?$")


def plain_address(url: str) -> str:
    """Returns one form for `a`, `a/`, `a.html`, `a/index.html` and `a.md`."""
    return _SPELLING.sub("", url)


def whole(base: str, href: str) -> str:
    """Returns the absolute address that a link leads to, or `base` if it is malformed."""
    try:
        return urljoin(base, href.strip())
    except ValueError:
        return base


def name_of(url: str) -> str:
    return plain_address(url.partition("?")[0]).rpartition("/")[2]
