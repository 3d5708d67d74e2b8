"""Tells an ordinary word from a name, by simplemma's dictionaries and Mimesis's lists."""

import json
import keyword
import re
import unicodedata
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from knowledge.text.words import STOP_WORDS

_ACCENT = re.compile("[\u0300-\u036f]")
_JARGON = re.compile(
    r"[b-df-hj-np-tv-xz]{3,}|[a-z]{4,}(?:tions?|ments?|izers?|able|[b-df-hj-np-tv-z]ly)"
)
_IDENTIFIER = re.compile(r"[a-z]{3}[A-Z]|[A-Z]{3}[a-z]")
_SHORTEST_PART = 4
_SHORTEST_WORD = 3
"""The dictionaries have nearly every pair of letters."""


class Kind(Enum):
    WORD = auto()
    """Also the name of a month, a language or a system."""
    WORD_OR_GIVEN_NAME = auto()
    WORD_OR_SURNAME = auto()
    GIVEN_NAME = auto()
    SURNAME = auto()
    JARGON = auto()
    """No word, but a listed company, or made as products' names are."""
    UNKNOWN = auto()


NO_WORD = (Kind.GIVEN_NAME, Kind.SURNAME, Kind.JARGON, Kind.UNKNOWN)


def folded(word: str) -> str:
    """Returns one spelling for András, ANDRAS and andras."""
    if word.isascii():
        return word.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


@lru_cache(maxsize=20_000)
def kind_of(word: str, language: str = "en") -> Kind:
    """Says what a word can be, in whatever case, in a text of that language."""
    key = folded(word)
    is_given, is_last = key in _listed("names"), key in _listed("surnames")
    if key in STOP_WORDS:
        return Kind.WORD_OR_GIVEN_NAME if key in _english("names") else Kind.WORD
    if key in _things():
        return Kind.WORD_OR_SURNAME if key in _english("names", "surnames") else Kind.WORD
    if not (is_given or is_last) and _IDENTIFIER.search(word):
        return Kind.JARGON
    if _is_word(word.lower(), "en") or _is_word(word.lower(), language):
        return _kind_of_word(key)
    if is_given or is_last:
        return Kind.GIVEN_NAME if is_given else Kind.SURNAME
    if language == "de" and word.title() in _dictionary(language):
        return Kind.WORD
    return Kind.JARGON if key in _companies() or _is_jargon(key) else Kind.UNKNOWN


def _kind_of_word(key: str) -> Kind:
    if key in _english("names"):
        return Kind.WORD_OR_GIVEN_NAME
    if key in _english("surnames"):
        return Kind.WORD_OR_SURNAME
    is_proper = key.title() in _dictionary("en") and key not in _companies()
    if not (is_proper or is_listed(key)):
        return Kind.WORD
    if is_proper and key in _listed("names"):
        return Kind.WORD_OR_GIVEN_NAME
    # Some country or other has a name for many an everyday word: Line, Edit, Images.
    if is_verb(key) or key.endswith("ing") or _dictionary("en").get(key, key) != key:
        return Kind.WORD
    return Kind.WORD_OR_GIVEN_NAME if key in _listed("names") else Kind.WORD_OR_SURNAME


@lru_cache(maxsize=5000)
def is_verb(word: str) -> bool:
    stems = (word, word[:-1], word + word[-1])
    return any(_dictionary("en").get(stem + end) == word for stem in stems for end in ("ing", "ed"))


def is_listed(word: str) -> bool:
    return word in _listed("names") or is_surname(word)


def is_surname(word: str) -> bool:
    return word in _listed("surnames")


@lru_cache(maxsize=20_000)
def _is_word(word: str, language: str) -> bool:
    if word in STOP_WORDS:
        return True
    is_long = len(word) >= _SHORTEST_WORD or language != "en"
    return is_long and _dictionary(language).get(word, "").islower()


def _is_jargon(word: str) -> bool:
    """Knows what is made of words, as Salesforce is, or ends like one, or has no vowel: Ctrl."""
    if _JARGON.fullmatch(word):
        return True
    cuts = range(_SHORTEST_PART, min(len(word), 20) - _SHORTEST_PART + 1)
    return any(
        _is_word(word[:cut], "en") and _is_word(word[cut:], "en") for cut in cuts if word.isascii()
    )


@lru_cache(maxsize=4)
def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if language not in SUPPORTED_LANGUAGES:
        return {}
    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)


@cache
def _listed(field: str) -> frozenset[str]:
    locales = (folder.name for folder in files("mimesis.datasets").iterdir())
    return frozenset(name for locale in locales for name in _entries(locale, "person", field))


@cache
def _english(*fields: str) -> frozenset[str]:
    return frozenset(name for field in fields for name in _entries("en", "person", field))


@cache
def _things() -> frozenset[str]:
    from mimesis import datasets

    names = (
        *keyword.kwlist,
        *datasets.OS,
        *datasets.PROGRAMMING_LANGS,
        *datasets.PLATFORMS,
        *datasets.GRAPHICS,
        *datasets.USER_AGENTS,
        *datasets.MANUFACTURERS,
        *_entries("en", "person", "language"),
        *_entries("en", "datetime", "month"),
        *_entries("en", "datetime", "day"),
    )
    return frozenset(word for name in names for word in re.findall(r"[a-z]{3,}", folded(name)))


@cache
def _companies() -> frozenset[str]:
    from mimesis import datasets

    return frozenset(re.split(r"\W", folded(name))[0] for name in datasets.STOCK_NAMES)


def _entries(locale: str, subject: str, field: str) -> Iterator[str]:
    file = files("mimesis.datasets") / locale / f"{subject}.json"
    found: Any = json.loads(file.read_bytes()).get(field, []) if file.is_file() else []
    for group in found.values() if isinstance(found, dict) else [found]:
        yield from map(folded, group)
