"""Builds every part from the settings. Heavy libraries are imported when a part is built."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
)
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from agent.config import AgentConfig
from agent.phrases import Phrases
from bot.desk.chat.platform import Misconfigured, Platform
from bot.desk.policy import Policy
from bot.platforms import PLATFORMS
from bot.settings import wiring
from bot.settings.environment import (
    Settings,
    is_address,
    mistyped_settings,
    parse_settings,
    read_environment,
)
from bot.settings.fields import SettingsError
from bot.settings.file import ConfigFile
from bot.settings.file_tables import groups_in
from bot.settings.file_values import channel_place
from bot.settings.find_file import CONFIG_FILE, config_path, read_config_text
from bot.settings.read_file import read_config_file
from knowledge.config import KnowledgeConfig, SourceConfig

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.memory import Memory
    from bot.records.database import Records
    from knowledge.knowledge_base import KnowledgeBase

T = TypeVar("T")

_PROCFILE_HOSTS = ("DYNO", "RAILWAY_ENVIRONMENT_NAME", "RENDER", "SCALINGO_APPLICATION_ID")
# Any one of these would send customers' messages to LangSmith.
_TRACING = [f"{a}_TRACING{b}" for a in ("LANGSMITH", "LANGCHAIN") for b in ("", "_V2")]


@dataclass(frozen=True)
class App:
    """The checked settings, and the builders of the parts that need them."""

    settings: Settings
    config: ConfigFile = field(repr=False)
    policy: Policy
    phrases: Phrases
    warnings: tuple[str, ...] = ()
    """About settings that were probably meant otherwise."""
    config_text: str | None = field(default="", repr=False)
    """None if there is no `deskhand.toml`."""

    @classmethod
    def load(cls, docs: Path | str | None = None) -> App:
        """Reads all settings. Raises `SettingsError`, as the properties and builders do."""
        environment = read_environment()
        if docs is not None:
            if not _same_site(environment.get("DESKHAND_DOCS", ""), str(docs)):
                environment["DESKHAND_DOCS_HEADER"] = ""  # It is the other site's login.
            environment |= {"DESKHAND_DOCS": str(docs), "DESKHAND_DOCS_GIT": ""}
        settings = parse_settings(environment)
        if sys.platform == "win32" and settings.database_url.get_secret_value():
            # psycopg refuses Windows' default event loop.
            asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())
        os.environ.update(dict.fromkeys(_TRACING, "false"))
        return cls.of(settings, environment, read_config_text(settings))

    @classmethod
    def of(cls, settings: Settings, environment: Mapping[str, str], text: str | None) -> App:
        """Puts the settings together with the text of `deskhand.toml`, if there is one."""
        config, used = read_config_file(config_path(settings), text or "", environment)
        warnings = mistyped_settings(environment, used)
        if settings.deskhand_docs and settings.deskhand_docs_git:
            warnings.append("DESKHAND_DOCS is ignored, because DESKHAND_DOCS_GIT is set.")
        policy = wiring.policy(settings, config, [environment.get(name, "") for name in used])
        return cls(settings, config, policy, Phrases(config.phrases), tuple(warnings), text)

    @property
    def config_path(self) -> Path:
        return config_path(self.settings)

    @property
    def knowledge_config(self) -> KnowledgeConfig:
        config = wiring.knowledge_config(self.settings, self.config)
        return replace(config, sources=tuple(map(self.with_history, config.sources)))

    def with_history(self, source: SourceConfig) -> SourceConfig:
        """Gives a `channel` source the service that reads it. Any other needs none."""
        if source.kind != "channel" or source.name in self.config.solved_sources:
            return source
        from bot.desk.past.channel import ChannelHistory

        subject = f"The location of the source {source.name}" if source.name else "The history"
        try:
            place = channel_place(source.location)
        except ValueError as error:
            raise SettingsError(f"{subject} {error}.") from None
        if self.policy.is_staff_channel(place.channel):
            raise SettingsError(
                f"{subject} is a staff channel, which holds private hand-offs. Name a channel "
                "where customers ask."
            )
        history = ChannelHistory(place, partial(self._reader_of, place.platform), self.policy)
        return replace(source, history=history)

    @property
    def models_config(self) -> KnowledgeConfig:
        """The index's configuration with docs optional, as models are often fetched first."""
        docs = self.settings.deskhand_docs or Path(os.devnull)
        settings = self.settings.model_copy(update={"deskhand_docs": docs})
        return wiring.knowledge_config(settings, self.config)

    @property
    def sync_seconds(self) -> float:
        """The time between syncs: the shortest that the settings or any source ask for."""
        intervals = [source.seconds for source in self.knowledge_config.all_sources]
        return min(filter(None, [self.settings.deskhand_sync_seconds, *intervals]))

    @property
    def agent_config(self) -> AgentConfig:
        return wiring.agent_config(self.settings, self.config)

    @property
    def database(self) -> str | None:
        """A plain postgresql:// URL; None for SQLite."""
        return self.settings.database_url.get_secret_value() or None

    def check_data_lasts(self) -> None:
        """Refuses the default data folder on hosts like Heroku, which wipe it at each restart."""
        on_procfile_host = any(name in os.environ for name in _PROCFILE_HOSTS)
        is_placed = self.database or "deskhand_data" in self.settings.model_fields_set
        if on_procfile_host and not is_placed:
            raise SettingsError(
                "This host wipes its disk at each restart, and with it open hand-offs and saved "
                "answers. Set DATABASE_URL to a PostgreSQL database, or DESKHAND_DATA to a "
                "folder on a volume that lasts."
            )

    def data_folder(self) -> Path:
        """Returns the data folder, which is made on first use, for its owner only."""
        folder = self.settings.deskhand_data
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            is_ours = hasattr(os, "getuid") and folder.stat().st_uid == os.getuid()
            # A folder with something in it may be shared, and is not ours to close.
            if is_ours and not any(folder.iterdir()):
                folder.chmod(0o700)
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        else:
            if os.access(folder, os.W_OK | os.X_OK):
                return folder
            cause = "it is read-only"
        raise SettingsError(f"Can't keep data in {folder}: {cause}. Set DESKHAND_DATA to another.")

    @contextmanager
    def open_records(self) -> Iterator[Records]:
        from bot.records.database import Records

        with closing(Records(self.database or self._sqlite_file("records"))) as records:
            records.migrate()
            yield records

    def has_sqlite_records(self) -> bool:
        from bot.records.unfinished import RECORDS, recover_restore

        recover_restore(self.settings.deskhand_data)
        return (self.settings.deskhand_data / RECORDS).is_file()

    async def guidance(self, channel: str) -> tuple[str, ...]:
        """Reads staff's rules for a channel, for a command that has no desk."""
        from bot.desk.guidance.rules import guidance_for

        def read() -> tuple[str, ...]:
            with self.open_records() as records, records.transaction(writes=False) as session:
                return guidance_for(session, channel)

        return await asyncio.to_thread(read)

    def open_memory(self) -> AbstractAsyncContextManager[Memory]:
        from agent.memory import open_memory

        return open_memory(self.database or self._sqlite_file("memory"))

    def with_memory(self, work: Callable[[Memory], Awaitable[T]]) -> T:
        """Runs work with the thread memory open, in an event loop of its own."""

        async def opened() -> T:
            async with self.open_memory() as memory:
                return await work(memory)

        return asyncio.run(opened())

    @contextmanager
    def open_knowledge(
        self, records: Records, *, copy_index: bool = False
    ) -> Iterator[KnowledgeBase]:
        from bot.desk.past.store import StoredThreads
        from bot.desk.saved_answers.source import SavedAnswerSource
        from bot.desk.sync.ledger import StoredLedger
        from knowledge.knowledge_base import KnowledgeBase

        config = replace(self.guarded_config(records), copy_index=copy_index)
        self.data_folder()
        extra, ledger = [SavedAnswerSource(records)], StoredLedger(records)
        with closing(KnowledgeBase(config, extra, ledger, StoredThreads(records))) as knowledge:
            yield knowledge

    def open_agent(
        self, knowledge: KnowledgeBase, memory: Memory
    ) -> AbstractAsyncContextManager[Agent]:
        from agent.agent import open_agent
        from bot.desk.triage.model import TriageModels
        from bot.desk.triage.threads import TriageJudge

        models = TriageModels(knowledge, {}, self.settings.deskhand_models_dir / "triage")
        judge = TriageJudge(models)
        return blaming_config(open_agent(knowledge, self.agent_config, memory, self.phrases, judge))

    def platforms(self) -> list[Platform]:
        """Builds those that are configured, without connecting."""
        return list(filter(None, map(self._platform, PLATFORMS)))

    @contextmanager
    def serve_lock(self) -> Iterator[None]:
        """Locks the data folder, for `serve` on SQLite and `restore`. Raises `DataInUse`."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.data_folder() / "serve.lock", thread_local=False)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            raise DataInUse(
                f"{self.settings.deskhand_data} is in use by another deskhand. Stop that one "
                "first, or set DESKHAND_DATA to another folder."
            ) from None
        with held:
            yield

    def _platform(self, name: str, listens: bool = True) -> Platform | None:
        return PLATFORMS[name].build(self.settings, groups_in(self.config.staff)[name], listens)

    def _reader_of(self, name: str) -> Platform:
        """Builds a platform to read history with. Raises `Misconfigured` if it is not set up."""
        try:
            platform = self._platform(name, listens=False)
        except SettingsError as error:
            raise Misconfigured(str(error)) from None
        if platform is None:
            raise Misconfigured(f"Set {PLATFORMS[name].tokens[0]}.")
        return platform

    def guarded_config(self, records: Records) -> KnowledgeConfig:
        """Returns the index's configuration, checked against the private rules of earlier runs."""
        from bot.settings.earlier_rules import with_earlier_rules

        file = None if self.config_text is None else self.config
        return with_earlier_rules(self.knowledge_config, file, records)

    def _sqlite_file(self, name: str) -> Path:
        from bot.records.unfinished import recover_restore

        path = self.data_folder() / f"{name}.sqlite"
        recover_restore(path.parent)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its log the same mode.
        return path


class DataInUse(Exception):
    """Another process is serving from the data folder, or restoring it."""


@asynccontextmanager
async def blaming_config(opening: AbstractAsyncContextManager[T]) -> AsyncIterator[T]:
    """Opens something that has tools, and reports a `ValueError` there as the settings file's."""
    async with AsyncExitStack() as stack:
        try:
            opened = await stack.enter_async_context(opening)
        except ValueError as error:
            raise SettingsError(f"{CONFIG_FILE}: {error}") from None
        yield opened


def _same_site(configured: str, docs: str) -> bool:
    """Whether `--docs` names the configured website. True also if no website is configured."""
    try:
        return not is_address(configured) or urlsplit(configured)[:2] == urlsplit(docs)[:2]
    except ValueError:
        return False
