"""A ticket's message as Markdown, without the earlier mail that it quotes."""

import re
from html import unescape

from knowledge.readers import elements
from knowledge.readers.document import Heading
from knowledge.readers.markup import holds_html
from knowledge.readers.prose import visible
from knowledge.readers.tree import drop, parse

_LONGEST = 200_000
_PICTURE_DATA = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+")
_QUOTED_PARTS = (
    "//blockquote[@type='cite'] | //*[contains(@class, 'gmail_quote') or contains(@class, "
    "'yahoo_quoted') or contains(@class, 'freshdesk_quote') or contains(@class, 'signature')]"
)
_CODE = re.compile(r"(```.*?```)", re.DOTALL)
_WROTE = re.compile(
    r"^[> ]*(?:On|Am|Le|El|Il|Op|Em) (?=.{0,80}\d).{4,200}?(?:\n.{0,100}?)?"
    r"\b(?:wrote|schrieb|a écrit|escribió|ha scritto|schreef|escreveu)\b.{0,100}: *$",
    re.MULTILINE,
)
_QUOTED_LINE = re.compile(r"^ *>.*\n?", re.MULTILINE)
_REST_IS_OLD = re.compile(
    r"^(?:-{2,} ?(?:original message|ursprüngliche nachricht|message d'origine|mensaje original)"
    r"|(?:[_-]{5,}\s+)?\**(?:from|von|de) ?:.*\n+\**(?:sent|date|to|gesendet|envoyé|enviado) ?:"
    r"|-- ?\n(?=(?:.{0,100}\n){0,8}.{0,100}\Z)|sent from my \w+.{0,20}$)",
    re.IGNORECASE | re.MULTILINE,
)
_REPLY_LINE = re.compile(r"^\\?##-.*-## *$", re.MULTILINE)


def message_text(cell: str) -> str:
    """Raises `Unreadable` for HTML that is nested too deeply."""
    text = _PICTURE_DATA.sub("", cell)[:_LONGEST]
    if "&lt;/" in text and "<" not in text:
        text = unescape(text)
    # A customer may also paste markup into plain text, to ask about it.
    if holds_html(text) and (text.startswith("<") or re.search(r"(?i)<br ?/?>|</p>\s*$", text)):
        text = _markdown(text)
    elif "&" in text:
        text = re.sub(r"&(?:\w+|#\w+);", lambda entity: unescape(entity[0]), text)
    return _without_history(visible(text).replace("\xa0", " ")).strip()


def _markdown(html: str) -> str:
    root = parse(html)
    for part in root.xpath(_QUOTED_PARTS):
        drop(part)
    elements.drop_hidden(root)
    blocks = elements.Renderer().blocks(root)
    return "\n\n".join(it.text if isinstance(it, Heading) else str(it) for it in blocks)


def _without_history(text: str) -> str:
    if (line := _REPLY_LINE.search(text)) is not None:
        text = text[: line.start()].strip() or text[line.end() :]
    outside_code = _CODE.sub(lambda code: "x" * len(code[0]), text)
    # A mail that is only forwarded has no other text.
    if (old := _REST_IS_OLD.search(outside_code)) and text[: old.start()].strip():
        text = text[: old.start()]
    if wrote := _WROTE.search(outside_code, 0, len(text)):
        rest = text[wrote.end() :].lstrip()
        # Where the quotation is marked, the reply may stand below it or between its lines.
        text = text[: wrote.start()] + (_QUOTED_LINE.sub("", rest) if rest[:1] == ">" else "")
    return text
