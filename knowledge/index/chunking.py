"""Cuts a page's sections into passages, at paragraphs, or else at lines, sentences or words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from knowledge.pages import Page
from knowledge.text.sentences import split_sentences
from knowledge.text.words import closes_fence

CHUNKER_VERSION = 7
"""Raise it when a reader or the chunker gives other text for the same file."""

_FENCE = re.compile(r"( *(?:(?:[-*+]|\d+[.)]) +)*)(`{3,}(?![^\n]*`)|~{3,})")
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)]) +")
_BEFORE_ITEM = re.compile(rf"\n(?={_ITEM.pattern})")
_TABLE_HEAD = re.compile(r"[^\n|]*\|.*\n[ |:]*-[ |:-]*\n")
_SEAMS: tuple[Callable[[str], list[str]], ...] = (
    re.compile(r"(?<=\n)").split,
    split_sentences,
    re.compile(r"(?<=; )|(?<=[；，、])").split,
    re.compile(r"(?<=\s)(?=\S)").split,
)
_LONGEST_ROW_NAME = 100


@dataclass(frozen=True)
class Chunk:
    headings: tuple[str, ...]
    anchor: str
    text: str


def chunk_page(page: Page, size: int) -> list[Chunk]:
    """Cuts a page into chunks of at most `size` characters."""
    return [
        Chunk(section.headings, section.anchor, text)
        for section in page.sections
        for text in _split(section.text.strip(), size)
        if text.strip()
    ]


def _split(text: str, size: int, depth: int = 0) -> list[str]:
    if len(text) <= size:
        return [text]
    pieces: list[str] = []
    for block in _blocks(text):
        # "Run this:" belongs with what follows it.
        lead = pieces[-1] if pieces and _leads_in(pieces[-1]) else ""
        room = size - len(lead) - 2
        must_cut = len(block) > size and room >= size * 0.7
        parts = _split_block(block, room if lead and must_cut else size, depth)
        if lead and parts and len(parts[0]) <= room:
            pieces[-1] += "\n\n" + parts.pop(0)
        pieces += parts
    return _pack(pieces, "\n\n", size)


def _leads_in(block: str) -> bool:
    return block.endswith((":", "：")) or (block.startswith("**") and block.endswith("**"))


def _blocks(text: str) -> list[str]:
    """Paragraphs, code blocks, and lists with all that is indented under their items."""
    blocks: list[list[str]] = []
    fence = ""
    ended = True
    for line in text.split("\n"):
        if fence:
            blocks[-1].append(line)
            if closes_fence(line, fence):
                fence, ended = "", not _ITEM.match(blocks[-1][0])
        elif not line.strip():
            ended = True
            if blocks:
                blocks[-1].append("")
        else:
            opening = _FENCE.match(line)
            fence = opening[2] if opening else ""
            in_list = (
                blocks and _ITEM.match(blocks[-1][0]) and (line[0] == " " or _ITEM.match(line))
            )
            if (ended or fence) and not in_list:
                blocks.append([])
            blocks[-1].append(line)
            ended = False
    return ["\n".join(block).rstrip() for block in blocks]


def _split_block(block: str, size: int, depth: int) -> list[str]:
    if len(block) <= size:
        return [block]
    if _ITEM.match(block) and depth < 6:
        items = map(str.rstrip, _BEFORE_ITEM.split(block))
        parts = (part for item in items for part in _split_item(item, size, depth))
        return _pack(parts, "\n", size)
    if opening := _FENCE.match(block):
        first, _, code = block.partition("\n")
        body, _, last = code.rpartition("\n")
        code = body if last.strip().startswith(opening[2]) else code
        return _framed(f"{first}\n", code, f"\n{opening[2]}", size) or _cut(block, size)
    if head := _TABLE_HEAD.match(block):
        return _framed(head[0], block[head.end() :], "", size) or _cut(block, size)
    return [part.strip() for part in _cut(block, size)]


def _split_item(item: str, size: int, depth: int) -> list[str]:
    found = _ITEM.match(item)
    if len(item) <= size or not found or found.end() * 2 > size:
        return _cut(item, size)
    marker, width = found[0], found.end()
    text = item[width:].replace("\n" + " " * width, "\n")
    name, seam, rest = text.partition("; ")
    if seam and ": " in name and "\n" not in text and len(name) <= _LONGEST_ROW_NAME:
        # A table's row: each part says whose row it is.
        return _framed(f"{marker}{name}; ", rest, "", size) or _cut(item, size)
    first, *others = _split(text, size - width, depth + 1) or [""]
    indented = marker + re.sub(r"\n(?=.)", "\n" + " " * width, first)
    return [indented if len(indented) <= size else marker + first, *others]


def _framed(before: str, text: str, after: str, size: int) -> list[str]:
    """Each part between the same frame; none if the frame leaves too little room."""
    room = size - len(before) - len(after)
    if room < size / 4:
        return []
    return [before + part.strip("\n").rstrip() + after for part in _cut(text, room) if part.strip()]


def _cut(text: str, size: int, level: int = 0) -> list[str]:
    if len(text) <= size:
        return [text]
    if level == len(_SEAMS):
        return [text[start : start + size] for start in range(0, len(text), size)]
    parts = (cut for part in _SEAMS[level](text) for cut in _cut(part, size, level + 1))
    return _pack(parts, "", size)


def _pack(pieces: Iterable[str], joint: str, size: int) -> list[str]:
    packed: list[str] = []
    for piece in filter(None, pieces):
        if packed and len(packed[-1]) + len(joint) + len(piece) <= size:
            packed[-1] += joint + piece
        else:
            packed.append(piece)
    return packed
