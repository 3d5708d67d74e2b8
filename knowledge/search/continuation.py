"""Finds the passage where an answer goes on, after the one that matches the question."""

import re
from collections.abc import Sequence

from knowledge.index.chunking import Chunk

LOOK_AHEAD = 12

# The headings of a troubleshooting article, as help centres commonly write them.
_PROBLEM = re.compile(
    r"$|(?:the )?(?:problem|issue|symptom|question|error|cause|environment|abstract|summary|"
    r"description)s?\W*(?:$|\(|description|summary|message)|(?:问题|症状|原因)(?:描述)?$",
    re.I,
)
_REMEDY = re.compile(
    r"(?:the |how to )?(?:solution|resol(?:ution|ving)|answer|(?:local )?fix|work-?around|"
    r"remed(?:y|iation))(?:e?s)?\b|解决|回答",
    re.I,
)
_STEP = re.compile(r"^\d+[.)] ", re.M)


def sequel_of(chunk: Chunk, following: Sequence[Chunk]) -> Chunk | None:
    """Returns the rest of a passage's steps, or the remedy for the problem it describes."""
    if not following:
        return None
    if following[0].headings == chunk.headings and continues(chunk.text, following[0].text):
        return following[0]
    heading = chunk.headings[-1] if chunk.headings else ""
    for later in following:
        if later.headings and resolves(heading, later.headings[-1]):
            # An article with several problems keeps each under a heading of its own.
            return later if later.headings[:-1] == chunk.headings[:-1] else None
    return None


def continues(text: str, following: str) -> bool:
    goes_on = bool(_STEP.match(following)) and not following.startswith(("1. ", "1) "))
    return text.endswith((":", "：")) or (goes_on and bool(_STEP.search(text)))


def resolves(heading: str, later_heading: str) -> bool:
    return bool(_PROBLEM.match(heading) and _REMEDY.match(later_heading))
