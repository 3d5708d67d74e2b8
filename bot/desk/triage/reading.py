"""Scores a whole message, however long, for each of triage's labels."""

import re
import textwrap
from dataclasses import dataclass

import numpy as np

from bot.desk.triage.labels import ANSWER, COLUMNS, GENERAL_OUTAGE, NOTHING, PERSON, URGENT
from bot.desk.triage.model import TriageModel
from knowledge.encoders.embedder import Vectors
from knowledge.text.masking import mask_secrets
from knowledge.text.sentences import sentences

_PASTED = re.compile(r"```.*?(?:```|\Z)|https?://\S+", re.DOTALL)
_END_CHARACTERS = 2000
"""Of a longer message, this much is read at each end."""
_OPENING_BYTES = 300
SENTENCE_BYTES = 160
_END_SENTENCES = 20
_CLOSER_LOOKS = 2
_OUT_OF_CONTEXT = 0.45
"""A sentence alone can alarm where the message doesn't, so it counts for less."""


@dataclass(frozen=True)
class Reading:
    pieces: tuple[str, ...]
    """The opening, then the sentences that got a closer look."""
    staff: float
    """From 0 to 1, how much it seems to need a person, urgently or not."""
    label: str
    """Why, if it does."""
    asks: float
    """The log-odds that it needs anything at all."""
    is_general_outage: bool


def prose(text: str) -> str:
    """Returns the message without code, links or secrets, since the embedder may be remote."""
    text = _PASTED.sub(" ", text.encode(errors="replace").decode())
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    return mask_secrets(text).strip()


def has_pasted(text: str) -> bool:
    """Returns whether it holds a code block or a link, which `prose` leaves out."""
    return bool(_PASTED.search(text))


def opening(words: str, size: int = _OPENING_BYTES) -> str:
    """Returns the first `size` bytes, which follow an embedding's cost better than characters."""
    return " ".join(words.split()).encode()[:size].decode(errors="ignore")


def read(words: str, model: TriageModel) -> Reading:
    pieces = list(dict.fromkeys([opening(words), *_telling_sentences(words, model)]))
    chances, odds = model.needs.judge(pieces, model.embed(pieces))
    staff, asks = _staff(chances), -odds[:, NOTHING]
    worst = dict(zip(COLUMNS, chances[staff.argmax()].tolist(), strict=True))
    is_general = worst[GENERAL_OUTAGE] > worst["outage"]
    worst["outage"] += worst[GENERAL_OUTAGE]
    label = max(("person", *URGENT), key=worst.__getitem__)
    return Reading(
        pieces=tuple(pieces),
        staff=float(staff[0] + _OUT_OF_CONTEXT * (staff.max() - staff[0])),
        label=label,
        asks=float(asks[0] + asks.max()) / 2,
        is_general_outage=is_general and worst["outage"] > max(worst["answer"], worst["nothing"]),
    )


def _staff(chances: Vectors) -> Vectors:
    return np.asarray(chances[:, PERSON:].sum(axis=1), np.float32)


def _telling_sentences(words: str, model: TriageModel) -> list[str]:
    """Embedding every sentence would take too long, so their spelling picks a few."""
    parts = [
        opening(part, SENTENCE_BYTES)
        for sentence in sentences(words)
        for part in _wrapped(sentence)
    ]
    if len(parts) < 2:
        return []
    parts = parts[:_END_SENTENCES] + parts[_END_SENTENCES:][-_END_SENTENCES:]
    chances = model.needs.guess(parts)
    alarming = np.argsort(-_staff(chances))[:_CLOSER_LOOKS]
    return [parts[place] for place in (*alarming, chances[:, ANSWER].argmax())]


def _wrapped(sentence: str) -> list[str]:
    """A run-on sentence is cut up from its end, where the request tends to be."""
    width = SENTENCE_BYTES * len(sentence) // len(sentence.encode())
    if len(sentence) <= width:
        return [sentence]
    return [part[::-1] for part in reversed(textwrap.wrap(sentence[::-1], width // 2))]
