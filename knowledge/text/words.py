"""Splits text into words, for comparing one text with another."""

import re
import unicodedata

_STOP_WORDS = """
a about above after again all also am an and any are as at be because been before being below both
but by can cannot could did do does doing done down during each either else even ever every few for
from further get gets got had has have having he her here him his how however i if in into is it its
itself just let like may me might more most much must my no nor not now of off on once one only or
other our out over own per same shall she should since so some still such than that the their them
then there therefore these they this those through thus to too under until up upon us use used using
very via want was way we well were what when where whether which while who whom why will with within
without would yes yet you your yours don doesn didn isn aren wasn won ll ve re need needs
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_PARTICLES = re.compile(r"什么|怎么|如何|请问|可以|我们|[的了吗呢吧是在和您你我请]")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing|ie[sd]|ed|es|ly|(?<!s)s|e|y)$")
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|none|neither|nor|unable|unavailable|unsupported|without|non"
    r"|instead of|rather than)\b|n['’]t\b|[不没无未]",
    re.IGNORECASE,
)
FENCED_CODE = re.compile(r"(?P<fence>```|~~~)(?:[\w+#-]*\n)?(?P<code>.*?)(?:(?P=fence)|\Z)", re.S)


def tokens(text: str) -> list[str]:
    """Returns lower-case words in order. Chinese or Japanese gives overlapping pairs."""
    if text.isascii():
        return _WORD.findall(text.lower())
    found: list[str] = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if _UNSPACED.match(word):
            for run in _PARTICLES.split(word):
                found += [run[start : start + 2] for start in range(len(run) - 1)]
        else:
            found.append(word)
    return found


def content_words(text: str) -> frozenset[str]:
    """Returns crude stems of the words that carry meaning."""
    words = (word for word in set(tokens(text)) - STOP_WORDS if len(word) > 1)
    return frozenset(_ENDING.sub("", word)[:6] if word.isalpha() else word for word in words)


def share(words: frozenset[str], among: frozenset[str]) -> float:
    return len(words & among) / len(words) if words else 0.0


def closes_fence(line: str, fence: str) -> bool:
    """Returns whether a line ends the code block that `fence`, its backticks or tildes, opened."""
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def is_negative(text: str) -> bool:
    return bool(_NEGATION.search(text))
