"""The files of a Slack export, zipped or not, and the lists that say what they are."""

import io
import json
import posixpath
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple

from knowledge.errors import Unreadable
from knowledge.readers.exports.archives import DAMAGE, entry_name
from knowledge.readers.histories.slack_markup import Payload
from knowledge.readers.limits import (
    MAX_ARCHIVE_BYTES,
    MAX_FILE_BYTES,
    MAX_HISTORY_FILES,
    check_count,
    check_size,
)

Privacy = Literal["public", "private", "direct"]
LISTS: Mapping[str, Privacy] = {
    "channels.json": "public",
    "groups.json": "private",
    "dms.json": "direct",
    "mpims.json": "direct",
}
USER_LISTS = ("users.json", "org_users.json")
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d[^/]*\.json")
# A channel that is shared with another firm holds that customer's affairs.
_NOT_PUBLIC = ("is_private", "is_group", "is_im", "is_mpim", "is_ext_shared")


class File(NamedTuple):
    size: int
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Channel:
    """A channel, a DM or a group DM."""

    id: str
    """Empty for a folder that no list names."""
    name: str
    """Unique in the export."""
    privacy: Privacy
    members: tuple[str, ...] = ()
    days: tuple[str, ...] = ()
    """The paths of its files."""


class Export:
    """Its methods raise `Unreadable`."""

    def __init__(self, files: Mapping[str, File]) -> None:
        check_count(len(files), MAX_HISTORY_FILES, "files")
        self._files = files

    def records(self, path: str) -> list[Payload]:
        file = self._files[path]
        check_size(file.size, MAX_FILE_BYTES, path)
        try:
            with file.open() as opened:
                records = json.loads(opened.read(file.size), parse_float=str)
        except json.JSONDecodeError as error:
            raise Unreadable(f"line {error.lineno} of {path} is not valid JSON") from error
        except (*DAMAGE, RecursionError) as error:
            raise Unreadable(f"{path} is damaged, or not UTF-8") from error
        if not isinstance(records, list) or not all(isinstance(it, dict) for it in records):
            raise Unreadable(f"{path} is not a list of records, as Slack writes it")
        return records

    def size(self, channel: Channel) -> int:
        return sum(self._files[day].size for day in channel.days)

    def users(self) -> Iterator[Payload]:
        for path in self._files:
            if posixpath.basename(path) in USER_LISTS:
                yield from self.records(path)

    def channels(self) -> list[Channel]:
        """On Enterprise Grid, each workspace has lists of its own, beside its own folders."""
        days = defaultdict(list)
        listed: dict[str, Channel] = {}
        closed = set()
        for path in sorted(self._files):
            folder, name = posixpath.split(path)
            if DAY_FILE.fullmatch(name):
                days[_folded(folder)].append(path)
            for record in self.records(path) if name in LISTS else ():
                channel = _channel(record, LISTS[name])
                for place in (posixpath.join(folder, it) for it in (channel.name, channel.id)):
                    if channel.privacy != "public" or _folded(place) not in listed:
                        listed[_folded(place)] = channel
                if channel.privacy != "public":
                    closed.add(channel.id)
        if not any(posixpath.basename(path) in LISTS for path in self._files):
            raise Unreadable("it has no channels.json, so it is no Slack export")
        found: dict[str, Channel] = {}
        for folder, paths in days.items():
            channel = listed.get(folder) or Channel("", posixpath.basename(folder), "private")
            if channel.privacy == "public" and channel.id in closed:
                channel = replace(channel, privacy="private")
            if (namesake := found.get(channel.name)) and namesake.id != channel.id:
                channel = replace(channel, name=f"{channel.name}-{channel.id or len(found)}")
            earlier = found[channel.name].days if channel.name in found else ()
            found[channel.name] = replace(channel, days=(*earlier, *paths))
        return list(found.values())


@contextmanager
def opened_export(location: Path) -> Iterator[Export]:
    """Raises `Unreadable` or `OSError`."""
    if location.is_dir():
        paths = {it.relative_to(location).as_posix(): it for it in location.rglob("*.json")}
        yield Export(
            {name: File(it.stat().st_size, partial(io.FileIO, it)) for name, it in paths.items()}
        )
        return
    check_size(location.stat().st_size, MAX_ARCHIVE_BYTES, "the file")
    try:
        archive = zipfile.ZipFile(location)
    except DAMAGE as error:
        raise Unreadable("damaged, or not a .zip file; export it again") from error
    with archive:
        entries = (it for it in archive.infolist() if it.filename.endswith(".json"))
        yield Export(
            {entry_name(it): File(it.file_size, partial(archive.open, it)) for it in entries}
        )


def _channel(record: Payload, privacy: Privacy) -> Channel:
    if privacy == "public" and any(map(record.get, _NOT_PUBLIC)):
        privacy = "private"
    id_ = str(record.get("id") or "")
    return Channel(
        id_, str(record.get("name") or id_).strip(), privacy, tuple(record.get("members") or ())
    )


def _folded(path: str) -> str:
    """Unzipping on macOS spells accents otherwise."""
    return unicodedata.normalize("NFC", path)
