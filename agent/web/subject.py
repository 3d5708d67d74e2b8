"""Judges whether a question is the company's own business, which stays off the web."""

import re
from collections.abc import Callable, Sequence
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from agent.model.output import Subject
from agent.web.policy import web_query
from knowledge.encoders.embedder import Vectors, unit
from knowledge.knowledge_base import KnowledgeBase
from knowledge.text.examples import read_examples
from knowledge.text.language import language_of
from knowledge.text.sentences import questions

# Scores run from about -1, a general question, to 1, the company's business.
GENERAL_BELOW = -0.05
PLAINLY_THE_COMPANYS = 0.4
_NEAR_WEIGHT = 3.0
"""Of a squared cosine, by which one close example outweighs many distant ones."""
_RIDGE = 1.0
_MOST_QUESTIONS = 5


def is_company_business(
    question: str, company: str, knowledge: KnowledgeBase, said: Subject = ""
) -> bool:
    """Returns True if it is, or in doubt. `said` is the model's view, if any. Blocks."""
    named = company and re.search(rf"(?<![a-z]){re.escape(company)}(?![a-z])", question, re.I)
    if named or said == "company":
        return True
    asking = questions(question)
    parts = [web_query(part) for part in (question, *asking[:_MOST_QUESTIONS])]
    if knowledge.language == "en" and language_of(parts[0]) != "en":
        return said != "general"  # The embedder of English docs may read nothing else.
    scores = _fit(knowledge)(knowledge.embed(parts))
    if scores.max() >= PLAINLY_THE_COMPANYS:
        return True
    # Each question must be general. The words around them, such as a greeting, need not be.
    return said != "general" and bool(scores[bool(asking) :].max() >= GENERAL_BELOW)


def company_score(texts: Sequence[str], knowledge: KnowledgeBase) -> float:
    """Sums how much each text is about the company, each from about -1 to 1. Blocks."""
    return float(_fit(knowledge)(knowledge.embed(list(map(web_query, texts)))).sum())


# A rebuilt index may have another embedder, and each has its own cosine for unrelated texts.
@cached(LRUCache(2), key=lambda knowledge: knowledge.unrelated_cosine(), lock=Lock())
def _fit(knowledge: KnowledgeBase) -> Callable[[Vectors], Vectors]:
    """Fits a kernel ridge regression, which scores vectors by the examples that they resemble."""
    written = read_examples(__package__, "examples.toml")
    company, general = (written[side] for side in ("company", "general"))
    vectors = knowledge.embed([*company, *general])
    centre = vectors.mean(axis=0)
    examples = unit(vectors - centre)
    kernel = _likeness(examples, examples) + _RIDGE * np.eye(len(examples))
    weights = np.linalg.solve(kernel, [1.0] * len(company) + [-1.0] * len(general))
    return lambda asked: _likeness(unit(asked - centre), examples) @ weights.astype(np.float32)


def _likeness(vectors: Vectors, examples: Vectors) -> Vectors:
    cosines = vectors @ examples.T
    return np.asarray(cosines + _NEAR_WEIGHT * np.maximum(cosines, 0) ** 2, np.float32)
