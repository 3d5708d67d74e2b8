"""Tells what only private pages say, so that it reaches neither the web nor a public page."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from agent.checks.links import addresses, without_addresses
from agent.evidence import Evidence
from knowledge.knowledge_base import KnowledgeBase
from knowledge.pages import lies_in_any
from knowledge.results import Passage
from knowledge.scope import Scope
from knowledge.text.details import without
from knowledge.text.names import names_in
from knowledge.text.words import STOP_WORDS, content_words, tokens

_PASSAGES = 8
_FIGURE = re.compile(r"\b\w*\d\w*(?: [A-Z]{2,3}\b)?")


def repeats_private_passage(query: str, passages: Sequence[Passage], scope: Scope) -> bool:
    """Returns whether a query has a name or three words in a row of a passage that isn't public."""
    private = " ".join(
        f"{passage.title} {passage.text}"
        for passage in passages
        if _draws_on(passage, scope.granted) or (passage.kind == "learned" and scope.audience)
    )
    return _repeats(query, _names(private, openers=True), private, "", in_a_row=3)


def repeats_private_page(text: str, knowledge: KnowledgeBase, scope: Scope) -> bool:
    """Searches for a name, link or five words in a row that only hidden pages have. Blocks."""
    if not scope.hidden:
        return False
    found = knowledge.search(text, scope=replace(scope, hidden=()), limit=_PASSAGES).passages
    if not (private := _joined(p for p in found if _draws_on(p, scope.hidden))):
        return False
    public = _joined(knowledge.search(text, scope=scope, limit=_PASSAGES).passages)
    return _repeats(text, _names(without_addresses(private)), private, public, in_a_row=5)


def not_public(details: Iterable[str], knowledge: KnowledgeBase, scope: Scope) -> set[str]:
    """Leaves out the details that public docs have too, such as an error code. Blocks."""

    def is_public(detail: str) -> bool:
        # Most details have a word that no page has, which is far cheaper to learn than a search.
        if not all(knowledge.pages_with(w, limit=1) for w in set(tokens(detail)) - STOP_WORDS):
            return False
        found = knowledge.search(detail, scope=scope, limit=_PASSAGES).passages
        return any(without([detail], text) != text for p in found for text in (p.title, p.text))

    return {
        d for d in details if len(d) > 2 and d.casefold() not in STOP_WORDS and not is_public(d)
    }


def _repeats(text: str, names: Set[str], private: str, public: str, in_a_row: int) -> bool:
    def wording(text: str) -> set[object]:
        words = tokens(text)
        return {*addresses(text), *zip(*(words[n:] for n in range(in_a_row)), strict=False)}

    telling = (wording(private) | names) - wording(public) - content_words(public)
    return not telling.isdisjoint([*wording(text), *content_words(text)])


def _names(text: str, *, openers: bool = False) -> frozenset[str]:
    """Stems of names and figures. In Chinese, the words that are joined to one count too."""
    names = tuple(names_in(text, openers=openers))
    joined = (word for word in re.findall(r"\w+", text) if word.startswith(names))
    return content_words(" ".join([*names, *joined, *_FIGURE.findall(text)]))


def _draws_on(passage: Passage, places: Sequence[str]) -> bool:
    """Whether its page, or a file that the page includes, lies in one of those places."""
    return any(lies_in_any(file, places) for file in (passage.path, *passage.includes))


def _joined(passages: Iterable[Passage]) -> str:
    return "\n".join(Evidence.from_passage(passage).whole for passage in passages)
