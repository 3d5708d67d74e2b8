"""Markdown into blocks, whether it is a page, a notebook's cell or a field of an export."""

import html
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from markdown_it import MarkdownIt

from knowledge.errors import Unreadable
from knowledge.readers import elements
from knowledge.readers.dialects.commonmark import Rewriting
from knowledge.readers.dialects.confluence import is_storage_format, storage_as_html
from knowledge.readers.dialects.variables import Variables
from knowledge.readers.document import Block, Heading
from knowledge.readers.includes import Includes
from knowledge.readers.prose import one_line, visible
from knowledge.readers.tree import HTML_TAGS, UNSHOWN_TAGS, parse

_DEEPEST = 100
"""Each list counts twice."""
_VOID_TAGS = frozenset(("br", "hr", "img", "wbr", "li", "p", "td", "th", "tr"))
_TAG = re.compile(r"<(/?)([A-Za-z][^\s/<>]*+)[^<>]*+>")
_CLOSING_TAG = re.compile(r"</([^\s<>]++)\s*>")
_HTML_BLOCK = re.compile(r"\s*<(?:p|div|h[1-6]|ul|ol|table|section|article|html|body)[\s>]", re.I)
_ANY_HTML = re.compile(r"(?i)</(?:p|div|li|a|b|strong|span|em|del|s|ac:[\w-]+)>|<br ?/?>|<!--")
_EXPLICIT_ID = re.compile(r"\{:?\s*(?:\.[\w-]+\s+)*+#([^\s{}]++)[^{}]*+\}$")
_NOT_IN_SLUG = re.compile(r"[^\w -]")


class _Parser(MarkdownIt):
    """Leaves addresses as they are written. `prose.link` later chooses which to keep."""

    def validateLink(self, url: str) -> bool:
        return True  # A refused one would stay as text, a picture's data and all.

    def normalizeLink(self, url: str) -> str:
        return quote(url, safe="!#$%&'()*+,/:;=?@^")

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("commonmark", {"maxNesting": _DEEPEST}).enable("table")


def markdown_blocks(
    text: str, includes: Includes, fields: Mapping[str, object] | None = None
) -> list[Block]:
    """Reads Markdown of any dialect. `fields` are those of the page's front matter."""
    is_mdx = includes.page.lower().endswith(".mdx")
    variables = Variables(fields or {}, includes)
    return commonmark_blocks(Rewriting(includes, variables, is_mdx).to_commonmark(text))


def commonmark_blocks(text: str) -> list[Block]:
    tokens = _PARSER.parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser has dropped the rest.
        raise Unreadable("its lists or quotations are nested too deeply; flatten them")
    page = _PARSER.renderer.render(tokens, _PARSER.options, {})
    del tokens  # They take more memory than all that follows.
    return _anchored(html_blocks(_escape_placeholders(page), keep_lines=True))


def field_blocks(text: str, below: int) -> list[Block]:
    """Reads a field of HTML, Markdown or plain text. Its headings go below the level given."""
    text = visible(text)
    # Confluence's format may open with bare text. So does Markdown that quotes it, in backticks.
    is_markup = text.lstrip().startswith("<") or ("</ac:" in text and "`" not in text)
    if is_markup and is_storage_format(text):
        blocks = html_blocks(storage_as_html(text))
    elif _HTML_BLOCK.match(text):
        blocks = html_blocks(text)
    else:
        blocks = markdown_blocks(text, Includes("", lambda *_: None))
    return [Heading(below + it.level, it.text) if isinstance(it, Heading) else it for it in blocks]


def field_line(text: str) -> str:
    """Reads such a field as one line, to stand in a table's cell."""
    blocks = field_blocks(text, 0)
    return one_line(" ".join(it.text if isinstance(it, Heading) else str(it) for it in blocks))


def holds_html(text: str) -> bool:
    return bool(_ANY_HTML.search(text))


def html_blocks(page: str, *, keep_lines: bool = False) -> list[Block]:
    root = parse(page)
    elements.drop_hidden(root)
    return list(elements.Renderer(keep_lines=keep_lines).blocks(root))


def _escape_placeholders(page: str) -> str:
    """`<region>` and `List<String>` are text, and so is a `<script>` that never closes."""
    closed = {name.lower() for name in _CLOSING_TAG.findall(page)}

    def escape(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if name in UNSHOWN_TAGS and tag[0].endswith("/>"):
            return ""
        is_markup = name in closed or ("=" in tag[0] and name not in UNSHOWN_TAGS)
        if name in _VOID_TAGS or (name in HTML_TAGS and is_markup):
            return tag[0]
        return html.escape(tag[0])

    return _TAG.sub(escape, page)


def _anchored(blocks: list[Block]) -> list[Block]:
    """A heading without an id of its own gets the one that GitHub and Docusaurus would give it."""
    seen: Counter[str] = Counter()
    for index, block in enumerate(blocks):
        if not isinstance(block, Heading):
            continue
        if explicit := _EXPLICIT_ID.search(block.text):
            text = block.text[: explicit.start()].rstrip()
            blocks[index] = Heading(block.level, text, explicit[1])
        elif not block.anchor:
            slug = _NOT_IN_SLUG.sub("", block.text.lower()).replace(" ", "-")
            blocks[index] = replace(block, anchor=f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return blocks
