"""Works out a rehearsal's figures: what it will cost, what it resolved, and what has changed."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass
from statistics import NormalDist, fmean
from typing import Any, Literal, get_args

import numpy as np

from bot.desk.gaps.matching import COMPARED_CHARACTERS
from bot.desk.policy import Limits
from bot.rehearsal.rehearsal import Rehearsal
from bot.rehearsal.rows import Grade, Row, Use
from knowledge.knowledge_base import KnowledgeBase
from knowledge.threads import Thread

_Z = NormalDist().inv_cdf(0.975)
_USUAL_ANSWER = Use(calls=3, input_tokens=12_000, output_tokens=600)
_USUAL_GRADING = Use(calls=1, input_tokens=1_500, output_tokens=100)
_SAME_SUBJECT = 0.5
_RANKS = {"contradicts": 0, "nothing": 1, "handed_off": 1, "useful_start": 2, "agrees": 3}


@dataclass(frozen=True)
class Case:
    """A question, with what became of it in this run and in the one before."""

    thread: Thread
    row: Row
    before: Row | None

    @property
    def change(self) -> Literal["mended", "broke", ""]:
        """How it fares beside the run before: by grade or, with no model, by having an answer."""
        row, before, gain = self.row, self.before, 0
        if before and row.grade in _RANKS and before.grade in _RANKS:
            gain = _RANKS[row.grade] - _RANKS[before.grade]
        elif before and not row.grade:
            gain = row.is_answer - before.is_answer
        return "mended" if gain > 0 else "broke" if gain < 0 else ""

    @property
    def needs_a_page(self) -> bool:
        fell_short = self.row.graded and self.row.grade != "ungraded"
        return bool(self.row.is_a_gap or fell_short) and self.row.grade != "agrees"

    def as_json(self) -> dict[str, Any]:
        row = self.row
        return {
            "id": row.path,
            "retrieved": row.retrieved,
            "outcome": row.outcome,
            "answer": row.reply,
            "sources": row.sources,
            "confidence": round(row.confidence, 4),
            "model_calls": row.answering.calls,
            "seconds": round(row.seconds, 4),
            "question": self.thread.opening,
            "asked_at": self.thread.opened_at.isoformat(),
            "said": [{"role": post.role, "text": post.text} for post in self.thread.posts[1:]],
            "grade": row.grade or None,
            "reason": row.reason or row.remark,
            "change": self.change or None,
        }


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the share."""
        middle = (self.count + _Z**2 / 2) / (self.of + _Z**2)
        spread = math.sqrt(self.count * (self.of - self.count) / self.of + _Z**2 / 4)
        margin = _Z * spread / (self.of + _Z**2)
        return max(round(middle - margin, 4), 0.0), min(round(middle + margin, 4), 1.0)

    def as_json(self) -> dict[str, Any]:
        low, high = self.interval
        return {"share": round(self.count / self.of, 4), "low": low, "high": high, **asdict(self)}


@dataclass(frozen=True)
class Cost:
    calls: int
    tokens: int
    money: float | None
    """None if no prices are set."""

    @classmethod
    def of(cls, parts: Iterable[tuple[float, Sequence[Use]]], limits: Limits) -> "Cost":
        """Adds up parts, each of so many times the mean of some uses."""
        calls = read = written = 0.0
        for times, uses in parts:
            means = [times * fmean(column) for column in zip(*map(astuple, uses), strict=True)]
            calls, read, written = calls + means[0], read + means[1], written + means[2]
        is_priced = limits.input_price or limits.output_price
        money = round(limits.cost(round(read), round(written)), 4) if is_priced else None
        return cls(round(calls), round(read + written), money)


def estimate(rehearsal: Rehearsal) -> Cost:
    """Returns what the questions that are left will cost, going by any earlier rows."""
    journal, left = rehearsal.journal, rehearsal.left
    known = [*journal.before.values(), *journal.rows.values()]
    answers = [row.answering for row in known if row.answering.input_tokens] or [_USUAL_ANSWER]
    gradings = [row.grading for row in known if row.grading.input_tokens] or [_USUAL_GRADING]
    unplayed = sum(thread.path not in journal.rows for thread in left)
    replied_to = sum(bool(thread.replies) for thread in left)
    return Cost.of([(unplayed, answers), (replied_to, gradings)], rehearsal.stage.app.policy.limits)


class Figures:
    """Of the questions that are done, of which there must be one."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        sample, limits = rehearsal.sample, rehearsal.stage.app.policy.limits
        self.sample, self.unfinished = sample, len(rehearsal.left)
        self.cases = [
            Case(thread, row, rehearsal.before(thread))
            for thread in sample.threads
            if (row := rehearsal.row(thread))
        ]
        rows = [case.row for case in self.cases]
        self.has_model = rehearsal.model is not None
        self.outcomes = Counter(row.outcome for row in rows)
        self.grades = Counter(row.grade for row in rows)
        self.answered = Share(sum(row.is_answer for row in rows), len(rows))
        comparable = len(rows) - self.grades["no_reference"] - self.grades[""]
        grader_failed = 0 < self.grades["ungraded"] == sum(bool(row.graded) for row in rows)
        has_share = comparable and not grader_failed
        self.resolved = Share(self.grades["agrees"], comparable) if has_share else None
        answers, gradings = [row.answering for row in rows], [row.grading for row in rows]
        self.a_month = Cost.of([(sample.a_month, answers)], limits) if sample.a_month else None
        self.spent = Cost.of([(len(rows), answers), (len(rows), gradings)], limits)
        self.compared = [case.before for case in self.cases if case.before]
        self.changes = Counter(case.change for case in self.cases)
        wanting = [case for case in self.cases if case.needs_a_page]
        self.subjects = _subjects(wanting, rehearsal.stage.knowledge)

    def as_json(self) -> dict[str, Any]:
        grades = {grade: self.grades[grade] for grade in get_args(Grade) if grade}
        return {
            "questions": len(self.cases),
            "unfinished": self.unfinished,
            "questions_in_period": self.sample.among,
            "questions_a_month": self.sample.a_month and round(self.sample.a_month, 1),
            "outcomes": dict(self.outcomes),
            "answered": self.answered.as_json(),
            "grades": grades if self.has_model else None,
            "resolved": self.resolved and self.resolved.as_json(),
            "model_calls": self.spent.calls,
            "cost": asdict(self.spent),
            "cost_a_month": self.a_month and asdict(self.a_month),
            "compared": len(self.compared),
            "mended": self.changes["mended"],
            "broke": self.changes["broke"],
            "subjects": [[case.row.path for case in cases] for cases in self.subjects],
        }


def _subjects(cases: Sequence[Case], knowledge: KnowledgeBase) -> list[list[Case]]:
    """Groups questions around the one with most neighbours, again and again. A subject is wider
    than a gap, whose questions all have one answer."""
    if not cases:
        return []
    vectors = knowledge.embed([case.thread.opening[:COMPARED_CHARACTERS] for case in cases])
    floor = knowledge.unrelated_cosine()
    least = floor + _SAME_SUBJECT * (1 - floor)
    near = np.array([vectors @ vector >= least for vector in vectors])
    np.fill_diagonal(near, True)
    counts, left, subjects = near.sum(axis=1), np.ones(len(cases), bool), []
    while left.any():
        centre = (counts * left).argmax()
        members = np.flatnonzero(near[centre] & left)
        left[members] = False
        counts -= near[:, members].sum(axis=1)
        closest_first = members[np.argsort(-(vectors[members] @ vectors[centre]), kind="stable")]
        subjects.append([cases[number] for number in closest_first])
    return subjects
