"""Pages that stand alone: escaped text, their own styles, and a policy that lets nothing load."""

import base64
import hashlib
from datetime import date
from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from bot.desk.chat.markup import counted, shorten
from bot.insights.names import without_ids
from bot.insights.subsets import GROUPS
from bot.platforms import title_of

# A picture would be fetched from outside, and a bare line break is one in chat.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")
_MARKDOWN.validateLink = lambda url: url.lower().startswith(("https://", "http://", "mailto:"))  # type: ignore[method-assign]


def render(package: str, template: str, **values: object) -> str:
    return _environment(package).get_template(template).render(values)


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("bot.insights")]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_anonymous,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name, file in {"styles": "styles.css", "script": "reset.js"}.items():
        text = (files("bot.insights") / "templates" / file).read_text(encoding="utf-8")
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        environment.globals |= {name: Markup(text), f"{name}_digest": Markup(digest)}
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "share": _share,
        "duration": _duration,
        "business_time": _business_time,
        "money": _money,
        "rounded": _rounded,
        "day": _day,
        "among": lambda counts, group: sum(counts[key] for key in GROUPS[group][1]),
        "title_of": title_of,
        "shorten": shorten,
        "markdown": lambda text: Markup(_MARKDOWN.render(text)),
    }
    return environment


def _anonymous(value: object) -> object:
    return without_ids(value) if type(value) is str else value


def _share(part: float, whole: float) -> str:
    """Formats a share as a percentage, which is never rounded to none or all."""
    if not whole:
        return "–"
    if 0 < part < 0.01 * whole:
        return "<1%"
    return ">99%" if 0.99 * whole < part < whole else f"{part / whole:.0%}"


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    hours = round(seconds / 60) // 60
    return f"{hours / 24:.1f} days" if hours >= 48 else _business_time(seconds)


def _business_time(seconds: float) -> str:
    """Formats hours and minutes. Never days, since a working day has no fixed length."""
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = (f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)
    return " ".join(parts) or "<1 min"


def _money(cost: float) -> str:
    return f"{cost:.4f}" if 0 < cost < 0.1 else f"{cost:,.2f}"


def _rounded(count: int) -> str:
    return f"{count / 1e6:,.1f} M" if count >= 1e6 else f"{count:,}"


def _day(day: date, year: bool = False) -> str:
    return f"{day.day} {day:%b %Y}" if year else f"{day.day} {day:%b}"
