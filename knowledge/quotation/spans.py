"""Cuts a passage into the smallest parts that can be quoted on their own."""

import re
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from knowledge.text.sentences import split_sentences
from knowledge.text.words import closes_fence

Shape = Literal["sentence", "label", "item", "row", "steps", "code"]

_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)]) +)*(`{3,}(?=[^`]*$)|~{3,})")
_STEP = re.compile(r"\d+[.)] ")
_ITEM = re.compile(r"[-*+] ")
# Readers write a table's row as "- Plan: Pro; Price: 20", and a tab's or box's title in bold.
_ROW = re.compile(r"- [^:\n]{1,100}: .*; [^:\n]{1,100}: ")
_LABEL = re.compile(r"\*\*(?:(?!\*\*).){1,200}\*\*[:：]?\s*$")


@dataclass(frozen=True)
class Excerpt:
    start: int
    end: int
    shape: Shape
    paragraph: int
    """Shared by the sentences of a paragraph, and by the items or rows of a list."""


def excerpts(text: str) -> list[Excerpt]:
    """Splits a text into quotable parts. A numbered list and a code block are never cut."""
    found: list[Excerpt] = []
    for block in _blocks(text):
        if block.shape != "sentence":
            found.append(block)
            continue
        lengths = map(len, split_sentences(text[block.start : block.end]))
        cuts = accumulate(lengths, initial=block.start)
        found += [
            Excerpt(start, end, "sentence", block.paragraph)
            for start, end in pairwise(cuts)
            if text[start:end].strip()
        ]
    return found


def with_fences_closed(text: str) -> str:
    fence = ""
    for line in text.split("\n"):
        fence = _fence_after(line, fence)
    return f"{text}\n{fence}" if fence else text


def _fence_after(line: str, fence: str) -> str:
    """The fence that is open after this line."""
    if fence:
        return "" if closes_fence(line, fence) else fence
    opening = _FENCE.match(line)
    return opening[1] if opening else ""


def _blocks(text: str) -> list[Excerpt]:
    blocks: list[Excerpt] = []
    fence, gap, paragraph = "", True, 0
    for match in re.finditer(r"^.*$", text, re.M):
        line, in_code = match[0], bool(fence)
        fence = _fence_after(line, fence)
        if not line.strip():
            gap = gap or not in_code
            continue
        shape = _shape(line, bool(fence))
        last = blocks[-1] if blocks else None
        if last and (in_code or _belongs(line, shape, last.shape, gap)):
            blocks[-1] = Excerpt(last.start, match.end(), last.shape, last.paragraph)
        else:
            paragraph += not (last and {last.shape, shape} <= {"item", "row"})
            blocks.append(Excerpt(match.start(), match.end(), shape, paragraph))
        gap = False
    return blocks


def _shape(line: str, opens_fence: bool) -> Shape:
    if _STEP.match(line):
        return "steps"
    if _ITEM.match(line):
        return "row" if _ROW.match(line) else "item"
    if _LABEL.match(line):
        return "label"
    return "code" if opens_fence else "sentence"


def _belongs(line: str, shape: Shape, before: Shape, gap: bool) -> bool:
    if line[0].isspace() and before in ("item", "row", "steps"):
        return True
    if shape == before == "steps":
        return not (gap and line.startswith("1. "))
    return shape == before == "sentence" and not gap
