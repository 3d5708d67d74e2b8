"""People's words inside the desk's own messages, where they must stay plain text."""

import re

_INLINE_CHARACTERS = 120

_GIF = re.compile(
    r"^https://(?:[\w-]+\.)*(?:tenor\.com|giphy\.com|klipy\.com)/\S+ *$", re.MULTILINE
)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def inline(text: str, limit: int = _INLINE_CHARACTERS) -> str:
    one_line = " ".join(text.replace("`", "'").split())
    return f"`{shorten(one_line, limit) or '(no text)'}`"


def block(text: str, limit: int) -> str:
    body = shorten(text.replace("`", "'").replace("~~~", "~ ~ ~").strip(), limit)
    return f"```\n{body or '(no text)'}\n```"


def verbatim(text: str) -> str:
    """A code block with the whole text and its backticks, for a text that staff may send."""
    return f"````\n{re.sub('`{4,}', '```', text)}\n````"


def open_link(url: str) -> str:
    """A card's link to the conversation, to follow its heading."""
    return f" · [Open the conversation]({url})" if url else ""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def bullets(lines: list[str], limit: int) -> str:
    more = [f"… and {len(lines) - limit} more"] if len(lines) > limit else []
    return "\n".join(f"- {line}" for line in lines[:limit] + more)


def without_gifs(text: str) -> str:
    """A GIF picker sends a link on a line of its own."""
    return _GIF.sub("", text).strip()
