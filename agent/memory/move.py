"""Copies all that is in an SQLite memory to another database. Doing it twice does no harm."""

import json
from itertools import groupby

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.store.base import GetOp, Item, PutOp

from agent.memory.database import Database

_TABLES = {"checkpoints", "writes", "cached_answers", "store", "store_migrations"}
_AT_A_TIME = 500


class NotCopied(Exception):
    """The copy is incomplete. The message says what is missing."""


async def copy_memory(source: Database, target: Database) -> dict[str, int]:
    """Copies threads, facts and cached answers. Returns each table's rows in the target."""
    listed = "SELECT json_group_array(name) FROM sqlite_master WHERE type = 'table'"
    if unknown := sorted(set(json.loads(await source.run(listed))) - _TABLES):
        raise NotCopied(f"Deskhand has no table {unknown[0]}. Drop it from the memory's file.")
    counts = {}
    for table, copy in (("checkpoints", _threads), ("store", _store), ("cached_answers", _cache)):
        counts[table] = await copy(source, target)
        if counts[table] != (expected := await source.run(f"SELECT count(*) FROM {table}")):
            raise NotCopied(f"Of {expected:,} rows of {table}, {counts[table]:,} arrived.")
    return counts


async def _threads(source: Database, target: Database) -> int:
    following = "SELECT min(thread_id) FROM checkpoints WHERE thread_id > ?"
    thread, count = "", 0
    while (thread := await source.run(following, (thread,))) is not None:
        await target.checkpointer.adelete_thread(thread)
        found = source.checkpointer.alist({"configurable": {"thread_id": thread}})
        for saved in [each async for each in found]:
            await _put(target, saved)
        count += await target.run("SELECT count(*) FROM checkpoints WHERE thread_id = ?", (thread,))
    return count


async def _put(target: Database, saved: CheckpointTuple) -> None:
    """Through LangGraph, which lays a checkpoint out differently in each database."""
    first = {**saved.config["configurable"], "checkpoint_id": None}
    await target.checkpointer.aput(
        saved.parent_config or {"configurable": first},
        saved.checkpoint,
        saved.metadata,
        saved.checkpoint["channel_versions"],
    )
    for task, writes in groupby(saved.pending_writes or (), lambda write: write[0]):
        await target.checkpointer.aput_writes(saved.config, [each[1:] for each in writes], task)


async def _store(source: Database, target: Database) -> int:
    page = (
        "SELECT json_group_array(json_array(prefix, key)) FROM (SELECT prefix, key FROM store"
        " WHERE (prefix, key) > (?, ?) ORDER BY prefix, key LIMIT ?)"
    )
    keys, count = [["", ""]], 0
    while keys := json.loads(await source.run(page, (*keys[-1], _AT_A_TIME))):
        wanted = [GetOp(tuple(prefix.split(".")), key) for prefix, key in keys]
        items = await source.store.abatch(wanted)
        await target.store.abatch(
            PutOp(item.namespace, item.key, item.value) for item in items if isinstance(item, Item)
        )
        count += sum(item is not None for item in await target.store.abatch(wanted))
    return count


async def _cache(source: Database, target: Database) -> int:
    rows = "SELECT json_group_array(json_array(key, thread, answer, stored)) FROM cached_answers"
    await target.run("DELETE FROM cached_answers")
    for row in json.loads(await source.run(rows)):
        await target.run("INSERT INTO cached_answers VALUES (?, ?, ?, ?)", row)
    return int(await target.run("SELECT count(*) FROM cached_answers"))
