"""The chance that the docs hold the answer. Fused scores can't tell: some passage always wins."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from knowledge.keywords import Keywords
from knowledge.question import Question
from knowledge.ranking import Ranked

CONSIDERED = 5
# A question this short that names a code is about that code; a longer one may be a pasted log.
SHORT_QUESTION = 12
CEILING_WITHOUT_THE_CODE = 0.3

# Logistic regressions, from benchmarks/calibration.py.
RERANKED = {"bias": -1.2, "closeness": 4.0, "relevance": 0.18, "coverage": 2.0, "size": -0.35}
PLAIN = {"bias": -4.0, "closeness": 4.0, "coverage": 4.0}


@dataclass(frozen=True)
class Evidence:
    signals: dict[str, float]
    lacks_the_code: bool

    @property
    def confidence(self) -> float:
        weights = RERANKED if "relevance" in self.signals else PLAIN
        odds = sum(weight * self.signals[name] for name, weight in weights.items())
        chance = 1 / (1 + math.exp(-odds))
        return chance * CEILING_WITHOUT_THE_CODE if self.lacks_the_code else chance


def weigh(
    question: Question,
    ranked: Sequence[Ranked],
    rarity: Mapping[int, float],
    keywords: Keywords,
    passages: int,
) -> Evidence:
    best = ranked[:CONSIDERED]
    probe = -1 if question.follows_up else 0
    pages: dict[str, float] = {}
    for item in ranked:
        twin, match = item.candidate.entry.twin, item.candidate.matches[probe]
        pages[twin] = max(pages.get(twin, 0.0), (match.cosine + match.page_cosine) / 2)
    rivals = sorted(pages.values(), reverse=True)[1:6]
    held = [keywords.passage(i.candidate.text) for i in best]
    title = keywords.question(best[0].candidate.entry.title)
    signals = {
        "bias": 1.0,
        "closeness": max(pages[item.candidate.entry.twin] for item in best),
        "cos": max(i.candidate.matches[probe].cosine for i in best),
        "pcos": max(i.candidate.matches[probe].page_cosine for i in best),
        "background": fmean([*rivals, *[0.0] * (5 - len(rivals))]),
        "coverage": max(coverage(question, rarity, h) for h in held),
        "known": coverage(
            question, rarity, [t for t in rarity if rarity[t] < math.log(2 * passages + 2) - 1e-6]
        ),
        "size": math.log(passages),
        "length": math.log(len(question.terms) + 1),
        "title": len(title.keys() & question.terms.keys()) / max(len(title), 1),
        "bm": math.log1p(best[0].candidate.matches[probe].words / math.log(2 * passages + 2)),
        "marg": best[0].score
        - next(
            (i.score for i in ranked if i.candidate.entry.twin != best[0].candidate.entry.twin), 0
        ),
    }
    if read := [item.relevance for item in best if item.relevance is not None]:
        signals["relevance"] = max(read)
    has_code = any(question.share_of_codes_in(item.candidate.text) for item in best)
    lacks = bool(question.codes) and len(question.terms) <= SHORT_QUESTION and not has_code
    return Evidence(signals, lacks)


def coverage(question: Question, rarity: Mapping[int, float], terms: Collection[int]) -> float:
    """The share of the question's subject words among these terms, rare words counting most."""
    total = sum(rarity[term] for term in question.terms)
    held = [term for term, others in question.terms.items() if any(t in terms for t in others)]
    return sum(rarity[term] for term in held) / total if total else 0.0
