"""The pages that were fetched from a website or an API, kept on disk between fetches."""

import hashlib
import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from knowledge.errors import SourceUnavailable, Unpublished, Unreadable
from knowledge.pages import Listing, Page, Skipped, SourceKind
from knowledge.readers.article.visitors import BY_VISITORS
from knowledge.readers.dispatch import read_document
from knowledge.readers.includes import Includes
from knowledge.sources.published_addresses import title_from
from knowledge.sources.template import (
    SAMPLED_PAGES,
    Template,
    template_of,
    without_template,
)

# Their markup may not tell the opening post from an article.
_THREAD = re.compile(r"/community/posts/\d|/(?:viewtopic|showthread)\.php|/t5/.+/(?:td|m)-p/\d")


@dataclass(frozen=True)
class Copied:
    """One fetched page, or the reason why there is none."""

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
    template: Template = field(default_factory=dict)
    advice: str = ""


class CopiedSource:
    """Reads pages from a copy on disk. A subclass's `fetch` calls `keep` for each, then `save`."""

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
            {path: stamp for path, page in pages if (stamp := _stamp(path, contents))},
            tuple(Skipped(path, page.failure) for path, page in pages if page.failure),
            warnings=(contents.warning,) if contents.warning else (),
            left_out=tuple(Skipped(path, page.left_out) for path, page in pages if page.left_out),
            advice=contents.advice,
        )

    def stamp(self, path: str) -> str:
        return _stamp(path, self.contents())

    def read(self, path: str) -> Page:
        contents = self.contents()
        if not (page := contents.pages.get(path)) or not page.file:
            raise Unpublished("it is gone")
        if _THREAD.search(page.url):
            raise Unpublished(BY_VISITORS)
        try:
            content = (self._files / page.file).read_bytes()
        except OSError as error:
            raise Unreadable(f"its copy can't be opened: {error.strerror}") from error
        if contents.template and page.file.endswith(".html"):
            content = without_template(content, path, contents.template)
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
        """Returns the copy's list of pages; empty if it is damaged, so all is fetched again."""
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
        """Stores a file, named by its content, and returns the name. `suffix` picks its reader."""
        name = hashlib.sha256(content).hexdigest()[:32] + suffix
        if not self.holds(name):
            self._files.mkdir(parents=True, exist_ok=True)
            _write(self._files / name, content)
        return name

    def holds(self, file: str) -> bool:
        return (self._files / file).is_file()

    def save(self, contents: Contents, spare: frozenset[str] = frozenset()) -> None:
        """Stores the list of pages, and deletes the files that neither they nor `spare` use."""
        contents = replace(contents, template=self._template(contents.pages))
        _write(self._list, json.dumps(contents, default=vars).encode())
        used = spare | {page.file for page in contents.pages.values()}
        for file in self._files.glob("*"):
            if file.name not in used:
                file.unlink()

    def _template(self, pages: Mapping[str, Copied]) -> Template:
        old = self.contents()
        files = _web_pages(pages)
        if files == _web_pages(old.pages):
            return old.template
        scattered = sorted(files, key=lambda path: zlib.crc32(path.encode()))[:SAMPLED_PAGES]
        sample = {}
        shortest = min(files, key=len, default="")
        for path in files.keys() & {*scattered, shortest, *old.template.values()}:
            with suppress(OSError):
                sample[path] = (self._files / files[path]).read_bytes()
        return template_of(sample, old.template)


def _web_pages(pages: Mapping[str, Copied]) -> dict[str, str]:
    return {path: page.file for path, page in sorted(pages.items()) if page.file.endswith(".html")}


def _stamp(path: str, contents: Contents) -> str:
    """Of the template, only what this page keeps: no other is read again when it changes."""
    if not (page := contents.pages.get(path)) or not page.file:
        return ""
    kept = [line for line, keeper in contents.template.items() if keeper == path]
    return " ".join([page.file, page.url, *page.aliases, *kept])


def _write(file: Path, content: bytes) -> None:
    unfinished = file.with_suffix(".new")
    unfinished.write_bytes(content)
    unfinished.replace(file)
