"""Finds proper names in a text, by their capital letters."""

import re
from collections.abc import Iterable

from knowledge.text.language import UNSPACED

_LETTER = rf"[^\W{UNSPACED}]"
_WORD = re.compile(rf"(?P<inside>(?<=[\w,:>] )[*_\"“]{{0,2}})?(?P<word>(?=\w\w){_LETTER}+)")
_UNIT = re.compile(r"(?<=\d )[A-Z]{2,3}\b")
"""Capitals after a figure, as in "2 TB" or "6 PM", are no name."""
_NAME_ANYWHERE = re.compile(r"^[A-Z]{2}|[a-z][A-Z]")
_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ÿ][\w’'-]*"
_FULL_NAME = re.compile(rf"(?<=[\w,:] ){_CAPITALISED}(?: (?:& )?{_CAPITALISED})+")
_INTRODUCED = re.compile(
    r"\b(?i:I[’']m|I am|we[’']re|we are|this is|name is|named|called|hi|hello|dear|thanks|regards"
    rf"|mrs?\.?|ms\.?|(?:my|our) \w+(?: is)?),? ({_CAPITALISED}(?: {_CAPITALISED})*)"
    rf"(?:,? (?:from|at|of|with) ({_CAPITALISED}(?: {_CAPITALISED})*))?"
)


def names_in(text: str, *, openers: bool = False) -> set[str]:
    """Returns the words that look like names: SSO, iPhone, and "Pro" inside a sentence.

    With `openers`, the capital that opens a sentence marks a name too.
    """
    return {
        word
        for found in _WORD.finditer(_UNIT.sub("", text))
        if _NAME_ANYWHERE.search(word := found["word"])
        or (word[0].isupper() and (openers or found["inside"] is not None))
    }


def people_in(text: str) -> set[str]:
    """Returns the likely names of people and firms: of several words, introduced or greeted."""
    introduced = (name for found in _INTRODUCED.findall(text) for name in found if name)
    return {*introduced, *_FULL_NAME.findall(text)}


def with_their_parts(names: Iterable[str]) -> set[str]:
    """Adds each name's single words, since Priya Nair is also Priya."""
    whole = {name.strip() for name in names}
    return whole | {part for name in whole for part in re.findall(_CAPITALISED, name)}
