"""Reads earlier threads for the agent, with triage's classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.desk.triage.model import TriageModels
from bot.desk.triage.reactions import how_taken
from bot.desk.triage.reading import SENTENCE_BYTES, opening, prose


@dataclass(frozen=True)
class TriageJudge:
    _models: TriageModels

    def confirms(self, text: str) -> bool:
        return how_taken(prose(text), self._models.current(), None).reaction == "solved"

    def promises(self, sentences: Sequence[str]) -> list[float]:
        model, texts = self._models.current(), [opening(s, SENTENCE_BYTES) for s in sentences]
        odds = model.promises.judge(texts, model.embed(texts)).odds[:, 0]
        return list(map(float, odds))
