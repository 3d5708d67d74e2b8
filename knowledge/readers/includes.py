"""The files that a page pulls in."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from knowledge.errors import Unreadable
from knowledge.readers.front_matter import split_front_matter
from knowledge.readers.limits import MAX_INCLUDE_DEPTH, MAX_INCLUDED_BYTES, MAX_INCLUDES
from knowledge.readers.prose import decode

Loader = Callable[[str, int], bytes | None]
"""The content of a path in the docs folder, if it may be read and has at most so many bytes."""


class Includes:
    """Serves one page, within its budget, and notes every path that it asked for."""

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
    def paths(self) -> tuple[str, ...]:
        """Missing ones too: the page changes when they appear."""
        return tuple(self._asked)

    @contextmanager
    def opened(self, target: str, *, from_top: bool = False) -> Iterator[str]:
        """The file's text, or none. Within the block, targets are relative to that file."""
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
            self._asked[path] = None
            if (content := self._load(path, self._bytes_left)) is not None:
                self._bytes_left -= len(content)
                return path, _published_text(path, content)
        return "", ""

    def _candidates(self, target: str, from_top: bool) -> list[str]:
        beside = posixpath.join(posixpath.dirname(self._open[-1]), target)
        top = target.removeprefix("@site").lstrip("/")
        # Site generators count from the project, in which the docs folder is `docs`.
        from_project = [top, top.removeprefix("docs/")]
        if target.startswith(("/", "@site/")):
            places = from_project
        else:
            places = [*from_project, beside, f"_includes/{top}"] if from_top else [beside]
        paths = dict.fromkeys(map(posixpath.normpath, places))
        return [path for path in paths if path.split("/")[0] not in ("", ".", "..")]


def _published_text(path: str, content: bytes) -> str:
    try:
        text = decode(content)
        front, body = split_front_matter(text)
    except Unreadable:
        return ""
    if PurePosixPath(path).suffix.lower() in (".yaml", ".yml"):
        return text
    return "" if front.draft else body


def numbered_lines(text: str, ranges: str) -> str:
    """Ranges such as `1-3,7,10:`, counted from 1."""
    lines = text.split("\n")
    kept = []
    for first, dash, last in re.findall(r"(?=[\d:-])(\d*)([:-]?)(\d*)", ranges)[:20]:
        kept += lines[max(int(first or 1), 1) - 1 : int(last or len(lines)) if dash else int(first)]
    return "\n".join(kept)


def between(text: str, start: str, end: str) -> str:
    """Nothing if a mark is missing. An empty mark is the text's own start or end."""
    text = text.partition(start)[2] if start else text
    if end:
        text = text[: max(text.find(end), 0)]
    return text
