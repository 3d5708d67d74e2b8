"""Reads what a model wrote, whether or not it followed the prompt."""

import re
import zlib
from dataclasses import dataclass
from typing import Literal

from knowledge.text.sentences import sentences
from knowledge.text.words import FENCED_CODE

Subject = Literal["", "company", "general"]
Reaction = Literal["", "solved", "solved_alone", "rejected"]
ReportKind = Literal["", "bug", "request"]
Kind = Literal[
    "plain", "answer", "advice", "question", "chat", "not found", "handoff", "empty", "garbage"
]

LONGEST_DRAFT = 12_000
_THOUGHT = r"(?:think|thinking|thought|reasoning|analysis|reflection|scratchpad)"
_REASONING = re.compile(
    rf"[<\[]({_THOUGHT}|tool_call|function_calls?)[>\]].*?(?:[<\[]/\1[>\]]|\Z)"
    rf"|\A.*(?:</{_THOUGHT}>|<\|channel\|>final<\|message\|>)",
    re.DOTALL | re.IGNORECASE,
)
# A model that writes out numbered sources is going on with the prompt, and has not answered.
_FORGED_SOURCE = re.compile(
    r"<source\b(?:(?!<source).){0,3000}?</source>|<source \[\d(?:(?!<source).)*"
    r"|^\[\d{1,2}\]: [^\n]*",
    re.DOTALL | re.MULTILINE,
)
_COPIED_INPUT = re.compile(r"<(question|attachment)>.*?</\1>", re.DOTALL)
_PARAGRAPH = re.compile(r"```.*?```|^<p>(?P<text>.*?)</p>$", re.DOTALL | re.MULTILINE)
_MARKUP = re.compile(
    r"</?(?:source|draft|question|answer|attachment|final|reply|response)\b[^<>\n]{0,300}>"
    r"|<\|[^<>\n]{1,40}\|>|\[/?INST\]|\A\s*\**(?:final answer|answer|draft|reply|assistant)\**:\**",
    re.IGNORECASE,
)
# "Reference: your invoice number." is part of the answer; a list of pages is not.
_SOURCE_LIST = re.compile(
    r"(?:^|(?<=[.。] ))[*_#( ]{0,5}(?:sources?|references?|citations?|来源|参考)[*_]{0,2}[:：]"
    r"(?:[^\w\n]*|[^\n]*(?:\.(?:mdx?|html?|pdf|rst|txt)\b|://| › )[^\n]*)"
    r"(?:\n+ {0,4}(?:[-*\[]|\d\.)[^\n]*)*\s*\Z",
    re.IGNORECASE | re.MULTILINE,
)
_ECHO = re.compile(r"^(?:Question: .*|Answer the customer\..*|Answer: *)", re.MULTILINE)
_CODE_OR_MARK = re.compile(
    r"```.*?```|`[^`\n]*`| ?(?:[\[【](?:\^|(?:source|doc|passage|web) ?|[SDW])?"
    r"(?P<marks>[1-9]\d?(?: ?[,，] ?\d{1,2})*)(?:†[^】\]]*)?[\]】](?!\()"
    r"|\((?:source|passage) (?P<mark>\d{1,2})\))",
    re.DOTALL | re.IGNORECASE,
)
_NOT_FOUND = re.compile(
    r"(?<![\w`])NOT_FOUND(?![\w`])|\A\W*(?i:not[ _]found|no answer|unknown)\W*\Z"
)
_KINDS: dict[str, Kind] = {
    "BUG": "handoff",
    "REQUEST": "handoff",
    "HANDOFF": "handoff",
    "NOT_FOUND": "not found",
    "CLARIFY": "question",
    "ANSWER": "answer",
    "PARTLY": "answer",
    "ADVICE": "advice",
    "SOLVED": "chat",
    "SOLVED_ALONE": "chat",
    "CHAT": "chat",
}
_REACTIONS: dict[str, Reaction] = {
    "NOT_SOLVED": "rejected",
    "SOLVED": "solved",
    "SOLVED_ALONE": "solved_alone",
}
_LABEL = (
    rf"(?:NOT_FOUND(?:[\s*:]+(?i:company|general))?|NOT_SOLVED|{'|'.join(_KINDS)})\b"
    r"(?!-\w)"  # As in "BUG-12 is closed".
)
_LABELS = re.compile(rf"\A[\s*#\[`]*(?:{_LABEL}[*\]`]*[:：,.]?\**(?: [-–—/])?\s*)+", re.ASCII)
_LATER_LABEL = re.compile(rf"(?<=\n\n)(?!ADVICE|NOT_FOUND){_LABEL}:\s*")
_ADVICE = re.compile(
    r"(?:^|(?<=[.!?。] )|(?<=。))[*#]* ?ADVICE\b\**(?:[:：]\**|$)\s*", re.MULTILINE
)
_LEFT_OPEN = re.compile(r"[*`]*\bLEFT_OPEN[*`]*[:：][*` ]*(.*)\n?")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1a\ud800-\udfff]|\ufffd{3}")
_REPEATED = re.compile(r"(.{1,200}?)\1{3,}", re.DOTALL)
_LAYOUT = re.compile(r"[\s\d=*#|:+~._/\\\u2014\u2500-\u259f-]+")


@dataclass(frozen=True)
class Draft:
    kind: Kind
    """By its label. It is `plain` without one."""
    text: str = ""
    marks: tuple[int, ...] = ()
    """The source numbers that it cited, which are no longer in the text."""
    subject: Subject = ""
    """What it took a question to be about, when it found no answer."""
    advice: str = ""
    """The end of the text, as far as the model called it advice."""
    reaction: Reaction = ""
    """How it says that the customer took the last reply."""
    written: str = ""
    """With its labels and marks, for the review."""
    report: ReportKind = ""
    """What a hand-off reports, if it is no more than a bug or a request."""
    omits_a_part: bool = False
    """It leaves open a part that only the company could answer."""
    open_part: str = ""
    """That part, as it says that the customer worded it."""


def without_reasoning(written: str) -> str:
    return _REASONING.sub("", written[: 10 * LONGEST_DRAFT])[:LONGEST_DRAFT]


def read_draft(written: str, known: str = "") -> Draft:
    """Parses a reply. `known`, the sources' and thread's text, tells `items[1]` from a mark."""
    text = without_reasoning(written)
    text = re.sub(r"\A\s*<label>(.*?)</label>", r"\1", text)
    lead = found[0] if (found := _LABELS.match(text)) else ""
    text = _MARKUP.sub("", _COPIED_INPUT.sub("", _FORGED_SOURCE.sub("", text[len(lead) :])))
    text = _PARAGRAPH.sub(lambda found: found["text"] or found[0], text).strip()
    written = _ECHO.sub("", _SOURCE_LIST.sub("", text)).strip()
    left_open = _LEFT_OPEN.search(written)
    text, marks = _take_marks(_LEFT_OPEN.sub("", written), known)
    text = _LATER_LABEL.sub("", _SOURCE_LIST.sub("", text)).strip()
    labels = re.findall(r"[A-Z_]+", lead.upper())
    kind: Kind = next((_KINDS[label] for label in _KINDS if label in labels), "plain")
    if _UNPRINTABLE.search(text) or re.search(rf"<label\W*{_LABEL}", text) or _loops(text):
        return Draft("garbage")
    if _says_not_found(text):
        kind, labels, text = "not found", re.findall(r"[A-Z_]+", text), ""
    # A model that only thought, or wrote out a tool call, has not answered.
    if not re.search(r"\w", text) or re.match(r'\{\s*"(?:name|tool|function)"', text):
        if kind not in ("not found", "handoff"):
            return Draft("empty")
        text = ""
    first, *rest = _ADVICE.split(text)
    first, rest = ("", [first]) if "ADVICE" in labels and not rest else (first, rest)
    advice = "\n\n".join(map(str.strip, rest)).strip()
    return Draft(
        kind,
        f"{first.strip()}\n\n{advice}".strip(),
        marks,
        "company" if "COMPANY" in labels else "general" if "GENERAL" in labels else "",
        advice,
        next((_REACTIONS[label] for label in _REACTIONS if label in labels), ""),
        f"{lead}{written}".strip(),
        "bug" if "BUG" in labels else "request" if "REQUEST" in labels else "",
        "PARTLY" in labels,
        left_open[1].strip(' "“”*`') if left_open else "",
    )


def _loops(text: str) -> bool:
    """Tables and code repeat themselves with reason, so only a long run counts there."""
    prose = re.sub(r"(?m)^ *\|.*", "", FENCED_CODE.sub("", text))
    runs = (run[0] for run in _REPEATED.finditer(prose) if not _LAYOUT.fullmatch(run[1]))
    said = [sentence for sentence in sentences(prose) if len(sentence) > 20]
    raw = text.encode()
    return (
        any(len(run) >= 24 or len(run) >= 10 * len(set(run)) for run in runs)
        or len(said) >= max(3, 2.5 * len(set(said)))
        or len(zlib.compress(raw)) * 30 < len(raw)
    )


def _says_not_found(text: str) -> bool:
    """In the middle of a sentence, NOT_FOUND is some API's error code."""
    return any(
        not re.search(r"\w $", text[: found.start()]) or len(text) < 40
        for found in _NOT_FOUND.finditer(text)
    )


def _take_marks(text: str, known: str) -> tuple[str, tuple[int, ...]]:
    marks: list[int] = []
    has_spaced_marks = bool(re.search(r" \[\d", text))

    def take(found: re.Match[str]) -> str:
        numbers = found["marks"] or found["mark"]
        name = re.search(r"[A-Za-z_]\w*\Z", text[: found.start()][-40:], re.ASCII)
        if name and re.fullmatch(r"\[\d+\]", found[0]):
            goes_on = re.match(r" [a-z=]|\.\w|\[[^1-9]", text[found.end() :])
            if goes_on or has_spaced_marks or f"{name[0]}[" in known:
                return found[0]
        marks.extend(map(int, re.findall(r"\d+", numbers or "")))
        return "" if numbers else found[0]

    return _CODE_OR_MARK.sub(take, text), tuple(marks)
