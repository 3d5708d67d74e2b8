"""Tells which language a text is in, by its script and then by Google's CLD3 model."""

import re
from collections import Counter
from functools import cache

import gcld3

from knowledge.text.words import STOP_WORDS

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
"""Scripts in which spaces don't set words apart from each other or from their endings."""
UNSPACED_LANGUAGES = ("ja", "ko", "th", "zh")

_SCRIPTS = {
    "zh": "[\u3400-\u4dbf\u4e00-\u9fff]",
    "ja": "[\u3040-\u30ff]",
    "ko": "[\uac00-\ud7af]",
    "th": "[\u0e00-\u0e7f]{1,3}",
    "ru": "[\u0400-\u04ff]+",
    "el": "[\u0370-\u03ff]{2,}",
    "ar": "[\u0600-\u06ff]+",
    "he": "[\u0590-\u05ff]+",
    "hi": "[\u0900-\u097f]+",
}
_SAMPLE = 4000
_FEWEST_WORDS = 4
_MANY_WORDS = 7
_ENGLISH_SHARE = 0.25


def language_of(text: str, usual: str = "en") -> str:
    """Returns the text's ISO 639 code, or `usual` where it gives no clear sign."""
    text = re.sub(r"```.*?```|`[^`\n]*`|https?://\S+", " ", text[: _SAMPLE * 4], flags=re.S)
    text = text[:_SAMPLE].lower()
    words = re.findall(r"[a-zß-öø-ɏḀ-ỿ]+", text)
    foreign = "" if text.isascii() else text
    scripts = Counter({code: len(re.findall(marks, foreign)) for code, marks in _SCRIPTS.items()})
    script, marks = scripts.most_common(1)[0]
    # Text in other scripts is full of Latin names; the reverse is rare.
    if marks * 2 > len(words):
        return "ja" if script == "zh" and scripts["ja"] * 10 > marks else script
    # The model was made for pages, and is too sure of itself on a few words or on typos.
    common = sum(len(word) > 1 and word in STOP_WORDS for word in words)
    seems_english = common >= _ENGLISH_SHARE * len(words)
    if not words or (seems_english and usual == "en"):
        return usual
    if (guess := _model().FindLanguage(" ".join(words))).language == usual:
        return usual
    if seems_english:
        return "en"
    is_long = len(words) >= _MANY_WORDS or not "".join(words).isascii()
    needed = 0.5 if is_long and common < 2 else 0.9 if is_long or len(words) >= _FEWEST_WORDS else 1
    is_latin = not (guess.language.endswith("-Latn") or guess.language in _SCRIPTS)
    if guess.probability > needed and is_latin:
        return str(guess.language)
    return "en" if usual in _SCRIPTS else usual


def is_translation(text: str, original: str) -> bool:
    usual = language_of(original)
    return language_of(text, usual) != usual


@cache
def _model() -> gcld3.NNetLanguageIdentifier:
    return gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=_SAMPLE)
