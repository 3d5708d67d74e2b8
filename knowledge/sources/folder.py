"""The pages in a folder on disk."""

import os
import posixpath
import stat
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from knowledge.config import SourceConfig
from knowledge.errors import SourceUnavailable, Unpublished, Unreadable
from knowledge.pages import Listing, Page, Skipped, SourceKind
from knowledge.readers import READER_OF, is_asset, why_unread
from knowledge.readers.dispatch import read_document
from knowledge.readers.exports.archives import Unpacker, is_archive, packed_in, split_archive
from knowledge.readers.histories.strays import (
    SLACK_EXPORT,
    is_zipped_export,
    slack_exports,
    without_tickets,
)
from knowledge.readers.includes import ANYWHERE, Includes
from knowledge.readers.limits import MAX_INCLUDED_BYTES, check_size, max_bytes
from knowledge.readers.separated import csv_rows
from knowledge.sources.docusaurus import Versions
from knowledge.sources.history_file import file_stamp
from knowledge.sources.ignore import IgnoreRules
from knowledge.sources.published_addresses import page_route, title_from


@dataclass(frozen=True)
class Options:
    """A folder has no keys of its own."""

    def signs_in(self, location: str) -> bool:
        return False


def open_source(config: SourceConfig, copy: Path) -> "FolderSource":
    return FolderSource(Path(config.location))


class FolderSource:
    kind: SourceKind = "docs"
    name = ""

    def __init__(self, root: Path, top: Path | None = None) -> None:
        """`top` is that of the repository which the folder is part of."""
        self._root = root
        self._top = top
        self._rules = IgnoreRules(root, top)
        self._unpacker = Unpacker()
        self._paths: list[str] = []
        self._versions = Versions((), lambda _: None)

    def scan(self) -> Listing:
        self._rules = IgnoreRules(self._root, self._top)
        self._unpacker = Unpacker()
        stamps: dict[str, str] = {}
        skipped: list[Skipped] = []
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                folders += self._list(folder, stamps, skipped)
            except OSError as error:
                if not folder:
                    raise SourceUnavailable(
                        f"The docs folder {self._root} can't be listed: {error.strerror}."
                    ) from error
                skipped.append(Skipped(folder, f"the folder can't be listed: {error.strerror}"))
        exports = [file for file in skipped if file.reason == SLACK_EXPORT]
        found = slack_exports({*stamps, *(file.path for file in skipped)})
        exports += [Skipped(top or "channels.json", SLACK_EXPORT) for top in found]
        parts = {file.path for file in exports}.union(*found.values())
        stamps = {path: stamp for path, stamp in stamps.items() if path not in parts}
        skipped = [file for file in skipped if file.path not in parts]
        self._paths = list(stamps)
        self._versions = Versions(stamps, lambda path: self._included(path, MAX_INCLUDED_BYTES))
        for path in stamps:
            # A release moves pages whose files stay as they are.
            if (placed := self._versions.place(path)) != (path, ""):
                stamps[path] += f"-{placed.edition}-{placed.path}"
        return Listing(
            dict(sorted(stamps.items())),
            tuple(sorted(skipped, key=lambda file: file.path)),
            left_out=tuple(sorted(exports, key=lambda file: file.path)),
        )

    def stamp(self, path: str) -> str:
        try:
            target = split_archive(self._root, self._target(path))[0]
            return _stamp((self._root / target).stat()) if target else ""
        except OSError:
            return ""

    def read(self, path: str) -> Page:
        try:
            if not (target := self._target(path)):
                raise Unpublished("it is ignored, or not a file in the docs folder")
            content, status = self._content(target, max_bytes(PurePosixPath(path).suffix.lower()))
            usual = self._usual_path(target)
        except OSError as error:
            raise Unreadable(f"it can't be opened: {error.strerror}") from error
        includes = Includes(path, self._included)
        document = read_document(content, includes)
        # A link is as private as the file behind it.
        behind = [self._target(included) for included in includes.paths]
        sources = dict.fromkeys([*includes.paths, *behind, target, usual])
        front, placed = document.front, self._versions.place(path)
        return Page(
            path=path,
            title=document.title or title_from(path),
            sections=document.sections,
            route=page_route(placed.path, front.slug, front.url),
            tags=front.tags,
            dated=front.dated or datetime.fromtimestamp(status.st_mtime, UTC).date(),
            untitled=not document.title,
            undated=front.dated is None,
            due=front.due,
            omitted=document.omitted,
            edition=placed.edition,
            includes=tuple(source for source in sources if source and source != path),
        )

    def _list(self, folder: str, stamps: dict[str, str], skipped: list[Skipped]) -> list[str]:
        """Notes the folder's files, and returns its subfolders."""
        subfolders = []
        for entry in list(os.scandir(self._root / folder)):
            is_folder = entry.is_dir(follow_symlinks=False)
            if not is_folder and is_asset(entry.name):
                continue
            if not self._rules.allows_entry(folder, entry.name, is_folder=is_folder):
                continue
            path = posixpath.join(folder, entry.name)
            if (shown := path.encode(errors="replace").decode()) != path:
                skipped.append(Skipped(shown, "its name is not UTF-8; rename it"))
            elif is_folder:
                subfolders.append(path)
            elif stamp := self.stamp(path) if entry.is_symlink() else _entry_stamp(entry):
                self._note(path, stamp, stamps, skipped)
        return subfolders

    def _note(self, path: str, stamp: str, stamps: dict[str, str], skipped: list[Skipped]) -> None:
        """Notes a file, or those in it if it is a zip."""
        paths = [path]
        if is_archive(path):
            try:
                inside = (f"{path}/{name}" for name in packed_in(self._root / path).names)
                paths = list(filter(self._rules.allows, inside))
            except (OSError, Unreadable) as reason:
                is_export = is_zipped_export(self._root / path)  # One is often past the limits.
                skipped.append(Skipped(path, SLACK_EXPORT if is_export else str(reason)))
                return
        skipped += [Skipped(page, why_unread(page)) for page in paths if why_unread(page)]
        stamps.update({page: stamp for page in paths if not why_unread(page)})

    def _target(self, path: str) -> str:
        """The path with its links followed; empty if it leaves the folder or is ignored."""
        if path.startswith(ANYWHERE):
            ending = path.removeprefix(ANYWHERE[:-1]).lower()
            found = (page for page in self._paths if f"/{page}".lower().endswith(ending))
            path = min(found, key=lambda page: (len(page), page), default="")
        if "\0" in path or not self._rules.allows(path, included=True):
            return ""
        root = os.path.realpath(self._root)
        real = Path(os.path.realpath(Path(root, path)))
        if not real.is_relative_to(root):
            return ""
        target = real.relative_to(root).as_posix()
        return target if target == path or self._rules.allows(target) else ""

    def _usual_path(self, target: str) -> str:
        """The path that a private rule would name, which another file in its zip may have taken."""
        file, inside = split_archive(self._root, target)
        taken = inside and packed_in(self._root / file).displaced.get(inside)
        return f"{file}/{taken}" if taken else target

    def _content(self, target: str, limit: int) -> tuple[bytes, os.stat_result]:
        target, inside = split_archive(self._root, target)
        file = self._root / target
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("not a regular file")
        if inside:
            content = self._unpacker.content(file, inside)
            check_size(len(content), limit, "the file")
            return content, status
        if status.st_size > limit and READER_OF.get(file.suffix.lower()) == "csv":
            _refuse_large_tickets(file)
        check_size(status.st_size, limit, "the file")
        return file.read_bytes(), status

    def _included(self, path: str, limit: int) -> bytes | None:
        try:
            target = self._target(path)
            return self._content(target, limit)[0] if target else None
        except (OSError, Unreadable, Unpublished):
            return None


def _refuse_large_tickets(file: Path) -> None:
    """Raises `Unpublished` for tickets, since splitting them would be of no use."""
    with file.open("rb") as opened, suppress(Unreadable):
        without_tickets(csv_rows(opened.read(MAX_INCLUDED_BYTES)))


def _entry_stamp(entry: os.DirEntry[str]) -> str:
    try:
        return _stamp(entry.stat())
    except FileNotFoundError:
        return ""  # Deleted since the folder was listed.


def _stamp(status: os.stat_result) -> str:
    return file_stamp(status) if stat.S_ISREG(status.st_mode) else ""
