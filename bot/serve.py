"""`deskhand serve`, from logging in to shutting down."""

from __future__ import annotations

import asyncio
import ctypes
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from pydantic import SecretStr

from bot.app import App
from bot.desk.chat.platform import Misconfigured, Platform, Unreachable
from bot.logs import LogOnce, log_to_stderr
from bot.platforms import PLATFORMS, title_of
from bot.records.database import RecordsError
from bot.settings.environment import check_mcp
from bot.settings.fields import SettingsError
from knowledge.errors import KnowledgeError
from scheduler.jobs import ClockJob, Schedule

if TYPE_CHECKING:
    from agent.agent import Agent
    from bot.desk.desk import Desk
    from knowledge.knowledge_base import KnowledgeBase

logger = logging.getLogger(__name__)

_FINISH_SECONDS = 15.0
"""For the answers in hand. With the rest of the shutdown it stays within 25 s."""
_EXIT_SECONDS = 23.0
"""Then it exits regardless, which loses nothing: a call to a dead database can hang."""
_THREADS = 160
"""Each thread being answered may wait for a search, and name lookups must get past them."""
_STALE_INDEX_SECONDS = 10.0
"""How long answers wait for the first sync when there is an older index to answer from."""
_SETTINGS_SECONDS = 1.0
_LOGIN_WAIT_SECONDS = 5.0
_LONGEST_LOGIN_PAUSE = 30.0
_REJECTED_PAUSE = 300.0
_OBJECTS_BEFORE_COLLECTING = 20_000
"""At Python's own 700, the collector runs dozens of times in each answer."""
_M_ARENA_MAX = -8


def serve(app: App) -> None:
    settings = app.settings
    log_to_stderr(
        as_json=(settings.deskhand_log_format or ("text" if sys.stderr.isatty() else "json"))
        == "json",
        with_text=settings.deskhand_log_text,
        secrets=[value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)],
    )
    for warning in app.warnings:
        logger.warning(warning)
    # A transaction takes the GIL back some thirty times, and would wait 5 ms for each.
    sys.setswitchinterval(0.001)
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    _share_heaps()
    asyncio.run(_until_signalled(app))


def _share_heaps() -> None:
    """glibc gives threads up to eight heaps a core, and each stays as large as it ever was."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


async def _until_signalled(app: App) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    server = asyncio.create_task(Server(app).run())
    for number in (signal.SIGINT, signal.SIGTERM):
        try:
            loop.add_signal_handler(number, _stop, server)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(_stop, server))
    with suppress(asyncio.CancelledError):
        await server
    logger.info("Stopped")


def _stop(server: asyncio.Task[None]) -> None:
    if not server.cancelling():
        logger.info("Stopping, once the answers in hand are posted")
        server.cancel()
        deadline = threading.Timer(_EXIT_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()


@contextmanager
def _loading_libraries() -> Iterator[None]:
    """Their objects are never garbage, so the collector need not look at them, now or later."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


async def _run_jobs(schedule: Schedule) -> None:
    schedule.start()
    logger.info("Ready")
    try:
        await asyncio.Event().wait()
    finally:
        schedule.stop()


class Server:
    def __init__(self, app: App) -> None:
        self._app = app
        self._log = LogOnce(logger, seconds=60)

    async def run(self) -> None:
        check_mcp(self._app.settings)
        with _loading_libraries():
            platforms = self._app.platforms()
        if not platforms and not self._app.settings.port:
            tokens = ", ".join(" and ".join(setup.tokens) for setup in PLATFORMS.values())
            raise SettingsError(
                f"There is nothing to serve. Set {tokens} or PORT; `deskhand init` leads you "
                "through it."
            )
        async with AsyncExitStack() as stack:
            for platform in platforms:
                stack.push_async_callback(platform.close)
            with _loading_libraries():
                agent, desk = await self._open(stack)
                schedule = self._schedule(desk, agent, platforms)
                await self._listen_on_port(stack, desk, agent.resources.knowledge, platforms)
            stack.push_async_callback(desk.close, _FINISH_SECONDS)
            for platform in platforms:
                await desk.expect(platform.name)
            async with asyncio.TaskGroup() as tasks:
                logins = [tasks.create_task(self._log_in(platform)) for platform in platforms]
                for platform, login in zip(platforms, logins, strict=True):
                    tasks.create_task(self._listen(desk, platform, login))
                if logins:
                    # A wrong token ends the process here, before it can take anyone's work.
                    await asyncio.wait(logins, timeout=_LOGIN_WAIT_SECONDS)
                await desk.follow_accounts()
                await self._first_sync(desk, agent.resources.knowledge)
                await desk.open()
                await _run_jobs(schedule)

    async def _open(self, stack: AsyncExitStack) -> tuple[Agent, Desk]:
        """Blocks the loop here and there, which is harmless before anything is connected."""
        from bot.desk.desk import Desk

        app = self._app
        app.check_data_lasts()
        if app.database is None:
            stack.enter_context(app.serve_lock())
        records = stack.enter_context(app.open_records())
        knowledge = stack.enter_context(app.open_knowledge(records))
        memory = await stack.enter_async_context(app.open_memory())
        agent = await stack.enter_async_context(app.open_agent(knowledge, memory))
        models = app.models_config.models
        data = app.settings.deskhand_data
        return agent, Desk(records, app.policy, app.phrases, knowledge, agent, memory, models, data)

    async def _listen_on_port(
        self, stack: AsyncExitStack, desk: Desk, knowledge: KnowledgeBase, platforms: list[Platform]
    ) -> None:
        if self._app.settings.port:
            from bot.api.listener import listening

            await stack.enter_async_context(
                listening(self._app.settings, desk, knowledge, platforms)
            )

    async def _log_in(self, platform: Platform) -> None:
        """One platform's outage must not keep the other from starting, so this waits it out."""
        pause = 1.0
        while True:
            try:
                await platform.log_in()
            except Unreachable as failure:
                self._log.warning(
                    f"Can't reach {platform.name} yet, and will keep trying: {failure}"
                )
                await asyncio.sleep(max(pause, failure.retry_after))
                pause = min(2 * pause, _LONGEST_LOGIN_PAUSE)
            else:
                break
        logger.info("Logged in to %s", platform.name)
        if link := platform.invite_link:
            print(f"Invite the bot to your {title_of(platform.name)} server: {link}", flush=True)

    async def _listen(self, desk: Desk, platform: Platform, login: asyncio.Task[None]) -> None:
        await login
        while True:
            try:
                await desk.listen(platform)
            except Misconfigured as failure:
                if platform.name not in desk.has_connected:
                    raise
                # A token revoked on one platform is no reason to leave the other.
                logger.error("%s has shut the bot out. %s", title_of(platform.name), failure)
                await asyncio.sleep(_REJECTED_PAUSE)

    async def _first_sync(self, desk: Desk, knowledge: KnowledgeBase) -> None:
        patience = _STALE_INDEX_SECONDS if knowledge.passages else None
        if patience is None:
            logger.info("Indexing the docs. Questions are stored until that is done.")
        try:
            await asyncio.wait_for(desk.indexing.syncs.sync(), patience)
        except TimeoutError:
            logger.info("Answering from the index as it is, while the sync goes on")
        except KnowledgeError as error:
            if patience is None:
                raise
            logger.warning("The sync failed, so answers come from the index as it is: %s", error)
        with suppress(KnowledgeError):
            # Loads the models now, so that the first customer doesn't wait for them.
            await asyncio.to_thread(knowledge.search, "How do I get started?")

    def _schedule(self, desk: Desk, agent: Agent, platforms: list[Platform]) -> Schedule:
        from bot.reload import Reloader

        def keep_pace(new: App) -> None:
            schedule.set_interval(sync.name, new.sync_seconds)

        reloader = Reloader(self._app, desk, agent, platforms, keep_pace)
        desk.follow_settings = reloader.follow
        seconds = self._app.sync_seconds
        sync = ClockJob("sync the docs", seconds, desk.indexing.syncs.sync, first_after=seconds)
        watch = ClockJob("follow the settings", _SETTINGS_SECONDS, reloader.watch)
        schedule = Schedule([sync, watch, *desk.clock_jobs()], self._job_failed)
        return schedule

    def _job_failed(self, job: ClockJob, error: Exception) -> None:
        if isinstance(error, RecordsError):
            self._log.warning(str(error))
        elif isinstance(error, KnowledgeError):
            self._log.warning(f"Could not {job.name}: {error}")
        else:
            logger.error("Could not %s", job.name, exc_info=error)
