"""Tells whether a message depends on the one before it."""

import re
from collections.abc import Sized

from knowledge.text.words import content_words

_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|also|so|then|or|(?:what|how) about|what if|th(?:at|is))\b|"
    r"\b(?:it|its|they|them|their|those|these|else|(?:that|this|which|other) one)\b|"
    r"\b(?:is|does|do|for|about|with|will|would|can) th(?:at|is)\b|\bth(?:at|is)\W*$|"
    r"^那|[它他她]|[这那][个些种款样]|呢\W*$",
    re.I,
)
_MOST_WORDS = 5
"""With more subject words, a message's "it" likely stands for one of them."""
_SPARE_WORDS = 2


def is_follow_up(text: str, subject_words: Sized | None = None) -> bool:
    """Returns whether the message has no subject, or refers back and says little else.

    Without the `subject_words` that a search has found, it errs towards yes, as for "for teams?".
    """
    words = len(content_words(text)) - _SPARE_WORDS if subject_words is None else len(subject_words)
    return words <= 0 or (words <= _MOST_WORDS and refers_back(text))


def refers_back(text: str) -> bool:
    return bool(_REFERS_BACK.search(text))
