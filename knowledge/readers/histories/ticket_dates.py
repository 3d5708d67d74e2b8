"""Dates as help desks and people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from knowledge.errors import Unreadable

_IN_DIGITS = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
# dateutil takes GMT+2 for two hours behind, and knows no remark in brackets.
_NOISE = re.compile(r"\b(?:GMT|UTC) ?(?=[+-]\d)|\(.*\)|\bUhr\b|日|^'")
_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NO_DAY = datetime(4, 1, 1, tzinfo=UTC)
_YEARS = range(1990, 2100)


def is_day_first(dates: Iterable[str], given: bool | None) -> bool:
    """Decides for a whole file what 01/02/2024 means. Raises `Unreadable` if nothing shows it."""
    if given is not None:
        return given
    proofs: dict[bool, str] = {}
    doubtful = ""
    has_dots = False
    for date in dates:
        if found := _IN_DIGITS.search(date):
            first, second = int(found[1]), int(found[3])
            has_dots |= found[2] == "."
            if (first > 12) != (second > 12):
                proofs.setdefault(first > 12, date)
            elif first != second and found[2] != ".":
                doubtful = doubtful or date
    if len(proofs) == 1:
        return True in proofs
    if doubtful:
        mixed = f", since it has both {proofs[True]!r} and {proofs[False]!r}" if proofs else ""
        raise Unreadable(
            f"the date {doubtful!r} may begin with the day or the month{mixed}; "
            "give the source day_first = true or day_first = false"
        )
    return has_dots


def moment(text: str, day_first: bool) -> datetime | None:
    """Returns None if it is no date. One without a zone is in UTC."""
    with suppress(ValueError, OverflowError, OSError):
        found = _parsed(text.strip()[:80], day_first)
        found = found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        return found if found.year in _YEARS else None
    return None


def _parsed(text: str, day_first: bool) -> datetime:
    if _NUMBER.fullmatch(text) and not re.fullmatch(r"(?:19|20)\d{6}", text):
        number = float(text.replace(",", "."))
        if number < 100_000:
            return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _NOISE.sub(" ", re.sub("[年月]", "-", text))
    day_first = day_first and bool(_IN_DIGITS.search(text))  # Else 2024/02/01 would be turned.
    return parser.parse(text, default=_NO_DAY, dayfirst=day_first, tzinfos=lambda _, it: it or 0)
