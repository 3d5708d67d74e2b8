"""Finds people's names in scripts that have no capitals, such as Chinese or Arabic."""

from collections.abc import Iterator, Sequence

import regex

from knowledge.text import name_cues as cues
from knowledge.text.details import Span
from knowledge.text.lexicon import (
    is_surname,
)
from knowledge.text.roster import LONGEST_NAME, UNSPACED_RUN, Roster

_NAMED_WITHOUT_SPACES = regex.compile(
    r"(?:我叫|名字[是叫]|(?:姓名|联系人|收件人|氏名|担当)[:：是] ?)\K\p{Han}{2,4}"
    r"|(?:我是|同事)\K(?P<surname>\p{Han})\p{Han}{1,2}"
    r"|[\p{Han}\p{Katakana}]{1,6}(?<![客皆仕同])(?=さん|様|と申します)"
    r"|\p{Hangul}{2,4}(?<!고객)(?= ?[님씨])"
    r"|(?P<surname>\p{Han})\p{Han}{0,2}?(?=先生|女士|小姐|经理|老师)"
)
_FOREIGN_RUN = regex.compile(r"\p{Lo}[\p{Lo}\p{M}]*+(?: [\p{Lo}\p{M}]++)*+")
_HAN_OR_KANA = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_FEW_LETTERS = 45
_LONGEST_UNSPACED_NAME = 16
_CASELESS = ("ar", "he", "hi", "ja", "ko", "th", "zh")


def caseless_names(text: str, rosters: Sequence[Roster], language: str) -> Iterator[Span]:
    for run in UNSPACED_RUN.finditer(text):
        for start in range(*run.span()):
            last = min(start + _LONGEST_UNSPACED_NAME, run.end())
            for end in range(start + 2, last + 1):
                name = text[start:end].replace(" ", "")
                if len(name) > 1 and any(name in roster.wholes for roster in rosters):
                    yield start, end
    for found in _NAMED_WITHOUT_SPACES.finditer(text, overlapped=True):
        if not found["surname"] or is_surname(found["surname"]):
            yield found.span()
    runs = list(_FOREIGN_RUN.finditer(text))
    letters = sum(len(run[0]) * (3 if _HAN_OR_KANA.match(run[0]) else 1) for run in runs)
    # In a text of another script, a few such letters are most often a name.
    if language not in _CASELESS and letters <= _FEW_LETTERS:
        yield from (run.span() for run in runs)
    for start, end in (run.span() for run in runs if len(run[0]) <= LONGEST_NAME):
        is_greeted = cues.GREETED.match(text, max(0, start - cues.REACH), start)
        if is_greeted and cues.ENDS_GREETING.match(text, end):
            yield start, end
