"""Describes how a text is phrased, since an embedding hardly tells asking from telling."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from knowledge.encoders.embedder import Vectors, unit
from knowledge.text.language import UNSPACED
from knowledge.text.spelling import plain

_COMMON_WORDS = 150
_PLACES = 2048
_ENDINGS = ("ed", "ng", "ly")
_WORD = re.compile(f"[{UNSPACED}]|[^ {UNSPACED}]+")


def common_words(texts: Sequence[str]) -> list[str]:
    counts = Counter(word for text in texts for word in dict.fromkeys(_WORD.findall(plain(text))))
    return [word for word, _ in counts.most_common(_COMMON_WORDS)]


def phrasings(texts: Sequence[str], common: Sequence[str]) -> Vectors:
    """Returns a vector a text, of its words and word pairs, with uncommon words blanked."""
    rows, kept = np.zeros((len(texts), _PLACES), np.float32), set(common)
    for row, text in zip(rows, texts, strict=True):
        words = [word if word in kept else _blank(word) for word in _WORD.findall(plain(text))]
        for term in (*words, *map(" ".join, pairwise(words))):
            row[zlib.crc32(term.encode()) % _PLACES] = 1
    return unit(rows)


def word_odds(text: str, these: Sequence[str], those: Sequence[str]) -> float:
    """Returns the naive Bayes log-odds that the words come from `these` and not `those`."""
    here, there = (Counter(_WORD.findall(plain(" ".join(texts)))) for texts in (these, those))
    words = filter(str.isalpha, _WORD.findall(plain(text)))
    return sum(math.log((here[word] + 0.5) / (there[word] + 0.5)) for word in words)


def _blank(word: str) -> str:
    return f"_{word[-2:]}" if word.endswith(_ENDINGS) else "_"
