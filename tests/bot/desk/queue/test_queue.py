import asyncio
import time
from collections import Counter
from contextlib import asynccontextmanager

import pytest
from dbos import DBOS

from bot.desk.queue.queue import WorkQueue
from tests.bot.recording_desk import until


@asynccontextmanager
async def running(records, attend):
    queue = WorkQueue(records.queue_engine(), "alone", attend, lambda: asyncio.sleep(0))
    await queue.start()
    try:
        yield queue
    finally:
        await queue.stop(1)


def nobody_is_dead(_):
    return asyncio.sleep(0, set())


async def test_each_key_has_a_workflow_and_one_worker(records):
    looks, may_finish = Counter(), asyncio.Event()

    async def attend(key):
        looks[key] += 1
        await may_finish.wait()

    keys = [str(number) for number in range(10)]
    async with running(records, attend) as queue:
        for key in keys[1:]:
            queue.wake(key)
        await until(lambda: len(looks) == len(keys) - 1)
        await queue.sweep(keys, nobody_is_dead)  # Only the first has no workflow.
        queue.wake(keys[-1])
        await until(lambda: len(looks) == len(keys))
        workflows = await asyncio.to_thread(DBOS.list_workflows)
        assert sorted(workflow.queue_partition_key for workflow in workflows) == keys
        assert set(looks.values()) == {1}
        may_finish.set()
        await until(lambda: looks[keys[-1]] == 2)


@pytest.mark.slow
async def test_a_key_is_woken_when_due_and_ended_workflows_are_deleted(records):
    looks = []

    async def attend(_key):
        looks.append(time.time())
        return 0.5 if len(looks) == 1 else None

    async with running(records, attend) as queue:
        queue.wake("key")
        await until(lambda: len(looks) == 2)
        assert looks[1] >= looks[0] + 0.5
        while await asyncio.to_thread(DBOS.list_workflows):
            await queue.tidy()


async def test_a_workflow_that_ends_during_a_sweep_is_not_cancelled(records, monkeypatch):
    monkeypatch.setattr("bot.desk.queue.queue._STUCK_SECONDS", 0)
    looks, may_finish = [], asyncio.Event()

    async def attend(key):
        looks.append(key)
        await may_finish.wait()

    async def let_it_finish(_):
        may_finish.set()
        await until(lambda: not queue._working)
        return set()

    async with running(records, attend) as queue:
        cancelled = []
        monkeypatch.setattr(queue._client, "cancel_workflows", cancelled.extend)
        queue.wake("key")
        await until(lambda: looks)
        await queue.sweep(["key"], let_it_finish)
        assert cancelled == []
