"""What a row's short cells say: whether the customer saw it, who wrote it, and how it ended."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from knowledge.readers.histories.ticket_columns import TEXTS, Columns
from knowledge.readers.publication import NO, YES, key
from knowledge.readers.tables import Row

Side = Literal["", "customer", "staff", "bot"]

_CUSTOMER = "customer|enduser|user|lead|contact|client|requester|visitor|inbound|incoming|in"
_STAFF = "(?:support)?(?:agent|admin|staff|team|teammate)|support|outbound|outgoing|out"
_BOT = "bot|chatbot|system|automation|trigger|autoreply|aiagent|fin"
_SEEN = re.compile(
    f"(?:{_CUSTOMER}|{_STAFF}|public|external|all|everyone|published)?"
    "(?:comment|reply|message|e?mail|chat|beaconchat|question|answer|response|description)?"
)
_PUBLIC = re.compile(r"(?:public|external|customers?|all|everyone)(?:comment|reply|note)?")
_NOTE = re.compile(r"(?:internal|private|agent|staff)?notes?|(?:internal|private)(?:comment)?")
_SAYS_PRIVATE = re.compile("privat|intern(?!et|ation)|confidential|hidden|(?:staff|agents?)only")
_SAYS_PUBLIC = re.compile("public|visible|external|customerfacing|senttocustomer")
_SAYS_WHO_SEES = re.compile(r"visibility|privacy|audience|access$|visibleto$")
_MESSAGE_KIND = re.compile(r"(?:comment|message|\w*part|thread|entry|event|reply)(?:type|kind)")
_SOLVED = re.compile("(?:re)?solved|closed|done|completed?|fixed|answered|gelöst|résolu|resuelto")
_GOOD = re.compile("(?:good|great|positive|(?:very|extremely)?(?:happy|satisfied))(?:withcomment)?")
_YES = (*YES, "t", "1.0", "wahr", "ja", "vrai", "oui", "verdadero", "sí")
_NO = (*NO, "f", "0.0", "falsch", "nein", "faux", "non", "falso")
_MOST_LABELS = 30


class Marks:
    def __init__(self, columns: Columns, notes: Sequence[str]) -> None:
        """`notes` are the columns, or the values in them, that hide no row."""
        self._columns = columns
        self._allowed = set(map(key, notes))
        self._labels = [_labels(columns, at) for at in range(len(columns.keys))]
        lifted = {at for name in notes for at in columns.named(name)}
        tests = {at: self._test(at) for at in range(len(columns.keys))}
        self._tests = {at: test for at, test in tests.items() if test and at not in lifted}
        self.columns = {at for at, test in tests.items() if test}
        """Those that tell whether the customer saw a row."""
        kinds = [at for at in self.columns if re.search("type|kind", columns.keys[at])]
        self._sides = [*columns.every("role"), *columns.every("author"), *kinds]
        self._status, self._rating = columns.best("status"), columns.best("rating")
        texts = [at for field in TEXTS for at in columns.best(field)]
        tickets = (row for row in columns.rows if any(row[at] for at in texts))  # Not a total.
        top = max((_score(row[at]) for row in tickets for at in self._rating), default=0)
        self._good_score = 0.8 * next((scale for scale in (5, 10) if top <= scale), 100)

    @property
    def listed(self) -> str:
        """The names of the columns that may hide a row."""
        return " or ".join(repr(self._columns.names[at]) for at in self._tests)

    def has_value(self, value: str) -> bool:
        return any(key(value) in self._labels[at] for at in self.columns)

    def is_internal(self, row: Row) -> bool:
        """A doubtful value counts as internal. An empty one doesn't on a customer's own row."""
        return any(
            not is_seen(row[at])
            and key(row[at]) not in self._allowed
            and (row[at] or self.side(row) != "customer")
            for at, is_seen in self._tests.items()
        )

    def side(self, row: Row) -> Side:
        for at in self._sides:
            word, name = key(row[at][:40]), self._columns.keys[at]
            if re.search("(?:incoming|inbound|customer|agent|staff)$", name) and word in _YES + _NO:
                is_staff = (word in _YES) == name.endswith(("agent", "staff"))
                return "staff" if is_staff else "customer"
            # Intercom's user is a customer, and Help Scout's user or message is staff's.
            if word in ("user", "message", "note") and "customer" in self._labels[at]:
                return "staff"
            if re.fullmatch(_CUSTOMER, word):
                return "customer"
            if re.fullmatch(_STAFF, word):
                return "staff"
            if re.fullmatch(_BOT, word):
                return "bot"
        return ""

    def is_solved(self, row: Row) -> bool:
        return any(
            _SOLVED.fullmatch(key(row[at]))
            or ("solved" in self._columns.keys[at] and row[at].lower() in _YES)
            for at in self._status
        )

    def is_spam(self, row: Row) -> bool:
        return any(key(row[at]) in ("spam", "deleted", "trash") for at in self._status)

    def is_rated_good(self, row: Row) -> bool:
        return any(
            _GOOD.fullmatch(key(row[at])) or _score(row[at]) >= self._good_score
            for at in self._rating
        )

    def _test(self, at: int) -> Callable[[str], object] | None:
        """Returns the test that a column's cell passes if the customer saw its row."""
        columns, name, labels = self._columns, self._columns.keys[at], self._labels[at]
        has_flags = not labels.isdisjoint(_YES + _NO)
        says_private = _SAYS_PRIVATE.search(name) or name == "note"
        if at in columns.best("private") or (says_private and _is_mark(name, labels)):
            # A tick box that is off is often exported as an empty cell.
            unticked = ("",) if labels.isdisjoint(_NO) else ()
            return lambda cell: cell.lower() in (*_NO, *unticked) or _PUBLIC.fullmatch(key(cell))
        if at in columns.best("public") or (_SAYS_PUBLIC.search(name) and _is_mark(name, labels)):
            return lambda cell: cell.lower() in _YES or _PUBLIC.fullmatch(key(cell))
        if _SAYS_WHO_SEES.search(name) and labels and not (has_flags and "access" in name):
            return lambda cell: _PUBLIC.fullmatch(key(cell))
        if name == "securitylevel":
            return lambda cell: not cell
        has_notes = any(map(_NOTE.fullmatch, labels))
        # A bare "Type" may be the ticket's, such as "Incident".
        has_replies = has_notes or not labels.isdisjoint(("comment", "reply", "message"))
        if (_MESSAGE_KIND.fullmatch(name) and labels) or (name in ("type", "kind") and has_replies):
            return lambda cell: (
                (cell and _SEEN.fullmatch(key(cell))) or _PUBLIC.fullmatch(key(cell))
            )
        is_about_row = re.search("type|role|state|status|direction|channel|source|via|tag", name)
        if is_about_row and (has_notes or "draft" in labels):
            return lambda cell: not _NOTE.fullmatch(key(cell)) and key(cell) != "draft"
        return None


def _labels(columns: Columns, at: int) -> set[str]:
    """The first of a column's different values, normalised."""
    values = list(dict.fromkeys(value[:40] for value in columns.values(at)))
    return {key(value) or value for value in values[:_MOST_LABELS]}


def _is_mark(name: str, labels: set[str]) -> bool:
    """Whether a column marks rows, unlike "Internal notes" or "Public replies"."""
    is_bare = re.fullmatch("(?:comment|message|reply)?(?:is)?(?:public|private|visible)", name)
    is_short = all(len(label) < 15 for label in labels)
    has_marks = any(it in _YES + _NO or _NOTE.fullmatch(it) or it == "public" for it in labels)
    is_count = re.search("count|comments|notes|replies|id$", name) and any(map(str.isdigit, labels))
    return bool(labels and (is_bare or (is_short and has_marks and not is_count)))


def _score(cell: str) -> float:
    found = re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?(?:[eE]\+?0+)?)(?: ?/ ?\d+| stars?|%)?", cell)
    return float(found[1].replace(",", ".")) if found else 0
