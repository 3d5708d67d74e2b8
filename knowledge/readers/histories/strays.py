"""Recognises conversations among the docs, where they would be quoted with customers' details."""

import posixpath
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from knowledge.errors import Unpublished
from knowledge.readers.exports.archives import DAMAGE
from knowledge.readers.histories.slack_files import DAY_FILE, LISTS, USER_LISTS
from knowledge.readers.histories.ticket_columns import TEXTS, Columns, filled, header_at
from knowledge.readers.histories.ticket_marks import Marks
from knowledge.readers.tables import Row

_POINTER = 'add it to deskhand.toml under [[sources]], with kind = "%s"'
SLACK_EXPORT = "a Slack export, which holds people's conversations; " + _POINTER % "slack_export"
TICKETS = "support tickets, which hold customers' details; as a CSV file, " + _POINTER % "tickets"

_TICKET_ID = re.compile("(?:ticket|conversation|case)(?:id|number|no|nr|nummer)|ticket")
_QUEUED = ("priority", "assignee", "queue")
_ASKER = re.compile("(?:request[eo]r|reporter).*|askedby")
_FIRM = re.compile("(?:company|organi[sz]ation|account)(?:name)?|.*vat(?:id|number|no)?")
_CUSTOMER = re.compile("(?:customer|client|cliente|kunde)(?:name|id)?")
_OWN_ADDRESS = re.compile(
    r"(?<![\w.+-])(?!(?:support|help|info|sales|billing|contact|hello|security|privacy|legal"
    r"|accounts|team|press|hr|it|returns|orders)@)[\w.+-]{1,64}@[\w-]+\.\w",
    re.IGNORECASE,
)
_NAME_OR_NUMBER = re.compile(r"[A-ZÀ-Þ][\w.'-]* [A-ZÀ-Þ]|\d{3}")
_UPLOADS = ("attachments", "__uploads", "__avatars")
_SAMPLE = 60
_WIDEST = 1000


def slack_exports(paths: Collection[str]) -> dict[str, set[str]]:
    """Returns each folder that holds a Slack export, with the paths that are part of it."""
    exports = {}
    for top in {posixpath.dirname(it) for it in paths if posixpath.basename(it) in LISTS}:
        below = top + "/" * bool(top)
        inside = {it: it[len(below) :].split("/") for it in paths if it.startswith(below)}
        channels = {it[0] for it in inside.values() if len(it) == 2 and DAY_FILE.fullmatch(it[1])}
        if channels and any(below + name in paths for name in ("channels.json", *USER_LISTS)):
            exports[top] = {
                path
                for path, (first, *rest) in inside.items()
                if (first in channels or first in _UPLOADS if rest else first.endswith(".json"))
            }
    return exports


def is_zipped_export(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return bool(slack_exports(set(archive.namelist())))
    except (*DAMAGE, OSError):
        return False


def without_tickets(rows: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    """Passes a sheet's rows on. Raises `Unpublished` if its first ones are tickets."""
    rows = iter(rows)
    first = list(islice(rows, _SAMPLE))
    if table := [cells for row in first if any(cells := list(map(filled, row[:_WIDEST])))]:
        start = header_at(table)
        _refuse_tickets(table[start], table[start + 1 :])
    return chain(first, rows)


def refuse_conversations(tree: object) -> None:
    """Raises `Unpublished` if parsed JSON is a list of Slack's messages, or of tickets."""
    items = tree[:_SAMPLE] if isinstance(tree, list) else []
    records = [item for item in items if isinstance(item, dict)]
    if any(it.get("type") == "message" and "ts" in it for it in records):
        raise Unpublished(f"a part of {SLACK_EXPORT}")
    names = list(dict.fromkeys(name for it in records for name in it))[:_WIDEST]
    cells = [[it.get(name) for name in names] for it in records]
    rows = [[filled(str(it)) if isinstance(it, str | int) else "" for it in row] for row in cells]
    _refuse_tickets(list(map(str, names)), rows)


def _refuse_tickets(names: Row, rows: list[Row]) -> None:
    columns = Columns(names, [row + [""] * (len(names) - len(row)) for row in rows], {})
    if rows and _are_tickets(columns):
        raise Unpublished(TICKETS)


def _are_tickets(columns: Columns) -> bool:
    """A FAQ has questions and answers too, but neither customers nor tickets' numbers."""
    subject, question, message, answer = map(columns.best, TEXTS)
    named = {name: it[0] for at, name in enumerate(columns.keys) if (it := columns.values(at))}
    is_numbered = any(_TICKET_ID.fullmatch(it) and re.search(r"\d", named[it]) for it in named)
    is_answered = (subject or question or message) and answer
    is_tracked = is_numbered or columns.best("date") or columns.best("status")
    is_talk = message and {"customer", "staff"} <= set(map(Marks(columns, ()).side, columns.rows))
    if is_talk or (is_numbered and (message or is_answered)):
        return True
    if any(map(_ASKER.fullmatch, named)) and (subject or question or message):
        return True
    if subject and (question or message) and answer and named.keys() & _QUEUED:
        return True
    # A list of customers' stories has names and descriptions as well.
    is_asked = is_answered or (is_tracked and (message or (subject and (question or is_numbered))))
    return bool(is_asked) and _names_customers(columns, is_likely=bool(is_answered and is_tracked))


def _names_customers(columns: Columns, *, is_likely: bool) -> bool:
    """`is_likely` lets a bare "Name", "Contact" or "Company" count."""
    askers = columns.every("requester")
    for at, name in enumerate(columns.keys):
        values = columns.values(at)
        is_sender = at in askers or re.match("from|sender", name)
        if name.startswith("contact") and not is_likely:
            continue
        if is_sender and any(map(_OWN_ADDRESS.search, values)):
            return True
        may_name = _CUSTOMER.fullmatch(name) or (is_likely and (is_sender or _FIRM.fullmatch(name)))
        if may_name and any(map(_NAME_OR_NUMBER.search, values)):
            return True
        if values and _CUSTOMER.fullmatch(name) and (is_likely or name.endswith("name")):
            return True
    return False
