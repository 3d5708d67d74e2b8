"""Estimates the chance that the docs hold the answer, which ranks can't: something always wins."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from knowledge.encoders.embedder import Embedder, Vectors
from knowledge.search.candidates import Candidate, Gatherer
from knowledge.search.idf import UNSEEN
from knowledge.search.query import ParsedQuery, subject_words
from knowledge.search.ranking import Ranked
from knowledge.text.language import UNSPACED_LANGUAGES

CONSIDERED = 5
RIVALS = 5
# The smallest docs that the weights were fitted on have about this many passages.
FEWEST_PASSAGES = 24
# A question this short that names a code is about that code; a longer one may be a pasted log.
SHORT_QUESTION = 12
# The same for a name, which more often is only the asker's circumstance.
VERY_SHORT_QUESTION = 4
ODDS_WITH_THE_CODE = 1.5
CEILING_WITHOUT_IT = 0.3
HARDLY_HELD = 0.15
NO_CLOSER = 0.03
SIBLINGS = 0.5
# A long message touches on many pages. With less of a lead, the first is as often wrong as right.
CLEAR_LEAD = 0.2
CLEARLY_CLOSER = 0.05
_WORD = re.compile(r"[^\W_]+")

# Logistic regressions, fitted by benchmarks/calibration.py.
WEIGHTS = {
    "reranked": {
        "bias": -4.72,
        "closeness": 5.62,
        "background": -3.75,
        "coverage": 2.28,
        "smallness": 8.82,
        "paraphrase": 9.18,
        "near_miss": -2.2,
        "title": 0.91,
        "detail": 0.46,
        "relevance": 0.09,
    },
    "plain": {
        "bias": -6.06,
        "closeness": 6.98,
        "background": -3.51,
        "coverage": 2.87,
        "smallness": 8.69,
        "paraphrase": 8.88,
        "near_miss": -1.78,
        "title": 0.92,
        "detail": 0.53,
    },
    "unspaced": {"bias": -4.07, "lead": 7.22, "heading": 2.7},
}


@dataclass(frozen=True)
class Signals:
    model: str
    """Which of the `WEIGHTS` suit the question."""
    signals: dict[str, float]
    has_the_subject: bool | None
    """None unless the question is about a code or a name."""

    @property
    def confidence(self) -> float:
        return self.chance(WEIGHTS[self.model])

    def chance(self, weights: Mapping[str, float]) -> float:
        odds = sum(weight * self.signals[name] for name, weight in weights.items())
        chance = 1 / (1 + math.exp(-odds - ODDS_WITH_THE_CODE * bool(self.has_the_subject)))
        return chance * CEILING_WITHOUT_IT if self.has_the_subject is False else chance


@dataclass(frozen=True)
class Weigher:
    """Reads the signals off one question's ranked passages."""

    question: ParsedQuery
    meaning: Vectors
    """The question's or, if it has one, its gist's."""
    rarity: Mapping[int, float]
    embedder: Embedder
    gatherer: Gatherer

    def weigh(self, ranked: Sequence[Ranked], follows_up: bool) -> Signals:
        first, best = ranked[0].candidate, ranked[:CONSIDERED]
        cosines = _page_cosines(ranked, follows_up)
        on_page = self.gatherer.page_terms(first)
        in_heading = self._coverage(self._terms(first.text.partition("\n")[0]))
        signals = {
            "bias": 1.0,
            "closeness": max(cosines[item.candidate.entry.twin] for item in best),
            "coverage": max(self.coverage_by([item]) for item in best),
        }
        has_the_subject = self._has_the_code(best)
        asker = self._of_gist() if self.question.gist else self
        if asker._lacks_the_name(on_page) and in_heading:
            # "Is there an iPhone app?" is not answered under "Android app".
            has_the_subject = has_the_subject or False
        if self.question.gist:
            of_gist = max(asker.coverage_by([item]) for item in best)
            signals["coverage"] = (signals["coverage"] + of_gist) / 2
            if not of_gist:  # The page fits a passing remark, and not what is asked.
                has_the_subject = False
        if self.question.language == first.entry.language in UNSPACED_LANGUAGES:
            # In small docs or in a thread, some page leads even for a message that it hardly holds.
            held = min(self._coverage(on_page) / HARDLY_HELD, 1.0)
            signals |= {"lead": held * math.sqrt(_lead(ranked)), "heading": in_heading}
            return Signals("unspaced", signals, has_the_subject)
        # In large docs on one subject, many pages are close to any question.
        signals["background"] = sum(sorted(cosines.values())[::-1][1 : RIVALS + 1]) / RIVALS
        # In small ones, little matches by chance.
        passages = math.exp(self.rarity[UNSEEN]) / 2
        signals["smallness"] = max(passages, FEWEST_PASSAGES) ** -0.5
        # A long question never has all its words on one page, and a vague one has them on many.
        unseen, weights = self.rarity[UNSEEN], self.question.words
        seen = (term for term in self.question.terms if self.rarity[term] < unseen * weights[term])
        signals["detail"] = math.log1p(sum(self.rarity[term] for term in seen))
        title = self._terms(first.entry.title)
        signals["title"] = len(title & self.question.words.keys()) / max(len(title), 1)
        missing = self.question.missing_from(on_page)
        closer, shift = self._effect_of(missing, first)
        # Where a page lacks most of many words, all its closeness is theirs: that is no paraphrase.
        most = max(signals["coverage"], 1 / max(len(self.question.terms), 1)) / 2
        # Beside a page's whole title, other words are details, which always lead away from it.
        is_named = signals["title"] == 1
        signals["paraphrase"] = min(max(closer, 0.0) if is_named else closer, most)
        signals["near_miss"] = 0.0 if is_named else shift * in_heading
        if missing and in_heading and closer < NO_CLOSER and self._names_a_sibling(missing, first):
            has_the_subject = has_the_subject or False
        if not (read := [item.relevance for item in best if item.relevance is not None]):
            return Signals("plain", signals, has_the_subject)
        return Signals("reranked", signals | {"relevance": max(read)}, has_the_subject)

    def _of_gist(self) -> "Weigher":
        words = subject_words(gist := self.question.gist, self.question.keywords)
        terms = {term: forms for term, forms in self.question.terms.items() if term in words}
        return replace(self, question=replace(self.question, text=gist, terms=terms))

    def coverage_by(self, items: Sequence[Ranked]) -> float:
        text = "\n".join(item.candidate.text for item in items)
        return self._coverage(self.question.keywords.passage(text))

    def _coverage(self, held: Collection[int]) -> float:
        """The share of the question's subject words among these terms, rare words counting most."""
        total = sum(self.rarity[term] for term in self.question.terms)
        found = self.question.terms.keys() - self.question.missing_from(held)
        return sum(self.rarity[term] for term in found) / total if total else 0.0

    def _effect_of(self, missing: set[int], first: Candidate) -> tuple[float, float]:
        """Embeds the question again, without the words that the page lacks. Gives how much closer
        to the passage those words bring it, and how far they move it in all. "PayPal" leads
        towards a list of cards; "account" leads away from "Restore a deleted file"."""
        if not missing:
            return 0.0, 0.0
        gist = self.question.gist
        text, match = (gist, first.context) if gist else (self.question.text, first.own)
        rest = _WORD.sub(lambda w: "" if missing & self._terms(w[0]) else w[0], text)
        meaning = self.embedder.questions([rest])[0]
        closer = match.cosine - self.gatherer.cosine(first, meaning.tolist())
        kept = self.gatherer.above_floor(float(self.meaning @ meaning))
        return closer, math.sqrt(max(1 - kept, 0.0))

    def _names_a_sibling(self, missing: set[int], first: Candidate) -> bool:
        """It asks for "ios" where the heading has "Android": a word of the same kind."""
        if len(self.question.terms) > VERY_SHORT_QUESTION:
            return False
        asked = [w for w in _WORD.findall(self.question.text) if missing & self._terms(w)]
        own = self.question.words.keys()
        offered = [w for w in _WORD.findall(first.heading) if self._terms(w) - own]
        asked, offered = asked[:VERY_SHORT_QUESTION], offered[:SHORT_QUESTION]
        if not (asked and offered):
            return False
        vectors = self.embedder.questions([*asked, *offered])
        cosines = vectors[: len(asked)] @ vectors[len(asked) :].T
        return self.gatherer.above_floor(float(cosines.max())) >= SIBLINGS

    def _terms(self, text: str) -> set[int]:
        return set(self.question.keywords.question(text))

    def _has_the_code(self, best: Sequence[Ranked]) -> bool | None:
        if not self.question.codes or len(self.question.terms) > SHORT_QUESTION:
            return None
        return any(self.question.share_of_codes_in(item.candidate.text) for item in best)

    def _lacks_the_name(self, on_page: Collection[int]) -> bool:
        names = self._terms(" ".join(self.question.names))
        is_short = len(self.question.terms) <= VERY_SHORT_QUESTION
        return is_short and bool(names & self.question.missing_from(on_page))


def _page_cosines(ranked: Sequence[Ranked], follows_up: bool) -> dict[str, float]:
    cosines: dict[str, float] = {}
    for candidate in (item.candidate for item in ranked):
        page, match = candidate.entry.twin, candidate.context if follows_up else candidate.own
        cosines[page] = max(cosines.get(page, 0.0), (3 * match.cosine + match.page_cosine) / 4)
    return cosines


def is_split(ranked: Sequence[Ranked]) -> bool:
    """Returns whether a long message's first page hardly leads, or another suits its gist."""
    first = ranked[0].candidate.entry
    own = max(item.candidate.context.cosine for item in ranked if item.candidate.entry is first)
    closest = max(item.candidate.context.cosine for item in ranked)
    return _lead(ranked) < CLEAR_LEAD or closest - own > CLEARLY_CLOSER


def _lead(ranked: Sequence[Ranked]) -> float:
    """How far the best page is ahead of the next few."""
    pages = {item.candidate.entry.twin: item.score for item in reversed(ranked)}
    best, *rivals = sorted(pages.values(), reverse=True)[: RIVALS + 1]
    return min(best - fmean(rivals or [0.0]), 1.0)
