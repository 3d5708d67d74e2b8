"""All the checks on a reply, sentence by sentence, and what is left without those that fail."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from agent.checks.commands import STANDARD_TOOL, command_objections
from agent.checks.figures import figure_objections
from agent.checks.grounds import Grounds, Objection
from agent.checks.links import link_objections
from agent.checks.roles import TALK, Role
from agent.checks.wording import (
    FOREIGN_WORDING,
    attribute,
    statement,
    unsourced_clauses,
    wording_objections,
    words_of,
)
from agent.evidence import Evidence
from agent.model.output import Draft
from knowledge.text.language import is_translation
from knowledge.text.sentences import split_sentences
from knowledge.text.words import FENCED_CODE

# A claim about the company is a fault at these scores: the lower, if nothing else vouches for it.
_SURELY_OURS, _LIKELY_OURS = 0.7, 0.45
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

    @property
    def causes(self) -> str:
        return ", ".join(dict.fromkeys(objection.cause for _, objection in self.objections))

    @property
    def sentences(self) -> list[tuple[str, frozenset[Role]]]:
        return [pair for pair in zip(self.pieces, self.roles, strict=True) if pair[0].strip()]

    @property
    def statements(self) -> str:
        """Without the sentences that only talk."""
        return "".join(
            p for p, roles in self.sentences if not (roles and roles <= set(TALK)) or ", " in p
        )

    def does(self, role: Role) -> bool:
        return any(role in roles for roles in self.roles)

    def without(self, failed: Set[int], question: str) -> str:
        """The reply without those pieces; empty unless the rest stands alone."""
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
    pages = "\n".join(source.text for source in grounds.sources if source.kind != "tool")
    is_translated = is_translation(draft.text, pages)
    said = [statement(piece, grounds) for piece in pieces]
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
    used = attribute(said, draft.marks, grounds.sources, is_translated)
    unsourced = [list(unsourced_clauses(piece, grounds)) for piece in pieces]
    # The words of a translation, or of a tool's result put into prose, are in no source anyway.
    if used and (is_translated or any(source.kind == "tool" for source in used)):
        unsourced = [[each for each in clauses if each[1] in TALK] for clauses in unsourced]
    least = _SURELY_OURS if used or draft.kind != "plain" else _LIKELY_OURS
    objections += [
        (n, Objection("a claim about us that no source makes", clause, is_fault=True))
        for n, clauses in enumerate(unsourced)
        for clause, role, score in clauses
        if role == "company" and score >= least and len(words_of(clause)) > 1
    ]
    objections = list(dict.fromkeys(objections + doubts))
    roles = tuple(frozenset(role for _, role, _ in clauses) for clauses in unsourced)
    advice = frozenset(_advice(draft, pieces, roles, objections, bool(used)))
    return Verdict(draft, pieces, tuple(objections), used, novelty, is_translated, roles, advice)


def _advice(
    draft: Draft,
    pieces: Sequence[str],
    roles: Sequence[frozenset[Role]],
    objections: Sequence[tuple[int, Objection]],
    has_sources: bool,
) -> Iterator[int]:
    """The pieces that the model called advice, and those that rest on nothing else."""
    for n, piece in enumerate(pieces):
        causes = {objection.cause for at, objection in objections if at == n}
        states = roles[n] - set(TALK) or (FENCED_CODE.match(piece) and not has_sources)
        is_far = not has_sources or (draft.kind == "plain" and FOREIGN_WORDING in causes)
        is_unlabelled = states and is_far and draft.kind in ("plain", "answer")
        is_labelled = draft.advice and len("".join(pieces[n:]).strip()) <= len(draft.advice)
        if piece.strip() and (is_labelled or is_unlabelled or STANDARD_TOOL in causes):
            yield n


def _pieces(text: str) -> Iterator[str]:
    start = 0
    for block in FENCED_CODE.finditer(text):
        yield from (*split_sentences(text[start : block.start()]), block[0])
        start = block.end()
    yield from split_sentences(text[start:])
