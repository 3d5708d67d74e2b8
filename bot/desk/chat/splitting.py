"""Cuts Markdown into parts that each fit one message and read well alone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from knowledge.text.sentences import split_sentences

_OPENING = re.compile(r"([ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: \t]+$")
_INVISIBLE = "\u200b"


@dataclass(frozen=True)
class Block:
    """A paragraph, a table with its header, or a code block with its fences."""

    kind: Literal["prose", "table", "code"]
    gap: str
    """The line breaks between the previous block and this one."""
    head: str
    """The opening fence, or the table's header and rule, with the line break."""
    body: str
    tail: str = ""
    """A line break and the closing fence."""

    @property
    def text(self) -> str:
        return self.head + self.body + self.tail


def split_markdown(text: str, limit: int) -> list[str]:
    """Splits the text into parts of at most `limit` characters; none for blank text.

    Cuts between paragraphs, then lines, sentences and words. A code block that is cut is closed and
    reopened, and a table repeats its header.
    """
    if limit < 8:
        raise ValueError(f"a limit of {limit} characters is too small to split by")
    parts: list[str] = []
    for block in read_blocks(text):
        first, *rest = _fit(block, limit)
        if parts and len(parts[-1]) + len(block.gap) + len(first) <= limit:
            parts[-1] += block.gap + first
        else:
            parts.append(first)
        parts += rest
    return [part for part in parts if part.strip()]


def read_blocks(text: str) -> Iterator[Block]:
    """Yields the text's blocks in order. A code block that it leaves open comes out closed."""
    lines = text.replace("\r\n", "\n").rstrip().split("\n")
    start, gap = 0, ""
    while start < len(lines):
        if not lines[start].strip():
            start, gap = start + 1, gap and "\n\n"
            continue
        block, start = _read_block(lines, start, gap)
        yield block
        gap = "\n"


def _read_block(lines: list[str], start: int, gap: str) -> tuple[Block, int]:
    def until(first: int, stops: Callable[[int], object]) -> int:
        return next((at for at in range(first, len(lines)) if stops(at)), len(lines))

    if opening := _OPENING.match(lines[start]):
        indent, fence = opening.groups()
        end = until(start + 1, lambda at: _closes(lines[at], fence))
        closing = "\n" + re.sub(r"[^\s>]", " ", indent) + fence
        body = "\n".join(lines[start + 1 : end])
        return Block("code", gap, lines[start] + "\n", body, closing), end + 1
    if _starts_table(lines, start):
        end = until(start + 2, lambda at: not _is_row(lines[at]))
        head = "\n".join(lines[start : start + 2]) + "\n"
        return Block("table", gap, head, "\n".join(lines[start + 2 : end])), end
    end = until(
        start + 1,
        lambda at: not lines[at].strip() or _OPENING.match(lines[at]) or _starts_table(lines, at),
    )
    return Block("prose", gap, "", "\n".join(lines[start:end])), end


def _closes(line: str, fence: str) -> bool:
    marks = line.lstrip(" \t>").rstrip()
    return marks.startswith(fence) and not marks.strip(fence[0])


def _is_row(line: str) -> bool:
    return "|" in line and not _OPENING.match(line)


def _starts_table(lines: list[str], at: int) -> bool:
    return (
        at + 2 < len(lines)
        and _is_row(lines[at])
        and _TABLE_RULE.match(lines[at + 1]) is not None
        and _is_row(lines[at + 2])
    )


def _fit(block: Block, limit: int) -> list[str]:
    if len(block.text) <= limit:
        return [block.text]
    room = limit - len(block.head) - len(block.tail)
    if room < max(2, limit // 10):
        # A header or fence too long to repeat: what is left is plain text.
        return _cut(_without_fences(block.text), limit)
    return [block.head + piece + block.tail for piece in _cut(block.body, room)]


def _cut(text: str, room: int) -> list[str]:
    pieces = []
    start, mid_line = 0, False
    while start < len(text):
        end = _break(text, start, room)
        piece = text[start:end].removesuffix("\n")
        if (mid_line or "\n" not in text[start : end + 1]) and _OPENING.match(piece.split("\n")[0]):
            # Cutting a line has left backticks where they would open or close a code block.
            end = _break(text, start, room - 1)
            piece = _INVISIBLE + text[start:end].removesuffix("\n")
        pieces.append(piece)
        start, mid_line = end, text[end - 1] != "\n"
    return pieces


def _break(text: str, start: int, room: int) -> int:
    """Where the piece that begins at `start` ends. A line break at its end takes no room."""
    stop = start + room
    if stop >= len(text) or text[stop] == "\n":
        return min(stop + 1, len(text))
    window = text[start + 1 : stop]
    sentences_end = len("".join(split_sentences(f"{window}…")[:-1]))
    space_end = max(map(window.rfind, " \t")) + 1
    return start + 1 + (window.rfind("\n") + 1 or sentences_end or space_end or len(window))


def _without_fences(text: str) -> str:
    return "\n".join(_INVISIBLE * bool(_OPENING.match(line)) + line for line in text.split("\n"))
