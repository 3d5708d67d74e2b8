"""Classifies a text by the examples that it resembles, with kernel regressions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.desk.triage.phrasing import common_words, phrasings
from knowledge.encoders.embedder import Vectors, unit
from knowledge.text.spelling import spellings

VERSION = 5
"""Raise it when fitting or spelling changes, so that cached classifiers are fitted again."""
_NEAR_WEIGHT = 3.0
"""Of a squared cosine, by which one close example outweighs many distant ones."""
_BIAS_WEIGHT = 0.05
_PENALTY = 0.05
_STEPS = 100
_MOMENTUM = 0.9
_MANNER_WEIGHT = 2.0
_RIDGE = 1.5
_LOG_ODDS = 4.0
"""Of a typical example that it has, or has not, a label."""


class Judged(NamedTuple):
    chances: Vectors
    """A row a text, a column a label."""
    odds: Vectors
    """The same as log-odds against all other labels, which weigh the manner too."""


class Classifier(NamedTuple):
    centre: Vectors
    meanings: Vectors
    """A row an example, seen from the centre."""
    signs: NDArray[np.int8]
    """Of the examples' spellings, a column each."""
    sizes: Vectors
    """Turns an example's signs back into its spelling."""
    weights: Vectors
    """A row an example, then the bias; a column a label."""
    rough_weights: Vectors
    """The same, for spelling alone."""
    common: NDArray[np.str_]
    odds_weights: Vectors
    """Of the likeness to each example, then of the manner, then the bias."""

    def judge(self, texts: Sequence[str], meant: Vectors) -> Judged:
        meanings = unit(meant - self.centre)
        likeness = self._spelled_like(texts) + _by_meaning(meanings @ self.meanings.T)
        features = np.hstack([likeness, _manners(texts, meanings, self.common.tolist())])
        return Judged(
            _softmax(likeness @ self.weights[:-1] + self.weights[-1]),
            features @ self.odds_weights[:-1] + self.odds_weights[-1],
        )

    def guess(self, texts: Sequence[str]) -> Vectors:
        """Returns rough chances from spelling alone, which costs no embedding."""
        weights = self.rough_weights
        return _softmax(self._spelled_like(texts) @ weights[:-1] + weights[-1])

    def _spelled_like(self, texts: Sequence[str]) -> Vectors:
        overlaps = [row[row != 0] @ self.signs[row != 0] for row in spellings(texts)]
        return _by_spelling(np.array(overlaps) * self.sizes)


def fit(texts: Sequence[str], meant: Vectors, labels: Sequence[int]) -> Classifier:
    # Embedders differ in how far apart they put texts; seen from the centre, they differ less.
    centre = meant.mean(axis=0)
    meanings = unit(meant - centre)
    spelled = spellings(texts)
    rough = _by_spelling(spelled @ spelled.T)
    likeness = rough + _by_meaning(meanings @ meanings.T)
    common = common_words(texts)
    return Classifier(
        centre=centre,
        meanings=meanings,
        signs=np.sign(spelled).T.astype(np.int8, order="C"),
        sizes=np.abs(spelled).max(axis=1),
        weights=_weights(likeness, labels),
        rough_weights=_weights(rough, labels),
        common=np.array(common),
        odds_weights=_odds_weights(likeness, _manners(texts, meanings, common), labels),
    )


def _manners(texts: Sequence[str], meanings: Vectors, common: Sequence[str]) -> Vectors:
    """What texts of one label share across subjects, where no one example is near."""
    return np.hstack([meanings, phrasings(texts, common)])


def _odds_weights(likeness: Vectors, manners: Vectors, labels: Sequence[int]) -> Vectors:
    kernel = likeness + _MANNER_WEIGHT * (manners @ manners.T) + 1
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    wanted = _LOG_ODDS * (2 * np.eye(max(labels) + 1, dtype=np.float32)[list(labels)] - 1)
    shares = np.linalg.solve(kernel, wanted)
    return np.vstack([shares, _MANNER_WEIGHT * (manners.T @ shares), shares.sum(axis=0)])


def _by_meaning(cosines: Vectors) -> Vectors:
    return np.asarray(_NEAR_WEIGHT * np.maximum(cosines, 0) ** 2, np.float32)


def _by_spelling(cosines: Vectors) -> Vectors:
    return cosines + _by_meaning(cosines)


def _weights(likeness: Vectors, labels: Sequence[int]) -> Vectors:
    usual = likeness.mean(axis=0)
    centred = likeness - usual - usual[:, None] + usual.mean()
    shares = _descend(centred + _BIAS_WEIGHT, np.array(labels))
    weights = shares - shares.mean(axis=0)
    return np.vstack([weights, _BIAS_WEIGHT * shares.sum(axis=0) - usual @ weights])


def _descend(likeness: Vectors, labels: NDArray[np.intp]) -> Vectors:
    """Each example's share in each label's score, by gradient descent with momentum."""
    counts = np.bincount(labels)
    wanted = np.eye(len(counts), dtype=np.float32)[labels]
    # A label with few examples is no less important.
    weights = (counts[labels, None] ** -0.5).astype(np.float32)
    weights /= weights.mean()
    steepest = np.ones_like(weights)
    for _ in range(15):  # The power method: the steepest curvature sets the longest safe step.
        steepest = weights * (likeness @ (steepest / np.linalg.norm(steepest)))
    step = 2.5 / float(np.linalg.norm(steepest))
    shares, speed = np.zeros_like(wanted), np.zeros_like(wanted)
    for _ in range(_STEPS):
        ahead = shares + _MOMENTUM * speed
        slope = weights * (_softmax(likeness @ ahead) - wanted) + _PENALTY * ahead
        speed = _MOMENTUM * speed - step * slope
        shares += speed
    return np.asarray(shares, np.float32)


def _softmax(scores: Vectors) -> Vectors:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True), np.float32)
