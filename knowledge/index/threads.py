"""A thread as one point of the index. It holds no text: that is read from the store."""

from collections.abc import Sequence
from datetime import UTC

import numpy as np

from knowledge.encoders.embedder import Embedder, unit
from knowledge.index.visibility import labels
from knowledge.pages import Page
from knowledge.stores.manifest import uuid_of
from knowledge.stores.store import PAGE_MEANING, THREAD_WORDS, Point, one_of
from knowledge.text.keywords import Keywords
from knowledge.text.sentences import sentences
from knowledge.threads import Thread

THREADS = one_of("role", ["thread"])
TITLE_TIMES = 3
EMBEDDED = 640
"""Characters of a post. Its subject is clear by then, and the time grows with the length."""


def point_id(path: str) -> str:
    return uuid_of("thread", path)


def thread_points(
    threads: Sequence[Thread], versions: Sequence[str], embedder: Embedder, keywords: Keywords
) -> list[Point]:
    views = [_views(thread) for thread in threads]
    texts = list(dict.fromkeys(text for its in views for text in its))
    vectors = dict(zip(texts, embedder.passages(texts), strict=True))
    points = []
    for thread, version, its in zip(threads, versions, views, strict=True):
        payload = {
            "role": "thread",
            "path": thread.path,
            "version": version,
            "replies": len(thread.replies),
            "by_staff": any(post.role == "staff" for post in thread.posts),
            **labels(
                "thread", Page(thread.path, "", (), dated=thread.opened_at.astimezone(UTC).date())
            ),
        }
        meaning = unit(np.sum([vectors[text] for text in its], axis=0)).tolist()
        words = keywords.page([*[its[0]] * TITLE_TIMES, *(post.text for post in thread.posts)])
        named = {PAGE_MEANING: meaning, THREAD_WORDS: words}
        points.append(Point(point_id(thread.path), payload, named))
    return points


def _views(thread: Thread) -> tuple[str, str, str]:
    """What a thread is about: its title or first sentence, its question, and its first reply."""
    title = thread.title or "".join(sentences(thread.posts[0].text[:EMBEDDED])[:1])
    answered = "\n\n".join([title, *(post.text for post in thread.replies[:1])])
    return title, thread.opening[:EMBEDDED], answered[:EMBEDDED]
