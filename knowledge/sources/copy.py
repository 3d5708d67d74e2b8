"""The pages that were fetched from a website or an API, kept on disk between fetches."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from knowledge.errors import SourceUnavailable, Unpublished, Unreadable
from knowledge.pages import Listing, Page, Skipped, SourceKind
from knowledge.readers.dispatch import read_document
from knowledge.readers.includes import Includes
from knowledge.sources.published_addresses import title_from


@dataclass(frozen=True)
class Copied:
    """One page."""

    url: str
    file: str = ""
    """As `keep` named it; empty if there is no text."""
    left_out: str = ""
    """Why the page is not for the index."""
    failure: str = ""
    """Why the last fetch of it failed. What the index has of it stays."""
    aliases: list[str] = field(default_factory=list)
    """Its other paths. If one is private, so is the page."""


@dataclass(frozen=True)
class Contents:
    pages: Mapping[str, Copied] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What the next fetch needs to know."""
    warning: str = ""


class CopiedSource:
    """A kind of source adds `fetch`, which calls `keep` for each page and then `save`."""

    kind: SourceKind = "docs"
    name = ""
    seconds = 3600.0

    def __init__(self, folder: Path) -> None:
        self._files = folder / "files"
        self._list = folder / "pages.json"
        self._loaded: tuple[object, Contents] = (None, Contents())

    def scan(self) -> Listing:
        contents = self.contents()
        if not contents.notes:
            raise SourceUnavailable("The copy of its pages is lost. The next fetch makes it anew.")
        pages = sorted(contents.pages.items())
        return Listing(
            {path: stamp for path, page in pages if (stamp := _stamp(page))},
            tuple(Skipped(path, page.failure) for path, page in pages if page.failure),
            warnings=(contents.warning,) if contents.warning else (),
            left_out=tuple(Skipped(path, page.left_out) for path, page in pages if page.left_out),
        )

    def stamp(self, path: str) -> str:
        page = self.contents().pages.get(path)
        return _stamp(page) if page else ""

    def read(self, path: str) -> Page:
        if not (page := self.contents().pages.get(path)) or not page.file:
            raise Unpublished("it is gone")
        try:
            content = (self._files / page.file).read_bytes()
        except OSError as error:
            raise Unreadable(f"its copy can't be opened: {error.strerror}") from error
        document = read_document(content, Includes(page.file, lambda *_: None))
        return Page(
            path=path,
            title=document.title or title_from(path),
            sections=document.sections,
            route=page.url,
            tags=document.front.tags,
            dated=document.front.dated,
            untitled=not document.title,
            omitted=document.omitted,
            includes=tuple(page.aliases),
        )

    def contents(self) -> Contents:
        """Empty if the copy is missing or damaged, so that everything is fetched again."""
        try:
            status = self._list.stat()
            if (version := (status.st_mtime_ns, status.st_ino)) != self._loaded[0]:
                saved = json.loads(self._list.read_bytes())
                pages = {path: Copied(**page) for path, page in saved["pages"].items()}
                self._loaded = (version, replace(Contents(**saved), pages=pages))
        except (OSError, ValueError, LookupError, TypeError):
            return Contents()
        return self._loaded[1]

    def keep(self, content: bytes, suffix: str) -> str:
        """`suffix` chooses the reader. A file is named by its content, so it never changes."""
        name = hashlib.sha256(content).hexdigest()[:32] + suffix
        if not self.holds(name):
            self._files.mkdir(parents=True, exist_ok=True)
            _write(self._files / name, content)
        return name

    def holds(self, file: str) -> bool:
        return (self._files / file).is_file()

    def save(self, contents: Contents, spare: frozenset[str] = frozenset()) -> None:
        """Deletes the files that no page uses, except the `spare` ones."""
        _write(self._list, json.dumps(contents, default=vars).encode())
        used = spare | {page.file for page in contents.pages.values()}
        for file in self._files.glob("*"):
            if file.name not in used:
                file.unlink()


def _stamp(page: Copied) -> str:
    return page.file and " ".join([page.file, page.url, *page.aliases])


def _write(file: Path, content: bytes) -> None:
    unfinished = file.with_suffix(".new")
    unfinished.write_bytes(content)
    unfinished.replace(file)
