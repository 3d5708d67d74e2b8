"""Whether every question gets one reply, in order and in its thread, under faults.

Usage: python -m benchmarks.faults [--on sqlite postgres] [--seed N] [--keep FOLDER]

The seed fixes who asks what and which fault follows. Where a kill lands depends on timing.
"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import astuple
from pathlib import Path

from benchmarks.fault_run import Outcome, Size, fault_run
from tests.postgres import Postgres

SET_UPS = {"sqlite": "SQLite", "postgres": "two replicas, PostgreSQL"}


def describe(outcome: Outcome) -> str:
    faults = ", ".join(f"{count} {fault}" for fault, count in sorted(outcome.faults.items()))
    figures = (
        outcome.questions,
        outcome.replies,
        *map(len, astuple(outcome.tally)),
        len(outcome.violations),
        outcome.unnamed,
        faults,
        f"{outcome.seconds:.0f} s",
    )
    return " | ".join(map(str, figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", nargs="+", choices=SET_UPS, default=list(SET_UPS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder, for the logs and databases")
    for name, default in vars(Size()).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    size = Size(options.questions, options.threads, options.kills)
    print(
        "| set-up | questions | replies | lost | doubled | out of order | wrong thread "
        "| platform limits broken | answered without the model | faults | took |\n"
        + "|---" * 11
        + "|"
    )
    failed = False
    for set_up in options.on:
        with ExitStack() as stack:
            folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            database = stack.enter_context(Postgres()).new_database() if set_up != "sqlite" else ""
            outcome = fault_run(folder / set_up, size, options.seed, database)
        print(f"| {SET_UPS[set_up]} | {describe(outcome)} |", flush=True)
        if any(astuple(outcome.tally)) or outcome.violations:
            failed = True
            print(outcome.tally, outcome.violations, file=sys.stderr)
    sys.exit(failed)


if __name__ == "__main__":
    main()
