"""Which column of a table of tickets holds what, going by its name and its values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from knowledge.errors import Unreadable
from knowledge.readers.publication import NO, YES, is_for_staff, key
from knowledge.readers.tables import Row

_TICKET = "(?:ticket|conversation|case|issue|workitem|request)"
_MESSAGE = "(?:comment|message|reply|thread|part|conversationpart)"
_NUMBER = "(?:id|number|no|nr|num|nummer|key|ref|reference)"
_CUSTOMER = "(?:requeste[rd](?:by)?|requestor|customer|client|cliente|kunde|contact|reporter|user)"
_WRITER = f"{_MESSAGE}?(?:author|sender|from|createdby|sentby|writtenby|postedby|speaker|who)"
_AGENT = "(?:agent|support|staff|admin|our|team|public)"
_EMAIL = "e?mail(?:address)?"
_WHEN = "(?:at|on|date|time|datetime|timestamp)*(?:utc)?"
_FORM = "(?:text|body|html|plain|content)*"

# For each field, the patterns of a column's `key`, the best first.
FIELDS: Mapping[str, tuple[str, ...]] = {
    "id": (
        f"{_TICKET}(?:key|number)",
        f"{_TICKET}{_NUMBER}",
        "ticket|case|conversation|recordid|threadid|chatid",
        _NUMBER,
    ),
    "subject": (
        f"{_TICKET}?(?:subject|summary)|ticketname|betreff|objet|asunto",
        f"{_TICKET}?title|topic",
    ),
    "question": (
        f"(?:{_TICKET}|problem|{_CUSTOMER})?(?:description|question|query|[ie]nquiry){_FORM}"
        f"|(?:{_CUSTOMER}|first|initial|original|opening)(?:message|request|issue){_FORM}"
        "|frage|beschreibung|pregunta|descripción",
        "problem|issue|request|details|complaint|q",
    ),
    "message": (
        f"{_TICKET}?{_MESSAGE}?(?:html|plain)?(?:body|text|content){_FORM}",
        f"{_TICKET}?(?:message|comment)s?\\d*|nachricht|mensaje",
    ),
    "answer": (
        f"(?:first|last|latest|final)?{_AGENT}?(?:answer|reply|replies|response)s?{_FORM}\\d*"
        rf"|(?:public|agent|support)messages?\d*|publiccomments?\d*|antwort|réponse|respuesta|a",
        f"{_TICKET}?(?:resolution|solution)(?:summary|details|text)?|lösung",
    ),
    "requester": (
        f"(?:{_CUSTOMER}|submitter){_EMAIL}",
        _EMAIL,
        f"{_CUSTOMER}id",
        f"(?:{_CUSTOMER}|submitter|submittedby|askedby|associatedcontact)(?:full)?(?:name)?",
        "(?:full)?name",
    ),
    "author": (f"{_WRITER}{_EMAIL}", f"{_WRITER}id", f"{_WRITER}(?:name)?"),
    "agent": tuple(
        f"(?:agent|assignee|assignedto|ticketowner|owner|answeredby){end}"
        for end in (_EMAIL, "id", "(?:name)?")
    ),
    "role": (
        f"(?:{_WRITER}|user)(?:type|role)|role",
        f"{_MESSAGE}?direction|incoming|inbound|(?:from)?(?:agent|staff|customer)",
    ),
    "date": (
        f"{_TICKET}?(?:created?|creation|opened|submitted|received|started|requested){_WHEN}"
        "|date(?:created|opened|submitted|received)",
        f"{_TICKET}?(?:date|datetime|timestamp)(?:utc)?|datum|fecha|erstellt(?:am)?",
        "time|when|day",
    ),
    "message_date": (f"(?:{_MESSAGE}(?:created|sent|date|time)|sent|posted){_WHEN}",),
    "answer_date": (
        f"(?:answered|replied|responded|(?:answer|response)date){_WHEN}",
        f"{_TICKET}?(?:date)?(?:solved|resolved|closed?|resolution(?=date)){_WHEN}",
    ),
    "status": (f"{_TICKET}?(?:status|state)", "statuscategory|solved|resolved|estado|statut"),
    "rating": (
        "(?:customer)?(?:satisfaction|csat)(?:score|rating)?",
        f"{_TICKET}?rating(?:score)?|surveyresults?|happiness(?:rating)?",
    ),
    "public": (),
    "private": (),
}
TEXTS = ("subject", "question", "message", "answer")
_PERSONAL = re.compile(
    f"(?:{_CUSTOMER}|{_WRITER}|agent|assignee|assignedto|creator|(?:ticket)?owner|submitter|to|cc"
    "|(?:submitted|asked|answered)by|(?:associated)?(?:contact|company)|organi[sz]ation|org|firma?"
    "|account|business|billing|shipping|delivery|watchers|followers)+(?:s|id|number|no|domain)?"
    "|(?:.*(?:request|customer|client|contact|user|author|sender|agent|company|organi[sz]ation"
    "|account|business|billing|shipping|first|last|full|sur|family|given|display|vor|nach))?name"
    "|.*(?:e?mail|address|adresse|street|postcode|postalcode|zip|zipcode|city|phone|mobile|iban)\\d?"
    "|.*(?:vat|ustid|tax|phone|order|invoice|serial|licen[cs]e)(?:id|number|no|nr|key|code)|.*vat"
)
_NO_PROSE = re.compile(r"[\d\W]*(?:[ap]m|utc|z|h|hrs|min)?|\d{4}-\d\d-\d\dT.{0,20}", re.IGNORECASE)
_BLANK = frozenset(("", "-", "--", "—", "n/a", "#n/a", "na", "null", "none", "nan", "(blank)"))
_HEADER_WITHIN = 20
_SAMPLE = 200


def filled(cell: str) -> str:
    """Returns a cell's text, which is empty if it only says that there is none."""
    cell = cell.strip()
    return "" if len(cell) < 8 and cell.lower() in _BLANK else cell


def column_key(name: str) -> str:
    """`Created (UTC)` gives `created`, and `Ticket #` gives `ticketnumber`."""
    name = re.sub(r"(?i)^custom field \((.*)\)$", r"\1", name.strip()[:100])
    return key(re.sub(r"(?i)\((?:utc|gmt|html|text)[^)]*\)", "", name).replace("#", "number"))


def header_at(rows: Sequence[Row], named: Iterable[str] = ()) -> int:
    """Returns the place of the row that names the columns. A title may stand above it."""
    patterns = [pattern for patterns in FIELDS.values() for pattern in patterns]
    known = re.compile("|".join([*patterns, *(re.escape(column_key(it)) for it in named)]))
    found = [
        {name for cell in row if (name := column_key(cell)) and known.fullmatch(name)}
        for row in rows[:_HEADER_WITHIN]
    ]
    widest = max((sum(map(bool, row)) for row in rows[:_HEADER_WITHIN]), default=0)
    full = [at for at in range(len(found)) if 2 * sum(map(bool, rows[at])) > widest]
    return max(full, key=lambda at: min(len(found[at]), 2), default=0)


@dataclass(frozen=True)
class Columns:
    names: Row
    rows: Sequence[Row]
    """Each is at least as long as `names`."""
    given: Mapping[str, Sequence[str]]
    """The columns that the settings name for a field. None means that it has none."""

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.names]

    @property
    def listed(self) -> str:
        names = list(dict.fromkeys(name[:40] for name in self.names if name))
        return ", ".join(map(repr, names[:40])) + " and more" * (len(names) > 40)

    def values(self, at: int) -> list[str]:
        return [row[at] for row in self.rows if row[at]]

    def named(self, name: str) -> list[int]:
        wanted = name.strip().casefold()
        exact = [at for at, it in enumerate(self.names) if it.casefold() == wanted]
        return exact or [at for at, it in enumerate(self.keys) if it and it == column_key(name)]

    def tiers(self, field: str) -> list[list[int]]:
        """Returns the columns that may hold a field, in groups of equal fit, the best first."""
        if field in self.given:
            return [self._given(field)]
        taken = {at for other in self.given if other in TEXTS for at in self._given(other)}
        free = [at for at in range(len(self.keys)) if at not in taken]
        tiers = (
            [at for at in free if re.fullmatch(pattern, self.keys[at]) and self._suits(field, at)]
            for pattern in FIELDS[field]
        )
        return list(filter(None, tiers))

    def best(self, field: str) -> list[int]:
        return next(iter(self.tiers(field)), [])

    def every(self, field: str) -> list[int]:
        return [at for tier in self.tiers(field) for at in tier]

    def people(self) -> frozenset[str]:
        """Returns what the columns of names, firms, addresses and tax numbers hold."""
        columns = {at for at, name in enumerate(self.keys) if _PERSONAL.fullmatch(name)}
        columns |= {at for field in ("requester", "author", "agent") for at in self.every(field)}
        columns -= {at for field in TEXTS for at in self.best(field)}
        values = {value for at in columns for value in self.values(at) if len(value) < 300}
        parts = {part.strip() for value in values for part in re.split(r"[,;<>()\n]", value)}
        # A short number would be taken out wherever it stands.
        return frozenset(it for it in values | parts if len(it) > (4 if it.isdigit() else 1))

    def _given(self, field: str) -> list[int]:
        for name in self.given[field]:
            if not self.named(name):
                raise Unreadable(f"it has no column {name!r} for {field}, only {self.listed}")
        return [at for name in self.given[field] for at in self.named(name)]

    def _suits(self, field: str, at: int) -> bool:
        if not (values := self.values(at)[:_SAMPLE]):
            return False
        is_flag = all(value.lower() in YES + NO for value in values)
        if field in TEXTS:
            is_prose = not is_flag and not all(_NO_PROSE.fullmatch(it[:50]) for it in values)
            # Jira's resolution is a word or two, such as "Won't Do".
            is_label = "resolution" in self.keys[at] and all(map(_is_label, values))
            return is_prose and not is_label and not is_for_staff(self.names[at])
        if field.endswith("date"):
            return not is_flag
        if field == "role" and self.keys[at].endswith(("agent", "staff", "customer")):
            return is_flag
        return not (is_flag and field in ("requester", "author", "agent") and values[0].isalpha())


def _is_label(value: str) -> bool:
    return len(value) < 20 and value.count(" ") < 3 and value[-1] not in ".。"
