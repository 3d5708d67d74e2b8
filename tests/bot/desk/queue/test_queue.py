import asyncio
from collections import Counter

from dbos import DBOS

from bot.desk.queue.queue import ThreadQueue
from tests.bot.discord.harness import until


async def test_on_sqlite_only_a_crowd_of_thread_keys_needs_workflows_and_each_has_one_worker(
    records,
):
    looks, may_finish = Counter(), asyncio.Event()

    async def attend(thread_key):
        looks[thread_key] += 1
        await may_finish.wait()

    thread_keys = [str(number) for number in range(40)]
    queue = ThreadQueue(records.queue_engine(), "alone", attend, lambda: asyncio.sleep(0))
    await queue.start()
    try:
        for thread_key in thread_keys:
            queue.nudge(thread_key)
        await until(lambda: len(looks) == len(thread_keys))
        workflows = await asyncio.to_thread(DBOS.list_workflows)
        assert {workflow.queue_partition_key for workflow in workflows} == set(thread_keys[32:])

        await queue.sweep(thread_keys[:1], lambda _: asyncio.sleep(0, set()))
        queue.nudge(thread_keys[-1])
        await asyncio.sleep(0.05)
        assert set(looks.values()) == {1}
        may_finish.set()
        await until(lambda: looks[thread_keys[0]] == looks[thread_keys[-1]] == 2)
    finally:
        await queue.stop(1)
