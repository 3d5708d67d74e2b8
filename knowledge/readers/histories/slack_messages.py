"""The messages of a Slack export, each once and as last edited, sorted into their threads."""

import json
import re
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from knowledge.readers.histories.slack_markup import (
    SAID,
    Payload,
    attachment_text,
    attachments,
    is_workflow,
    own_text,
)
from knowledge.readers.histories.slack_people import People

_CHECK_MARKS = ("white_check_mark", "heavy_check_mark", "ballot_box_with_check")
_TS = re.compile(r"\d{1,10}(?:\.\d{1,9})?")


class Message(NamedTuple):
    ts: str
    author: str
    mrkdwn: str
    by_bot: bool
    by_workflow: bool
    checked_by: list[str]
    """Who gave it a check mark."""

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp(float(self.ts), UTC)


class Messages:
    """Sorts on disk, since a reply may lie years from its root and an export outgrows memory."""

    def __init__(self, people: People) -> None:
        self._people = people
        self._table = sqlite3.connect("", check_same_thread=False)  # A file that has no name.
        self._table.executescript(
            """
            CREATE TABLE said (channel, ts, root, version, message, PRIMARY KEY (channel, ts));
            CREATE INDEX by_thread ON said (channel, CAST(root AS REAL), root);
            CREATE TABLE changes (channel, ts, version, text, PRIMARY KEY (channel, ts));
            """
        )

    def close(self) -> None:
        self._table.close()

    def add(self, channel: str, record: Payload) -> None:
        """Raises `ValueError`, `TypeError` or `AttributeError` if it is not as Slack writes it."""
        subtype = record.get("subtype")
        if subtype in ("message_changed", "message_deleted", "tombstone"):
            self._change(channel, record)
        elif subtype in SAID:
            message = self._message(record)
            root = _ts(record.get("thread_ts") or message.ts)
            version = float((record.get("edited") or {}).get("ts") or 0)
            self._table.execute(
                "INSERT INTO said VALUES (?, ?, ?, ?, ?) ON CONFLICT (channel, ts) DO UPDATE SET "
                "version = excluded.version, message = excluded.message "
                "WHERE excluded.version >= version",
                (channel, message.ts, root, version, json.dumps(message)),
            )

    def threads(self, channel: str) -> Iterator[tuple[str, list[Message]]]:
        """Yields each root's `ts` with the thread's messages, oldest first. It may be missing."""
        rows = self._table.execute(
            "SELECT root, message, changes.version >= said.version, text "
            "FROM said LEFT JOIN changes USING (channel, ts) WHERE channel = ? "
            "ORDER BY CAST(root AS REAL), root, ts != root, CAST(ts AS REAL)",
            (channel,),
        )
        for root, group in groupby(rows, itemgetter(0)):
            messages = []
            for _, stored, is_changed, text in group:
                message = Message(*json.loads(stored))
                if is_changed:
                    message = message._replace(mrkdwn=json.loads(text))
                if message.mrkdwn.strip():
                    messages.append(message)
            yield root, messages

    def _change(self, channel: str, record: Payload) -> None:
        """Notes a message's new text, which is empty if it was deleted."""
        new = record.get("message") or record
        old = record.get("original") or record.get("previous_message") or new
        ts = _ts(record.get("deleted_ts") or record.get("original_ts") or old.get("ts"))
        if {record["subtype"], new.get("subtype")} & {"message_deleted", "tombstone"}:
            version, text = float("inf"), ""
        else:
            version, text = float(record.get("ts") or 0), self._message(new | {"ts": ts}).mrkdwn
        self._table.execute(
            "INSERT INTO changes VALUES (?, ?, ?, ?) ON CONFLICT (channel, ts) DO UPDATE SET "
            "version = excluded.version, text = excluded.text WHERE excluded.version >= version",
            (channel, ts, version, json.dumps(text)),
        )

    def _message(self, record: Payload) -> Message:
        author = str(record.get("user") or record.get("bot_id") or "")
        by_bot = bool(record.get("bot_id")) or record.get("subtype") == "bot_message"
        by_bot |= author in self._people.bots
        if not by_bot:
            self._people.meet(record)
        # A person may have forwarded a message from a private channel.
        shared = [it for it in attachments(record, by_bot)[0] if by_bot or not it.get("is_share")]
        text = "\n\n".join(filter(None, [own_text(record, by_bot), *map(attachment_text, shared)]))
        files = record.get("files") or [record.get("file")]
        if not text and any(file and file.get("mode") != "tombstone" for file in files):
            text = "(a file)"
        checks = (it for it in record.get("reactions") or () if it.get("name") in _CHECK_MARKS)
        checked_by = [user for check in checks for user in check.get("users") or [""]]
        return Message(_ts(record.get("ts")), author, text, by_bot, is_workflow(record), checked_by)


def _ts(given: object) -> str:
    if not _TS.fullmatch(str(given)):
        raise ValueError(given)
    return str(given)
