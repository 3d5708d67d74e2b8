"""Whether a page, an article or a row is for customers, going by the fields that it carries."""

import re
import unicodedata
from collections.abc import Mapping

Fields = Mapping[str, object]

YES = ("true", "yes", "on", "y", "1", "x", "✓", "checked")
NO = ("false", "no", "off", "n", "0", "✗", "unchecked")
_EMPTY = ("", "null", "none", "~", "[]", "0", "everyone")
_WITHHELD_IF_YES = frozenset(
    "draft hidden unlisted private internal internalonly staffonly agentsonly agentonly archived "
    "deleted intrash confidential noindex unpublished".split()
)
_WITHHELD_IF_NO = frozenset("published publish public visible visibleinpkb".split())
_STATUSES = frozenset(
    "status state publishstatus publicationstatus articlestatus poststatus workflowstate".split()
)
_AUDIENCES = frozenset("visibility visibleto audience access".split())
_UNRELEASED = frozenset("draft unpublished notpublished internal internalonly".split())
NOT_PUBLIC = _UNRELEASED | frozenset(
    "private hidden archived trash trashed deleted retired review inreview underreview "
    "pendingreview readyforreview scheduled future wip workinprogress confidential restricted "
    "staff staffonly agents agentsonly agentsandadmins agentsandmanagers admins employees "
    "signedinusers loggedinusers".split()
)
_FOR_STAFF = re.compile(
    r"internal(?:use|only|useonly)?|(?:staff|agents?)only"
    r"|(?:internal|private|staff|agent|editor|reviewer)s?(?:only)?(?:note|comment|remark)s?"
)


def key(name: object) -> str:
    """Normalises a field's name: `Is draft`, `isDraft` and `Draft__c` all give `draft`."""
    name = re.sub(r"^(?:[Ii]s|IS)(?:[ _-]|(?=[A-Z][a-z]))|__[cC]$", "", _plain(name))
    return re.sub(r"[\W_]", "", name).lower()


def keyed(given: Mapping[str, object]) -> dict[str, object]:
    return {key(name): value for name, value in given.items()}


def is_withheld(fields: Fields) -> bool:
    """Returns whether a page's `keyed` fields mark it as not for customers."""
    for name, given in fields.items():
        if isinstance(given, dict):
            continue
        value = _value(given)
        if (
            (name in _WITHHELD_IF_YES and value in YES)
            or (name in _WITHHELD_IF_NO and value in NO)
            or (name in _STATUSES | _AUDIENCES and key(value) in NOT_PUBLIC)
            or (name == "robots" and "noindex" in value)
            # Zendesk limits an article to a segment, and Freshdesk numbers a folder's audiences.
            or (name in ("usersegment", "usersegmentid", "usersegmentids") and value not in _EMPTY)
            or (name == "visibility" and value.isdigit() and value != "1")
        ):
            return True
    return False


def is_unreleased(name: str, value: str) -> bool:
    """Returns whether a cell marks its row as a draft. "Private" may just describe a product."""
    return (
        (name in ("draft", "internal", "internalonly", "staffonly") and _value(value) in YES)
        or (name == "published" and _value(value) in NO)
        or (name in _STATUSES | _AUDIENCES and key(value) in _UNRELEASED)
    )


def is_for_staff(name: str) -> bool:
    """Returns whether a column or field has a name such as "Internal notes"."""
    return bool(_FOR_STAFF.fullmatch(key(name)))


def _value(given: object) -> str:
    if isinstance(given, list):
        # Not str(): YAML's aliases can nest a short list into a huge one.
        return ",".join(str(item) for item in given[:20] if isinstance(item, str | int))
    return "" if isinstance(given, dict) else _plain(str(given)[:100]).rstrip(".").lower()


def _plain(typed: object) -> str:
    """Full-width letters count as any others."""
    return unicodedata.normalize("NFKC", str(typed)).strip()
