"""Fits the weights of knowledge/search/, and scores each set with weights fitted on the others.

Usage: python benchmarks/calibration.py DATA [--keep FOLDER]

DATA is laid out as for retrieval.py. The example help centre joins its sets, with the
model-labelled questions in chat_questions.jsonl. The labelled questions are also asked in ways
that the sets lack: with their pages hidden, and in a thread on another subject. The forum's posts
and the questions on the sections of DATA/folders/ join too, less the half that sections.py scores.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from labels import is_in, is_set_aside, section_questions
from numpy.typing import NDArray
from retrieval import Rows, read_lines

from knowledge.config import KnowledgeConfig
from knowledge.encoders.choice import Encoders
from knowledge.index.visibility import visible
from knowledge.index.writer import read_header
from knowledge.knowledge_base import KnowledgeBase
from knowledge.locations import open_versions
from knowledge.results import Filters
from knowledge.scope import Scope
from knowledge.search import confidence, ranking
from knowledge.search.idf import Idf
from knowledge.search.search import Search
from knowledge.search.view import View
from knowledge.sources.published_addresses import Links

HERE = Path(__file__).parent
# Within each set, the questions that the docs answer weigh a little more than all the others.
ANSWERABLE = {"answerable": 1.0, "new subject": 0.1}
SHARES = ANSWERABLE | {"unanswerable": 0.5, "hidden": 0.3, "off-topic": 0.1, "strayed": 0.1}
SECTIONS = {"own heading": 0.1, "reworded": 0.1, "link text": 0.05}
ENGLISH = ("aws-docs", "mtrag-cloud", "techqa", "wixqa")
MADE_UP = 40
OF_A_KIND = 120
RIDGE = 0.004
# Turns a score into log-odds that its page is the right one.
SHARPNESS = 10
LONGEST_STEP = 0.15


@dataclass(frozen=True)
class Sample:
    kind: str
    signals: confidence.Signals
    candidates: NDArray[np.float64]
    """A row of ranking signals for each, and last what the fixed rules added to its score."""
    lifts: NDArray[np.float64]
    """What the reranker added. The fit leaves it out, since it follows from the ranking."""
    right: NDArray[np.bool_]
    pages: NDArray[np.str_]
    """For a question on a section, the sections."""


Sets = dict[str, list[Sample]]
Cases = list[tuple[str, dict[str, Any]]]


def variants(cases: Rows, off_topic: Rows) -> Cases:
    answerable = [case for case in cases if case["sources"]]
    others = [case for case in cases if not case["sources"]]
    chance = random.Random(0)

    def in_other_threads(some: Rows) -> Rows:
        moved = []
        for case in [case for case in some if not case.get("history")][:MADE_UP]:
            other = chance.choice(
                [c for c in answerable if not {*c["sources"]} & {*case["sources"]}]
            )
            last = {"role": "user", "content": other["question"]}
            moved.append(case | {"history": [*other.get("history", ()), last]})
        return moved

    kinds = {
        "answerable": answerable,
        "unanswerable": others,
        "hidden": answerable,
        "off-topic": off_topic,
        "new subject": in_other_threads(answerable),
        "strayed": in_other_threads(others + off_topic),
    }
    return [(kind, case) for kind, some in kinds.items() for case in some]


def on_sections(config: KnowledgeConfig) -> Cases:
    chosen = []
    for kind, cases in section_questions(config).items():
        tuned = [case for case in cases if not is_set_aside(case)]
        random.Random(0).shuffle(tuned)
        chosen += [(kind, case) for case in tuned[:OF_A_KIND] if len(tuned) >= MADE_UP / 2]
    return chosen


def collect(config: KnowledgeConfig, cases: Cases) -> list[Sample]:
    with closing(KnowledgeBase(config)) as base:
        base.sync()
    samples = []
    with closing(open_versions(config)) as versions:
        store, encoders, rarity = versions.current(), Encoders(config), Idf()
        assert store
        for kind, case in cases:
            scope = Scope(hidden=tuple(case["sources"]) if kind == "hidden" else ())
            earlier = [t["content"] for t in case.get("history", ()) if t["role"] == "user"]
            view = View(store, read_header(store), visible(scope, Filters()), Links(config))
            search = Search(view, encoders, rarity)
            ranked, signals = search.rank(search.read(case["question"], earlier), 5)
            assert signals
            rows = np.array([[item.signals[name] for name in ranking.WEIGHTS] for item in ranked])
            odds = np.array([item.relevance for item in ranked], float)
            lifts = ranking.RERANKER * np.nan_to_num(odds - np.fmin.reduce(odds))
            rules = [item.score for item in ranked] - lifts - rows @ list(ranking.WEIGHTS.values())
            pages = np.array([item.candidate.entry.path for item in ranked])
            right = np.isin(pages, case["sources"])
            if kind in SECTIONS:
                headings = [" > ".join(item.candidate.chunk.headings) for item in ranked]
                right &= [is_in(case["section"], heading) for heading in headings]
                pages = np.where(right, "", np.char.add(pages, headings))
            candidates = np.column_stack([rows, rules])
            samples.append(Sample(kind, signals, candidates, lifts, right, pages))
    return samples


def weighted(sets: Sets) -> tuple[list[Sample], NDArray[np.float64]]:
    shares = []
    for samples in sets.values():
        counts = Counter(sample.kind for sample in samples)
        shares += [(SHARES | SECTIONS)[sample.kind] / counts[sample.kind] for sample in samples]
    return [s for samples in sets.values() for s in samples], np.array(shares) / sum(shares)


def fit_ranking(sets: Sets) -> dict[str, float]:
    """A softmax over pages, each as good as its best passage, by Newton's method."""
    usable = {
        n: [s for s in some if s.kind in ANSWERABLE | SECTIONS and s.right.any()]
        for n, some in sets.items()
    }
    samples, shares = weighted(usable)
    weights = np.zeros(len(ranking.WEIGHTS))
    for _ in range(16):
        slope, curvature = RIDGE * weights, RIDGE * np.eye(len(weights))
        for sample, share in zip(samples, shares, strict=True):
            scores = SHARPNESS * sample.candidates @ [*weights, 1]
            order = np.argsort(-scores)
            best = order[np.unique(sample.pages[order], return_index=True)[1]]
            rows, odds = sample.candidates[best, :-1], np.exp(scores[best] - scores.max())
            chance, right = odds / odds.sum(), odds * sample.right[best]
            spread = rows - chance @ rows
            slope -= share * right @ spread / right.sum()
            curvature += share * SHARPNESS * (spread.T * chance) @ spread
        step = np.linalg.solve(curvature, slope)
        weights -= step / max(1.0, abs(step).max() / LONGEST_STEP)
    assert np.isfinite(weights).all()
    return dict(zip(ranking.WEIGHTS, weights.round(3).tolist(), strict=True))


def score_ranking(samples: list[Sample], weights: dict[str, float]) -> dict[str, float]:
    places = defaultdict(list)
    for sample in samples:
        order = np.argsort(-sample.candidates @ [*weights.values(), 1] - sample.lifts)
        pages = dict(zip(sample.pages[order], sample.right[order], strict=True))
        places[sample.kind].append([*pages.values(), *[False] * 5, True].index(True))
    return {
        f"{name}, {kind}": fmean(place < within for place in places[kind])
        for kind in ANSWERABLE | SECTIONS
        for name, within in (("first", 1), ("in five", 5))
        if places[kind]
    }


def fit_confidence(sets: Sets, names: list[str]) -> dict[str, float]:
    """A logistic regression by Newton's method."""
    samples, shares = weighted(sets)
    signals = np.array([[sample.signals.signals[name] for name in names] for sample in samples])
    truth = np.array([sample.kind in ANSWERABLE for sample in samples])
    penalty = np.diag(RIDGE * signals.var(axis=0) + 1e-9)
    weights = np.zeros(len(names))
    for _ in range(20):
        chance = 1 / (1 + np.exp(-signals @ weights))
        curvature = (signals.T * shares * chance * (1 - chance)) @ signals + penalty
        slope = signals.T @ (shares * (chance - truth)) + penalty @ weights
        weights -= np.linalg.solve(curvature, slope)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def score_confidence(samples: list[Sample], weights: dict[str, float]) -> dict[str, float]:
    chances = {
        kind: np.array([s.signals.chance(weights) for s in samples if s.kind == kind])
        for kind in SHARES
    }
    margins = np.subtract.outer(chances["answerable"], chances["unanswerable"])
    quoted = {
        f"quoted, {kind}": (some >= 0.5).mean() for kind, some in chances.items() if len(some)
    }
    return {"AUC": (np.sign(margins).mean() + 1) / 2, **quoted}


def report(
    title: str,
    sets: Sets,
    fit: Callable[[Sets], dict[str, float]],
    score: Callable[[list[Sample], dict[str, float]], dict[str, float]],
) -> None:
    rows = {
        name: score(samples, fit({key: rest for key, rest in sets.items() if key != name}))
        for name, samples in sets.items()
    }
    english = [rows[name] for name in ENGLISH if name in rows]
    if english:
        rows["mean of the English sets"] = {c: fmean(r[c] for r in english) for c in english[0]}
    print(f"\n{title}, each set left out")
    for name, row in rows.items():
        print(f"{name}: {'; '.join(f'{column} {figure:.3f}' for column, figure in row.items())}")
    print(f"Fitted on all sets: `{fit(sets)}`")


def report_all(sets: Sets) -> None:
    report("ranking", sets, fit_ranking, score_ranking)
    for model, weights in confidence.WEIGHTS.items():
        usable = {}
        for name, samples in sets.items():
            asked = [sample for sample in samples if sample.kind in SHARES]
            some = [s for s in asked if s.signals.signals.keys() >= weights.keys()]
            # The forum has no label for "unanswerable": an unlinked page often answers too.
            if len(some) > len(asked) / 2 and name != "forum":
                usable[name] = some
        fit = partial(fit_confidence, names=list(weights))
        report(f"confidence, {model}", usable, fit, score_confidence)


def collect_all(data: Path, work: Path, models: Path) -> Sets:
    off_topic = [row | {"sources": []} for row in read_lines(data / "off-topic.jsonl")[::8]]
    files = {file.with_name("docs"): file for file in sorted(data.glob("*/questions.jsonl"))}
    files[HERE.parent / "examples" / "help-centre"] = HERE / "chat_questions.jsonl"
    sets = {}
    for docs in (*files, *sorted(data.glob("folders/*/"))):
        config = KnowledgeConfig(docs, work, models)
        name = docs.parent.name if docs.name == "docs" else docs.name
        rows = read_lines(files[docs]) if docs in files else []
        if name == "forum":  # There, no sources mean no label.
            rows = [row for row in rows if row["sources"] and not is_set_aside(row)]
        cases = variants(rows, off_topic) if rows else []
        has_sections = name == "forum" or not rows
        sets[name] = collect(config, cases + (on_sections(config) if has_sections else []))
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="keeps the indexes for reuse")
    parser.add_argument("--models", type=Path, default=Path.home() / ".cache" / "deskhand")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report_all(collect_all(options.data, options.keep or Path(scratch), options.models))


if __name__ == "__main__":
    main()
