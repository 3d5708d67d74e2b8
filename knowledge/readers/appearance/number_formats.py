"""A cell's value as Excel shows it."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal

_DIGITS = re.compile(r"[#0?][#0?,]*(?:\.([#0?]+))?")
_QUOTED = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[(?![hms]+\])[^\]]*\]|[_*].', re.IGNORECASE
)
_SECTION = re.compile(r'(?:^|;)((?:"[^"]*"|\\.|[^;])*)')
_TIME_PART = re.compile(rf"{_QUOTED.pattern}|(\[[hms]+\]|am/pm|a/p|y+|m+|d+|h+|s+)", re.IGNORECASE)
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_EPOCH = datetime(1899, 12, 31)  # noqa: DTZ001


def shown(value: object, number_format: str) -> str:
    if number_format.startswith(";;;"):
        return ""  # The usual way to hide a cell.
    sections = _SECTION.findall(number_format)
    if isinstance(value, date | time | timedelta):
        return _moment(value, sections[0])
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return str(value)
    number = Decimal(f"{value:.15g}")
    if re.search(r"\[[<>=]", number_format):
        return f"{number:f}"
    own = sections[2:3] if value == 0 else sections[:1] if value > 0 else []
    if own and '"' in own[0] and not _QUOTED.sub("", own[0]).strip():
        return _unquoted(own[0]).strip()  # Such as "Free" for 0.
    return _number(number, sections[0])


def _unquoted(text: str) -> str:
    return _QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or quoted[3] or "", text)


def _number(number: Decimal, pattern: str) -> str:
    """Keeps the currency, the percent sign and the rounding: 0.2 may be $0.20 or 20%."""
    bare = _QUOTED.sub(lambda quoted: "\0" * len(quoted[0]), pattern)
    if "General" in bare:
        return _unquoted(pattern).replace("General", f"{number:f}")
    digits = _DIGITS.search(bare)
    if not digits or digits[0].endswith(",") or re.search("^,|[#0?]", bare[digits.end() :]):
        return f"{number:f}"
    before, after = _unquoted(pattern[: digits.start()]), _unquoted(pattern[digits.end() :])
    places = len(digits[1] or "")
    scaled = abs(number).scaleb(places + 2 * ("%" in bare)).to_integral_value(ROUND_HALF_UP)
    width = digits[0].count("0") if digits[0].isdigit() else 1
    text = f"{scaled.scaleb(-places):0{width}{',' * (',' in digits[0])}.{places}f}"
    return f"{'-' * (number < 0)}{before}{text}{after}".strip()


def _moment(value: date | time | timedelta, pattern: str) -> str:
    if isinstance(value, timedelta):
        moment = _EPOCH + abs(value)
    elif isinstance(value, time):
        moment = datetime.combine(_EPOCH, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    moment = (moment + timedelta(milliseconds=500)).replace(microsecond=0)
    # 3/4/24 is read one way in London and another in Boston.
    pattern = re.sub(
        r"(?i)\b(?:(?:yy|yyyy|mm?|dd?)\\?[-/.]){2}(?:yy|yyyy|mm?|dd?)\b", "yyyy-mm-dd", pattern
    )
    pattern = re.sub(r"(?i)(?<=s)\.0+", "", pattern)
    codes = [found[4].lower() for found in _TIME_PART.finditer(pattern) if found[4]]
    if not codes:
        return str(value)
    parts = iter([_part(moment, codes, index) for index in range(len(codes))])
    text = _TIME_PART.sub(lambda found: next(parts) if found[4] else _unquoted(found[0]), pattern)
    return "-" * (isinstance(value, timedelta) and value < timedelta()) + text.strip()


def _part(moment: datetime, codes: list[str], index: int) -> str:
    code = codes[index]
    if code.startswith("["):
        return f"{int((moment - _EPOCH).total_seconds()) // _SECONDS[code[1]]:0{len(code) - 2}}"
    if code.startswith("a"):
        return "AM" if moment.hour < 12 else "PM"
    if code.startswith("y"):
        return str(moment.year)
    if len(code) > 2 and code[0] in "md":
        name = moment.strftime("%B" if code[0] == "m" else "%A")
        return name[:3] if len(code) == 3 else name
    # An m after hours or before seconds is minutes, and else the month.
    before, after = "".join(codes[index - 1 : index]), "".join(codes[index + 1 : index + 2])
    is_minute = "h" in before or "s" in after
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in codes or "a/p" in codes else moment.hour
    numbers = {"d": moment.day, "h": hour, "s": moment.second}
    return f"{numbers.get(code[0], moment.minute if is_minute else moment.month):0{len(code)}}"
