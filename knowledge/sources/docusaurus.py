"""The versions of a Docusaurus site, whose docs/ is unreleased once it has versioned_docs/."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from knowledge.index.editions import edition_of, version_rank

_RELEASE = re.compile(r"((?:.*/)?)versioned_docs/version-([^/]+)/")
_PAGE = re.compile(
    r"(?:docs|(?:versioned_docs|i18n/(?P<locale>[^/]+)/docusaurus-plugin-content-docs)"
    r"/(?:current|version-(?P<version>[^/]+)))/(?P<rest>.*)"
)
_CONFIGS = [f"docusaurus.config.{ending}" for ending in ("js", "ts", "mjs", "cjs")]
_COMMENT = re.compile(r"(?<!\S)//.*")
_LAST_VERSION = re.compile(r"""lastVersion["']?: *["'`]([^"'`\n]+)""")
_UNVERSIONED = "current"


class Placed(NamedTuple):
    path: str
    """Where the site publishes the page, spelled as a file's path."""
    edition: str = ""
    """Its version, if its own path would mislead."""


class Versions:
    def __init__(self, paths: Iterable[str], load: Callable[[str], bytes | None]) -> None:
        releases: dict[str, set[str]] = {}
        for found in filter(None, map(_RELEASE.match, paths)):
            releases.setdefault(found[1], set()).add(found[2])
        self._shown: dict[str, str] = {}
        """For each site's folder, the version that its visitors see first."""
        for site, names in releases.items():
            config = b"".join(load(site + name) or b"" for name in _CONFIGS)
            chosen = _LAST_VERSION.search(_COMMENT.sub("", config.decode(errors="replace")))
            self._shown[site] = chosen[1] if chosen else max(sorted(names), key=_rank)

    def place(self, path: str) -> Placed:
        for site, shown in self._shown.items():
            if path.startswith(site) and (page := _PAGE.match(path, len(site))):
                version = page["version"] or _UNVERSIONED
                folder = "" if version == shown else page["version"] or "next"
                parts = (page["locale"], "docs", folder, page["rest"])
                return Placed(site + "/".join(filter(None, parts)), _edition(version, shown))
        return Placed(path)


def _edition(version: str, shown: str) -> str:
    if version == _UNVERSIONED:
        return "current" if version == shown else "next"
    return f"{_number(version)}-next" if _rank(version) > _rank(shown) else ""


def _number(version: str) -> str:
    return edition_of(f"version-{version}/page", "en").version


def _rank(version: str) -> tuple[int, ...]:
    return version_rank(version if version == _UNVERSIONED else _number(version))
