"""The DBOS queue, which gives each lane to one worker at a time, on any replica.

The tables hold the work. A workflow is only a lane's id and runs until that lane has nothing due,
so running one again, or late, does no harm.
"""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor

from dbos import DBOS, DBOSConfig, Queue, SetEnqueueOptions, WorkflowStatus
from sqlalchemy import Engine

logger = logging.getLogger(__name__)

# Work that one release accepted is found by the next under these names. They never change.
_QUEUE = "lanes"
_WORKFLOW = "attend"
_VERSION = "1"

_AT_ONCE = 128
_ACTIVE = ["ENQUEUED", "PENDING"]
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

Attend = Callable[[str], Awaitable[float | None]]
"""Works through a lane, and returns the seconds after which to come back, if any."""


class LaneQueue:
    def __init__(self, engine: Engine, replica: str, attend: Attend) -> None:
        self.replica = replica
        self._engine = engine
        self._attend = attend
        self._nudged: dict[str, None] = {}
        self._has_nudges = asyncio.Event()
        self._working: dict[str, asyncio.Task[None]] = {}
        self._look_again: set[str] = set()
        self._resting: dict[str, asyncio.TimerHandle] = {}
        self._unattended: set[str] = set()
        self._feeder: asyncio.Task[None] | None = None
        self._closing = False

        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        async def workflow(lane: str) -> None:
            await self._run(lane)

        self._workflow = workflow

    async def start(self) -> None:
        config = DBOSConfig(
            name="deskhand",
            system_database_url=self._engine.url.render_as_string(hide_password=False),
            system_database_engine=self._engine,
            application_version=_VERSION,
            executor_id=self.replica,
            use_listen_notify=False,
            max_executor_threads=_AT_ONCE + 32,
            log_level="WARNING",
        )
        DBOS(config=config)
        # Launched in the loop's own thread, since workflows run on the loop that launch finds.
        DBOS.launch()
        queue = await DBOS.register_queue_async(
            _QUEUE, partition_concurrency=1, worker_concurrency=_AT_ONCE, polling_interval_sec=0.5
        )
        self._feeder = asyncio.create_task(self._feed(queue))

    def nudge(self, lane: str) -> None:
        """Has the lane attended to soon. A nudge lost in a crash is made up for by `sweep`."""
        if lane in self._working:
            self._look_again.add(lane)
            return
        if timer := self._resting.pop(lane, None):
            timer.cancel()
        self._nudged[lane] = None
        self._has_nudges.set()

    async def sweep(self, due: Collection[str], dead: Callable[[str], bool]) -> None:
        """Queues due lanes that nobody has, and takes over those of dead replicas."""
        active = await _list(_ACTIVE)
        taken = {workflow.queue_partition_key for workflow in active}
        for lane in due:
            if lane not in taken and lane not in self._resting:
                self.nudge(lane)
        running = [workflow for workflow in active if workflow.status == "PENDING"]
        if gone := {w.executor_id for w in running if w.executor_id and dead(w.executor_id)}:
            logger.warning("Taking over the work of %d stopped replica(s)", len(gone))
            await DBOS.recover_workflows_async(sorted(gone))
            DBOS.wake_queue(_QUEUE)
        finished = [workflow.workflow_id for workflow in await _list(_ENDED)]
        if spent := [*finished, *self._stuck(running)]:
            await DBOS.delete_workflows_async(spent)

    def _stuck(self, running: list[WorkflowStatus]) -> set[str]:
        """Ours, and with no worker at two sweeps running: a full disk swallowed its end."""
        before, self._unattended = (
            self._unattended,
            {
                workflow.workflow_id
                for workflow in running
                if workflow.executor_id == self.replica
                and workflow.queue_partition_key not in self._working
            },
        )
        return before & self._unattended

    async def stop(self, seconds: float) -> None:
        """Lets the work in hand finish for that long. The rest stays in the tables."""
        self._closing = True
        for timer in self._resting.values():
            timer.cancel()
        if self._feeder is None:
            return
        self._feeder.cancel()
        if self._working:
            _, unfinished = await asyncio.wait(self._working.values(), timeout=seconds)
            for task in unfinished:
                task.cancel()
        # Not on the default executor: that is DBOS's own, and is shut down by this call.
        with ThreadPoolExecutor(1) as executor:
            await asyncio.get_running_loop().run_in_executor(executor, DBOS.destroy)
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())

    async def _feed(self, queue: Queue) -> None:
        while await self._has_nudges.wait():
            self._has_nudges.clear()
            lanes, self._nudged = self._nudged, {}
            try:
                for lane in lanes:
                    with SetEnqueueOptions(queue_partition_key=lane):
                        await queue.enqueue_async(self._workflow, lane)
                    DBOS.wake_queue(_QUEUE)
            except Exception:
                logger.exception("Could not queue stored work; the next sweep will")

    async def _run(self, lane: str) -> None:
        if self._closing:
            return
        if lane in self._working:
            self._look_again.add(lane)
        else:
            # In a context of its own, so that nothing it calls is taken for a step of the workflow.
            task = asyncio.create_task(self._work(lane), context=contextvars.Context())
            self._working[lane] = task
        await asyncio.wait([self._working[lane]])

    async def _work(self, lane: str) -> None:
        try:
            rest = await self._attend(lane)
            while lane in self._look_again and not self._closing:
                self._look_again.discard(lane)
                rest = await self._attend(lane)
        finally:
            del self._working[lane]
        if rest is not None and not self._closing:
            if timer := self._resting.get(lane):
                timer.cancel()
            self._resting[lane] = asyncio.get_running_loop().call_later(rest, self.nudge, lane)


async def _list(statuses: list[str]) -> list[WorkflowStatus]:
    return await DBOS.list_workflows_async(
        status=statuses, queue_name=_QUEUE, limit=5000, load_input=False, load_output=False
    )
