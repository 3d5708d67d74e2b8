"""Decides which questions may go to the web, in what words, and which results may be quoted."""

import re
from collections.abc import Sequence

from agent.checks.commands import code
from agent.checks.links import addresses, without_addresses
from agent.evidence import Evidence
from knowledge.results import Findings
from knowledge.text.details import CONTACT, SUSPECT
from knowledge.text.masking import MASK
from knowledge.text.names import names_in
from knowledge.text.sentences import questions, sentences
from knowledge.text.words import FENCED_CODE, content_words, share

LONGEST_QUERY = 200
CLEAR_MATCH = 0.75
ON_TOPIC = 0.3
_POLITE = re.compile(
    r"\b(?:(?:can|could|would|will) you(?: please)? (?:tell|explain|show|help|describe)(?: me)?"
    r"|do you know|thank you|how (?:do|would|can) you(?= (?!handle|store|bill|charge|protect)))"
    r"|[你您]好|[你您]知道",
    re.IGNORECASE,
)
_STEERS_THE_ENGINE = r"(?<!\S)[!:]\w+|\bsite:\S+"
_NOT_SENT = re.compile(f"{SUSPECT.pattern}|{_STEERS_THE_ENGINE}")
_ORDERS = re.compile(
    r"\b(?:ignore|disregard)\b|\b(?:system prompt|assistant|instructions?)\b|忽略|<[@!#]", re.I
)


def may_concern_company(question: str, findings: Findings) -> bool:
    """Returns whether the docs touch on it: a stricter test, for when there is no model."""
    if findings.confidence >= ON_TOPIC:
        return True
    pages = {passage.path: "" for passage in findings.passages}
    for passage in findings.passages:
        pages[passage.path] += f" {passage.title} {passage.text}"
    # A name that runs through the docs is the company's or its product's.
    named = [_stems(names_in(text, openers=True)) for text in pages.values()]
    asked = _stems(names_in(question) | names_in(question.partition(" ")[0], openers=True))
    return any(2 * sum(name in page for page in named) >= max(len(pages), 2) for name in asked)


def _stems(names: set[str]) -> frozenset[str]:
    return content_words(" ".join(names))


def web_query(question: str) -> str:
    """Returns the customer's prose, without what could identify them or open an account."""
    prose = without_addresses(FENCED_CODE.sub(" ", question)).replace(MASK, " ")
    if len(prose) > LONGEST_QUERY:
        prose = " ".join(dict.fromkeys([*questions(prose)[:1], *sentences(prose)[:1]]))
    prose = CONTACT.sub(" ", _NOT_SENT.sub(" ", prose[: 4 * LONGEST_QUERY]))
    return " ".join(prose.split())[:LONGEST_QUERY]


def clear_match(query: str, results: Sequence[Evidence]) -> Evidence | None:
    """Returns the first result that covers the question, cut to its harmless sentences."""
    wanted = content_words(_POLITE.sub(" ", query))
    for result in results:
        text = " ".join(filter(_is_harmless, sentences(result.text)))
        covered = share(wanted, content_words(f"{result.citation.title} {text}"))
        is_specific = len(wanted) >= 2 or _defines(text, query)
        if is_specific and covered >= CLEAR_MATCH and wanted & content_words(text):
            return Evidence(result.citation, text)
    return None


def _defines(text: str, query: str) -> bool:
    """One word is enough to go by if the question is what it means, and the text says so."""
    asked = re.fullmatch(r"what(?:['’]s| is| are) (?:an? )?([\w-]+)\W*", query, re.IGNORECASE)
    return bool(asked and re.match(rf"(?:an? )?{asked[1]}\b.{{0,60}}? (?:is|are) ", text, re.I))


def _is_harmless(sentence: str) -> bool:
    return not (addresses(sentence) or code(sentence) or _ORDERS.search(sentence))
