"""Sends each action to its feature, after checking who may use it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from inspect import iscoroutinefunction
from uuid import uuid4

from sqlalchemy.orm import Session

from bot.desk.chat.actions import Action, Form, Note
from bot.desk.chat.controls import MAIN_COMMAND, Control, Handler, controls_of, job
from bot.desk.chat.logged_in import Platforms
from bot.desk.chat.platform import Unreachable
from bot.desk.pending import command_in, mark_done, store_command
from bot.desk.replies.compose import Composer
from bot.records.database import Records, RecordsError
from bot.records.tables import Job
from scheduler.jobs import ClockJob

logger = logging.getLogger(__name__)

_GRACE_SECONDS, _GRACE_AMONG_REPLICAS = 5.0, 30.0
"""How long an acknowledged action is left to the process that took it."""
_EDIT_SECONDS = 1.5
"""How long a press, which has three seconds, waits for an edit of the settings to apply."""


class Router:
    def __init__(
        self,
        records: Records,
        platforms: Platforms,
        composer: Composer,
        features: Iterable[object],
        follow_settings: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._follow_settings = follow_settings
        self._records = records
        self._platforms = platforms
        self._grace = _GRACE_AMONG_REPLICAS if records.shared else _GRACE_SECONDS
        self._in_hand: set[str] = set()
        self._composer = composer
        self._actions: dict[str, tuple[Control, Handler]] = {}
        self._subcommands: dict[str, tuple[Control, Handler]] = {}
        self.jobs: dict[str, tuple[Control, Handler]] = {}
        self.clock_jobs: list[ClockJob] = []
        tables = {"subcommand": self._subcommands, "job": self.jobs}
        for feature in (self, *features):
            for control, name in controls_of(type(feature)):
                method = getattr(feature, name)
                handler = method
                if not iscoroutinefunction(method):
                    work = partial(_once, method) if control.kind == "form" else method
                    handler = partial(records.write, work)
                if control.kind != "clock":
                    tables.get(control.kind, self._actions)[control.name] = control, handler
                elif records.shared or not control.replicas_only:
                    self.clock_jobs.append(ClockJob(control.name, control.seconds, handler))

    @Control("command", MAIN_COMMAND, "Run the support desk", who="anyone")
    @Control("subcommand", "help", "List what Deskhand can do", who="anyone")
    async def help(self, _action: Action) -> Note:
        lines = ["Mention me or send me a DM to ask a question. Staff can also use:"]
        for control, _ in (*self._actions.values(), *self._subcommands.values()):
            lead = {"command": "/", "subcommand": f"/{MAIN_COMMAND} "}.get(control.kind)
            if lead and control.name != MAIN_COMMAND:
                remark = "admins only" if control.who == "admins" else control.argument
                line = f"- `{lead}{control.name}`: {control.description}"
                lines.append(f"{line} ({remark})" if remark else line)
        return Note("\n".join(lines))

    async def promise(self, action: Action) -> None:
        await self._records.write_urgently(store_command, action, self._grace)

    async def act(self, action: Action) -> Note | Form:
        """Runs an action's handler. Whatever fails in it is logged, and the actor is told."""
        was_promised = bool(action.id)
        action = action if was_promised else replace(action, id=uuid4().hex)
        try:
            with self._holding(action):
                response = await self._handle(action)
            if isinstance(response, Note) and response.later:
                await self.promise(action)
                return replace(response, later=partial(self._finish, action, response.later))
        except Unreachable as failure:
            logger.warning("Could not check the rights for %s: %s", action.name, failure)
            response = Note(self._composer.phrase("action_failed"))
        except Exception:
            logger.exception("The action %s failed", action.name)
            response = Note(self._composer.phrase("action_failed"))
        if was_promised:
            await self._close(action)
        return response

    @job("command")
    async def finish_interrupted(self, job: Job) -> float | None:
        if job.subject in self._in_hand:
            return self._grace
        if not job.details:
            return None
        action = command_in(job)
        try:
            response = await self._handle(action)
            if isinstance(response, Note) and response.later:
                await response.later()
        except (Unreachable, RecordsError):
            raise
        except Exception:
            logger.exception("The action %s failed", action.name)
        else:
            logger.info("Finished the action %s, which was interrupted", action.name)
        await self._records.write(mark_done, action.id)
        return None

    async def _handle(self, action: Action) -> Note | Form:
        if self._follow_settings:
            await asyncio.wait(
                [asyncio.ensure_future(self._follow_settings())], timeout=_EDIT_SECONDS
            )
        found = self._actions.get(action.name)
        if action.name == MAIN_COMMAND:
            name, argument, *_ = [*action.text.split(maxsplit=1), "", ""]
            found = self._subcommands.get(name.casefold(), self._subcommands["help"])
            action = replace(action, name=found[0].name, text=argument.strip())
        if found is None:
            return Note(self._composer.phrase("expired"))
        control, handler = found
        if refusal := await self._refusal(control, action):
            return Note(self._composer.phrase(refusal))
        response: Note | Form = await handler(action)
        return response

    async def _finish(self, action: Action, later: Callable[[], Awaitable[str]]) -> str:
        try:
            with self._holding(action):
                result = await later()
        except RecordsError as failure:
            logger.warning("%s The action %s is finished once it is back.", failure, action.name)
            return self._composer.phrase("action_failed")
        except Exception:
            logger.exception("The action %s failed", action.name)
            result = self._composer.phrase("action_failed")
        await self._close(action)
        return result

    async def _close(self, action: Action) -> None:
        with suppress(RecordsError):  # Then it is taken again.
            await self._records.write(mark_done, action.id)

    @contextmanager
    def _holding(self, action: Action) -> Iterator[None]:
        self._in_hand.add(action.id)
        try:
            yield
        finally:
            self._in_hand.discard(action.id)

    async def _refusal(self, control: Control, action: Action) -> str | None:
        who = control.who(action) if callable(control.who) else control.who
        if who == "anyone":
            return None
        platform = action.place.platform
        if who == "admins":
            return None if await self._platforms.is_admin(platform, action.actor) else "admins_only"
        return None if await self._platforms.is_staff(platform, action.actor) else "staff_only"


def _once(method: Callable[[Session, Action], Note], session: Session, action: Action) -> Note:
    """Runs a form's handler once, in the transaction that marks the form as done."""
    is_new = mark_done(session, action.id)
    return method(session, action) if is_new else Note("That is done already.")
