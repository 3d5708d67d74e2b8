"""Orders candidates: first by meaning and words together, then by the reranker."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from knowledge.search.candidates import Candidate
from knowledge.search.query import ParsedQuery, subject_words
from knowledge.text.language import UNSPACED_LANGUAGES

# Fitted by benchmarks/calibration.py.
WEIGHTS = {
    "meaning": 0.6,
    "words": 0.26,
    "heading": 0.28,
    "page_meaning": 0.34,
    "page_words": 0.36,
    "page_passages": 0.43,
    "thread": 0.44,
}
# Not fitted, since which passages it reads depends on the weights above.
RERANKER = 0.025
# In Chinese, character pairs tell more than a small multilingual model does.
MEANING_IF_UNSPACED = 0.35
# To hold all of a question's words proves little when they are few and common.
SLIGHT_RARITY = 3.0
# The thread tells which page is meant, and less surely which of its passages.
THREAD_BY_PASSAGE = 0.2
# A passage that scores this much lower adds about a third as much to its page.
SOFTNESS = 0.1
CODES = 0.3
# Reranking takes most of a search's time, and seldom lifts a passage from further down.
RERANKED = 4
WITHIN_REACH = 0.18
RERANKED_OF_A_PAGE = 3
# What a passage yields to other pages, times the square of its place on its own.
CROWDING = 0.02
# A changelog mentions every feature and explains none.
CHANGELOG = 0.15
_CHANGELOG = re.compile(r"change-?log|release.notes|doc(?:ument)?.history|\breleases\b", re.I)
_ABOUT_CHANGES = re.compile(r"releas|version|change|\bnew|latest|since|\bwhen|\d\.\d|版本", re.I)
_heading_words = lru_cache(5000)(subject_words)


@dataclass(frozen=True)
class Ranked:
    candidate: Candidate
    score: float
    signals: dict[str, float]
    """What `WEIGHTS` weighs."""
    relevance: float | None = None
    """The reranker's log-odds, if it read this one."""


def fuse(
    candidates: Sequence[Candidate], question: ParsedQuery, rarity: Mapping[int, float]
) -> list[Ranked]:
    """Ranks the candidates by a weighted sum of their signals.

    The message's words count by how much of it they match, the thread's against the best
    candidate. So the thread decides for a vague message, and yields to one that matches well.
    """
    meaning = MEANING_IF_UNSPACED if question.language in UNSPACED_LANGUAGES else 1.0
    asked = sum(rarity[term] for term in question.terms) + SLIGHT_RARITY
    thread_words = max(candidate.context.words for candidate in candidates) or 1.0
    thread_page_words = max(candidate.context.page_words for candidate in candidates) or 1.0
    about_changes = _ABOUT_CHANGES.search(question.text)
    pages: dict[str, float] = defaultdict(float)
    for candidate in candidates:
        match = meaning * candidate.own.cosine + candidate.own.words / asked / 2
        pages[candidate.entry.path] += math.exp(match / SOFTNESS)
    ranked = []
    for candidate in candidates:
        own, thread = candidate.own, candidate.context
        in_thread = THREAD_BY_PASSAGE * thread.words / thread_words
        in_thread += (1 - THREAD_BY_PASSAGE) * thread.page_words / thread_page_words
        signals = {
            "meaning": meaning * own.cosine,
            "words": own.words / asked,
            "heading": _heading_match(candidate, question, rarity),
            "page_meaning": meaning * own.page_cosine,
            "page_words": own.page_words / asked,
            # A long page's own vector and words are a blur, but its passages add up.
            "page_passages": SOFTNESS * math.log(pages[candidate.entry.path]),
            "thread": in_thread**2,  # A page that shares a word or two with it gains little.
        }
        score = sum(WEIGHTS[name] * signal for name, signal in signals.items())
        score += CODES * question.share_of_codes_in(candidate.text)
        if _CHANGELOG.search(candidate.entry.path) and not about_changes:
            score -= CHANGELOG
        ranked.append(Ranked(candidate, score, signals))
    return best_first(ranked)


def _heading_match(
    candidate: Candidate, question: ParsedQuery, rarity: Mapping[int, float]
) -> float:
    """One if the question and the heading have the same words, and soon little if they don't.
    A question with no more than the title's words asks for the page's opening."""
    asked = question.terms.keys()
    heading = _heading_words(candidate.heading, question.keywords).keys()
    title = _heading_words(candidate.entry.title, question.keywords).keys()
    if asked and asked <= title and asked != heading:
        return len(asked) / len(title) * candidate.opens_page
    if not (shared := heading & asked):
        return 0.0
    of_question = sum(rarity[term] for term in shared) / sum(rarity[term] for term in asked)
    return (of_question * len(shared) / len(heading)) ** 2


def shortlist(ranked: Sequence[Ranked]) -> list[Ranked]:
    """Picks the few passages that the reranker reads. One page may not take every place."""
    chosen: list[Ranked] = []
    for item in ranked:
        if len(chosen) == RERANKED or item.score < ranked[0].score - WITHIN_REACH:
            break
        same_page = sum(other.candidate.entry is item.candidate.entry for other in chosen)
        if same_page < RERANKED_OF_A_PAGE:
            chosen.append(item)
    return chosen


def blend(ranked: Sequence[Ranked], relevance: dict[str, float]) -> list[Ranked]:
    """Adds the reranker's scores to the fused ones, which together do better than either."""
    least = min(relevance.values())
    blended = []
    for item in ranked:
        odds = relevance.get(item.candidate.id)
        lift = 0.0 if odds is None else odds - least
        blended.append(replace(item, score=item.score + RERANKER * lift, relevance=odds))
    return best_first(blended)


def spread(ranked: Sequence[Ranked]) -> list[Ranked]:
    """Keeps one page from taking every place. The order of pages stays."""
    better: Counter[str] = Counter()
    lowered = []
    for item in ranked:
        page = item.candidate.entry.path
        lowered.append(replace(item, score=item.score - CROWDING * better[page] ** 2))
        better[page] += 1
    return best_first(lowered)


def best_first(ranked: Sequence[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda r: (-r.score, r.candidate.entry.path, r.candidate.id))
