"""Finds what a long message asks, among its greetings, background and thanks."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from knowledge.index.visibility import corpus, narrowed
from knowledge.index.writer import PAGES
from knowledge.search.query import ParsedQuery, subject_words, with_synonyms
from knowledge.search.view import View
from knowledge.stores.store import PAGE_WORDS, Query, Terms
from knowledge.text.follow_ups import is_follow_up
from knowledge.text.sentences import sentences
from knowledge.text.vague import is_vague

FEWEST_SENTENCES = 2
SENTENCES_AT_EACH_END = 12
MOST_TERMS = 40
# Log-odds that a sentence is the point: by how well a page matches it, and by its form.
ON_A_PAGE = 3.0
ASKS = 2.0
BACKGROUND = 0.15
"""What a word weighs at least, where the gist's weigh one."""
CIRCUMSTANCE = 0.5
_ASKING = re.compile(
    r"[?？]\W*$|^(?:\w+, |so )?(?:how|what|where|why|which|can|could|is|are|do|does) |"
    r"\bhow (?:to|do|can) |"
    r"\b(?:i|we)\b.{0,12}\b(?:need|want|like to|trying to|wonder|can(?:no|\W)?t)",
    re.I,
)


def focused(question: ParsedQuery, view: View) -> ParsedQuery:
    """Weighs each word as its sentences, and puts the weightiest sentence first: the models read
    only a text's beginning. A message stays as it is if it is short, or nothing in it asks."""
    said = list(dict.fromkeys(sentences(question.text)))
    del said[SENTENCES_AT_EACH_END:-SENTENCES_AT_EACH_END]
    words = {text: terms for text in said if (terms := subject_words(text, question.keywords))}
    asking = [sentence for sentence in words if _asks(sentence, words[sentence], question.text)]
    asking = asking or [sentence for sentence in words if question.share_of_codes_in(sentence)]
    if len(words) < FEWEST_SENTENCES or not asking:
        return question
    within, among = narrowed(view.visible, PAGES), corpus(view.visible, PAGES)
    found = view.store.query([Query(PAGE_WORDS, its, within, 1, among) for its in words.values()])
    matches = {
        sentence: sum(page.score for page in best) / (len(terms) + 1)
        for (sentence, terms), best in zip(words.items(), found, strict=True)
    }
    closest = max(matches.values()) or 1.0
    odds = {
        sentence: ON_A_PAGE * match / closest + ASKS * (sentence in asking)
        for sentence, match in matches.items()
    }
    shares = {sentence: math.exp(value - max(odds.values())) for sentence, value in odds.items()}
    weights: dict[int, float] = defaultdict(float)
    for sentence, terms in words.items():
        for term in terms:
            weights[term] += shares[sentence] + BACKGROUND
    kept = sorted(weights, key=lambda term: -weights[term])[:MOST_TERMS]
    # A remark that the docs happen to match must not be answered in place of a question.
    gist = max(asking, key=shares.__getitem__)
    codes = tuple(code for code in question.codes if code in gist)
    question = replace(question, gist=gist, codes=codes)
    return _led_by(gist, question, {term: weights[term] for term in kept})


def with_gist(question: ParsedQuery, gist: str) -> ParsedQuery:
    """Weighs the gist's words most, for quoting. The rest may name the asker's plan or system."""
    weights = dict.fromkeys(question.terms, CIRCUMSTANCE) | subject_words(gist, question.keywords)
    return _led_by(gist, question, weights)


def _led_by(gist: str, question: ParsedQuery, weights: Terms) -> ParsedQuery:
    terms = with_synonyms(weights, question.keywords)
    return replace(question, text=f"{gist}\n{question.text}", terms=terms, weights=weights)


def _asks(sentence: str, words: Terms, message: str) -> bool:
    """A forum post's title, or a question or wish with a subject of its own."""
    is_title = message.startswith(f"{sentence}\n\n") and sentence[-1] not in ".,!。，！"
    is_question = bool(_ASKING.search(sentence)) and not is_follow_up(sentence, words)
    return (is_title or is_question) and not is_vague(sentence)
