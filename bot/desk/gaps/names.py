"""Compares questions by their names and figures, which embeddings blur."""

import re
from collections.abc import Iterator

from knowledge.text import names
from knowledge.text.words import STOP_WORDS

_WITH_A_DIGIT = re.compile(r"\b\w*\d\w*", re.ASCII)
_OWN_NUMBER = re.compile(r"\d{6,}")
"""So long a number is the asker's order or account, and no part of what they ask."""
_WORDS = re.compile(r"[a-z]+(?:-[a-z]+)*|[^a-z\s]")
_ACRONYM_LETTERS = range(3, 6)


def names_in(text: str) -> set[str]:
    """Returns its names and figures, in lower case."""
    found = names.names_in(text).union(_WITH_A_DIGIT.findall(text))
    return {name.lower() for name in found if not _OWN_NUMBER.fullmatch(name)} - STOP_WORDS


def terms_in(text: str) -> set[str]:
    """Returns the text's words, and the acronyms that it spells out, as in "single sign-on"."""
    lowered = text.lower()
    acronyms = {
        run[start : start + length]
        for run in "".join(_initials(lowered)).split()
        for length in _ACRONYM_LETTERS
        for start in range(len(run) - length + 1)
    }
    return acronyms.union(re.findall(r"\w+", lowered, re.ASCII))


def _initials(lowered: str) -> Iterator[str]:
    for word in _WORDS.findall(lowered):
        if word in STOP_WORDS or len(word) < 2:
            yield " "
        else:
            yield from (part[0] for part in word.split("-"))


def names_differ(one: str, other: str) -> bool:
    """Returns whether each names something that the other doesn't, as Germany and Australia."""
    ours, theirs = names_in(one), names_in(other)
    return bool(ours and theirs and ours - terms_in(other) and theirs - terms_in(one))
