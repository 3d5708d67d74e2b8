"""Sets up a second Deskhand, with the real one's knowledge and none of its ways out."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import SecretStr
from sqlalchemy import Select, insert, select

from bot.app import App, DataInUse
from bot.desk.channels.modes import PAUSED_EVERYWHERE
from bot.records.database import Records
from bot.records.tables import (
    Channel,
    Flag,
    Guidance,
    PastPost,
    PastThread,
    SavedAnswer,
    Table,
    Turn,
)
from bot.settings import wiring
from bot.settings.file_tables import SourceTable
from knowledge.errors import IndexInUse
from knowledge.knowledge_base import KnowledgeBase
from knowledge.locations import index_name
from knowledge.sources.kinds import holds_threads
from knowledge.stores.edge_copy import copy_at_rest

_ROWS_AT_A_TIME = 500
# Who was forgotten is in the flags, and which messages were deleted in the erased turns.
_COPIED = {
    SavedAnswer: (),
    Guidance: (),
    Channel: (),
    PastThread: (),
    PastPost: (),
    Flag: (Flag.name != PAUSED_EVERYWHERE,),
    Turn: (Turn.erased,),
}


@dataclass(frozen=True)
class Stage:
    app: App
    records: Records
    knowledge: KnowledgeBase
    history: SourceTable
    scratch: Path
    """A folder that goes when the rehearsal ends."""


@contextmanager
def open_stage(
    real: App, history: SourceTable, folder: Path, *, web: bool, threads: bool
) -> Iterator[Stage]:
    """Opens it, unsynced. Its index stays in `folder` for the next run. Raises `DataInUse`."""
    app, scratch = _staged(real, history, folder, web, threads), folder / "scratch"
    try:
        lock = FileLock(app.data_folder() / "rehearsal.lock").acquire(blocking=False)
    except Timeout:
        raise DataInUse(f"Another rehearsal is using {folder}. Give --html another file.") from None
    with lock:
        shutil.rmtree(scratch, ignore_errors=True)  # A kill left it.
        try:
            with closing(Records(scratch / "records.sqlite")) as records:
                records.migrate()
                _copy_records(real, records)
                _copy_index(real, folder)
                with app.open_knowledge(records) as knowledge:
                    yield Stage(app, records, knowledge, history, scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _staged(real: App, history: SourceTable, folder: Path, web: bool, threads: bool) -> App:
    settings = real.settings.model_copy(
        update={
            "deskhand_data": folder,
            "database_url": SecretStr(""),
            "qdrant_url": "",
            "deskhand_web": real.settings.deskhand_web if web else "off",
            "deskhand_customer_memory": False,
            # A day's limit would leave the later questions without the model.
            "deskhand_daily_tokens": sys.maxsize,
            "deskhand_daily_spend": None,
        }
    )
    sources = real.config.sources
    config = real.config.model_copy(
        update={
            "sources": sources if history in sources else (*sources, history),
            "lookups": (),
            "mcp_servers": (),
            # An action is only proposed, and no job runs here that could call one.
            "actions": tuple(action for action in real.config.actions if not action.server),
            "hours": None,
        }
    )
    policy = wiring.policy(settings, config)
    app = replace(real, settings=settings, config=config, policy=policy)
    if threads:
        return app
    # Hidden and not left out, so that the index keeps them for the run to compare with.
    names = {s.name for s in app.knowledge_config.sources if holds_threads(s.kind)}
    private = {p: to for p, to in policy.private.items() if p.partition("/")[0] not in names}
    return replace(app, policy=replace(policy, private=private | dict.fromkeys(sorted(names), ())))


def _copy_records(real: App, copy: Records) -> None:
    if not (real.database or real.has_sqlite_records()):
        return
    with (
        real.open_records() as records,
        records.transaction(writes=False) as old,
        copy.transaction() as new,
    ):
        for table, which in _COPIED.items():
            for rows in old.execute(_rows_of(table).where(*which)).mappings().partitions():
                new.connection().execute(insert(table), [dict(row) for row in rows])


def _rows_of(table: type[Table]) -> Select[tuple[object, ...]]:
    return select(table.__table__).execution_options(yield_per=_ROWS_AT_A_TIME)


def _copy_index(real: App, folder: Path) -> None:
    """Starts from the real embedded index, if there is one, to save embedding the docs again."""
    config = real.knowledge_config
    original, copy = (data / "indexes" / index_name(config) for data in (config.data, folder))
    if (original / "current").is_file() and not copy.exists():
        with suppress(IndexInUse):
            copy_at_rest(original, unfinished := folder / "scratch" / "index")
            copy.parent.mkdir(exist_ok=True)
            unfinished.rename(copy)
