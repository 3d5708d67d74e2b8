"""The files that a page pulls in."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from knowledge.errors import Unreadable
from knowledge.readers.front_matter import split_front_matter
from knowledge.readers.limits import MAX_INCLUDE_DEPTH, MAX_INCLUDED_BYTES, MAX_INCLUDES
from knowledge.readers.prose import decode

Loader = Callable[[str, int], bytes | None]
"""The content of a path in the docs folder, if it may be read and has at most so many bytes."""

ANYWHERE = "**/"
"""Before a file's name, it stands for whichever folder holds that file."""
_SHARED_FOLDERS = ("_includes", "snippets", "_snippets", "partials")


class Includes:
    """Opens the files that one page includes, within a budget, and notes their paths."""

    def __init__(self, page: str, load: Loader) -> None:
        self._load = load
        self._open = [page]
        self._asked: dict[str, None] = {}
        self._bytes_left = MAX_INCLUDED_BYTES
        self._turns_left = MAX_INCLUDES

    @property
    def page(self) -> str:
        return self._open[0]

    @property
    def current(self) -> str:
        """The file that is being read: the page, or one that it pulls in."""
        return self._open[-1]

    @property
    def paths(self) -> tuple[str, ...]:
        """Every path asked for, missing ones too, since the page changes when they appear."""
        return tuple(self._asked)

    def load(self, path: str, limit: int) -> bytes | None:
        self._asked[path] = None
        return self._load(path, limit)

    @contextmanager
    def opened(self, target: str, *, from_top: bool = False) -> Iterator[str]:
        """Gives a file's text, or none. Within the block, targets are relative to that file."""
        path, text = self._find(target.strip(), from_top)
        self._open.append(path)
        try:
            yield text
        finally:
            self._open.pop()

    def _find(self, target: str, from_top: bool) -> tuple[str, str]:
        self._turns_left -= 1
        if self._turns_left < 0 or len(self._open) > MAX_INCLUDE_DEPTH or "://" in target:
            return "", ""
        for path in self._candidates(target, from_top):
            if path in self._open:
                break
            if (content := self.load(path, self._bytes_left)) is not None:
                self._bytes_left -= len(content)
                return path, _published_text(path, content)
        return "", ""

    def _candidates(self, target: str, from_top: bool) -> list[str]:
        folder = posixpath.dirname(self._open[-1])
        beside = posixpath.join(folder, target)
        top = re.sub(r"^(?:@site|@|~)?/+", "", target)
        # Site generators count from the project, in which the docs folder is `docs` or `content`.
        places = [top, re.sub(r"^(?:src/)?(?:docs|content)/", "", top)]
        if top == target and not from_top:
            places = [beside]
        elif top == target and not target.startswith(ANYWHERE):
            places += [beside, *(f"{shared}/{top}" for shared in _SHARED_FOLDERS)]
        paths = dict.fromkeys(map(posixpath.normpath, places))
        return [path for path in paths if path.split("/")[0] not in ("", ".", "..")]


def _published_text(path: str, content: bytes) -> str:
    try:
        text = decode(content)
        if path.lower().endswith((".yaml", ".yml")):
            return text
        front, body = split_front_matter(text)
    except Unreadable:
        return ""
    return "" if front.draft else body


def numbered_lines(text: str, ranges: str) -> str:
    """Returns the lines in ranges such as `1-3,7,10:`, counted from 1."""
    lines = text.split("\n")
    kept = []
    for first, dash, last in re.findall(r"(?=[\d:-])(\d*)([:-]?)(\d*)", ranges)[:20]:
        kept += lines[max(int(first or 1), 1) - 1 : int(last or len(lines)) if dash else int(first)]
    return "\n".join(kept)


def between(text: str, start: str, end: str) -> str:
    """Returns the text between two marks, or none if one is missing. An empty mark is an end."""
    text = text.partition(start)[2] if start else text
    if end:
        text = text[: max(text.find(end), 0)]
    return text
