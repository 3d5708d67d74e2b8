"""Applies edits of `deskhand.toml` to a running desk."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from agent.agent import Agent
from bot.app import App
from bot.desk.alerts import tell_once
from bot.desk.chat.markup import block, inline
from bot.desk.chat.platform import Platform
from bot.desk.desk import Desk
from bot.records.database import RecordsError
from bot.settings.environment import read_environment, read_settings_file
from bot.settings.fields import SettingsError
from bot.settings.file_tables import groups_in
from bot.settings.read_file import blame, without_variables
from knowledge.errors import KnowledgeError
from knowledge.locations import rules_to_match, unmatched_rules

logger = logging.getLogger(__name__)

_STILL_SECONDS = 1.0
"""A file that is half written may lack a private rule, so it must be unchanged for this long."""
_MOST_LOOKS = 5
_SYNC_SECONDS = 10.0
"""How long replies wait for the sync that follows a change of sources or rules."""
_RETRY_SECONDS = 5.0
"""A missing page or variable can be supplied without another edit."""


@dataclass
class Reloader:
    _app: App
    _desk: Desk
    _agent: Agent
    _platforms: list[Platform]
    _on_change: Callable[[App], None]

    def __post_init__(self) -> None:
        self._seen = self._app.config_text
        self._fault, self._tried_at = "", 0.0
        self._told: str | None = None
        self._lock = asyncio.Lock()

    async def follow(self) -> None:
        """Returns once the desk goes by the file as it now reads, or by its last good version."""
        if self._lock.locked() or await self._read() != self._seen:
            async with self._lock:
                if (text := await self._read_when_still()) != self._seen:
                    await self._try(text)

    async def watch(self) -> None:
        """Follows the file, tries a refused edit again, and tells staff how it stands."""
        await self.follow()
        if self._fault and time.monotonic() - self._tried_at > _RETRY_SECONDS:
            async with self._lock:
                await self._try(self._seen)
        # Only a change is reported, or replicas that disagree would keep contradicting each other.
        if (fault := self._fault) != self._told:
            lead = "**The settings have a fault, so the last good ones stay.**"
            text = f"{lead}\n{block(fault, 1200)}" if fault else "**The settings are good again.**"
            await self._desk.records.write(tell_once, self._desk.policy, "settings", fault, text)
            self._told = fault

    async def _read(self) -> str | None:
        try:
            return await asyncio.to_thread(read_settings_file, self._app.config_path)
        except SettingsError:
            return None

    async def _read_when_still(self) -> str | None:
        text = await self._read()
        for _ in range(_MOST_LOOKS * (text != self._seen)):
            await asyncio.sleep(_STILL_SECONDS)
            if text == (text := await self._read()):
                return text
        return self._seen

    async def _try(self, text: str | None) -> None:
        self._seen, self._tried_at, fault = text, time.monotonic(), ""
        try:
            new = await asyncio.to_thread(_parsed, self._app, text)
            self._hide(new)
            await self._apply(new)
            logger.info("Applied the settings in %s", new.config_path)
        except Exception as error:  # noqa: BLE001 - no edit may stop the answers
            is_worded = isinstance(error, SettingsError | KnowledgeError)
            cause = str(error) if is_worded else f"They can't be applied: {type(error).__name__}."
            fault = await asyncio.to_thread(without_variables, cause, text or "")
            if fault != self._fault:
                logger.error("The last good settings stay. %s", fault)
        self._fault = fault

    def _hide(self, new: App) -> None:
        """Hides its new private paths from all, since their pages may come while it is refused."""
        policy = self._desk.policy
        known = set(map(str.casefold, policy.private))
        if more := [path for path in new.policy.private if path.casefold() not in known]:
            policy.become(replace(policy, private={**policy.private, **dict.fromkeys(more, ())}))

    async def _apply(self, new: App) -> None:
        desk, knowledge = self._desk, self._agent.resources.knowledge
        await asyncio.to_thread(_check_paths, self._app, new)
        before, config = knowledge.config, await asyncio.to_thread(new.guarded_config, desk.records)
        try:
            await self._agent.reconfigure(new.agent_config)
        except ValueError as error:
            named = [
                n for n, each in enumerate(new.config.lookups) if repr(each.name) in str(error)
            ]
            raise SettingsError(_blamed(new, str(error), "lookups", *named[:1])) from None
        # No await between these, so that the index and the policy never disagree on what is hidden.
        if config != before:
            knowledge.reconfigure(config)
        needs_sync = config != before or new.config.accounts != self._app.config.accounts
        desk.reconfigure(new.policy, new.phrases)
        for platform in self._platforms:
            platform.set_staff_group(groups_in(new.config.staff)[platform.name])
        await desk.follow_accounts()
        self._app = new
        self._on_change(new)
        if needs_sync:
            sync = asyncio.create_task(
                self._sync([p for p in config.unowned if p not in before.unowned])
            )
            await asyncio.wait([sync], timeout=_SYNC_SECONDS)

    async def _sync(self, unowned: list[str]) -> None:
        try:
            if paths := ", ".join(map(inline, unowned)):
                text = f"**No account has {paths} now.** It stays hidden unless it is `released`."
                await self._desk.records.write(tell_once, self._desk.policy, "unowned", paths, text)
            await self._desk.indexing.syncs.sync(fresh=True)
        except (KnowledgeError, RecordsError) as error:
            logger.warning("The sync after the change of settings failed: %s", error)


def _parsed(old: App, text: str | None) -> App:
    path: Path = old.config_path
    if text is None and (old.config_text is not None or path.exists()):
        read_settings_file(path)  # It raises with the cause.
    if old.config_text and not (text or "").strip():
        raise SettingsError(f"{path} is empty. To drop every setting, leave a comment in it.")
    return App.of(old.settings, read_environment(), text)


def _check_paths(old: App, new: App) -> None:
    """Raises if a new private path matches no file: the pages that it means would be public."""
    known, config = rules_to_match(old.knowledge_config), new.knowledge_config
    added = [rule.path for rule in rules_to_match(config) if rule not in known]
    for path in unmatched_rules(config, added):
        places = (
            (key, number, "path")
            for key in ("accounts", "private")
            for number, entry in enumerate(getattr(new.config, key))
            if entry.path == path
        )
        cause = f"{path} matches no file. Correct it, add its pages, or set may_be_empty = true."
        raise SettingsError(_blamed(new, cause, *next(places, ("sources",))))


def _blamed(app: App, cause: str, *where: int | str) -> str:
    return blame(app.config_path, app.config_text or "", cause, where)
