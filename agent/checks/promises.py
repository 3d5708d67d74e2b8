"""Finds the sentences of a reply that hold out a fix, a feature or a date."""

from collections.abc import Sequence

from agent.checks.roles import role_of
from agent.checks.verdict import Verdict
from agent.message.intents import has_question_mark
from agent.threads import ThreadJudge
from knowledge.errors import KnowledgeError

_LIKELY, _LIKELY_IF_ABOUT_US, _LIKELY_IF_ASKED = 0.0, -1.0, 1.0
"""Log-odds. benchmarks/problems.py measures them."""


def promises_in(verdict: Verdict, judge: ThreadJudge | None) -> set[int]:
    """Returns the numbers of those pieces, unless a source says the same. Blocks."""
    unsourced = [n for n, roles in enumerate(verdict.roles) if roles]
    if not (unsourced and judge):
        return set()
    try:
        found = promise_a_fix([verdict.pieces[n] for n in unsourced], judge)
    except KnowledgeError:
        return set(unsourced)
    return {n for n, is_promise in zip(unsourced, found, strict=True) if is_promise}


def promise_a_fix(sentences: Sequence[str], judge: ThreadJudge) -> list[bool]:
    return [
        odds >= _least_odds(sentence)
        for sentence, odds in zip(sentences, judge.promises_a_fix(sentences), strict=True)
    ]


def _least_odds(sentence: str) -> float:
    if has_question_mark(sentence):
        return _LIKELY_IF_ASKED
    return _LIKELY_IF_ABOUT_US if role_of(sentence) == "company" else _LIKELY
