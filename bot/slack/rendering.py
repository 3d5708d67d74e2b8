"""Turns Markdown into Slack's mrkdwn.

Slack has no switch that turns mentions off: every live `<...>` token acts. So the text is rebuilt
from its syntax tree with all of it escaped, and the only tokens written are web and mail links.
"""

import re
from functools import cache, partial
from html import escape
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.desk.chat.grid import grid_of
from bot.desk.chat.splitting import split_markdown

PART_LIMIT = 2900
"""A section holds 3,000 characters, and the staff group's mention may lead it."""

ZERO_WIDTH = "\u200b"

_escape = partial(escape, quote=False)
_WIDEST_GRID = 70
_MARKS = {"strong": "*", "em": "_", "s": "~"}
_LINKABLE = re.compile(r"(https?://|mailto:)\S+", re.IGNORECASE)
_BROADCAST = re.compile(r"(?<![a-z0-9])@(?=(?:here|channel|everyone|group)(?![a-z0-9]))", re.I)
_BARE_URL = re.compile(r"(?<![<A-Za-z0-9])(https?://(?:[!#-'*-;=?-Z_a-z~]|\([\w%-]*\))+)")


def render(markdown: str, limit: int = PART_LIMIT) -> list[str]:
    parts = []
    for piece in split_markdown(markdown, limit):
        part = disarm(_blocks(SyntaxTreeNode(_parser().parse(piece))))
        if len(part.encode("utf-16-le", "replace")) // 2 > PART_LIMIT:
            # Escapes and padding made it grow.
            parts += render(piece, min(limit, len(piece)) * 2 // 3)
        elif part.strip():
            parts.append(part)
    return parts


def disarm(mrkdwn: str) -> str:
    """Returns the text with no mention that could ping. A second pass changes nothing."""
    return _BROADCAST.sub("@" + ZERO_WIDTH, re.sub(r"<(?=[!@#])", "&lt;", mrkdwn))


@cache
def _parser() -> MarkdownIt:
    # A reference's definition may land in another part than its use: leave both as written.
    return MarkdownIt("js-default").disable("reference")


def _blocks(parent: SyntaxTreeNode, gap: str = "\n\n") -> str:
    return gap.join(filter(None, map(_block, parent.children)))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "fence" | "code_block":
            return _code_block(node.content)
        case "heading":
            title = _inline(node, inside="*")
            return f"*{title}*" if title else ""
        case "blockquote":
            return _indent(_blocks(node), "> ")
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "table":
            return _table(node)
        case "hr":
            return "———"
    return _inline(node)


def _code_block(code: str) -> str:
    # Slack has no longer fence, so three backticks inside would end the block.
    body = re.sub(r"`(?=``)", "`" + ZERO_WIDTH, _escape(code.rstrip("\n")))
    return f"```\n{body}\n```"


def _indent(text: str, margin: str) -> str:
    """Leaves code blocks alone: Slack would show the margin inside them."""
    lines, in_code = [], False
    for line in text.split("\n"):
        lines.append(line if in_code or line == "```" else margin + line)
        in_code ^= line == "```"
    return "\n".join(lines)


def _list(node: SyntaxTreeNode) -> str:
    items = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}." if node.type == "ordered_list" else "•"
        body = _indent(_blocks(item, "\n"), "    ").lstrip(" ")
        items.append(marker + ("\n" if body.startswith("```") else " ") + body)
    return "\n".join(items)


def _table(node: SyntaxTreeNode) -> str:
    """A grid in a code block; a list if that would wrap, or lose its links."""
    rows = [row.children for section in node.children for row in section.children]
    grid, width = grid_of([[_plain(cell) for cell in row] for row in rows])
    linked = any(child.type in ("link", "image") for child in node.walk())
    if len(rows) > 1 and (linked or width > _WIDEST_GRID):
        return "\n".join(_table_row(rows[0], row) for row in rows[1:])
    return _code_block(grid)


def _table_row(header: list[SyntaxTreeNode], row: list[SyntaxTreeNode]) -> str:
    pairs = zip(map(_inline, header), map(_inline, row), strict=True)
    return "• " + "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)


def _inline(parent: SyntaxTreeNode, inside: str = "") -> str:
    text, after_mark = "", False
    for node in parent.children:
        span, marked = _span(node, inside), node.type in _MARKS
        # Slack sees a mark only at a word's edge, and Chinese has no spaces.
        neighbour = text[-1:] if marked else span[:1] if after_mark else ""
        text += ZERO_WIDTH + span if neighbour.isalnum() or not neighbour.isascii() else span
        after_mark = marked
    return text


def _span(node: SyntaxTreeNode, inside: str) -> str:
    match node.type:
        case "text":
            return _link_bare_urls(node.content)
        case "code_inline":
            return f"`{_escape(node.content)}`"
        case "softbreak" | "hardbreak":
            return "\n"
        case "link" if node.markup == "autolink" and "|" in _plain(node):
            return _escape(f"<{_plain(node)}>")
        case "link" | "image":
            return _link(str(node.attrs.get("href") or node.attrs.get("src", "")), _plain(node))
    mark = _MARKS.get(node.type, "")
    if mark in inside:
        return _inline(node, inside)
    return mark + _inline(node, inside + mark) + mark


def _plain(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.type in ("text", "text_special", "code_inline"):
        return node.content
    return "".join(map(_plain, node.children))


def _link(url: str, label: str = "") -> str:
    if not _LINKABLE.fullmatch(url):
        return _escape(label or url)
    target = _escape(_BROADCAST.sub("%40", quote(url, safe="%/:?#[]@!$&'()*+,;=")))
    return f"<{target}|{_escape(label)}>" if label.strip() and label != url else f"<{target}>"


def _link_bare_urls(text: str) -> str:
    """A verbatim section links nothing by itself."""
    pieces = _BARE_URL.split(text)
    for index, piece in enumerate(pieces):
        url = piece.rstrip(".,;:!?'*") if index % 2 else ""
        pieces[index] = _link(url) + _escape(piece[len(url) :])
    return "".join(pieces)
