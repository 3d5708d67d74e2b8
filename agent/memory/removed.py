"""Finds the words that an edit removed, and blanks them in what was written from the old text."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from agent.memory.thread import LONGEST_LINE, Line
from agent.message.attachments import excerpt
from knowledge.text.words import STOP_WORDS

BLANK = "…"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_STEM = 5
"""A word of this length is also found at the beginning of a longer one, such as its plural."""


def blanking(old: str, new: str) -> Callable[[str], str]:
    """Returns a function that blanks the words which the old text has and the new one lacks."""
    before, kept = ({word.casefold() for word in _WORD.findall(text)} for text in (old, new))
    gone = before - kept - STOP_WORDS
    stems = tuple(word for word in gone if len(word) >= _STEM)

    def blank(found: re.Match[str]) -> str:
        word = found[0].casefold()
        return BLANK if word in gone or (word.startswith(stems) and word not in kept) else found[0]

    return partial(_WORD.sub, blank)


def reworded(lines: Sequence[Line], texts: Mapping[str, str], *, keep_reply: bool) -> list[Line]:
    """Returns the thread with those questions reworded, and their old replies removed."""
    old = (line["text"] for line in lines if line["role"] == "user" and line["id"] in texts)
    clean = blanking("\n".join(old), "\n".join(texts.values()))

    def anew(line: Line) -> Line:
        id, is_reply = line["id"], line["role"] == "assistant"
        if is_reply:
            is_stale = id in texts and not keep_reply
            return {**line, "text": "" if is_stale else clean(line["text"])}
        if id in texts:  # Without its files' text: the edit may have removed one.
            return Line(id=id, role="user", text=excerpt(texts[id], LONGEST_LINE))
        return line

    return list(map(anew, lines))
