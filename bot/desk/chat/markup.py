"""Formats the desk's own messages, in which people's words must stay plain text."""

import re
from datetime import timedelta

_GIF = re.compile(
    r"^https://(?:[\w-]+\.)*(?:tenor\.com|giphy\.com|klipy\.com)/\S+ *$", re.MULTILINE
)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def inline(text: str, limit: int = 120) -> str:
    """Quotes a text as inline code, on one line and cut to the limit."""
    one_line = " ".join(text.replace("`", "'").split())
    return f"`{shorten(one_line, limit) or '(no text)'}`"


def block(text: str, limit: int) -> str:
    body = shorten(text.replace("`", "'").replace("~~~", "~ ~ ~").strip(), limit)
    return f"```\n{body or '(no text)'}\n```"


def verbatim(text: str) -> str:
    """Quotes a text in a code block, uncut and with its backticks, since staff may send it."""
    return f"````\n{re.sub('`{4,}', '```', text)}\n````"


def open_link(url: str) -> str:
    """Returns a link to the conversation, to follow a card's heading; empty with no URL."""
    return f" · [Open the conversation]({url})" if url else ""


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def span(time: timedelta) -> str:
    hours, minutes = divmod(max(int(time.total_seconds()), 0) // 60, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def bullets(lines: list[str], limit: int) -> str:
    more = [f"… and {len(lines) - limit} more"] if len(lines) > limit else []
    return "\n".join(f"- {line}" for line in lines[:limit] + more)


def without_gifs(text: str) -> str:
    """Removes the links that a GIF picker sends, each on a line of its own."""
    return _GIF.sub("", text).strip()
