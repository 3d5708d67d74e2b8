"""Recognises a private page's text, or its file name, in another page."""

import heapq
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from knowledge.pages import folded_path

SAMPLED_PHRASES = 32
MOVED = 0.5
"""The share of a vanished page's phrases that marks a new page as the same one, edited."""
COPIED = 0.9
"""The same for a page that is still there. Pages made from one template stay below it."""


class Likeness:
    def __init__(self, samples: Mapping[str, list[int]], vanished: set[str]) -> None:
        """`samples` holds each private page's."""
        self._samples = samples
        self._vanished = vanished
        self._names = {_file_name(path): path for path in sorted(vanished)}
        self._pages_with = defaultdict(list)
        for path, sample in samples.items():
            for phrase in sample:
                self._pages_with[phrase].append(path)

    def original_of(self, path: str, texts: Iterable[str]) -> str:
        """Returns the private page that a new page was moved or copied from, if any."""
        shares = self._shares(texts)
        alike = [
            old for old in shares if shares[old] >= (MOVED if old in self._vanished else COPIED)
        ]
        return max(alike, key=shares.__getitem__, default=self._names.get(_file_name(path), ""))

    def moved_over(self, texts: Iterable[str]) -> str:
        """Returns the vanished private page that has taken a public page's place, if any."""
        shares = self._shares(texts)
        return min((old for old in self._vanished if shares.get(old, 0) >= COPIED), default="")

    def _shares(self, texts: Iterable[str]) -> dict[str, float]:
        shared = Counter(old for one in _phrases(texts) for old in self._pages_with.get(one, ()))
        return {old: count / len(self._samples[old]) for old, count in shared.items()}


def sample_of(texts: Iterable[str]) -> list[int]:
    """Returns the hashes of a few of a page's phrases, which stand for all of them."""
    return heapq.nsmallest(SAMPLED_PHRASES, _phrases(texts))


def _file_name(path: str) -> str:
    """With its folder's, if it is a name that every folder has."""
    parts = 2 if re.search(r"(?i)index\.|readme\.", path) else 1
    return "/".join(folded_path(path).split("/")[-parts:])


def _phrases(texts: Iterable[str]) -> set[int]:
    words = re.findall(r"\w+", " ".join(texts).casefold())
    starts = range(max(len(words) - 2, min(len(words), 1)))
    return {zlib.crc32(" ".join(words[at : at + 3]).encode()) for at in starts}
