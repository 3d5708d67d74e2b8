"""The DBOS queue, which gives each thread to one worker at a time, on any replica."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from dbos import DBOS, DBOSConfig, Queue, SetEnqueueOptions, WorkflowStatus
from sqlalchemy import Engine

from bot.logs import LogOnce
from bot.records.database import RecordsError, wrap_database_errors

logger = logging.getLogger(__name__)
T = TypeVar("T")

# Work that one release accepted is found by the next under these names. They never change.
_QUEUE = "thread_keys"
_WORKFLOW = "attend"
_VERSION = "1"

_AT_ONCE = 128
_WITHOUT_QUEUEING = 32
_POLL_SECONDS = 0.5
_CLOSE_SECONDS = 2.0
_STUCK_SECONDS = 7.0
_ACTIVE = ["DELAYED", "ENQUEUED", "PENDING"]
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

Attend = Callable[[str], Awaitable[float | None]]
"""Works through a thread, and returns the seconds after which to come back, if any."""
DeadAmong = Callable[[set[str]], Awaitable[set[str]]]


class ThreadQueue:
    def __init__(
        self, engine: Engine, replica: str, attend: Attend, give_way: Callable[[], Awaitable[None]]
    ) -> None:
        self.replica = replica
        self._engine = engine
        self._is_alone = engine.dialect.name == "sqlite"
        self._attend = attend
        self._give_way = give_way
        self._log = LogOnce(logger, seconds=60)
        self._callers = ThreadPoolExecutor(2, "queue")
        self._nudged: dict[str, float] = {}
        self._swept: set[str] = set()
        self._has_nudges = asyncio.Event()
        self._working: dict[str, asyncio.Task[None]] = {}
        self._look_again: set[str] = set()
        self._unattended: dict[str, float] = {}
        self._feeder: asyncio.Task[None] | None = None
        self._closing = False
        loop = asyncio.get_running_loop()

        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        async def workflow(thread_key: str) -> None:
            # DBOS runs this on a loop of its own.
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._run(thread_key), loop))

        self._workflow = workflow

    async def start(self) -> None:
        self._feeder = asyncio.create_task(self._feed(await self._call(self._launch)))

    def nudge(self, thread_key: str, after: float = 0.0) -> None:
        """Has the thread attended to. A nudge lost in a crash is made up for by `sweep`."""
        if thread_key in self._working:
            self._look_again.add(
                thread_key
            )  # Every answer leaves a post, which needs no new workflow.
            return
        self._nudged[thread_key] = min(after, self._nudged.get(thread_key, after))
        self._has_nudges.set()

    async def sweep(self, due: Collection[str], dead_among: DeadAmong) -> None:
        """Queues due threads that nobody has, and takes over those of dead replicas."""
        workflows = await self._call(_tidy)
        taken = {workflow.queue_partition_key for workflow in workflows}
        for thread_key in due:
            if thread_key not in taken:
                self.nudge(thread_key)
        self._swept = self._nudged.keys() & due
        running = [workflow for workflow in workflows if workflow.status == "PENDING"]
        if gone := await dead_among({w.executor_id for w in running if w.executor_id}):
            logger.warning("Taking over the work of %d stopped replica(s)", len(gone))
            await self._call(lambda: DBOS.recover_workflows(sorted(gone)))
            DBOS.wake_queue(_QUEUE)
        if stuck := self._stuck(running):
            await self._call(lambda: DBOS.delete_workflows(sorted(stuck)))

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
        """Raises `RecordsError`."""

        def checked() -> T:
            with wrap_database_errors():
                self._engine.connect().close()  # A launch would wait out an outage.
                return work()

        return await asyncio.get_running_loop().run_in_executor(self._callers, checked)

    def _launch(self) -> Queue:
        config = DBOSConfig(
            name="deskhand",
            system_database_url=self._engine.url.render_as_string(hide_password=False),
            system_database_engine=self._engine,
            application_version=_VERSION,
            executor_id=self.replica,
            use_listen_notify=False,
            max_executor_threads=4,
            log_level="ERROR",  # It warns at every poll while the database is down.
        )
        dbos = DBOS(config=config)
        DBOS.launch()
        # Its pauses grow to 90 s, and outlast the outage. `sweep` makes up for what fails instead.
        # Only DBOS's client has a public switch for this.
        dbos._sys_db._retry_connection_errors = False
        return DBOS.register_queue(
            _QUEUE,
            partition_concurrency=1,
            worker_concurrency=_AT_ONCE,
            polling_interval_sec=_POLL_SECONDS,
        )

    def _stuck(self, running: list[WorkflowStatus]) -> set[str]:
        """Ours, and long without a worker: a full disk or an outage swallowed its end."""
        moment = time.monotonic()
        self._unattended = {
            workflow.workflow_id: self._unattended.get(workflow.workflow_id, moment)
            for workflow in running
            if workflow.executor_id == self.replica
            and workflow.queue_partition_key not in self._working
        }
        return {id for id, since in self._unattended.items() if moment - since > _STUCK_SECONDS}

    async def _feed(self, queue: Queue) -> None:
        def enqueue() -> None:
            for thread_key, after in thread_keys.items():
                with SetEnqueueOptions(
                    queue_partition_key=thread_key, **_delayed(thread_key, after)
                ):
                    queue.enqueue(self._workflow, thread_key)
                DBOS.wake_queue(_QUEUE)

        while await self._has_nudges.wait():
            await self._give_way()
            self._has_nudges.clear()
            nudged, self._nudged = self._nudged, {}
            thread_keys = {
                thread_key: wait
                for thread_key, wait in nudged.items()
                if wait or not self._try_now(thread_key)
            }
            self._swept.clear()
            if not thread_keys:
                continue
            try:
                await self._call(enqueue)
            except RecordsError as failure:
                self._log.warning(f"{failure} Stored questions wait until it is back.")
            except Exception:
                logger.exception("Could not queue stored work; the next sweep will")

    def _try_now(self, thread_key: str) -> bool:
        is_new = thread_key not in self._swept
        if is_free := is_new and self._is_alone and len(self._working) < _WITHOUT_QUEUEING:
            self._start(thread_key)
        return is_free

    async def _run(self, thread_key: str) -> None:
        if not self._closing:
            self._start(thread_key)
            await asyncio.wait([self._working[thread_key]])

    def _start(self, thread_key: str) -> None:
        if thread_key in self._working:
            self._look_again.add(thread_key)
        else:
            # In a context of its own, so that nothing it calls is taken for a step of the workflow.
            task = asyncio.create_task(self._work(thread_key), context=contextvars.Context())
            self._working[thread_key] = task

    async def _work(self, thread_key: str) -> None:
        try:
            rest = await self._attend(thread_key)
            while thread_key in self._look_again and not self._closing:
                self._look_again.discard(thread_key)
                rest = await self._attend(thread_key)
        finally:
            del self._working[thread_key]
        if rest is not None and not self._closing:
            self.nudge(thread_key, rest)


def _delayed(thread_key: str, seconds: float) -> dict[str, Any]:
    """Looks that fall due together are one, or a blocked thread would gather one for each nudge."""
    if not seconds:
        return {}
    due = f"{thread_key}:{round(time.time() + seconds, 1)}"
    return {
        "delay_seconds": seconds,
        "deduplication_id": due,
        "duplication_policy": "return-existing",
    }


def _tidy() -> list[WorkflowStatus]:
    """Deletes the workflows that have ended, and returns the others."""
    workflows = DBOS.list_workflows(
        status=_ACTIVE + _ENDED, queue_name=_QUEUE, limit=5000, load_input=False, load_output=False
    )
    if ended := [workflow.workflow_id for workflow in workflows if workflow.status in _ENDED]:
        DBOS.delete_workflows(ended)
    return [workflow for workflow in workflows if workflow.status in _ACTIVE]
