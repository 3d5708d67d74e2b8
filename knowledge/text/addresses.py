"""The spellings of one page's address."""

import re
from urllib.parse import urljoin

_SPELLING = re.compile(r"(?:/index)?(?:\.html?)?(?:\.md)?/?$")


def unspelled(url: str) -> str:
    """The same for `a`, `a/`, `a.html`, `a/index.html` and `a.md`."""
    return _SPELLING.sub("", url)


def whole(base: str, href: str) -> str:
    """Where a link leads."""
    try:
        return urljoin(base, href.strip())
    except ValueError:
        return base


def name_of(url: str) -> str:
    return unspelled(url.partition("?")[0]).rpartition("/")[2]
