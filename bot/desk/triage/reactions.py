"""How the writer of a message took the reply before it."""

import re
from typing import Literal, NamedTuple

from agent.message.intents import has_question_mark, small_talk
from bot.desk.triage.labels import NOTHING
from bot.desk.triage.reader import Reader
from bot.desk.triage.reading import SENTENCE_BYTES, opening
from knowledge.text.sentences import sentences

Reaction = Literal["", "solved", "rejected"]

_END_PARTS = 6
"""Of a longer message, this many are read at each end."""
_CLAUSE_END = re.compile(r"(?<=[,;]) |(?<=[，；])| [-–—] ")
_THUMBS_DOWN = re.compile(r"👎|:(?:-1|thumbsdown):")
"""The sign of a vote against, as Discord and Slack send it."""
# Chances, by the classifier of reactions.
_SOLVED = 0.55
_MAYBE_SOLVED = 0.35
_REJECTED = 0.65
_DOUBTFUL_REJECTED = (0.5, 0.8)
_LEAVES_OPEN = 0.45
_REQUEST = 2.0
"""Log-odds, by the classifier of needs."""


class Taken(NamedTuple):
    reaction: Reaction = ""
    is_doubtful: bool = False
    may_be_solved: bool = False
    """Without this, a model's word is not enough."""

    def settled_by(self, label: str) -> Reaction:
        """With a model's label, which is empty if it gave none."""
        if label == "rejected":
            return "rejected"
        if label == "solved" and self.may_be_solved:
            return "solved"
        agrees = label == "nothing" and self.reaction == "solved"
        return self.reaction if agrees or not (label and self.is_doubtful) else ""


def how_taken(words: str, reader: Reader) -> Taken:
    """One sentence can reject a reply. It is solved only if no clause asks or complains."""
    if _THUMBS_DOWN.search(words):
        return Taken("rejected")
    if not (said := _ends(sentences(words))):
        return Taken()
    solved, rejected, _, _ = reader.reactions.judge(said, reader.embed(said)).chances.max(axis=0)
    may_be_solved = bool(solved > _MAYBE_SOLVED) and not has_question_mark(words)
    if may_be_solved and solved >= _SOLVED:
        # It gets no answer, so all but a set phrase is worth a second opinion.
        reaction: Reaction = "" if _leaves_something_open(said, reader) else "solved"
        return Taken(reaction, not small_talk(words), True)
    is_doubtful = may_be_solved or _DOUBTFUL_REJECTED[0] < rejected < _DOUBTFUL_REJECTED[1]
    is_rejected = rejected >= _REJECTED and solved < _SOLVED
    return Taken("rejected" if is_rejected else "", bool(is_doubtful), may_be_solved)


def _leaves_something_open(said: list[str], reader: Reader) -> bool:
    """Whether a request or a complaint stands beside the good news."""
    clauses = _ends([clause for sentence in said for clause in _CLAUSE_END.split(sentence)])
    meant = reader.embed(clauses)
    solved, rejected, asks, _ = reader.reactions.judge(clauses, meant).chances.T
    is_request = -reader.needs.judge(clauses, meant).odds[:, NOTHING] >= _REQUEST
    return bool(((rejected + asks >= _LEAVES_OPEN) | (is_request & (solved < _SOLVED))).any())


def _ends(parts: list[str]) -> list[str]:
    kept = parts[:_END_PARTS] + parts[_END_PARTS:][-_END_PARTS:]
    return [opening(part, SENTENCE_BYTES) for part in kept if part.strip()]
