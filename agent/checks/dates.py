"""Reads dates, and tells whether one lies a given time span after another."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date

from dateutil.relativedelta import relativedelta

from agent.checks.quantities import Quantity

# In English and its neighbours. A small "may" is the verb.
_MONTHS = (
    "jan(?:uary?|uari|vier|eiro)?|ene(?:ro)?|gennaio",
    "feb(?:ruary?|ruari|rero|braio)?|fév(?:rier)?|fevereiro",
    "mar(?:ch|zo|ço|s)?|märz",
    "apr(?:ile?)?|a[bv]r(?:il)?",
    "(?-i:May)|mayo|maio?|maggio",
    "jun(?:e|io?|ho)?|juin|giugno",
    "jul(?:y|io?|ho)?|juillet|luglio",
    "aug(?:ust)?|agosto|août",
    "sep(?:t|tember|tiembre|tembre)?|setembro|settembre",
    "oct(?:ober|ubre|obre)?|okt(?:ober)?|outubro|ottobre",
    "nov(?:ember|iembre|embr[eo])?",
    "dec(?:ember)?|dic(?:iembre)?|d[éi]c(?:embre)?|dez(?:emb(?:er|ro))?",
)
_NAMED = rf"(?P<m>{'|'.join(_MONTHS)})\b\.?"
_DAY, _YEAR = r"(?<![\d.,])(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?:(?:,| de)? (?P<y>\d{4})\b)?"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_DAY} (?:of |de )?{_NAMED}{_YEAR}",
        rf"\b{_NAMED} {_DAY}(?!\w){_YEAR}",
        r"(?:(?P<y>\d{4}) ?年 ?)?(?P<m>\d\d?) ?月 ?(?P<d>\d\d?) ?[日号]",
        r"(?P<y>\d{4})[-/](?P<m>\d\d?)[-/](?P<d>\d\d?)",
        r"(?<![\d.])(?P<d>\d\d?)[./](?P<m>\d\d?)[./](?P<y>\d{4})",
        r"(?P<m>\d\d?)/(?P<d>\d\d?)/(?P<y>\d{4})",
    )
]


def dates(text: str, today: date) -> Iterator[tuple[str, date]]:
    """Yields each date as written and as a day. One with no year gets the years around today."""
    for found in (found for form in _FORMS for found in form.finditer(text)):
        named = (n for n, name in enumerate(_MONTHS, 1) if re.fullmatch(name, found["m"], re.I))
        month = int(found["m"]) if found["m"].isdigit() else next(named, 0)
        for year in [int(found["y"])] if found["y"] else range(today.year - 1, today.year + 2):
            with suppress(ValueError):
                yield found[0], date(year, month, int(found["d"]))


def follows(day: date, starts: Iterable[date], spans: Iterable[Quantity]) -> bool:
    """Returns whether the day is one of the spans after a start, give or take a day."""
    steps = [
        relativedelta(**{f"{span.unit}s": int(span.digits)})  # type: ignore[arg-type]
        for span in spans
        if span.unit in ("day", "week", "month", "year") and re.fullmatch(r"\d{1,3}", span.digits)
    ]
    return any(
        abs((start + step - day).days) <= 1
        for start in starts
        if start.year < 9000
        for step in steps
    )
