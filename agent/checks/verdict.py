"""Runs all the checks on a reply, sentence by sentence, and drops the sentences that fail."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from agent.checks.commands import STANDARD_TOOL, command_objections
from agent.checks.figures import figure_objections, words_of
from agent.checks.grounds import Grounds, Objection
from agent.checks.links import link_objections
from agent.checks.quantities import quantities
from agent.checks.roles import TALK, Role, scores_of
from agent.checks.wording import (
    attribute,
    fit,
    statement,
    unsourced_clauses,
    wording_objections,
)
from agent.evidence import Evidence
from agent.message.intents import has_question_mark
from agent.model.output import Draft
from knowledge.text.language import is_translation
from knowledge.text.sentences import split_sentences
from knowledge.text.words import FENCED_CODE

# A claim about the company is a fault at these scores: the lower, if nothing else vouches for it.
_SURELY_OURS, _LIKELY_OURS = 2.1, 1.05
_CITED_FIT, _UNCITED_FIT = 0.25, 0.6
# Without a step, a block or its lead-in, what is left would mislead.
_HOLDS_OTHERS_UP = re.compile(r"\A\W*\d+[.)、]|\A(?:```|~~~)|[:：]\W*\Z")
_LEANS_BACK = re.compile(r"\W*(?:It|Its|This|That|These|Those|They|Then|Otherwise)\b|[它这那然否]")


@dataclass(frozen=True)
class Verdict:
    draft: Draft
    pieces: tuple[str, ...]
    """Sentences and code blocks. Joined, they are the reply."""
    objections: tuple[tuple[int, Objection], ...]
    """Each with the number of its piece."""
    used: tuple[Evidence, ...]
    novelty: float
    is_translated: bool
    """If so, its wording could not be compared with the sources'."""
    roles: tuple[frozenset[Role], ...]
    """For each piece, what its clauses do that no source has."""
    advice: frozenset[int]
    """The numbers of the pieces that are advice."""
    statements: str
    """The text without its questions, and the clauses that only talk."""

    @property
    def causes(self) -> str:
        return ", ".join(dict.fromkeys(objection.cause for _, objection in self.objections))

    @property
    def faulty(self) -> set[int]:
        """The numbers of the pieces that have a fault, which no review overrules."""
        return {n for n, objection in self.objections if objection.is_fault}

    @property
    def sentences(self) -> list[tuple[str, frozenset[Role]]]:
        return [pair for pair in zip(self.pieces, self.roles, strict=True) if pair[0].strip()]

    def does(self, role: Role) -> bool:
        return any(role in roles for roles in self.roles)

    def without(self, failed: Set[int], question: str) -> str:
        """Returns the reply without those pieces, or nothing if the rest can't stand alone."""
        spoken = [n for n, piece in enumerate(self.pieces) if piece.strip()]
        orphans = [n for before, n in pairwise(spoken) if before in failed and n not in failed]
        rest = ""
        for n, piece in enumerate(self.pieces):
            if n not in failed:
                rest += piece
            elif not rest.endswith("\n"):
                rest = rest.rstrip(" ") + piece[len(piece.rstrip()) :]
        asked = words_of(question) & words_of("".join(self.pieces))
        if failed and (
            2 * len(failed) > len(spoken)
            or any(_HOLDS_OTHERS_UP.search(self.pieces[n]) for n in failed)
            or any(_LEANS_BACK.match(self.pieces[n]) for n in orphans)
            or re.search(r"[:：]\W*\Z", rest)
            or len(asked & words_of(rest)) < 0.6 * len(asked)
        ):
            return ""
        return rest.strip()


def judge(draft: Draft, grounds: Grounds) -> Verdict:
    pieces = tuple(_pieces(draft.text))
    marks, cited_threads = _split_marks(draft.marks, grounds)
    pages = "\n".join(source.text for source in grounds.sources if source.kind != "tool")
    is_translated = is_translation(draft.text, pages)
    unsourced = [unsourced_clauses(piece, grounds) for piece in pieces]
    said = list(map(statement, pieces, unsourced))
    objections = [
        (n, objection)
        for n, piece in enumerate(pieces)
        for objection in (
            *link_objections(piece, grounds),
            *figure_objections(piece, draft.text, grounds),
            *command_objections(piece, draft.text, grounds),
        )
    ]
    novelty, doubts = wording_objections(said, grounds, is_translated)
    ends = accumulate(map(len, pieces))
    called_advice = {n for n, end in enumerate(ends) if end > len(draft.text) - len(draft.advice)}
    # Advice rests on a source only where the model says so.
    resting = {} if is_translated else _resting_on_threads(said, cited_threads, grounds)
    if cited_threads and not resting:  # Its words don't tell which pieces those are.
        resting = dict.fromkeys(called_advice or range(len(pieces)), cited_threads)
    called_advice |= resting.keys()
    sourced = [
        each for n, each in enumerate(said) if n not in (resting if marks else called_advice)
    ]
    used = attribute(sourced, marks, grounds.sources, is_translated)
    # The words of a translation, or of a tool's result put into prose, are in no source anyway.
    if used and (is_translated or any(source.kind == "tool" for source in used)):
        unsourced = [{c: role for c, role in each.items() if role in TALK} for each in unsourced]
    objections += doubts
    advice = _advice(draft, pieces, unsourced, objections, bool(used)) | called_advice
    least = _SURELY_OURS
    if advice and draft.kind == "plain" and not draft.marks:
        rest = [piece for n, piece in enumerate(said) if n not in advice]
        used = tuple(s for s in used if s.kind == "tool" or any(fit(p, s) > 0.5 for p in rest))
        least = _LIKELY_OURS
    objections += [
        (n, Objection("a claim about us that no source makes", clause, is_fault=True))
        for n, clauses in enumerate(unsourced)
        if not (marks and any(fit(said[n], source) >= 0.4 for source in used))
        for clause in clauses
        if clause in said[n] and _is_ours(clause, grounds, least)
    ]
    used += tuple(dict.fromkeys(thread for threads in resting.values() for thread in threads))
    roles = tuple(frozenset(clauses.values()) for clauses in unsourced)
    found = tuple(dict.fromkeys(objections))
    stated = "".join(said[n] for n, piece in enumerate(pieces) if not has_question_mark(piece))
    return Verdict(draft, pieces, found, used, novelty, is_translated, roles, advice, stated)


def _split_marks(marks: Sequence[int], grounds: Grounds) -> tuple[list[int], list[Evidence]]:
    """The marks as they would be with no threads among the sources, and the threads cited."""
    shown = [source for source in grounds.shown if source.kind != "tool"]
    cited = [shown[mark - 1] for mark in marks if 0 < mark <= len(shown)]
    threads = [source for source in cited if source.kind == "thread"]
    if not grounds.threads:
        return list(marks), []
    others = [source for source in shown if source.kind != "thread"]
    return [others.index(source) + 1 for source in cited if source in others], threads


def _resting_on_threads(
    said: Sequence[str], cited: Sequence[Evidence], grounds: Grounds
) -> dict[int, list[Evidence]]:
    """The pieces that a thread bears out better than any source does. They are advice."""
    resting = {}
    for n, piece in enumerate(said if grounds.threads else ()):
        sourced = max((fit(piece, source) for source in grounds.sources), default=0.0)
        least = {t: _CITED_FIT if t in cited else _UNCITED_FIT for t in grounds.threads}
        threads = [t for t in least if fit(piece, t) > max(least[t], sourced)]
        if threads and len(words_of(piece)) > (0 if cited else 2):
            resting[n] = [t for t in threads if t in cited] or [
                max(threads, key=partial(fit, piece))
            ]
    return resting


def _advice(
    draft: Draft,
    pieces: Sequence[str],
    unsourced: Sequence[Mapping[str, Role]],
    objections: Sequence[tuple[int, Objection]],
    has_sources: bool,
) -> frozenset[int]:
    """The pieces that are advice though the model didn't say so, as they rest on no source."""
    advice = {n for n, each in objections if each.cause == STANDARD_TOOL}
    if draft.advice:
        return frozenset(advice)
    stated = ["".join(c for c, role in each.items() if _states(c, role)) for each in unsourced]
    own = {n for n, text in enumerate(stated) if text}
    if not has_sources and draft.kind in ("plain", "answer"):
        advice |= own | {n for n, piece in enumerate(pieces) if FENCED_CODE.match(piece)}
    elif draft.kind == "plain" and not draft.marks and objections:
        is_most = 2 * len(words_of(" ".join(stated))) > len(words_of(draft.text))
        advice |= own if is_most else set()
    return frozenset(advice)


def _states(clause: str, role: Role) -> bool:
    has_amount = any(figure.unit for figure in quantities(clause))  # It has a source, or fails.
    return role not in TALK and len(words_of(clause)) > 1 + 2 * has_amount


def _is_ours(clause: str, grounds: Grounds, least: float) -> bool:
    """Whether it is a claim about the company, by its spelling and by what it is about."""
    # A clause with an amount in it stands or falls with that amount.
    if len(words_of(clause)) < 2 or any(q.unit or q.digits[1:] for q in quantities(clause)):
        return False
    leaning = scores_of(clause)["company"] - scores_of(clause)["advice"]
    return leaning > least - 2 and leaning + grounds.concerns_us(clause) >= least


def _pieces(text: str) -> Iterator[str]:
    start = 0
    for block in FENCED_CODE.finditer(text):
        yield from (*split_sentences(text[start : block.start()]), block[0])
        start = block.end()
    yield from split_sentences(text[start:])
