"""Turns numbers in words into digits."""

import re

from text_to_num import alpha2digit

from knowledge.text.language import language_of

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 20 + 10 * place for place, word in enumerate(_TENS.split())},
    **{digit: value for value, digit in enumerate("零一二三四五六七八九")},
    "两": 2,
}
SCALES = {
    **{"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9},
    **{"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8, "k": 1000},
}
_ENDS_GROUP = ("thousand", "million", "billion", "万", "亿")
_UNITS, _SCALE = "|".join(_SMALL.split()[1:10]), "dozen|hundred|thousand|million|billion"
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_UNITS}))?|{_SMALL.replace(' ', '|')})\b"
_ENGLISH = re.compile(
    rf"\b(?=[aefnostz])(?:{_BELOW_100}|a(?= (?:{_SCALE})\b))"
    rf"(?: (?:{_SCALE})\b(?:(?: and)? {_BELOW_100})?){{0,6}}",
    re.IGNORECASE,
)
# Chinese numerals are also parts of ordinary words, so they count only before a unit.
_CHINESE = re.compile(
    r"(?<![\d第])(?:[一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]{0,15})"
    r"(?=元|块|美元|欧元|天|个?小时|分钟|秒|个月|年|周|折|个工作日|个用户|人)"
)


def in_digits(text: str) -> str:
    def english(found: re.Match[str]) -> str:
        return str(_value(re.split("[ -]", found[0].lower())))

    text = re.sub(r"(?i)\bhalf (?=(?:the )?price|off)", "50% ", text)
    text = re.sub(r"百分之([零一二三四五六七八九十百]+)", lambda n: f"{_value(list(n[1]))}%", text)
    if (language := language_of(text)) in ("de", "es", "fr", "it", "nl", "pt"):
        # Ordinals are left out: German "achten Sie" means "take care", not "8th".
        counted = re.findall(r"(?<![\w.,])\d+ [^\W\d]+", alpha2digit(text, language))
        return " ".join([text, *(each for each in counted if each not in text)])
    return _CHINESE.sub(lambda found: str(_value(list(found[0]))), _ENGLISH.sub(english, text))


def _value(words: list[str]) -> int:
    total = group = last = 0
    for word in words:
        if word in _ENDS_GROUP:
            total, group, last = total + (group + last or 1) * SCALES[word], 0, 0
        elif word in SCALES:
            group, last = group + (last or 1) * SCALES[word], 0
        else:
            last += _VALUES.get(word, 0)
    return total + group + last
