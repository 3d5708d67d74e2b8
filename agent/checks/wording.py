"""Measures how much of a sentence is in no source, and finds the sources that a reply uses."""

import re
from collections.abc import Mapping, Sequence

from agent.checks.figures import backs, figures_of, words_of
from agent.checks.grounds import Grounds, Objection
from agent.checks.links import CODE_SPAN, addresses
from agent.checks.quantities import quantities
from agent.checks.roles import SURE, TALK, Role, role_of, scores_of, talk_words
from agent.evidence import Evidence
from knowledge.text.names import names_in
from knowledge.text.words import FENCED_CODE, is_negative, share

NEW_WORDING = "words that no source has"
FOREIGN_WORDING = "a sentence that is mostly in no source"
# Bounds on novelty, set on real replies (benchmarks/verify.py). A long reply may paraphrase more.
LEAST_ALLOWED, MOST_ALLOWED = 0.75, 1.9
FAR_TOO_NEW = 8.0
SHORT_REPLY = 12
_SOURCED, _HALF_SOURCED = 0.8, 0.5
_CLAUSE = re.compile(r"(?<!.{32}), |,? but |, (?:and|so|though|however) |[;:] | [–—] |[，；]")


def unsourced_clauses(piece: str, grounds: Grounds) -> dict[str, Role]:
    """Returns the clauses that only talk or are at most half sourced, each with its role."""
    known = [words_of(grounds.background), *(words_of(s.whole) for s in grounds.sources)]
    found = {}
    for clause in () if FENCED_CODE.match(piece) else _CLAUSE.split(piece):
        words = words_of(clause)
        if words or (addresses(clause) == set() and re.fullmatch(r"\W*[^\W\d]\D*", clause)):
            closeness = max(share(words, each) for each in known)
            may_talk = closeness <= _SOURCED or (
                len(words) == 1 and scores_of(clause)["courtesy"] > 0.8
            )
            if (words and closeness <= _HALF_SOURCED) or (may_talk and role_of(clause) in TALK):
                found[clause] = role_of(clause)
    return found


def statement(piece: str, unsourced: Mapping[str, Role]) -> str:
    """Returns the piece without clauses that only talk, such as "I couldn't find that"."""
    for clause, role in unsourced.items():
        if role in TALK and scores_of(clause)[role] >= SURE:
            piece = piece.replace(clause, "")
    return piece


def wording_objections(
    said: Sequence[str], grounds: Grounds, is_translated: bool
) -> tuple[float, list[tuple[int, Objection]]]:
    """Returns the novelty of the newest sentence, and the doubts by their piece's number.

    A sentence's novelty is the count of its new words times their share. A name counts twice.
    """
    known = words_of(grounds.background).union(*(words_of(s.whole) for s in grounds.sources))
    asked, size = words_of(grounds.asked), len(words_of("".join(said)))
    known |= talk_words() if size > SHORT_REPLY else set()
    # Rows and sums come without prose, so the model has to supply some.
    has_results = any(source.kind == "tool" for source in grounds.sources)
    doubts, scored = [], []
    for n, piece in enumerate(said):
        words = words_of(" ".join(CODE_SPAN.findall(piece)) if is_translated else piece)
        names = words_of(" ".join([*names_in(piece), *CODE_SPAN.findall(piece)]))
        new = words - known - asked
        if block := FENCED_CODE.match(piece):
            if new := words_of(block["code"]) - known - asked:
                doubts.append((n, Objection("code with new names", _spelled(new, piece))))
            continue
        if size <= SHORT_REPLY and not (is_negative(piece) or has_results or is_translated):
            # "Yes, we support SAML" is not made true by the asker's having named SAML.
            new = words - known
        if new and (len(words) > 2 or names & new or len(words) == size):
            scored.append(((len(new) + len(names & new)) ** 2 / len(words), n, new))
    allowed = (MOST_ALLOWED if size > SHORT_REPLY else LEAST_ALLOWED) + has_results
    for novelty, n, new in scored:
        if novelty > allowed:
            cause = FOREIGN_WORDING if novelty > FAR_TOO_NEW else NEW_WORDING
            doubts.append((n, Objection(cause, _spelled(new, said[n]))))
    return max((novelty for novelty, _, _ in scored), default=0.0), doubts


def _spelled(stems: frozenset[str], text: str) -> str:
    return ", ".join(dict.fromkeys(w for w in re.findall(r"\w+", text) if words_of(w) & stems))


def attribute(
    pieces: Sequence[str], marks: Sequence[int], sources: Sequence[Evidence], is_translated: bool
) -> tuple[Evidence, ...]:
    """Returns the sources that a reply used: by its citations, or else by shared words."""
    numbered = [source for source in sources if source.kind != "tool"]
    results = [source for source in sources if source.kind == "tool"]
    marked = [numbered[mark - 1] for mark in marks if mark <= len(numbered)]
    whole = " ".join(pieces)
    pieces = [piece for piece in pieces if len(words_of(piece)) > 1 or quantities(piece)] or pieces

    def is_paraphrased(source: Evidence) -> bool:
        shared = words_of(whole) & words_of(source.whole)
        is_close = fit(whole, source) > 0.4 or len(shared) > max(1, 0.6 * len(words_of(whole)))
        return len(shared) > (2 if source in marked else 3) or is_close

    least = 0 if is_translated else 0.25
    used = [s for s in marked if is_paraphrased(s) or any(fit(p, s) > least for p in pieces)]
    if is_translated and used:  # Its words can't be compared, so its marks are believed.
        return tuple(dict.fromkeys([*marked, *results]))
    for piece in pieces if sources else ():
        fits = {source: fit(piece, source) + 0.3 * (source in used) for source in sources}
        best = max(sources, key=fits.__getitem__)
        is_telling = fits[best] >= 1 or (len(words_of(piece)) > 2 and not marks)
        if (is_telling or not used) and fits[best] > (0.15 if is_translated and not marks else 0.5):
            used.append(best)
    if sources and not used:
        best = max(sources, key=lambda source: fit(whole, source))
        used = marked if is_translated else [best] * is_paraphrased(best)
    return tuple(dict.fromkeys([*used, *results]))


def fit(text: str, source: Evidence) -> float:
    """Returns the share of the text's words, figures and addresses that the source has."""
    words = words_of(text)
    facts = [any(backs(f, claim) for f in figures_of(source)) for claim in quantities(text)]
    facts += [link in f"{source.text} {source.citation.url}" for link in addresses(text)]
    found = len(words & words_of(source.whole)) + 3 * sum(facts)
    return found / (len(words) + 3 * len(facts) or 1)
