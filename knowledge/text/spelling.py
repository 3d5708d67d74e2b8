"""Turns a text's runs of characters into a vector, which survives typos and needs no model."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from knowledge.text.language import UNSPACED
from knowledge.text.lexicon import folded

_BITS = 13
_RUNS = (3, 4, 5)
_RUNS_WITHOUT_SPACES = (1, 2, 3)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_MARK = re.compile(r"[^\w\s']")
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")


def spellings(texts: Sequence[str]) -> NDArray[np.float32]:
    rows = np.zeros((len(texts), 2**_BITS), np.float32)
    for row, text in zip(rows, texts, strict=True):
        for place, part in enumerate(_UNSPACED_RUN.split(plain(text))):
            _set_runs(row, part, _RUNS_WITHOUT_SPACES if place % 2 else _RUNS)
        row /= np.linalg.norm(row) or 1
    return rows


def plain(text: str) -> str:
    words = _MARK.sub(r" \g<0> ", folded(text)).split()
    return f"^ {' '.join(words)} $"


def _set_runs(row: NDArray[np.float32], text: str, lengths: Sequence[int]) -> None:
    """Each run is hashed to a place and a sign, so that collisions cancel out."""
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    hashes = np.zeros(len(codes) + 1, np.uint64)
    for length in range(1, max(lengths) + 1):
        hashes = (hashes[:-1] + codes[length - 1 :]) * _MIX
        hashes ^= hashes >> 29
        if length in lengths:
            row[hashes >> (64 - _BITS)] = np.where(hashes & 1, 1, -1)
