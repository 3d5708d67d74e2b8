"""How long `deskhand --help` and `--version` take, beside a Python that does nothing.

Usage: python benchmarks/startup.py
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 21
TARGET_SECONDS = 0.3


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    deskhand = str(Path(sys.executable).with_name("deskhand"))
    commands = {
        "python -c pass (baseline)": [sys.executable, "-c", "pass"],
        "deskhand --version": [deskhand, "--version"],
        "deskhand --help": [deskhand, "--help"],
        "deskhand ask --help": [deskhand, "ask", "--help"],
    }
    # In turns, so that a busy moment slows all of them alike.
    rounds = [{name: seconds(command) for name, command in commands.items()} for _ in range(RUNS)]
    print(f"| command | median of {RUNS} runs (target {TARGET_SECONDS} s) |\n|---|---|")
    for name in commands:
        print(f"| `{name}` | {statistics.median(times[name] for times in rounds):.3f} s |")


if __name__ == "__main__":
    main()
