"""A zip file as a folder: a page's path is the zip's, then its own, as in `help.zip/faq.md`."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from knowledge.errors import Unreadable
from knowledge.readers import is_asset, why_unread
from knowledge.readers.limits import (
    MAX_ARCHIVE_BYTES,
    MAX_ARCHIVED_FILES,
    MAX_TEXT_BYTES,
    MAX_UNPACKED_BYTES,
    check_count,
    check_size,
)

IGNORE_FILE = ".deskhandignore"
_NOTION_PART = re.compile(r"(?i)[^/]*\bpart-\d+\.zip")
# Other methods unpack without a bound, whatever size an entry declares.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError)
_UTF8_NAME = 0x800
_LOCKED = 0x1


class _Member(NamedTuple):
    name: str
    inner_zip: str
    """The zip within the zip that holds it, if any."""
    is_wrapped: bool
    """That zip only wraps an export, so a page's path leaves its name out."""
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo

    @property
    def whole_name(self) -> str:
        return f"{self.inner_zip}/{self.name}" if self.inner_zip else self.name

    def read(self) -> bytes:
        return self.archive.open(self.entry).read(self.entry.file_size)


@dataclass(frozen=True)
class Packed:
    """What is in a zip."""

    names: Mapping[str, set[str]]
    """Each file's path, and its spellings with and without the name of an inner zip."""
    ignore_files: Mapping[str, bytes]
    displaced: Mapping[str, str]
    """For a file whose path another part of the export had taken, that path."""


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def split_archive(root: Path, path: str) -> tuple[str, str]:
    """Returns the file on disk, and the path within it if that is a zip."""
    for found in re.finditer(r"(?i)\.zip(?=/)", path):
        if (root / path[: found.end()]).is_file():
            return path[: found.end()], path[found.end() + 1 :]
    return path, ""


def packed_in(file: Path) -> Packed:
    """Lists a zip's files. Raises `Unreadable` or `OSError`."""
    return _packed(file, _version(file))


@lru_cache(maxsize=64)
def _packed(file: Path, version: object) -> Packed:
    names, ignore_files, displaced = {}, {}, {}
    with _opened(file) as members:
        for path, member in members:
            if _is_ignore_file(path):
                check_size(member.entry.file_size, MAX_TEXT_BYTES, f"its {IGNORE_FILE}")
                ignore_files[member.whole_name] = member.read()
            else:
                names[path] = {member.name, member.whole_name}
                if member.is_wrapped and path != member.name:
                    displaced[path] = member.name
    if not names:
        raise Unreadable("it holds no pages")
    return Packed(names, ignore_files, displaced)


class Unpacker:
    """Reads files from zips. It keeps the last zip in memory, so make a new one for each scan."""

    def __init__(self) -> None:
        self._unpacked: tuple[object, dict[str, bytes]] = (None, {})

    def content(self, file: Path, name: str) -> bytes:
        version, pages = self._unpacked
        if version != (now := _version(file)):
            with _opened(file) as members:
                pages = {path: member.read() for path, member in members if not why_unread(path)}
            self._unpacked = (now, pages)
        if name not in pages:
            raise Unreadable("it is no longer in the zip")
        return pages[name]


def _version(file: Path) -> object:
    status = file.stat()
    return file, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _is_ignore_file(path: str) -> bool:
    return PurePosixPath(path).name == IGNORE_FILE


@contextmanager
def _opened(file: Path) -> Iterator[Iterator[tuple[str, _Member]]]:
    try:
        check_size(file.stat().st_size, MAX_ARCHIVE_BYTES, "the file")
        with file.open("rb") as packed:
            yield _with_paths(_members(packed))
    except DAMAGE as error:
        raise Unreadable("damaged, or not a .zip file; export it again") from error
    except OSError as error:
        raise Unreadable(f"it can't be opened: {error.strerror}") from error


def _with_paths(members: Iterator[_Member]) -> Iterator[tuple[str, _Member]]:
    """Also holds the zip to the limits."""
    size, taken = 0, set()
    for count, member in enumerate(members, 1):
        path = member.name if member.is_wrapped and member.name not in taken else member.whole_name
        taken.add(path)
        size += member.entry.file_size if _is_ignore_file(path) or not why_unread(path) else 0
        check_size(size, MAX_UNPACKED_BYTES, "unpacked, it")
        check_count(count, MAX_ARCHIVED_FILES, "files")
        yield path, member


def _members(packed: IO[bytes], inner_zip: str = "", is_wrapped: bool = False) -> Iterator[_Member]:
    archive = zipfile.ZipFile(packed)
    entries = [it for it in archive.infolist() if not it.is_dir() and not is_asset(it.filename)]
    parts = set() if inner_zip else {it for it in entries if is_archive(it.filename)}
    check_size(sum(part.file_size for part in parts), MAX_ARCHIVE_BYTES, "unpacked, it")
    for entry in sorted(entries, key=parts.__contains__):
        name = entry_name(entry)
        member = _Member(name, inner_zip, is_wrapped, archive, entry)
        if entry not in parts:
            yield member
        elif len(entries) == 1 or _NOTION_PART.fullmatch(name):
            yield from _members(archive.open(entry), name, is_wrapped=True)
        else:
            try:
                yield from list(_members(archive.open(entry), name))
            except (*DAMAGE, Unreadable):
                yield member  # It is skipped by name, like any file that has no reader.


def entry_name(entry: zipfile.ZipInfo) -> str:
    """Returns an entry's path. Raises `Unreadable` if it can't be unpacked within bounds."""
    if entry.flag_bits & _LOCKED or entry.compress_type not in _METHODS:
        raise Unreadable("locked with a password, or packed in a rare way; zip it again")
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        # macOS writes UTF-8 without saying so.
        as_utf8 = name.encode("cp437", "replace").decode(errors="replace")
        name = name if "\ufffd" in as_utf8 else as_utf8
    steps = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
    return "/".join(step for step in steps if step != "..")
