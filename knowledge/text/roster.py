"""The names that a history knows, in the forms by which a text's words are looked up."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import regex

from knowledge.text.language import UNSPACED
from knowledge.text.lexicon import (
    folded,
)

LONGEST_NAME = 6
SHARED_FROM = 100
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
WORD = regex.compile(rf"(?V1)(?:[OD]['’](?=\p{{Lu}}))?{_LETTER}+")
UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]+(?: [{UNSPACED}]+)*")


@dataclass(frozen=True)
class Roster:
    """Known names, folded so that a word or a run of words can be looked up."""

    words: frozenset[str]
    partners: Mapping[str, str]
    """A last name for each first name, and the reverse."""
    wholes: frozenset[str]
    """With nothing but their letters and digits."""

    @classmethod
    def of(cls, names: Collection[str]) -> "Roster":
        words: set[str] = set()
        partners = {}
        for name in names:
            parts = WORD.findall(folded(name))
            words.update(parts)
            if 1 < len(parts) == name.count(" ") + 1 <= LONGEST_NAME:
                partners.update({parts[0]: parts[-1], parts[-1]: parts[0]})
        # A name in Chinese or Japanese letters is looked up whole, so its parts count as wholes.
        unspaced = (part for name in names if UNSPACED_RUN.match(name) for part in name.split())
        return cls(
            frozenset(words), partners, frozenset(map(letters_and_digits, (*names, *unspaced)))
        )


_last_shared: tuple[Collection[str], int, Roster] | None = None


def roster_of(people: Collection[str]) -> Roster:
    """Builds a roster. A large one is kept, since a history gives all its threads the same."""
    global _last_shared
    if len(people) < SHARED_FROM:
        return Roster.of(people)
    last = _last_shared
    if not (last and last[0] is people and last[1] == len(people)):
        last = _last_shared = (people, len(people), Roster.of(people))
    return last[2]


def letters_and_digits(name: str) -> str:
    return "".join(filter(str.isalnum, folded(name)))
