"""A thread as one point of the index. It holds no text: that is read from the store."""

from collections.abc import Sequence

from knowledge.encoders.embedder import Embedder, unit
from knowledge.index.visibility import labels
from knowledge.pages import Page
from knowledge.stores.manifest import digest
from knowledge.stores.store import PAGE_MEANING, THREAD_WORDS, Point, one_of
from knowledge.text.keywords import Keywords
from knowledge.threads import Thread

THREADS = one_of("role", ["thread"])
TITLE_TIMES = 3


def point_id(path: str) -> str:
    return digest("thread", path)


def thread_points(
    threads: Sequence[Thread], versions: Sequence[str], embedder: Embedder, keywords: Keywords
) -> list[Point]:
    meanings = unit(embedder.passages([thread.opening for thread in threads]))
    points = []
    for thread, version, meaning in zip(threads, versions, meanings, strict=True):
        page = Page(thread.path, "", (), dated=thread.opened_at.date())
        payload = {"role": "thread", "path": thread.path, "version": version}
        words = keywords.page([*[thread.title] * TITLE_TIMES, *(p.text for p in thread.posts)])
        vectors = {PAGE_MEANING: meaning.tolist(), THREAD_WORDS: words}
        points.append(Point(point_id(thread.path), payload | labels("thread", page), vectors))
    return points
