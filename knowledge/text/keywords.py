"""Turns text into BM25 terms."""

import re
import unicodedata

from qdrant_edge import Bm25, Bm25Config, TokenizerType

from knowledge.stores.store import Terms
from knowledge.text.language import UNSPACED

KEYWORDS_VERSION = 1
"""Raise it when the same text gives other terms."""

# Fixed, so that a passage's weights don't depend on the pages indexed before it.
PASSAGE_TERMS = 100
PAGE_TERMS = 500

_STEMMED = ("de", "es", "fr", "it", "nl", "pt", "ru", "sv", "tr")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_IDENTIFIER = re.compile(r"(?<![\w-])(?:--[a-z][\w-]*|[a-z0-9]++(?:[_.-][a-z0-9]++)+)", re.A | re.I)
_LINK_TARGET = re.compile(r"\]\([^\s)]{1,2000}\)")


class Keywords:
    def __init__(self, language: str) -> None:
        def model(length: int) -> Bm25:
            stemmed = language if language in _STEMMED else "en"
            return Bm25(Bm25Config(avg_len=length, tokenizer=TokenizerType.Word, language=stemmed))

        self._passages = model(PASSAGE_TERMS)
        self._pages = model(PAGE_TERMS)

    def question(self, text: str) -> Terms:
        return dict.fromkeys(self._passages.embed_query(_spelled_out(text)).indices, 1.0)

    def passage(self, text: str) -> Terms:
        return _weights(self._passages, _spelled_out(text))

    def page(self, parts: list[str]) -> Terms:
        return _weights(self._pages, "\n".join(map(_spelled_out, parts)))


def without_links(text: str) -> str:
    """Drops the addresses of Markdown links, which say little and take many tokens."""
    return _LINK_TARGET.sub("]", text)


def _weights(model: Bm25, text: str) -> Terms:
    vector = model.embed_document(text)
    return dict(zip(vector.indices, vector.values, strict=True))


def _spelled_out(text: str) -> str:
    """Adds what splitting at spaces and punctuation would lose."""
    text = unicodedata.normalize("NFKC", without_links(text)).encode(errors="replace").decode()
    wholes = [re.sub(r"[_.-]", "0x0", name) for name in _IDENTIFIER.findall(text)]
    return " ".join([_UNSPACED_RUN.sub(_pairs, text), *wholes])


def _pairs(run: re.Match[str]) -> str:
    letters = run[0]
    pairs = [letters[start : start + 2] for start in range(max(len(letters) - 1, 1))]
    return f" {' '.join(pairs)} "
