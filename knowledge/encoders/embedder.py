"""What local and remote embedders have in common."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
_Cosine = TypeVar("_Cosine", float, Vectors)


class Embedder(Protocol):
    """Turns one or more texts into vectors of length one, a row for each."""

    def questions(self, texts: Sequence[str]) -> Vectors: ...

    def passages(self, texts: Sequence[str]) -> Vectors: ...


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def closeness_of(cosine: _Cosine, floor: float) -> _Cosine:
    """Rescales a cosine to 0 for unrelated texts, whose cosine is `floor`, and 1 for the same."""
    return (cosine - floor) / (1 - floor)
