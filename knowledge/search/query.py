"""Reads a customer's message: its subject words, its exact tokens, and what it leans on."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from knowledge.stores.store import Terms
from knowledge.text.follow_ups import is_follow_up
from knowledge.text.keywords import Keywords
from knowledge.text.language import UNSPACED_LANGUAGES, language_of
from knowledge.text.names import names_in

MAX_CHARACTERS = 8000
MAX_TERMS = 80
SYNONYM_WEIGHT = 0.5
CONTEXT_CHARACTERS = 200
OLDER_TURN = 0.5

_COURTESY = re.compile(
    r"\b(?:hi|hello|hey|please|pls|thanks|thank you|sorry|ok|okay|i'?m|would like|want|wanted|"
    r"wondering|(?:to|me|you) know|tell me|help me|explain|could|would|get|getting|got|go|going|"
    r"happens?|means?|meant|much|many|(?:that|this|which) one|possible|anyone)\b|"
    r"请问|你好|您好|谢谢|为什么|是什么|什么|怎么样|怎么办|怎么|怎样|如何|哪些|哪里|哪个|多少|"
    r"是否|可以|一下|[的了吗呢吧啊呀是我你您谁哪]",
    re.I,
)
_GREETING = re.compile(
    r"^(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))"
    r"(?: (?:there|all|team|everyone|folks|guys|support))?\s*[,.!:\n]\s*",
    re.I,
)
_SIGN_OFF = re.compile(
    r"(?<=[.!?,\n]) ?(?:(?:many )?thanks|thank you|thx|cheers|(?:best |kind )?regards|any help)\b"
    r"(?: (?:in advance|a lot|so much|very much|(?:is |would be )?appreciated))?[\s.!,]*\w*$",
    re.I,
)
# "How do I fix it?" is about whatever the turn before it was about.
_NO_SUBJECT = "fix solve resolve work use need find start try long take set enable"
# Customers and writers of docs often pick different words from one of these rows.
_SYNONYMS = (
    "price pricing cost fee",
    "maximum max limit quota",
    "delete remove erase",
    "login signin sign-in log-in",
    "2fa mfa two-factor multi-factor",
    "picture photo image",
    "email e-mail",
    "invoice receipt",
    "mac macos",
    "fix resolve solve troubleshoot",
)
_CODE = re.compile(
    r"(?<![\w-])--[a-z][\w-]+|\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|\b[A-Z]{1,8}-?\d{3,}[A-Z]?\b|"
    r"(?<![\w.,$-])\d{3,5}(?![\w%-]|[.,]\d)",
    re.A,
)
_ABOUT_AN_ERROR = re.compile(r"\b(?:errors?|status|http|means?)\b|错误|报错|状态码", re.I | re.A)


@dataclass(frozen=True)
class ParsedQuery:
    text: str
    language: str
    keywords: Keywords
    """What made its terms, and so makes those of any text that it is compared with."""
    terms: dict[int, frozenset[int]]
    """Each subject word, with the terms that may stand for it."""
    codes: tuple[str, ...]
    """Error codes, constants and flags, which a near miss doesn't answer."""
    context: tuple[str, ...]
    """The earlier turns that tell the thread's subject: the last, the one before, and the first."""
    follows_up: bool
    """It seems to make no sense without the turn before it."""
    gist: str = ""
    """Of a long message, the sentence that asks."""
    weights: Terms = field(default_factory=dict)
    """Of a long message, how much each subject word counts."""

    @property
    def words(self) -> Terms:
        own = {term: self.weights.get(term, 1.0) for term in self.terms}
        return {other: SYNONYM_WEIGHT * own[t] for t in own for other in self.terms[t]} | own

    @property
    def thread_words(self) -> Terms:
        words: Terms = {}
        for age, turn in enumerate(self.context):
            weight = OLDER_TURN if age else 1.0
            words = dict.fromkeys(subject_words(turn, self.keywords), weight) | words
        return words

    @property
    def with_context(self) -> str:
        if not self.follows_up:
            return self.text
        return f"{self.context[0][-CONTEXT_CHARACTERS:]} {self.text}"

    @property
    def names(self) -> list[str]:
        """Words that a capital letter, or amid Chinese their script, marks as names. In German a
        capital would mark every noun."""
        if self.language in UNSPACED_LANGUAGES:
            return re.findall(r"[A-Za-z]{2,}", self.text)
        return sorted(names_in(self.text)) if self.language == "en" else []

    def missing_from(self, held: Collection[int]) -> set[int]:
        return {term for term, others in self.terms.items() if not any(t in held for t in others)}

    def share_of_codes_in(self, text: str) -> float:
        held = [re.search(rf"(?<!\w){re.escape(c)}(?!\w)", text, re.I | re.A) for c in self.codes]
        return sum(map(bool, held)) / max(len(held), 1)


def parse_query(text: str, earlier: Sequence[str], keywords: Keywords, usual: str) -> ParsedQuery:
    text = _without_pleasantries(text)
    turns = [_without_pleasantries(turn) for turn in reversed([*earlier[:-6][:2], *earlier[-6:]])]
    telling = [turn for turn in turns if subject_words(turn, keywords)]
    context = (*telling[:2], *telling[2:][-1:])
    words = list(subject_words(text, keywords))
    follows_up = bool(context) and is_follow_up(text, words)
    if follows_up and keywords.question(_NO_SUBJECT).keys() >= set(words):
        words += subject_words(context[0], keywords)
    terms = with_synonyms(words, keywords)
    language = language_of(text, language_of(" ".join(turns), usual))
    return ParsedQuery(text, language, keywords, terms, _codes(text), context, follows_up)


def with_synonyms(words: Iterable[int], keywords: Keywords) -> dict[int, frozenset[int]]:
    rows = [frozenset(keywords.question(row.replace("-", "0x0"))) for row in _SYNONYMS]
    return {word: next((row for row in rows if word in row), frozenset([word])) for word in words}


def subject_words(text: str, keywords: Keywords) -> Terms:
    text = re.sub(r"\bhow much (?=is|are|for)", "price ", text, flags=re.I)
    text = re.sub(r"\b(sign|log) in\b", r"\1-in", text, flags=re.I)
    text = _COURTESY.sub(" ", text)
    while len(terms := keywords.question(text)) > MAX_TERMS:
        text = text[: len(text) * 3 // 4]
    return terms


def _without_pleasantries(text: str) -> str:
    text = text.strip()[:MAX_CHARACTERS]
    bare = _GREETING.sub("", text)
    return _SIGN_OFF.sub("", bare).strip() or text


def _codes(text: str) -> tuple[str, ...]:
    """Outside a question about an error, digits are as likely an amount or an order's number."""
    found = dict.fromkeys(_CODE.findall(text))
    about_an_error = _ABOUT_AN_ERROR.search(text)
    return tuple(code for code in found if about_an_error or "_" in code or code[0] == "-")[:8]
