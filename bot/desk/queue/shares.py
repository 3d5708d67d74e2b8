"""One person's share of the workers. Their other threads wait in the tables, and hold none."""

from collections import Counter
from collections.abc import Callable

_AT_ONCE = 4
_MOST_WAITING = 1000


class Shares:
    def __init__(self, wake: Callable[[str], None]) -> None:
        self._wake = wake
        self._in_work: Counter[str] = Counter()
        self._waiting: dict[str, str] = {}
        """Each thread's person, oldest first."""

    def take(self, person: str, thread_key: str) -> bool:
        """If not, the thread is woken when that person's turn comes."""
        if self._in_work[person] >= _AT_ONCE:
            if len(self._waiting) < _MOST_WAITING:
                self._waiting[thread_key] = person
            return False
        self._waiting.pop(thread_key, None)
        self._in_work[person] += 1
        return True

    def give_back(self, person: str) -> None:
        self._in_work -= Counter([person])
        if thread_key := next(
            (thread_key for thread_key, whose in self._waiting.items() if whose == person), ""
        ):
            del self._waiting[thread_key]
            self._wake(thread_key)
