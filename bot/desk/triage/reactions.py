"""Judges how a message's writer took the reply before it, and whether it is only thanks."""

import re
import unicodedata
from typing import Literal, NamedTuple

from agent.message.intents import has_question_mark, is_greeting
from bot.desk.triage.labels import CLOSING, NOTHING, REACTIONS, reaction_examples
from bot.desk.triage.model import TriageModel
from bot.desk.triage.phrasing import word_odds
from bot.desk.triage.reading import SENTENCE_BYTES, has_pasted, opening, prose
from knowledge.encoders.embedder import Vectors
from knowledge.text.sentences import sentences

Reaction = Literal["", "solved", "rejected"]

_END_PARTS = 6
"""Of a longer message, this many are read at each end."""
_CLAUSE_END = re.compile(r"(?<=[,;]) |(?<=[，；])| [-–—] ")
_THUMBS_DOWN = re.compile(r"👎|:(?:-1|thumbsdown):")
"""The sign of a vote against, as Discord and Slack send it."""
_EMOJI = re.compile(r"[\u2600-\u27bf\U0001f300-\U0001faff]|:[\w+-]+:")
_MENTION = re.compile(r"(?<!\S)<?@[\w.!&-]+>?")
_WORD_BYTES = 8
"""A clause as short as "yes," or a name reports nothing."""
_THANKS_BYTES = 200
"""A longer message nearly always says something more."""
# Chances, by the classifier of reactions.
_SOLVED = 0.55
_MAYBE_SOLVED = 0.35
_REJECTED = 0.65
_DOUBTFUL_REJECTED = (0.5, 0.8)
_LEAVES_OPEN = 0.45
_THANKS = 0.72
_THANKS_IN_A_CLAUSE = 0.25
_CLEAR = 0.8
_UNHAPPY_EMOJI = 0.6
_THANKS_BY_WORDS = -0.5
"""Log-odds, by the words alone."""
_REQUEST = 2.0
"""Log-odds, by the classifier of needs."""


class Chances(NamedTuple):
    """The chance of each reaction, with a value for each text."""

    credited: Vectors
    solved_alone: Vectors
    thanks: Vectors
    acknowledged: Vectors
    rejected: Vectors
    asks: Vectors
    neither: Vectors

    @property
    def solved(self) -> Vectors:
        return self.credited + self.solved_alone

    @property
    def closing(self) -> Vectors:
        """The chance that the text needs no answer."""
        return self.solved + self.thanks + self.acknowledged


class Thanks(NamedTuple):
    """A message that thanks, acknowledges, says goodbye or says that it is solved, and no more."""

    is_clear: bool = True
    """It needs no second opinion."""
    is_grateful: bool = False
    """More than an "ok", a goodbye or a promise to try."""
    credits_the_reply: bool = False


class Taken(NamedTuple):
    reaction: Reaction = ""
    is_doubtful: bool = False
    may_be_solved: bool = False
    """Without this, a model's word is not enough."""

    def settled_by(self, label: str) -> Reaction:
        """Returns the reaction, given the model's label, which is empty if it gave none."""
        if label == "rejected":
            return "rejected"
        if label == "solved" and self.may_be_solved:
            return "solved"
        agrees = label == "nothing" and self.reaction == "solved"
        return self.reaction if agrees or not (label and self.is_doubtful) else ""


def may_be_thanks(text: str) -> bool:
    """Returns whether it has the form of thanks: short, no question mark, nothing pasted."""
    if len(text.encode(errors="replace")) > _THANKS_BYTES or has_question_mark(text):
        return False
    return not (has_pasted(text) or is_greeting(text) or _THUMBS_DOWN.search(text))


def is_worded_like_thanks(text: str) -> bool:
    """Tests its words, with no classifier. Nearly all thanks pass, and few requests."""
    examples = reaction_examples()
    closing = [example for example, label in examples if REACTIONS[label] in CLOSING]
    others = [example for example, label in examples if REACTIONS[label] not in CLOSING]
    return word_odds(_EMOJI.sub("", text), closing, others) >= _THANKS_BY_WORDS


def thanks_in(text: str, model: TriageModel) -> Thanks | None:
    """Reads a message as thanks, or None if any part of it asks or reports something."""
    if not may_be_thanks(text):
        return None
    words = _MENTION.sub("", prose(text)).strip()
    if not any(map(str.isalnum, _EMOJI.sub("", words))):
        return _thanks_in_emoji(_EMOJI.findall(words), model)
    whole = _chances([opening(words)], model)
    # An embedder takes all the characters that it doesn't know for one, so spelling counts too.
    spelled = Chances(*model.reactions.guess([words]).T)
    if (whole.closing[0] + spelled.closing[0]) / 2 < _THANKS:
        return None
    clauses = _clauses(sentences(words))
    closing = _chances(clauses, model).closing
    is_long = [len(clause.encode()) > _WORD_BYTES for clause in clauses]
    if (closing[is_long] < _THANKS_IN_A_CLAUSE).any() or _leaves_something_open(clauses, model):
        return None
    is_clear = bool(closing.min() >= _CLEAR)
    return Thanks(
        is_clear=is_clear,
        is_grateful=bool(whole.thanks[0] > whole.acknowledged[0]),
        credits_the_reply=is_clear and bool(whole.credited[0] >= _CLEAR),
    )


def judge_reaction(words: str, model: TriageModel, thanks: Thanks | None) -> Taken:
    """Judges a reaction. One sentence can reject; solved needs no clause to ask or complain."""
    if _THUMBS_DOWN.search(words):
        return Taken("rejected")
    if not (said := _ends(sentences(words))):
        return Taken()
    chances = _chances(said, model)
    solved, rejected = chances.solved.max(), chances.rejected.max()
    may_be_solved = bool(solved > _MAYBE_SOLVED) and not has_question_mark(words)
    if may_be_solved and solved >= _SOLVED:
        # It gets no answer, so all but a clear "that fixed it" is worth a second opinion.
        reaction: Reaction = "" if _leaves_something_open(_clauses(said), model) else "solved"
        return Taken(reaction, not (thanks and thanks.credits_the_reply), True)
    is_doubtful = may_be_solved or _DOUBTFUL_REJECTED[0] < rejected < _DOUBTFUL_REJECTED[1]
    is_rejected = rejected >= _REJECTED and solved < _SOLVED
    return Taken("rejected" if is_rejected else "", bool(is_doubtful), may_be_solved)


def _thanks_in_emoji(emoji: list[str], model: TriageModel) -> Thanks | None:
    """Emoji alone acknowledge, unless one's name is that of a complaint or a question."""
    # Embedders know the names, and not the signs.
    names = [sign if ":" in sign else f":{unicodedata.name(sign, '').lower()}:" for sign in emoji]
    if not names:
        return None
    chances = _chances([name.replace("_", " ") for name in _ends(names)], model)
    return None if (chances.rejected + chances.asks).max() >= _UNHAPPY_EMOJI else Thanks()


def _leaves_something_open(clauses: list[str], model: TriageModel) -> bool:
    """Whether a request or a complaint stands beside the good news."""
    chances = _chances(clauses, model)
    if (chances.rejected + chances.asks).max() >= _LEAVES_OPEN:
        return True
    is_request = -model.needs.judge(clauses, model.embed(clauses)).odds[:, NOTHING] >= _REQUEST
    return bool((is_request & (chances.solved < _SOLVED)).any())


def _chances(texts: list[str], model: TriageModel) -> Chances:
    return Chances(*model.reactions.judge(texts, model.embed(texts)).chances.T)


def _clauses(said: list[str]) -> list[str]:
    return _ends([clause for sentence in said for clause in _CLAUSE_END.split(sentence)])


def _ends(parts: list[str]) -> list[str]:
    kept = parts[:_END_PARTS] + parts[_END_PARTS:][-_END_PARTS:]
    return [opening(part, SENTENCE_BYTES) for part in kept if part.strip()]
