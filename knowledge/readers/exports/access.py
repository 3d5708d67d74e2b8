"""Which articles of an export are for customers. What isn't known to be public is withheld."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from unicodedata import normalize

from knowledge.readers.front_matter import day_of
from knowledge.readers.prose import one_line
from knowledge.readers.publication import NO, NOT_PUBLIC, YES, Fields, is_withheld, key, keyed

# Each pattern is matched against a field's `key`.
_OWNER = (
    "(?:article|post|page|content|doc|document|kb|knowledge|solution|faq|folder|category|section"
    "|collection|space|meta|metadata|settings|properties|sharing|publishing|customfields|cf|sys|u)"
)
_LABEL = "(?:name|text|label|code|value|type|level|ids?|status|scope)?"


def _field(names: str, ending: str = _LABEL) -> re.Pattern[str]:
    # `key` can't tell where the "is" ends in a name that is all in one case, as ISDELETED is.
    return re.compile(f"{_OWNER}{{0,2}}(?:is)?(?:{names}){ending}")


_flag = partial(_field, ending="(?:flag|article)?")
_STATUS = _field(
    "(?:publish|published|publication|workflow|lifecycle|moderation|editorial|current)"
    "(?:status|state|stage)|status|state|workflow|lifecycle"
)
_PERMISSION = _field(
    "(?:view|read|display|user|security|portal|target|allowed|required)?"
    "(?:permissions?|visibility|access|audiences?|roles|restrictions?|segments?)"
    "|(?:visible|viewable|available|restricted|shared|accessible)(?:to|by|for|with)"
    r"|(?:who)?can(?:read|view|see)\w*|(?:user|reader|access|allowed)groups?|readers|viewers"
    "|accessibility|accesscontrol|acl|privacy|share|sharing|confidentiality|sensitivity"
)
# In a FAQ that someone typed, these may say where or to whom an answer applies.
_AMBIGUOUS = _field("state|(?:target)?audiences?|access|accessibility|roles|available(?:to|for)")
_READERS = "(?:customers?|clients?|endusers?|guests?|public|portal|helpcent(?:er|re)|website|pkb)"
_CLOSED_IF_YES = _flag(
    "draft|hidden|unlisted|private|internal|archived|deleted|trashed|retired|expired|obsolete"
    "|restricted|confidential|inactive|disabled|(?:password)?protected|publicaccessrulesenabled"
    "|(?:for)?(?:internal|staff|agents?|admins?|employees?|members?|team)(?:use)?only"
    "|(?:requires?|needs?)(?:login|signin|auth|authentication)|(?:login|signin|auth)required"
    f"|(?:hide|hidden)(?:from|in|on){_READERS}"
)
_CLOSED_IF_NO = _flag(
    "published|publish|public|visible|active|enabled|live|external"
    f"|(?:visible|show|shown|display|publish|published|available)(?:to|in|on|for){_READERS}"
    f"|(?:{_READERS}|publicly|externally)(?:visible|facing)"
)
_CLOSED_IF_SET = _flag("(?:archived|deleted|trashed|retired)(?:at|on|date|time)|password")
_EXPIRY = _field("valid(?:to|until)|expires(?:at|on)?|(?:expiry|expiration)(?:date|time)?")
_PART = re.compile(_OWNER)
# These tell of another version, or of the article's upkeep.
_BESIDE_THE_POINT = re.compile("latest|translat|comment|review|validat|verif|author|owner|edit")

_PUBLISHED = frozenset(
    "published publish online veröffentlicht publié publicado pubblicato gepubliceerd "
    "已发布 公開".split()
)
_OPEN = _PUBLISHED | frozenset(
    "public live current active visible enabled released true yes all any anyone everyone "
    "everybody allusers anyuser allvisitors visitors guest guests anonymous external customer "
    "customers allcustomers customerfacing enduser endusers unrestricted".split()
)
# Where nothing is called published, the last step goes by another name.
_FINISHED = frozenset("approved final done complete completed answered verified ok success".split())
_FOR_STAFF = re.compile(
    "(?!.*external).*internal(?:use)?(?:only|article|kb|knowledgebase|docs)?"
    "|(?:staff|agents?|employees?)only"
    "|(?:internal|support|helpdesk|servicedesk)(?:agents?|staff|team|users)"
)
# A product's codes for a status, with the one that means published.
_CODES = (({"1", "2"}, "2"), ({"0", "3"}, "3"))  # Freshdesk's, and Document360's.
_UNSET = frozenset(("", "null", "none", "~", "[]", "{}", "-"))
_NAMES_IN_VALUE = ("displayvalue", "name", "label", "value", "type", "status", "state", "level")
_MOST_REASONS = 5


class Gate:
    """Judges the articles of one file, and tells what it left out."""

    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        """Articles or rows, by the reason."""
        self.due = ""
        """The next day on which an article has expired."""

    @property
    def summary(self) -> str:
        reasons = self.left_out.most_common(_MOST_REASONS)
        listed = "; ".join(f"{count:,} where {reason}" for reason, count in reasons)
        more = "; and others" * (len(self.left_out) > _MOST_REASONS)
        return listed and f"drafts, internal or not known to be public: {listed}{more}"

    def reasons(self, articles: Sequence[Fields], *, is_export: bool, is_titled: bool) -> list[str]:
        """Returns for each article the field that withholds it, or an empty string.

        In an export, and mostly in a list of titles or questions, a field's name is enough to make
        it a status or a permission. In any other list its values must show that too.
        """
        columns: dict[str, dict[int, str]] = defaultdict(dict)
        for at, article in enumerate(articles):
            for name, value in _flattened(article):
                columns[name][at] = value
        reasons = [""] * len(articles)
        for name, cells in columns.items():
            field = key(name)
            if field.endswith("visibleincsp") and "visibleinpkb" not in "".join(map(key, columns)):
                field = "visible"  # Salesforce's flag for customers, where none is for the public.
            is_strict = is_export or (is_titled and not _AMBIGUOUS.fullmatch(field))
            closed = self._closed(field, set(cells.values()), is_strict=is_strict)
            for at, value in cells.items():
                if value in closed and not reasons[at]:
                    reasons[at] = reason(name, "set" if field.endswith("password") else value)
        return reasons

    def _closed(self, field: str, values: set[str], *, is_strict: bool) -> set[str]:
        """Those of a field's values that withhold an article."""
        words = {value: _word(value) for value in values}
        said = set(words.values())
        if _CLOSED_IF_YES.fullmatch(field):
            closed = said.intersection(YES)
        elif _CLOSED_IF_NO.fullmatch(field):
            # A tick box that is off is exported as an empty cell.
            closed = set(NO) if said.isdisjoint(YES) else {*NO, ""}
        elif _CLOSED_IF_SET.fullmatch(field):
            closed = said - {"", *NO}
        elif field == "publishedat":
            closed = {""} if any(said) else set()
        elif _EXPIRY.fullmatch(field):
            return set(filter(self._has_passed, values))
        elif _decides(field, said, is_strict=is_strict):
            # One of several audiences is enough, as in "Agents, Customers".
            public = _open_words(field, said)
            return {it for it in values if public.isdisjoint(map(_word, _listed(it)))}
        else:
            return {it for it in values if is_withheld({field: it}) or _is_internal(field, it)}
        return {value for value in values if words[value] in closed}

    def _has_passed(self, text: str) -> bool:
        is_serial = re.fullmatch(r"\d{5}", text)  # A spreadsheet's date that lost its format.
        last = date(1899, 12, 30) + timedelta(days=int(text)) if is_serial else day_of(text)
        if not last or last == date.max:
            return False
        if last < datetime.now(UTC).date():
            return True
        self.due = min(filter(None, (self.due, str(last + timedelta(days=1)))))
        return False


def reason(name: str, value: str) -> str:
    return f"{name[:40]} is {f'“{value[:40]}”' if value else 'empty'}"


def is_gate(name: str) -> bool:
    """Returns whether a field is a status, a permission or a flag, and so no part of an answer."""
    patterns = (_STATUS, _PERMISSION, _CLOSED_IF_YES, _CLOSED_IF_NO, _CLOSED_IF_SET)
    return any(it.fullmatch(key(name)) for it in patterns) and not _AMBIGUOUS.fullmatch(key(name))


def statuses(fields: Fields) -> list[str]:
    """Returns the values of the status fields. The names must be `keyed`."""
    return [key(_value(value)) for name, value in fields.items() if _STATUS.fullmatch(name)]


def is_called_published(fields: Fields) -> bool:
    """Returns whether a status says published. "Online" counts only as a "publish status"."""
    return "publishstatus" in fields or not (_PUBLISHED - {"online"}).isdisjoint(statuses(fields))


def _decides(field: str, said: set[str], *, is_strict: bool) -> bool:
    """Whether a field is a status or a permission, by its name or by the words in it."""
    if _STATUS.fullmatch(field) or _PERMISSION.fullmatch(field):
        is_plain = not said.isdisjoint(_PUBLISHED | NOT_PUBLIC | {"public"})
        return is_strict or is_plain or bool(re.search("visib|permission", field))
    if _BESIDE_THE_POINT.search(field) or not said <= _OPEN | NOT_PUBLIC | {""}:
        return False
    return not (said.isdisjoint(_OPEN.difference(YES)) or said.isdisjoint(NOT_PUBLIC))


def _open_words(field: str, said: set[str]) -> frozenset[str]:
    if _STATUS.fullmatch(field):
        if not said.isdisjoint(_PUBLISHED):
            return _PUBLISHED | {"public", "live"}
        coded = {code for codes, code in _CODES if said - {""} <= codes}
        return _OPEN | _FINISHED | {"", *coded} | ({"1"} if said == {"0", "1"} else set())
    if re.search("restrict|privacy|confidential|sensitiv|required|security|segment|roles", field):
        return _OPEN.difference(YES) | {"", *NO}
    # Freshdesk and Helpjuice number the audiences, and 1 is everyone.
    return _OPEN | ({"", "1"} if field.endswith(("visibility", "accessibility")) else {""})


def _is_internal(field: str, value: str) -> bool:
    """Whether it is a tag, a category, an audience or the like that says so."""
    marks = (_FOR_STAFF.fullmatch(key(it)) for it in _listed(value))
    if re.search("tag|label|categor|folder|section|collection|type|base|scope", field):
        return any(marks)
    return bool(_AMBIGUOUS.fullmatch(field)) and all(marks)


def _word(value: str) -> str:
    return "" if value.lower() in _UNSET else key(value) or value


def _listed(value: str) -> list[str]:
    return re.findall("[^,;| ][^,;|]*", value) or [""]


def _flattened(article: Fields) -> Iterator[tuple[str, str]]:
    """Its fields, and those of a part such as its folder or its metadata."""
    for name, given in article.items():
        field = key(name)
        if isinstance(given, dict) and _PART.fullmatch(field):
            yield from ((f"{name}.{inner}", _value(it)) for inner, it in given.items())
        elif isinstance(given, dict) and _PERMISSION.fullmatch(field):
            if flags := {it: given[it] for it in given if is_gate(it) and it != "restrictions"}:
                yield from ((inner, _value(it)) for inner, it in flags.items())
            else:
                yield name, _value(given) or _members(given.get("read", given.get("view", given)))
        elif not isinstance(given, dict) or _STATUS.fullmatch(field) or "value" in given:
            yield name, _value(given)


def _value(given: object, depth: int = 0) -> str:
    if isinstance(given, Mapping):
        fields = keyed(given)
        given = next((fields[name] for name in _NAMES_IN_VALUE if name in fields), None)
    if isinstance(given, list) and not depth:
        return ", ".join(_value(item, 1) or "limited" for item in given[:20])
    return one_line(normalize("NFKC", str(given)[:100])) if isinstance(given, str | int) else ""


def _members(given: object, depth: int = 0) -> str:
    """Whom a tree of restrictions lists, as in Confluence."""
    if not isinstance(given, dict):
        return _value(given) if isinstance(given, list) or not depth else ""
    parts = list(given.values())[:10] if depth < 4 else []
    return ", ".join(filter(None, (_members(part, depth + 1) for part in parts)))
