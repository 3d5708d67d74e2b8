"""A thread as it is remembered: plain values, so that any later release can read them."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Literal, NotRequired, TypedDict

from agent.message.attachments import excerpt
from agent.types import Question
from knowledge.scope import Scope
from knowledge.text.masking import mask_secrets

THREAD_TOKENS = 2000
LONGEST_LINE = 2000
REMEMBERED_IDS = 200


class Line(TypedDict):
    id: str
    """A reply has its question's id."""
    role: Literal["user", "assistant"]
    text: str
    """Empty once trimmed or withdrawn. The id stays, so that the line is not taken in again."""
    attached: NotRequired[str]
    outcome: NotRequired[str]
    audience: NotRequired[str]
    """Who a reply was written for."""


def audience(scope: Scope, asker: str = "", tools: Iterable[str] = ()) -> str:
    """Returns a digest of who may read a reply. Only earlier releases passed `tools`."""
    parts = [sorted(part) for part in (scope.paths, scope.hidden, scope.granted, tools)]
    return hashlib.sha256(json.dumps([parts, scope.audience, asker]).encode()).hexdigest()[:16]


def before(question: Question, remembered: Sequence[Line]) -> list[Line]:
    """Returns the thread up to this question, with the remarks that are new to it."""
    lines = [line for line in remembered if line["id"] != question.id]
    seen = {question.id, *(line["id"] for line in lines)}
    for remark in question.earlier:
        if remark.id not in seen:
            text = excerpt(mask_secrets(remark.text), LONGEST_LINE)
            line = Line(id=remark.id, role=remark.role, text=text)
            if remark.role == "assistant":
                line["audience"] = audience(question.scope)
            if remark.attached:
                line["attached"] = excerpt(remark.attached, LONGEST_LINE)
            lines.append(line)
    return trimmed(lines)


def visible(lines: Sequence[Line], question: Question) -> list[Line]:
    """Returns the lines that this asker may see: no reply written for another audience."""
    scope = question.scope
    allowed = {None} | {
        audience(scope, asker, tools)
        for asker in ("", question.asker)
        for tools in ((), scope.tools)
    }
    return [line for line in lines if _says_something(line) and line.get("audience") in allowed]


def trimmed(lines: Sequence[Line]) -> list[Line]:
    """Keeps the first message, which usually states the problem, and the last ones that fit."""
    first = next((n for n, line in enumerate(lines) if _says_something(line)), 0)
    room = THREAD_TOKENS - sum(map(_tokens, lines[first : first + 1]))
    kept: list[Line] = []
    for line in reversed(lines[first + 1 :]):
        room -= _tokens(line)
        fits = room >= 0 or not kept
        kept.append(line if fits else Line(id=line["id"], role=line["role"], text=""))
    return [*lines[: first + 1][-REMEMBERED_IDS:], *reversed(kept[:REMEMBERED_IDS])]


def amended(lines: Sequence[Line], question_id: str, text: str | None) -> list[Line]:
    new_text = excerpt(mask_secrets(text or ""), LONGEST_LINE)
    return [
        {**line, "text": new_text}
        if (line["id"], line["role"]) == (question_id, "assistant")
        else line
        for line in lines
    ]


def _says_something(line: Line) -> bool:
    return bool(line["text"] or line.get("attached"))


def _tokens(line: Line) -> int:
    # About four bytes a token, in Chinese too; a real count would need each model's tokenizer.
    return len((line["text"] + line.get("attached", "")).encode()) // 4
