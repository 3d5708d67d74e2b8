"""Finds the company's topic that a message names."""

import re
from collections.abc import Iterable

_ENDING = r"(?:s|es|d|[a-z]?ed|[a-z]?ing|able)?"


def named_topic(words: str, topics: Iterable[str]) -> str:
    """Returns the first topic that the text names, in any form: `refunds` finds "refunded"."""
    words = words.replace("’", "'").casefold()
    for topic in topics:
        stems = [
            word.removesuffix("s") if len(word) > 4 else word for word in topic.casefold().split()
        ]
        pattern = r"\s+".join(re.escape(stem) + _ENDING for stem in stems)
        if stems and re.search(f"(?<![a-z]){pattern}(?![a-z])", words):
            return topic
    return ""
