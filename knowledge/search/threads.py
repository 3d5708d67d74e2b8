"""Finds the earlier threads that are most like a question."""

from dataclasses import dataclass
from datetime import datetime

from knowledge.encoders.choice import Encoders
from knowledge.index.threads import THREADS
from knowledge.index.visibility import narrowed
from knowledge.search.view import View
from knowledge.stores.store import PAGE_MEANING, Query
from knowledge.threads import Thread, ThreadStore


@dataclass(frozen=True)
class FoundThread:
    thread: Thread
    closeness: float
    """Of its opening to the question: 0 if they are unrelated, 1 if they are the same."""


def find_threads(
    store: ThreadStore, encoders: Encoders, query: str, before: datetime, limit: int, view: View
) -> list[FoundThread]:
    meaning = encoders.embedder(view.header).questions([query])[0].tolist()
    [points] = view.store.query([Query(PAGE_MEANING, meaning, narrowed(view.visible, THREADS), 20)])
    paths = {p.id: p.payload["path"] for p in view.store.fetch([p.id for p in points])}
    scores = {paths[p.id]: p.score for p in points}
    threads = (thread.as_of(before) for thread in store.read(list(scores)))
    return [FoundThread(t, scores[t.path]) for t in threads if t.replies][:limit]
