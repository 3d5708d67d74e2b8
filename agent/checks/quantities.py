"""Reads the numbers in a text, each with its unit, whatever their formatting."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from agent.checks.numerals import SCALES, in_digits
from knowledge.text.sentences import sentences

CURRENCIES = {
    "dollar": r"(?:us)?\$|usd|(?:us )?dollars?|bucks|dólares|美元|美金",
    "euro": r"€|eur|euros?|欧元",
    "pound": r"£|gbp|pounds?|lbs?|英镑",
    "yuan or yen": r"¥|cny|rmb|yuan|jpy|yen|日元|元|块|円",
    "rupee": r"₹|inr|rs\.?|rupees?|rupias?|rupien?|roupies?|卢比|ルピー",
    "cent": r"¢|cents?",
    **{code: code for code in ("cad", "aud", "chf", "brl", "sek", "krw", "btc")},
}
_TIMES = {
    "millisecond": r"ms|milliseconds?|毫秒",
    "second": r"secs?|seconds?|秒",
    "minute": r"mins?|minutes?|minutos?|minuten|分钟|分間",
    "hour": r"h|hrs?|hours?|horas?|stunden?|heures?|个?小时|時間",
    "day": r"days?|d[ií]as?|tage?n?|jours?|天|个工作日|日間",
    "week": r"weeks?|semanas?|wochen?|semaines?|周|个?星期|週間",
    "month": r"months?|meses|monate?n?|mois|个月|[かヶ]月",
    "year": r"years?|a[ñn]os?|jahre?n?|ans|年",
}
_SIZES = {f"{n}byte": rf"{n[0]}i?b|{n}bytes?" for n in ("kilo", "mega", "giga", "tera")}
_MEASURES = {"percent": r"%|percent|per cent", **_TIMES, **_SIZES}
_UNITS = {name: re.compile(rf"(?:{p})(?![a-z])") for name, p in (CURRENCIES | _MEASURES).items()}
_CURRENCY_BEFORE = re.compile(rf"(?<![a-z])({'|'.join(CURRENCIES.values())}) ?$")
_FIGURE_WORDS = re.compile(
    rf"(?i)\b(?:{'|'.join(CURRENCIES.values())}|\d+(?:{'|'.join(_MEASURES.values())}))\b", re.ASCII
)
_NUMBER = re.compile(
    r"(?P<digits>[0-9]{1,3}(?:[ '][0-9]{3})+(?![0-9])(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*)"
    r"(?: ?(?P<scale>thousand\b|million\b|billion\b|[千万亿]|(?<! )k\b))?"
)
_BEFORE_UNIT = re.compile(r"\+?[ -]?(?:(?:business|calendar|working|consecutive|full|more) )?")
_PERIOD = re.compile(
    r"(?:\b(?:per|a|an|each|every) |/ ?|每个?)(hour|day|week|mo|year|yr|月|年|天)"
    r"|\b(hour|dai|week|mo|year|annual)(?:nth)?ly"
)
_PERIODS = {"yr": "year", "annual": "year", "年": "year", "月": "mo", "天": "day", "dai": "day"}
_NUMBERING = re.compile(
    r"^[ \t>*#_-]{0,12}\d{1,2}[.)、](?!\d|$)|\bstep \d{1,2}\b|第 ?\d{1,2} ?步|\[\d{1,2}\]",
    re.MULTILINE | re.IGNORECASE,
)
_INLINE_ITEM = re.compile(r"(?<!\S)\(?(\d{1,2})[.)](?= \S)")
_COUNTED = re.compile(r"[ -]([a-z]{3,}s)\b")
_AFTERNOON = re.compile(r"(?::\d\d)? ?p\.?m\b")
_COLUMN = re.compile(r"([a-z /]+): [$€£¥₹]?$")
_CLAUSE_END = re.compile(r", | and | while | whereas | but |(?<=\)) |[、，]|(?<=[^\x00-\x7f]),")


@dataclass(frozen=True)
class Quantity:
    digits: str
    readings: frozenset[str]
    """Without formatting. "2.999" has two: a decimal, and a European thousand."""
    unit: str
    """A currency or measure, or empty."""
    period: str
    """What a price is charged by."""
    kind: str
    """Time, size, its unit, or what is counted: the plural after it, or its column's name."""
    clause: str


@lru_cache(maxsize=128)
def quantities(text: str) -> Sequence[Quantity]:
    plain = re.sub(r"[\\*`]", "", _without_numbering(unicodedata.normalize("NFKC", text)))
    plain = re.sub(r"(?<=\bRs)\.|(?<=\d):00\b", "", plain)
    clauses = (
        clause
        for sentence in sentences(in_digits(plain))
        for clause in (_CLAUSE_END.split(sentence) if _NUMBER.findall(sentence)[1:] else [sentence])
    )
    return [_quantity(n, clause) for clause in clauses for n in _NUMBER.finditer(clause.lower())]


def without_figures(text: str) -> str:
    return _FIGURE_WORDS.sub(" ", in_digits(text))


def without_formatting(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _without_numbering(text: str) -> str:
    """Within a line, "2." numbers an item only if it is part of a run from 1."""
    items = {int(number) for number in _INLINE_ITEM.findall(text)}
    run = min(set(range(1, 101)) - items) - 1
    if run > 1:
        text = _INLINE_ITEM.sub(lambda item: " " if int(item[1]) <= run else item[0], text)
    return _NUMBERING.sub(" ", text)


def _quantity(number: re.Match[str], clause: str) -> Quantity:
    before = number.string[max(0, number.start() - 30) : number.start()]
    after = number.string[number.end() : number.end() + 45]
    period = _PERIOD.search(re.split(r"[0-9(;]| or ", after)[0])
    column = _COLUMN.search(before)
    charged = period or (_PERIOD.search(column[1]) if column else None)
    name = (charged[1] or charged[2]) if charged else ""
    counted = _COUNTED.match(after)
    noun = counted[1] if counted else column[1].strip() if column else ""
    readings = _readings(number["digits"], SCALES.get(number["scale"], 1))
    if _AFTERNOON.match(after) and number["digits"] in map(str, range(1, 12)):
        readings |= {str(int(number["digits"]) + 12)}
    currency, gap = _CURRENCY_BEFORE.search(before), _BEFORE_UNIT.match(after)
    written = currency[1] if currency else after[gap.end() if gap else 0 :]
    unit = next((unit for unit, pattern in _UNITS.items() if pattern.match(written)), "")
    kind = "size" if unit in _SIZES else "time" if unit in _TIMES else unit or noun
    return Quantity(number["digits"], readings, unit, _PERIODS.get(name, name), kind, clause)


def _readings(digits: str, scale: int) -> frozenset[str]:
    written = re.sub("[ ']", "", digits)
    forms = []
    if re.fullmatch(r"(?:\d+|[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?", written):
        forms.append(written.replace(",", ""))
    if re.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d{1,2}|0,\d+", written):
        forms.append(written.replace(".", "").replace(",", "."))
    if not forms or len(written) > 24:
        return frozenset([written])
    return frozenset(without_formatting(Decimal(form) * scale) for form in forms)
