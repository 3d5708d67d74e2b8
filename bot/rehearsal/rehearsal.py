"""Plays and grades a sample, a few questions at once, from where the last run stopped."""

import asyncio
import time
from collections.abc import Iterator
from importlib.metadata import version

from agent.model.budget import ModelFailed
from bot.desk.chat.messages import Place
from bot.desk.guidance.rules import all_rules
from bot.digest import digest
from bot.rehearsal.grader import graded
from bot.rehearsal.player import Player, open_player
from bot.rehearsal.rows import Journal, Row
from bot.rehearsal.sample import Sample
from bot.rehearsal.stage import Stage
from knowledge.sources.kinds import Progress
from knowledge.threads import Thread

_AT_ONCE = 4
_FAILURES_IN_A_ROW = 6
_LOOK_AGAIN_SECONDS = 0.5


class Rehearsal:
    def __init__(self, stage: Stage, sample: Sample, channel: Place | None) -> None:
        """The stage has to be synced. With no `channel`, each question is asked where it was."""
        self.stage, self.sample, self._channel = stage, sample, channel
        self.model = stage.app.agent_config.model
        self.setup = _setup(stage, channel)
        self.journal = Journal(stage.app.settings.deskhand_data, self.setup, sample.paths)
        self.failure = ""
        """Why the model last failed."""
        self._failures = 0
        self._model_has_worked = False

    def row(self, thread: Thread) -> Row | None:
        """Returns the thread's row of this run, once nothing is left to do for it."""
        row = _of(thread, self.journal.rows)
        return row if row and (row.grade or not self.model) else None

    def before(self, thread: Thread) -> Row | None:
        """Returns its row of an earlier run, unless only one of the two runs had a model."""
        row = _of(thread, self.journal.before)
        return row if row and bool(row.grade) == bool(self.model) else None

    @property
    def left(self) -> list[Thread]:
        return [thread for thread in self.sample.threads if not self.row(thread)]

    async def run(self, progress: Progress) -> None:
        """Leaves the questions for which the model fails, and gives up if it keeps failing."""
        left, total = self.left, len(self.sample.threads)
        done = total - len(left)

        async def take(threads: Iterator[Thread]) -> None:
            nonlocal done
            for thread in threads:
                if self._failures < _FAILURES_IN_A_ROW and await self._try(thread, player):
                    done += 1
                    progress(done, total)

        async with (
            open_player(self.stage, self._channel, self.setup) as player,
            asyncio.TaskGroup() as group,
        ):
            progress(done, total)
            waiting = iter(left)
            for _ in range(_AT_ONCE):
                group.create_task(take(waiting))

    async def _try(self, thread: Thread, player: Player) -> bool:
        for _ in range(2):
            await self._wait_for_model(player)
            was_down = player.model and player.model.down
            try:
                await self._finish(thread, player)
            except ModelFailed as failure:
                self.failure = (was_down and self.failure) or str(failure)
            else:
                return True
        self._failures += 1
        return False

    async def _finish(self, thread: Thread, player: Player) -> None:
        if not (row := _of(thread, self.journal.rows)):
            row = await player.play(thread)
            await asyncio.to_thread(self.journal.add, row)
        if player.model and self.model:
            row = await graded(row, thread, self.before(thread), player.model, self.model)
            await asyncio.to_thread(self.journal.add, row)
        if row.answering.calls:
            self._failures, self._model_has_worked = 0, True

    async def _wait_for_model(self, player: Player) -> None:
        """Sits out a rate limit or a short outage, but not a wrong key or address."""
        if player.model and self.model and self._model_has_worked:
            deadline = time.monotonic() + self.model.seconds
            while player.model.down and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)


def _of(thread: Thread, rows: dict[str, Row]) -> Row | None:
    row = rows.get(thread.path)
    return row if row and row.asked == digest(thread.opening) else None


def _setup(stage: Stage, channel: Place | None) -> str:
    """Digests what a reply depends on, but for the history, which may grow during a run."""
    app = stage.app
    with stage.records.transaction(writes=False) as session:
        rules = [(rule.text, rule.channel) for rule in all_rules(session)]
    policy = app.policy
    desk = (policy.channels, policy.private, policy.handoff_topics, policy.examples)
    modes = (policy.default_mode, policy.staff_channel, channel)
    parts = (stage.knowledge.generation, rules, app.agent_config, app.config.phrases, desk, modes)
    return digest(version("deskhand"), repr(parts))
