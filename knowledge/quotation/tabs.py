"""Finds the tab that a question names, such as Android's beside the iPhone's."""

from collections import Counter

from knowledge.quotation.spans import excerpts
from knowledge.quotation.surroundings import Surroundings
from knowledge.search.query import ParsedQuery, subject_words

LONGEST_NAME = 4
"""In subject words. A longer bold line is a question or a remark."""


def named_tab(question: ParsedQuery, around: Surroundings) -> tuple[int, str] | None:
    """Returns the tab's place and label. Only a word that tells the tabs apart counts."""
    found, keywords = around.found, question.keywords
    nearest_last = sorted(around.section(), key=lambda place: -abs(place - around.place))
    places = {
        passage.text[part.start : part.end].strip(): place
        for place in nearest_last
        if (passage := around.passages[place]).heading == found.heading
        for part in excerpts(passage.text)
        if part.shape == "label"
    }
    names = {label: subject_words(label, keywords).keys() for label in places}
    names = {label: words for label, words in names.items() if len(words) <= LONGEST_NAME}
    spread = Counter(word for words in names.values() for word in words)
    common = keywords.question(f"{found.title} {found.heading}")
    asked = question.words
    telling = {word for word in asked if spread[word] < len(names) and word not in common}
    fits = {label: sum(asked[word] for word in words & telling) for label, words in names.items()}
    best = sorted(fits, key=lambda label: -fits[label])
    if len(best) < 2 or fits[best[0]] == fits[best[1]]:
        return None
    return places[best[0]], best[0]
