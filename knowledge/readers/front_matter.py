"""The YAML or TOML block that opens a page."""

import re
import tomllib
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta

import yaml
from dateutil import parser as dates

from knowledge.errors import Unreadable
from knowledge.readers.document import FrontMatter
from knowledge.readers.prose import one_line
from knowledge.readers.publication import is_withheld, keyed

YAML_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
"""Builds only strings, lists and mappings, whatever the tag: `title: 1.10` stays as typed."""

_BLOCK = re.compile(
    r"\s*+(?:---[ \t]*\n(?P<yaml>.*?)^(?:---|\.\.\.)|\+\+\+[ \t]*\n(?P<toml>.*?)^\+\+\+)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_FIELD = re.compile(r"^[ \t]*([\w.-]+)[ \t]*[:=][ \t]*(.*)$", re.MULTILINE)
_DATE_KEYS = (
    *("lastupdate", "lastupdated", "lastmod", "lastmodified", "lastmodifiedat", "updated"),
    *("updatedat", "modified", "msdate", "date", "publishdate", "pubdate", "created"),
)
_MAX_LENGTH = 100_000


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    fields, body = split_fields(text)
    return front_matter(fields), body


def split_fields(text: str) -> tuple[dict[str, object], str]:
    block = _BLOCK.match(text)
    if not block:
        return {}, text
    source = (block["yaml"] or block["toml"] or "").replace("\xa0", " ")
    if len(source) > _MAX_LENGTH:
        raise Unreadable(f"its front matter is over {_MAX_LENGTH:,} characters; shorten it")
    try:
        fields = tomllib.loads(source) if block["toml"] else yaml.load(source, YAML_LOADER)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        # A colon in an unquoted title must not publish a draft.
        fields = {key: _unquoted(value) for key, value in _FIELD.findall(source)} or source
    if fields is not None and not isinstance(fields, dict):
        return {}, text  # Prose between two rules.
    return fields or {}, text[block.end() :]


def front_matter(given: Mapping[str, object]) -> FrontMatter:
    fields = keyed(given)
    today = datetime.now(UTC).date()
    texts = {key: _text(value) for key, value in fields.items()}
    start, end = day_of(fields.get("publishdate")) or today, day_of(fields.get("expirydate"))
    expired = end + timedelta(days=1) if end and end < date.max else date.max
    return FrontMatter(
        title=texts.get("title", ""),
        slug=texts.get("slug", ""),
        url=texts.get("url") or texts.get("permalink", ""),
        tags=_tags(fields.get("tags") or fields.get("tag")),
        dated=next(filter(None, (day_of(fields.get(key)) for key in _DATE_KEYS)), None),
        draft=is_withheld(fields) or not start <= today < expired,
        due=min((str(day) for day in (start, expired) if today < day < date.max), default=""),
    )


def _unquoted(value: str) -> str:
    return value.split(" #")[0].strip().strip("\"'")


def _text(value: object) -> str:
    if not isinstance(value, str | int | float | date) or value in ("null", "~"):
        return ""
    return one_line(str(value))


def _tags(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else re.split("[,;，]", _text(value).strip("[]"))
    names = (_text(tag.get("label") if isinstance(tag, dict) else tag) for tag in listed)
    return tuple(dict.fromkeys(filter(None, names)))


def day_of(value: object) -> date | None:
    """Parses a date. Returns None if it lacks its year, or is ambiguous like 01/02/2024."""
    text = _text(value.get("date") if isinstance(value, dict) else value)
    text = re.sub("[年月]", "-", text).replace("日", " ")[:60]
    if not re.search(r"\d{4}", text):
        return None
    day_first = (False,) if text[:4].isdigit() else (False, True)
    january = datetime(2000, 1, 1)  # noqa: DTZ001
    try:
        readings = {
            dates.parse(text, default=january, ignoretz=True, dayfirst=first).date()
            for first in day_first
        }
    except (ValueError, OverflowError):
        return None
    return readings.pop() if len(readings) == 1 else None
