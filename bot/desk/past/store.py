"""The records as the knowledge base's store of threads."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.desk.past.threads import delete_threads, keep_threads, read_threads
from bot.records.database import Records, RecordsError
from bot.records.flags import read_flag, set_flag
from bot.records.tables import Flag, PastThread
from knowledge.errors import SourceUnavailable
from knowledge.threads import Thread

_MARK = "history:"
_AT_A_TIME = 200


class StoredThreads:
    def __init__(self, records: Records) -> None:
        self._records = records

    def versions(self, source: str) -> Mapping[str, str]:
        theirs = select(PastThread.path, PastThread.version).filter_by(source=source)
        with self._session(writes=False) as session:
            return dict(session.execute(theirs.where(PastThread.is_answered)).all())

    def read(self, paths: Sequence[str]) -> list[Thread]:
        with self._session(writes=False) as session:
            return read_threads(session, paths)

    def keep(self, source: str, threads: Sequence[Thread], *, is_live: bool) -> None:
        with self._session() as session:
            keep_threads(session, source, threads, is_live=is_live)

    def keep_only(self, source: str, paths: Collection[str]) -> None:
        with self._session(writes=False) as session:
            stored = session.scalars(select(PastThread.path).filter_by(source=source)).all()
        others = [path for path in stored if path.removeprefix(f"{source}/") not in paths]
        for start in range(0, len(others), _AT_A_TIME):
            with self._session() as session:
                delete_threads(session, others[start : start + _AT_A_TIME])

    def mark(self, source: str) -> str:
        with self._session(writes=False) as session:
            return read_flag(session, _MARK + source)

    def set_mark(self, source: str, mark: str) -> None:
        with self._session() as session:
            set_flag(session, _MARK + source, mark)

    def keep_sources(self, names: Collection[str]) -> None:
        with self._session(writes=False) as session:
            stored = session.scalars(select(PastThread.source).distinct()).all()
        for source in set(stored) - set(names):
            with self._session() as session:
                session.execute(delete(Flag).filter_by(name=_MARK + source))
            self.keep_only(source, ())

    @contextmanager
    def _session(self, *, writes: bool = True) -> Iterator[Session]:
        try:
            with self._records.transaction(writes=writes) as session:
                yield session
        except RecordsError as error:
            raise SourceUnavailable(str(error)) from error
