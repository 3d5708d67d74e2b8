"""Finds the sentences of a reply that hold out a fix, a feature or a date."""

from collections.abc import Sequence
from dataclasses import replace

from agent.checks.grounds import Objection
from agent.checks.roles import role_of
from agent.checks.verdict import Verdict
from agent.message.intents import has_question_mark
from agent.threads import ThreadJudge
from knowledge.errors import KnowledgeError

_LIKELY, _LIKELY_IF_ABOUT_US, _LIKELY_IF_ASKED = -0.25, -1.0, 1.0
"""Log-odds. benchmarks/problems.py measures them."""
_PROMISE = Objection("it may promise a fix", "", is_fault=True)


def with_promises(verdict: Verdict, judge: ThreadJudge | None) -> Verdict:
    """Adds a fault for each such piece, unless a source says the same. Blocks."""
    unsourced = [n for n, roles in enumerate(verdict.roles) if roles]
    if not (unsourced and judge):
        return verdict
    try:
        found = promise_a_fix([verdict.pieces[n] for n in unsourced], judge)
    except KnowledgeError:
        found = [True] * len(unsourced)
    faults = [(n, _PROMISE) for n, is_promise in zip(unsourced, found, strict=True) if is_promise]
    return replace(verdict, objections=(*verdict.objections, *faults))


def promise_a_fix(sentences: Sequence[str], judge: ThreadJudge) -> list[bool]:
    return [
        odds >= _least_odds(sentence)
        for sentence, odds in zip(sentences, judge.promises_a_fix(sentences), strict=True)
    ]


def _least_odds(sentence: str) -> float:
    if has_question_mark(sentence):
        return _LIKELY_IF_ASKED
    return _LIKELY_IF_ABOUT_US if role_of(sentence) == "company" else _LIKELY
