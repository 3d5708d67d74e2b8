"""Compares a suggested answer with the pages and with other suggestions, using no chat model."""

from collections.abc import Sequence

from agent.checks.figures import backs, figures_of, words_of
from agent.checks.links import addresses, without_addresses
from agent.checks.quantities import Quantity, quantities
from agent.evidence import Evidence
from agent.suggestions import Pair, Weighed
from bot.desk.gaps.names import names_differ
from bot.records.tables import SuggestedAnswer
from knowledge.encoders.embedder import closeness_of
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Passage
from knowledge.text.names import names_in
from knowledge.text.sentences import sentences
from knowledge.text.words import content_words, is_negative, share

_SAME_QUESTION = 0.55
_SAME_ANSWER = 0.7
_SAID_ALREADY = 0.8
"""The share of a sentence's words that a passage has to hold."""
_SAME_SUBJECT = 0.6
"""The share of the words around a figure that a passage has to hold."""
_SAME_SENTENCE = 0.7
"""The share of each other's words that a sentence and its denial have to hold."""
_MOST_CANDIDATES = 10


def compare_with_pages(pair: Pair, passages: Sequence[Passage]) -> Weighed:
    """Finds a passage that says it all already, denies it, or gives another figure for it."""
    pages = [Evidence.from_passage(passage) for passage in passages]
    if any(_says(page, pair.answer) for page in pages):
        return Weighed(pair, is_known=True)
    figures = _figures(pair.answer)
    differing = (
        page
        for page in pages
        if _denies(page, pair.answer) or any(_differs(page, figure) for figure in figures)
    )
    return Weighed(pair, contradicts=next((page.citation.title for page in differing), ""))


def repeat_of(
    knowledge: KnowledgeBase, new: SuggestedAnswer, others: Sequence[SuggestedAnswer]
) -> SuggestedAnswer | None:
    """Returns one that gives the same answer to the same question. Blocks."""
    words = words_of(new.answer)
    alike = [other for other in others if _may_agree(new, other)]
    alike.sort(key=lambda other: -share(words, words_of(other.answer)))
    if not (alike := alike[:_MOST_CANDIDATES]):
        return None
    floor = knowledge.unrelated_cosine()
    asked, answered = (
        closeness_of(vectors[1:] @ vectors[0], floor)
        for vectors in (
            knowledge.embed([each.question for each in (new, *alike)]),
            knowledge.embed([each.answer for each in (new, *alike)]),
        )
    )
    is_same = (asked >= _SAME_QUESTION) & (answered >= _SAME_ANSWER)
    return alike[is_same.argmax()] if is_same.any() else None


def _may_agree(one: SuggestedAnswer, other: SuggestedAnswer) -> bool:
    """Embeddings blur just what must not be merged: figures, links, names and a "not"."""

    def literal(text: str) -> object:
        return {(q.digits, q.unit) for q in _figures(text)}, addresses(text), is_negative(text)

    return literal(one.answer) == literal(other.answer) and not (
        names_differ(one.question, other.question) or names_differ(one.answer, other.answer)
    )


def _says(page: Evidence, answer: str) -> bool:
    stated, theirs = figures_of(page), sentences(page.text)

    def has(sentence: str) -> bool:
        words = words_of(sentence)
        closest = max(theirs, key=lambda each: share(words, words_of(each)), default="")
        is_there = share(words, words_of(page.whole)) >= _SAID_ALREADY
        return is_there and is_negative(closest) == is_negative(sentence)

    said = [sentence for sentence in sentences(answer) if words_of(sentence)]
    return (
        bool(said)
        and all(map(has, said))
        and all(any(backs(q, figure) for q in stated) for figure in _figures(answer))
        and addresses(answer) <= addresses(page.whole)
        and content_words(" ".join(names_in(answer))) <= content_words(page.whole)
    )


def _denies(page: Evidence, answer: str) -> bool:
    """Whether a sentence of each has the other's words, and only one of them a "not"."""
    theirs = [(words_of(sentence), is_negative(sentence)) for sentence in sentences(page.text)]
    for sentence in sentences(answer):
        words, negative = words_of(sentence), is_negative(sentence)
        opposed = (other for other, is_denial in theirs if other and is_denial != negative)
        if words and any(min(share(words, o), share(o, words)) >= _SAME_SENTENCE for o in opposed):
            return True
    return False


def _differs(page: Evidence, figure: Quantity) -> bool:
    words = words_of(figure.clause)
    rivals = [
        q
        for q in figures_of(page)
        if figure.kind
        and q.kind == figure.kind
        and share(words, words_of(q.clause)) >= _SAME_SUBJECT
    ]
    return bool(rivals) and not any(backs(q, figure) for q in rivals)


def _figures(text: str) -> Sequence[Quantity]:
    return list(quantities(without_addresses(text)))
