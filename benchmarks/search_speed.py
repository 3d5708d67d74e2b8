"""A search's time and memory, beside those of another checkout, in turns.

Usage: python benchmarks/search_speed.py CHECKOUT SET... --keep FOLDER

A SET holds docs/ and questions.jsonl. FOLDER keeps an index for each checkout. Linux only.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from retrieval import read_lines

from knowledge.config import KnowledgeConfig
from knowledge.knowledge_base import KnowledgeBase

ROUNDS = 3
QUESTIONS = 100


def measure(folder: Path, data: Path, syncs: bool) -> dict[str, float]:
    config = KnowledgeConfig(folder / "docs", data, Path.home() / ".cache" / "deskhand")
    with closing(KnowledgeBase(config)) as base:
        if syncs:
            return {"passages": base.sync().passages}
        base.search("loads the models")
        seconds, cpu = [], time.process_time()
        for case in read_lines(folder / "questions.jsonl")[:QUESTIONS]:
            started = time.perf_counter()
            base.search(case["question"])
            seconds.append(time.perf_counter() - started)
    return {
        "median, ms": 1000 * median(seconds),
        "CPU, ms": 1000 * (time.process_time() - cpu) / len(seconds),
        "peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def run(checkout: Path, folder: Path, data: Path, step: str) -> dict[str, float]:
    command = [sys.executable, __file__, checkout, folder, "--keep", data, "--step", step]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return dict(json.loads(subprocess.check_output(command, env=environment)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--step", choices=("sync", "search"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        print(json.dumps(measure(options.sets[0], options.keep, options.step == "sync")))
        return
    sides = {"ours": Path(__file__).resolve().parents[1], "theirs": options.checkout.resolve()}
    for folder in options.sets:
        rounds = [
            [run(checkout, folder, options.keep / name, step) for name, checkout in sides.items()]
            for step in ("sync", *["search"] * ROUNDS)
        ][1:]
        for figure in rounds[0][0]:
            ours, theirs = (median(pair[side][figure] for pair in rounds) for side in (0, 1))
            print(f"{folder.name}, {figure}: {ours:.0f} against {theirs:.0f}, {ours / theirs:.2f}×")


if __name__ == "__main__":
    main()
