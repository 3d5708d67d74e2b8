"""Cuts text into sentences."""

import re
from itertools import pairwise

_MARK = re.compile(
    # No sentence ends inside a link or code, at a step's number or at an abbreviation.
    r"\[[^\]\n]{0,300}+\]\([^\s)]{0,2000}+\)|`[^`\n]*+`|^ *+\d++\.|\b(?:vs|[A-Za-z]\.[A-Za-z])\.|"
    r"(?P<end>(?<![\s.!?])(?:[.!?]++[\"”)*]*+\s++(?![a-z])|(?<=\w{4})\.\s++|[!?]++\s++)|"
    r"(?<=[a-z]{3})[.!?](?=[A-Z][a-z]++ )|[。！？]++[”’」』）]*+|\n)",
    re.M,
)


def split_sentences(text: str) -> list[str]:
    """Splits at sentence and line ends, keeping the spaces: joined, they are the text."""
    ends = [mark.end() for mark in _MARK.finditer(text) if mark["end"]]
    return [text[start:end] for start, end in pairwise([0, *ends, len(text)]) if start < end]


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in split_sentences(text) if sentence.strip()]


def questions(text: str) -> list[str]:
    """Returns the sentences that end in a question mark."""
    return [sentence for sentence in sentences(text) if sentence.endswith(("?", "？"))]
