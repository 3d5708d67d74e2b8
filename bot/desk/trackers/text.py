"""Writes customers' words for a tracker, so that they show as typed and do nothing else.

Trackers look for mentions, references and embeds after they have read the Markdown, so a backslash
doesn't stop those. Inline code does.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, TypeVar

import regex

from bot.desk.chat.markup import shorten
from knowledge.text.words import closes_fence

_T = TypeVar("_T")
Node = dict[str, Any]

_TITLE_UNITS = 255
_MARKDOWN_BYTES = 60_000
"""GitHub takes 65,536 characters."""
_DOCUMENT_BYTES = 32_000
"""Jira takes 32,767 characters."""
# Joiners and the emoji selector stay, as Persian and emoji need them.
_UNSEEN = regex.compile(r"(?![\n\t\u200c\u200d\ufe0f])[\p{Cc}\p{Cs}\p{DI}]")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)(?:[\w+#.-]*|([^`]*))")
_WORD = re.compile(r"((?:`[^`]+`|\S)+)")
_ACTIVE = re.compile(
    r"""`.+` | @ | \[~                      # code already, or a mention
    | \#\d | [a-z]\d{0,9}-\d                # a reference
    | :// | www\. | \w\.[a-z]{2,20}/        # an address, which may become either, or an embed
    | \$ | :[a-z+-][\w+-]{0,40}:            # a formula, which can hide text, or an emoji picture
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*\[\]<>&~|]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[#+=:-]))")


def title(text: str) -> str:
    """Returns one line that every tracker takes."""
    line = " ".join(_visible(text[:2000]).split()) or "(no title)"
    # A title has no inline code, so a zero-width space breaks mentions and references.
    line = re.sub(r"(?<!\w)@(?=\w)|#(?=\d)", "\\g<0>\u200b", line)
    units = line.encode("utf-16-le")  # Jira and Linear count an emoji as two.
    if len(units) <= 2 * _TITLE_UNITS:
        return line
    return units[: 2 * (_TITLE_UNITS - 1)].decode("utf-16-le", "ignore") + "…"


def markdown(body: str) -> str:
    """Returns the body as Markdown, for GitHub and Linear."""
    return _fitted(_markdown, body, _MARKDOWN_BYTES)


def document_nodes(body: str) -> list[Node]:
    """Returns the body as paragraphs and code blocks in Atlassian Document Format."""
    return _fitted(_nodes, body, _DOCUMENT_BYTES)


def _fitted(write: Callable[[str], _T], body: str, most_bytes: int) -> _T:
    """Cuts the body until what is written fits. To cut the result might open a code block."""
    body = _visible(shorten(body, most_bytes))
    for tries in range(30):
        written = write(shorten(body, int(most_bytes * 0.8**tries)))
        if len(json.dumps(written, ensure_ascii=False).encode()) <= most_bytes:
            break
    return written


def _visible(text: str) -> str:
    text = _UNSEEN.sub("", "\n".join(text.splitlines()))
    return re.sub("`{21,}", "`" * 20, text)  # GitHub's parser miscounts very long runs.


def _blocks(body: str) -> Iterator[tuple[bool, list[str]]]:
    """Yields each paragraph and code block: whether it is code, and its lines."""
    for kind, group in groupby(_lines(body), key=lambda pair: pair[0]):
        lines = [line for _, line in group]
        if any(map(str.strip, lines)):
            yield kind == "code", lines


def _lines(body: str) -> Iterator[tuple[str, str]]:
    """Yields each line with its kind. A fence's language is left out, as some draw pictures."""
    fence = ""
    for line in body.split("\n"):
        bare = line.strip()
        if fence and closes_fence(line, fence):
            fence = ""
            yield "gap", ""
        elif fence:
            yield "code", line
        elif opening := _FENCE.fullmatch(bare):
            fence = opening[1]
            yield ("code", opening[2]) if opening[2] else ("gap", "")
        else:
            yield "prose" if bare else "gap", bare


def _spans(line: str) -> Iterator[tuple[bool, str]]:
    """Yields the stretches of a line: whether it is to be inline code, and its text."""
    plain = ""
    for word in _WORD.split(line):
        if not _ACTIVE.search(word):
            plain += word
            continue
        rest = word.lstrip("(\"'")
        core = rest.rstrip(")\"'.,;!?")
        if plain := plain + word.removesuffix(rest):
            yield False, plain
        yield True, core[1:-1] if re.fullmatch("`[^`]+`", core) else core
        plain = rest.removeprefix(core)
    if plain:
        yield False, plain


def _markdown(body: str) -> str:
    blocks = []
    for is_code, lines in _blocks(body):
        if is_code:
            fence = _ticks("\n".join(lines), 3)
            blocks.append("\n".join([fence, *lines, fence]))
        else:
            blocks.append("  \n".join(map(_markdown_line, lines)))
    return "\n\n".join(blocks)


def _markdown_line(line: str) -> str:
    written = ""
    for is_code, text in _spans(line):
        ticks, pad = _ticks(text, 1), " " * ("`" in text)
        written += ticks + pad + text + pad + ticks if is_code else _MARKUP.sub(r"\\\g<0>", text)
    return _BLOCK_START.sub(r"\1\\", written)


def _ticks(code: str, least: int) -> str:
    """Returns more backticks than the code has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _nodes(body: str) -> list[Node]:
    nodes: list[Node] = []
    for is_code, lines in _blocks(body):
        if is_code:
            nodes.append({"type": "codeBlock", "content": [_text("\n".join(lines))]})
            continue
        content: list[Node] = []
        for line in lines:
            content += [{"type": "hardBreak"}, *(_text(text, code) for code, text in _spans(line))]
        nodes.append({"type": "paragraph", "content": content[1:]})
    return nodes


def _text(text: str, is_code: bool = False) -> Node:
    return {"type": "text", "text": text, **({"marks": [{"type": "code"}]} if is_code else {})}
