"""The threads in a Slack export."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from knowledge.config import SourceConfig
from knowledge.errors import Unreadable
from knowledge.pages import Skipped
from knowledge.readers.histories.slack_files import Channel, Export, opened_export
from knowledge.readers.histories.slack_messages import Messages
from knowledge.readers.histories.slack_people import People
from knowledge.readers.histories.slack_threads import ChannelReader
from knowledge.readers.limits import MAX_ARCHIVE_BYTES, MB
from knowledge.sources.history_file import file_stamp, reading
from knowledge.threads import Thread

_MOST_LISTED = 30


@dataclass(frozen=True)
class Options:
    conversations: tuple[str, ...] = ()
    """Names or ids, or `@NAME` for a person's DMs. Empty for the public channels."""
    staff: tuple[str, ...] = ()
    """Ids, names, addresses or e-mail domains. Admins and owners are staff anyway."""


def open_history(config: SourceConfig) -> "SlackExport":
    return SlackExport(config)


class SlackExport:
    def __init__(self, config: SourceConfig) -> None:
        self._location = Path(config.location)
        self._options = Options(**config.options)
        self._url = (config.url or "https://slack.com").rstrip("/").removesuffix("/archives")

    def stamp(self) -> str:
        with reading("Slack export", self._location):
            if not self._location.is_dir():
                return file_stamp(self._location.stat())
            files = sorted(self._location.rglob("*.json"))
            stamps = [(file, file_stamp(file.stat())) for file in files]
            return hashlib.sha256(ascii(stamps).encode()).hexdigest()

    def threads(self) -> Iterator[Thread | Skipped]:
        with reading("Slack export", self._location), opened_export(self._location) as export:
            people = People(export.users(), self._options.staff)
            channels = export.channels()
            chosen = _chosen(channels, self._options.conversations, people)
            if sum(map(export.size, chosen)) > MAX_ARCHIVE_BYTES:
                raise Unreadable(
                    f"too large: unpacked, its messages are over {MAX_ARCHIVE_BYTES // MB} MB; "
                    "name fewer in conversations, or export fewer years"
                )
            if not self._options.conversations and (others := len(channels) - len(chosen)):
                yield Skipped(
                    self._location.name,
                    f"private channels, DMs and folders that no list calls public: {others:,}; "
                    "to read one, name it in conversations",
                )
            with closing(Messages(people)) as messages:
                for channel in chosen:
                    yield from _load(export, channel, messages)
                names = frozenset(people.names)
                public = {it.id: it.name for it in channels if it.privacy == "public"}
                for channel in chosen:
                    reader = ChannelReader(channel, people, names, public, self._url)
                    yield from self._read(reader, messages)

    def _read(self, reader: ChannelReader, messages: Messages) -> Iterator[Thread | Skipped]:
        name = reader.channel.name
        if not (self._options.conversations or reader.has_customers(messages.threads(name))):
            yield Skipped(name, "only staff and bots write in it; name it in conversations")
            return
        yield from reader.threads(messages.threads(name))
        if causes := [f"{cause}: {count:,}" for cause, count in reader.left_out.items() if count]:
            yield Skipped(name, "; ".join(causes))


def _chosen(channels: list[Channel], names: Sequence[str], people: People) -> list[Channel]:
    if not names:
        return [channel for channel in channels if channel.privacy == "public"]
    chosen: dict[str, Channel] = {}
    for name in map(str.strip, names):
        if name.startswith("@"):
            ids = people.called(name)
            found = [it for it in channels if it.privacy == "direct" and ids & set(it.members)]
        else:
            wanted = name.removeprefix("#").casefold()
            found = [it for it in channels if wanted in (it.name.casefold(), it.id.casefold())]
        if not name.strip("#") or not found:
            listed = sorted(channels, key=lambda it: (it.privacy == "direct", it.name))
            raise Unreadable(
                f"conversations has {name!r}, of which it holds no messages. It has "
                + (", ".join(it.name for it in listed[:_MOST_LISTED]) or "none")
                + (f" and {more:,} more" if (more := len(listed) - _MOST_LISTED) > 0 else "")
            )
        chosen |= {channel.name: channel for channel in found}
    return list(chosen.values())


def _load(export: Export, channel: Channel, messages: Messages) -> Iterator[Skipped]:
    for day in channel.days:
        try:
            records = export.records(day)
        except Unreadable as reason:
            yield Skipped(day, str(reason))
            continue
        odd = 0
        for record in records:
            try:
                messages.add(channel.name, record)
            except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
                odd += 1
        if odd:
            yield Skipped(day, f"messages that are not as Slack writes them: {odd:,}")
