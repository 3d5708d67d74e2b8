"""The DBOS queue, which gives each key's work to one worker at a time, on any replica.

The tables hold the work. A workflow holds only a key and runs until that key has nothing due, so
running one again, or late, does no harm, and `sweep` makes up for one that was lost.
"""

import asyncio
import contextvars
import logging
import math
import time
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from dbos import DBOS, DBOSClient, DBOSConfig, EnqueueOptions, WorkflowStatus
from sqlalchemy import Engine

from bot.logs import LogOnce
from bot.records.database import RecordsError, wrap_database_errors

logger = logging.getLogger(__name__)
T = TypeVar("T")

_NAME = "deskhand"
"""Of the application, its queue and its workflow. As the version, it lets any release take over."""
_AT_ONCE = 128
_POLL_SECONDS = 1.0
_RECORDING_SECONDS = 0.05
_CLOSE_SECONDS = 2.0
_STUCK_SECONDS = 7.0
_SOON_SECONDS = 30.0
_ENDED = ["SUCCESS", "ERROR", "CANCELLED"]

Attend = Callable[[str], Awaitable[float | None]]
"""Works through a key, and returns the seconds after which to come back, if any."""
DeadAmong = Callable[[set[str]], Awaitable[set[str]]]


class WorkQueue:
    def __init__(
        self, engine: Engine, replica: str, attend: Attend, give_way: Callable[[], Awaitable[None]]
    ) -> None:
        self._engine, self._replica = engine, replica
        self._attend, self._give_way = attend, give_way
        self._client = DBOSClient(system_database_engine=engine, application_name=_NAME, lazy=True)
        self._log = LogOnce(logger, seconds=60)
        self._callers = ThreadPoolExecutor(2, "queue")
        self._woken: dict[str, float] = {}
        self._has_woken = asyncio.Event()
        self._working: dict[str, asyncio.Task[None]] = {}
        self._look_again: set[str] = set()
        self._idle_since: dict[str, float] = {}
        self._feeder: asyncio.Task[None] | None = None
        self._closing = False
        loop = asyncio.get_running_loop()

        @DBOS.workflow(name=_NAME, max_recovery_attempts=None)
        async def workflow(key: str) -> None:
            # DBOS runs this on a loop of its own.
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._run(key), loop))
            # The key's next workflow can start once this one's end is recorded.
            asyncio.get_running_loop().call_later(_RECORDING_SECONDS, self._poll)

    async def start(self) -> None:
        await self._call(self._launch)
        self._feeder = asyncio.create_task(self._feed())

    def wake(self, key: str, after: float = 0.0) -> None:
        """Has the key's work looked at, after that many seconds."""
        if key in self._working:
            self._look_again.add(key)  # Every answer leaves a post, which needs no new workflow.
        else:
            self._woken[key] = min(after, self._woken.get(key, after))
            self._has_woken.set()

    async def sweep(self, overdue: Collection[str], dead_among: DeadAmong) -> None:
        """Queues the overdue keys that have no workflow, and takes over from dead replicas."""
        active = await self._list(["DELAYED", "ENQUEUED", "PENDING"]) if overdue else []
        soon = 1000 * (time.time() + _SOON_SECONDS)
        taken = {w.queue_partition_key for w in active if (w.delay_until_epoch_ms or 0) < soon}
        for key in set(overdue) - taken:
            self.wake(key)
        running = [workflow for workflow in active if workflow.status == "PENDING"]
        if gone := await dead_among({w.executor_id for w in running if w.executor_id}):
            logger.warning("Taking over the work of %d stopped replica(s)", len(gone))
            await self._call(partial(DBOS.recover_workflows, sorted(gone)))
        if stuck := self._stuck_among(running):
            await self._call(partial(self._client.cancel_workflows, [w.workflow_id for w in stuck]))
            for workflow in stuck:
                self.wake(workflow.queue_partition_key or "")

    async def tidy(self) -> None:
        if ended := [workflow.workflow_id for workflow in await self._list(_ENDED)]:
            await self._call(partial(self._client.delete_workflows, ended))

    async def stop(self, seconds: float) -> None:
        """Lets the work in hand finish for that long. The rest stays in the tables."""
        self._closing = True
        if self._feeder:
            self._feeder.cancel()
        if self._working:
            _, unfinished = await asyncio.wait(self._working.values(), timeout=seconds)
            for task in unfinished:
                task.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.to_thread(DBOS.destroy), _CLOSE_SECONDS)
        self._callers.shutdown(wait=False, cancel_futures=True)

    async def _call(self, work: Callable[[], T]) -> T:
        with wrap_database_errors():
            return await asyncio.get_running_loop().run_in_executor(self._callers, work)

    async def _list(self, status: list[str]) -> list[WorkflowStatus]:
        bare = partial(self._client.list_workflows, load_input=False, load_output=False)
        return await self._call(partial(bare, status=status, name=_NAME, limit=10_000))

    def _launch(self) -> None:
        config = DBOSConfig(
            name=_NAME,
            system_database_url=self._engine.url.render_as_string(hide_password=False),
            system_database_engine=self._engine,
            application_version=_NAME,
            executor_id=self._replica,
            use_listen_notify=False,
            max_executor_threads=4,
            log_level="ERROR",  # It warns at every poll while the database is down.
        )
        DBOS(config=config)
        DBOS.listen_queues([_NAME])
        DBOS.launch()
        DBOS.register_queue(
            _NAME,
            partition_concurrency=1,
            worker_concurrency=_AT_ONCE,
            polling_interval_sec=_POLL_SECONDS,
        )

    def _stuck_among(self, running: list[WorkflowStatus]) -> list[WorkflowStatus]:
        """Returns ours that have long had no worker: a full disk or an outage swallowed the end.

        One look proves nothing, since a workflow has none while it starts or ends.
        """
        ours = (workflow for workflow in running if workflow.executor_id == self._replica)
        idle = [each for each in ours if each.queue_partition_key not in self._working]
        now, since = time.monotonic(), self._idle_since
        self._idle_since = {each.workflow_id: since.get(each.workflow_id, now) for each in idle}
        return [each for each in idle if now - self._idle_since[each.workflow_id] > _STUCK_SECONDS]

    async def _feed(self) -> None:
        while await self._has_woken.wait():
            await self._give_way()
            self._has_woken.clear()
            woken, self._woken = self._woken, {}
            try:
                await self._call(partial(self._enqueue, woken))
            except RecordsError as failure:
                self._log.warning(f"{failure} Stored questions wait until it is back.")
            except Exception:
                logger.exception("Could not queue stored work; the next sweep will")

    def _enqueue(self, woken: dict[str, float]) -> None:
        with self._engine.begin() as connection:
            for key, seconds in sorted(woken.items(), key=lambda each: each[1]):
                options = EnqueueOptions(
                    workflow_name=_NAME,
                    queue_name=_NAME,
                    app_version=_NAME,
                    queue_partition_key=key,
                )
                if seconds:  # Wake-ups for the same moment are one workflow.
                    options["workflow_id"] = f"{key} {math.ceil(4 * (time.time() + seconds))}"
                    options["delay_seconds"] = seconds
                self._client.enqueue_in_transaction(connection, options, key)
        self._poll()

    def _poll(self) -> None:
        if not self._closing:
            DBOS.wake_queue(_NAME)

    async def _run(self, key: str) -> None:
        if self._closing:
            return
        if key not in self._working:
            # In a context of its own, so that nothing it calls is taken for a step of the workflow.
            self._working[key] = asyncio.create_task(self._work(key), context=contextvars.Context())
        self._look_again.add(key)
        await asyncio.wait([self._working[key]])

    async def _work(self, key: str) -> None:
        rest = None
        try:
            while key in self._look_again and not self._closing:
                self._look_again.discard(key)
                rest = await self._attend(key)
        finally:
            del self._working[key]
        if rest is not None:
            self.wake(key, rest)
