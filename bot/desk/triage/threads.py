"""Reads earlier threads and drafts for the agent, with triage's classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.desk.triage.classifier import Classifier
from bot.desk.triage.model import TriageModel, TriageModels
from bot.desk.triage.reactions import judge_reaction
from bot.desk.triage.reading import SENTENCE_BYTES, opening, prose


@dataclass(frozen=True)
class TriageJudge:
    _models: TriageModels

    def confirms(self, text: str) -> bool:
        return judge_reaction(prose(text), self._models.current(), None).reaction == "solved"

    def promises(self, sentences: Sequence[str]) -> list[float]:
        model = self._models.current()
        return _odds(model, model.promises, sentences)

    def promises_a_fix(self, sentences: Sequence[str]) -> list[float]:
        model = self._models.current()
        return _odds(model, model.fixes, sentences)


def _odds(model: TriageModel, classifier: Classifier, sentences: Sequence[str]) -> list[float]:
    texts = [opening(sentence, SENTENCE_BYTES) for sentence in sentences]
    return list(map(float, classifier.judge(texts, model.embed(texts)).odds[:, 0]))
