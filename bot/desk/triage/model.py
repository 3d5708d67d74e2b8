"""Reads texts with classifiers that fit the index's embedder of the moment."""

import logging
import threading
import uuid
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from bot.desk.triage import classifier
from bot.desk.triage.classifier import Classifier
from bot.desk.triage.labels import Examples, lessons
from knowledge.encoders.choice import UNRELATED
from knowledge.encoders.embedder import Vectors, closeness_of
from knowledge.errors import KnowledgeError
from knowledge.knowledge_base import KnowledgeBase
from knowledge.stores.manifest import uuid_of

logger = logging.getLogger(__name__)

_TEXTS_A_CALL = 32
"""Customers' searches wait behind no more examples than this."""
_REMEMBERED_TEXTS = 512


@dataclass
class TriageModel:
    """The classifiers for one embedder, known by its `mark`: its vectors of a few sentences."""

    _lessons: Sequence[Examples]
    _folder: Path
    mark: Vectors
    knowledge: KnowledgeBase | None
    """None to read by spelling alone."""
    _vectors: LRUCache[int, Vectors] = field(default_factory=lambda: LRUCache(_REMEMBERED_TEXTS))
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _classifiers: dict[int, Classifier] = field(default_factory=dict)
    _learning: threading.Lock = field(default_factory=threading.Lock)

    @property
    def needs(self) -> Classifier:
        return self._classifier(0)

    @property
    def reactions(self) -> Classifier:
        return self._classifier(1)

    @property
    def wishes(self) -> Classifier:
        return self._classifier(2)

    @property
    def promises(self) -> Classifier:
        return self._classifier(3)

    @property
    def reports(self) -> Classifier:
        return self._classifier(4)

    @property
    def fixes(self) -> Classifier:
        return self._classifier(5)

    def _classifier(self, number: int) -> Classifier:
        """Loads or fits a classifier at its first use, since fitting takes seconds."""
        with self._learning:
            if number not in self._classifiers:
                lesson = self._lessons[number]
                self._classifiers[number] = self._load(lesson) or self._fit(lesson)
            return self._classifiers[number]

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not self.knowledge:
            return np.zeros((len(texts), 1), np.float32)
        with self._lock:
            known = {
                text: self._vectors[hash(text)] for text in texts if hash(text) in self._vectors
            }
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            vectors = self.knowledge.embed(new)
            if vectors.shape[1] != self.mark.shape[1]:
                raise KnowledgeError("The index has just changed its embedder.")
            known.update(zip(new, vectors, strict=True))
            with self._lock:
                self._vectors.update({hash(text): known[text] for text in new})
        return np.array([known[text] for text in texts])

    def closeness(self, texts: Sequence[str], others: Sequence[str]) -> Vectors:
        """Returns each other's closeness to the nearest text: 0 if unrelated, 1 if the same."""
        vectors = self.embed([*texts, *others])
        cosines = (vectors[len(texts) :] @ vectors[: len(texts)].T).max(axis=1)
        unrelated = (self.mark @ self.mark.T)[np.triu_indices(len(self.mark), 1)].mean()
        floor = min(max(float(unrelated), 0.0), 0.95)
        return np.asarray(closeness_of(cosines, floor), np.float32)

    def _load(self, lesson: Examples) -> Classifier | None:
        # A remote embedder's last digits vary, so its mark can't be part of the file's name.
        for path in self._folder.glob(f"{_name(lesson)}-*.npz"):
            damaged = (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile)
            with suppress(*damaged), path.open("rb") as file, np.load(file) as saved:
                if _same(self.mark, saved["mark"]):
                    return Classifier(*(saved[name] for name in Classifier._fields))
        return None

    def _fit(self, lesson: Examples) -> Classifier:
        texts, labels = zip(*lesson, strict=True)
        if not self.knowledge:
            return classifier.fit(texts, self.embed(texts), labels)
        starts = range(0, len(texts), _TEXTS_A_CALL)
        parts = [self.knowledge.embed(texts[start : start + _TEXTS_A_CALL]) for start in starts]
        if not _same(self.mark, self.knowledge.embed(UNRELATED)):
            raise KnowledgeError("The index has just changed its embedder.")
        fitted = classifier.fit(texts, np.vstack(parts), labels)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / f"{_name(lesson)}-{uuid.uuid4().hex[:8]}.npz").open("wb") as file:
                np.savez(file, allow_pickle=False, mark=self.mark, **fitted._asdict())
        except OSError as error:
            logger.warning("The triage classifier will be fitted again at each start: %s", error)
        return fitted


class TriageModels:
    """Keeps the `TriageModel` for the index's embedder. It is thread-safe, and `current` blocks."""

    def __init__(
        self, knowledge: KnowledgeBase, own: Mapping[str, Sequence[str]], folder: Path
    ) -> None:
        self._knowledge = knowledge
        self._own = self._learned = own
        self._folder = folder
        self._lock = threading.Lock()
        self._generation = ""
        self._model: TriageModel | None = None

    def learn_from(self, own: Mapping[str, Sequence[str]]) -> None:
        """Takes other examples of the company's, which are fitted at their first use."""
        if own != self._own:
            self._own = own
            vars(self).pop("by_spelling", None)

    def current(self) -> TriageModel:
        """Returns the model for the embedder in use. Raises `KnowledgeError` if that fails."""
        with self._lock:
            generation = self._knowledge.generation
            if self._learned is not self._own:
                self._model, self._learned = None, self._own
            if not self._model or generation != self._generation:
                mark = self._knowledge.embed(UNRELATED)
                if not self._model or not _same(mark, self._model.mark):
                    self._model = self._model_of(mark, self._knowledge)
                self._generation = generation
            return self._model

    @cached_property
    def by_spelling(self) -> TriageModel:
        """A model that needs no embedder, for while a remote one is down."""
        return self._model_of(np.zeros((2, 1), np.float32), None)

    def _model_of(self, mark: Vectors, knowledge: KnowledgeBase | None) -> TriageModel:
        return TriageModel(lessons(self._own), self._folder, mark, knowledge)


def _name(lesson: Examples) -> str:
    return f"triage-{uuid_of(classifier.VERSION, lesson)}"


def _same(mark: Vectors, other: Vectors) -> bool:
    return mark.shape == other.shape and bool((mark * other).sum(axis=1).min() > 0.995)
