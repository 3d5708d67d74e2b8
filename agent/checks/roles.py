"""Tells what a sentence of a reply does, from the examples that it is spelled like."""

from collections import Counter
from functools import cache, lru_cache
from threading import Lock
from typing import Literal, get_args

import numpy as np
from cachetools import cached

from knowledge.encoders.embedder import Vectors
from knowledge.text.examples import read_examples
from knowledge.text.spelling import spellings
from knowledge.text.words import content_words

Role = Literal["courtesy", "declines", "refers", "passes_on", "asks", "advice", "company"]
ROLES: tuple[Role, ...] = get_args(Role)
TALK = ROLES[:5]
"""These state nothing, and so need no source."""
SURE = 0.45
"""Of a score, which is about 1 for an example itself."""
_RIDGE = 0.5


@lru_cache(maxsize=512)
def scores_of(sentence: str) -> dict[Role, float]:
    """Scores the sentence for each role. The first call blocks for about a second."""
    scores = spellings([sentence.strip()])[0] @ _weights()
    return dict(zip(ROLES, scores.tolist(), strict=True))


def role_of(sentence: str) -> Role:
    scores = scores_of(sentence)
    role = max(ROLES, key=scores.__getitem__)
    # These two decide an outcome, so a faint likeness is not enough.
    return "courtesy" if role in ("declines", "passes_on") and scores[role] < SURE else role


@cache
def talk_words() -> frozenset[str]:
    """Returns the words that are common in talk and rare in claims, such as "question"."""
    talk, claims = (
        Counter(word for line, role in _examples() if role in side for word in content_words(line))
        for side in (TALK, ("advice", "company"))
    )
    return frozenset(word for word, count in talk.items() if count > max(2, 3 * claims[word]))


def _examples() -> list[tuple[str, Role]]:
    written = read_examples(__package__, "roles.toml")
    return [(line, role) for role in ROLES for line in written[role]]


@cached({}, lock=Lock())
def _weights() -> Vectors:
    """A ridge regression from runs of characters to roles."""
    examples = _examples()
    spelled = spellings([line for line, _ in examples])
    wanted = np.array([[role == each for each in ROLES] for _, role in examples], np.float32)
    likeness = spelled @ spelled.T + _RIDGE * np.eye(len(examples), dtype=np.float32)
    return np.asarray(spelled.T @ np.linalg.solve(likeness, wanted), np.float32)
