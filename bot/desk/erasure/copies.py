"""Opens the older databases that a restore, or a move to PostgreSQL, left in the data folder."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

from agent.memory import Memory, open_memory
from bot.records.database import Records, RecordsError
from bot.records.unfinished import MEMORY, RECORDS, recover_restore, replaced


async def in_each_copy(
    data: Path, work: Callable[[Records, Memory], Awaitable[object]], *, has_moved: bool = False
) -> list[str]:
    """Does the work on each copy, newest first. Returns the folders that can't be opened."""
    unopened = []
    for folder in await asyncio.to_thread(_folders, data, has_moved):
        try:
            with closing(Records(folder / RECORDS)) as records:
                await asyncio.to_thread(records.migrate)
                async with open_memory(folder / MEMORY) as memory:
                    await work(records, memory)
        except (RecordsError, sqlite3.Error):
            unopened.append(folder.name)
    return unopened


def _folders(data: Path, has_moved: bool) -> list[Path]:
    recover_restore(data)
    folders = [*[data] * has_moved, *reversed(replaced(data))]
    return [folder for folder in folders if (folder / RECORDS).exists()]
