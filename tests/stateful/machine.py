"""The state machine: Hypothesis draws a configuration and a seed, and each step is one move."""

import time
import traceback
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from random import Random

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.fakes.loopback import wait_until
from tests.stateful.configuration import configurations
from tests.stateful.moves import MOVES
from tests.stateful.moves.operator import TYPO
from tests.stateful.rules import RULES
from tests.stateful.view import View
from tests.stateful.world import Impossible, World


@dataclass
class Run:
    """What to play, and what came of it."""

    folder: Path
    seed: int
    stories: int
    steps: int
    """In each story."""
    keep_going: bool = False
    only: int = 0
    """The number of the one story to play."""
    patience: float = 15
    """Seconds that the desk has to put a broken rule right."""
    wanted: list = field(default_factory=list)
    """Moves that are played in this order, each as soon as it is possible."""
    played: int = 0
    drawn: set = field(default_factory=set)
    moves: Counter = field(default_factory=Counter)
    checks: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    reports: list = field(default_factory=list)
    """For each story and kind of fault, the story up to the first."""

    def play(self):
        # A story takes a minute and its timing varies, so none is shrunk or played again.
        settings = hypothesis.settings(
            max_examples=3 * self.stories,  # A configuration that comes again is passed over.
            stateful_step_count=self.steps + 1,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
            deadline=None,
            database=None,
            derandomize=False,
        )
        machine = hypothesis.seed(self.seed)(lambda: Desk(self))
        run_state_machine_as_test(machine, settings=settings)
        return self

    def totals(self):
        played = f"{self.moves.total()} steps over {self.played} configurations"
        lines = [f"Seed {self.seed}: {played}, {self.faults.total()} faults"]
        parts = {"Moves": self.moves, "Checks": self.checks, "Faults": self.faults}
        for title, counts in parts.items():
            lines += [title, *(f"{count:8} {name}" for name, count in sorted(counts.items()))]
        return "\n".join(lines)


class Desk(RuleBasedStateMachine):
    """Which moves are possible depends on the desk's timing, and Hypothesis's own draws must not.
    So there is one rule, which picks the move with the story's dice.
    """

    def __init__(self, run):
        super().__init__()
        self.run, self.world, self.is_over = run, None, True
        self.reported, self.told = set(), set()

    @initialize(configuration=configurations, salt=st.integers(0, 2**32))
    def install(self, configuration, salt):
        run = self.run
        if len(run.drawn) == run.stories or repr(configuration) in run.drawn:
            return
        run.drawn.add(repr(configuration))
        if run.only in (0, len(run.drawn)) and (run.keep_going or not run.faults):
            run.played += 1
            self.world = World(
                run.folder, configuration, Random(f"{run.seed} {len(run.drawn)} {salt}")
            )
            self.view, self.is_over = View(self.world), False
            self._attempt(self.world.start)

    @rule()
    def play(self):
        self._attempt(self._move)

    @invariant()
    def rules_hold(self):
        self._attempt(self._check)

    def teardown(self):
        if self.world:
            with self.world:
                self._attempt(self._finish)

    def _attempt(self, work):
        try:
            if not self.is_over:
                work()
        except Exception:  # noqa: BLE001
            self._report("the story could not go on", traceback.format_exc())
            self.is_over = True

    def _move(self):
        world = self.world
        world.story.step += 1
        self.view.begin_step()
        wanted = self.run.wanted
        drawn = iter(lambda: world.dice.choices(list(MOVES), list(MOVES.values()))[0], None)
        for chosen in chain(wanted[:1], drawn):
            try:
                chosen(world)
            except Impossible:
                continue
            if chosen in wanted[:1]:
                wanted.pop(0)
            self.run.moves[chosen.__name__] += 1
            return

    def _check(self):
        """Timers and catching up go on by themselves, so a broken rule is looked at again."""
        deadline, checks = time.monotonic() + self.run.patience, []
        while True:
            self.world.settle()
            self.view.look()
            # A call is judged once, as it comes.
            checks = [(name, check) for name, check in checks if name.startswith("actions")]
            checks += [(r.__name__, check) for r in RULES for check in r(self.world, self.view)]
            broken = {(n, c.what, c.subject): c for n, c in checks if not c.holds}
            if broken.keys() <= self.reported or time.monotonic() > deadline:
                break
            time.sleep(0.1)
        self.run.checks.update(f"{name}: {check.what}" for name, check in checks if check.holds)
        for key in broken.keys() - self.reported:
            self.reported.add(key)
            self._report(f"{key[0]}: {key[1]}", broken[key].detail)

    def _finish(self):
        world = self.world
        wait_until(lambda: not world.owes_scrubbing(), "erased text to leave the files")
        self._check()
        log = (world.bot.folder / "serve.log").read_text()
        errors = [line for line in log.splitlines() if '"level": "error"' in line]
        if errors := [line for line in errors if TYPO not in line]:
            self._report("the desk logged an error", errors[0])

    def _report(self, fault, detail):
        run, world = self.run, self.world
        run.faults[fault] += 1
        self.is_over |= not run.keep_going
        if fault not in self.told:
            self.told.add(fault)
            heading = (
                f"Seed {run.seed}, story {len(run.drawn)} of {run.stories}: {world.configuration}"
            )
            run.reports.append("\n".join([heading, *world.story.lines, f"BROKEN {fault}", detail]))
