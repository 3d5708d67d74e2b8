"""Finds and removes what could identify a customer, or open their account.

To clean a text: `redact(text, details_in(text) | people_in(text))`.
"""

import re
from collections.abc import Iterable

from knowledge.text.masking import MASK, mask_secrets

LEFT_OUT = "(…)"
EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
MENTION = re.compile(r"<[@#][^>\s]{1,40}>|(?<!\w)@\w[\w.-]*\w")
_TELEPHONE = r"(?<![\w$€£₹¥])(?!\d{4}-\d\d-\d\d\b)\+?\d(?:[ ().-]{0,2}\d){6,}"  # But no dates.
CONTACT = re.compile(f"{EMAIL.pattern}|{MENTION.pattern}|{_TELEPHONE}")
"""E-mail addresses, mentions and telephone numbers."""
REFERENCE = re.compile(
    r"(?<![\w$€£₹¥-])(?:[A-Za-z]{1,12}[-_]?\d{4,}|#\d{3,}|(?=[\w-]{0,40}\d{5})\w)[\w-]*"
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b"
)
"""Numbers of orders and accounts, and IP addresses. Error codes and versions look the same."""
LINK = re.compile(r"(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)]")
SUSPECT = re.compile(
    r"\S*@\S+|\+?\d(?:[ ().-]{0,2}\d){5,}|(?<![!-~])(?=[!-~]*\d)[!-~]{20,}|[!-~]{40,}"
)
"""Whatever might hold a contact or a key. It takes dates, paths and code too."""
INTERNAL = re.compile(
    r"(?a)(?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d{1,3}){2}(?!\w|\.\d)"
    r"|(?<![\w:])[fF][cdeCDE][0-9a-fA-F]{2}:[0-9a-fA-F:]{2,36}|(?<==)[\w+/-]{16,}"
    r"|(?<![A-Za-z\d])(?!0x)(?=[A-Za-z\d]{16})(?:[A-Za-z]*+\d){4}[A-Za-z\d]*+"
)
"""Addresses on a private network, and opaque ids such as a session's. They name nobody."""
_USUAL = (CONTACT, REFERENCE, LINK)
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.S)

Span = tuple[int, int]


def details_in(text: str, kinds: Iterable[re.Pattern[str]] = _USUAL) -> set[str]:
    """Returns the parts of a text that are of those kinds, as they are written."""
    return {detail for kind in kinds for detail in kind.findall(text)}


def redact(text: str, details: Iterable[str]) -> str:
    """Replaces these details, and every secret, with `LEFT_OUT`."""
    return without(details, mask_secrets(text).replace(MASK, LEFT_OUT))


def without(details: Iterable[str], text: str) -> str:
    """Replaces these details with `LEFT_OUT`, in any case, but not inside a longer word."""
    spellings = "|".join(map(re.escape, sorted(details, key=len, reverse=True)))
    if not spellings:
        return text
    return re.sub(rf"(?i)(?<![A-Za-z0-9])(?:{spellings})(?![A-Za-z0-9])", LEFT_OUT, text)


def left_out(text: str, spans: Iterable[Span]) -> str:
    """Replaces these stretches with `LEFT_OUT`: once, where they overlap or nearly touch."""
    kept: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if not kept or text[done:start] not in ("", " ", "-"):
            kept += [text[done:start], LEFT_OUT]
        done = max(done, end)
    return "".join([*kept, text[done:]])


def code_in(text: str) -> bytearray:
    """Returns, for each character, whether it is in Markdown's code."""
    marks = bytearray(len(text))
    for found in _CODE.finditer(text):
        marks[found.start() : found.end()] = b"\1" * len(found[0])
    return marks
