"""How quickly `deskhand serve` acknowledges, answers and restarts, and its memory. Linux only.

Usage: python -m benchmarks.serving DOCS QUESTIONS.jsonl FOLDER [--rows ...] [--on postgres]
       [--baseline DESKHAND]

FOLDER keeps the index between runs. Slack, Discord and the model are loopback fakes, which share
the machine with the server.
"""

import argparse
import json
import math
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.serving_bench import PATIENCE_SECONDS, Asking, Bench, Site, serving
from tests.fakes.loopback import wait_until

Row = tuple[str, str, str]
"""What was measured, the figure, and a figure to compare it with."""

_LIBRARIES = (
    "import alembic.command, dbos, discord, langchain_openai, langgraph.graph, onnxruntime, "
    "qdrant_edge, slack_bolt.async_app"
)
_THREADS_AT_ONCE = 10
_TURNS_A_THREAD = 5
_IDLE_SECONDS = 60
"""One sync of the docs falls within it."""


def p99(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(0.99 * len(values)) - 1]


def acknowledgements(asked: Sequence[Asking]) -> str:
    """Discord has none, so its first sign of life stands in."""
    return ", ".join(
        f"{name} {p99([a.seconds_to_acknowledge() for a in asked if a.chat.name == name]):.2f} s"
        for name in dict.fromkeys(asking.chat.name for asking in asked)
    )


def steadily(bench: Bench, count: int, until: Callable[[], bool] = lambda: False) -> list[Asking]:
    started, asked = time.monotonic(), list[Asking]()
    for chat in bench.in_turn(count):
        time.sleep(max(0, started + len(asked) / 5 - time.monotonic()))
        if until():
            break
        asked.append(bench.ask(chat))
    return asked


def reindex(site: Site, _: int) -> Iterator[Row]:
    with serving(site) as bench:
        baseline = acknowledgements(steadily(bench, 100))
    with TemporaryDirectory() as scratch:
        shutil.copytree(site.folder, scratch, dirs_exist_ok=True)
        # Another chunk size has every page read, cut and embedded again.
        with serving(replace(site, folder=Path(scratch)), DESKHAND_CHUNK_SIZE=900) as bench:
            asked = steadily(bench, 10_000, bench.has_synced)
            swap = "with" if bench.has_synced() else "without"
            yield (
                f"acknowledgement, p99, {len(asked)} at 5 a second in a reindex, {swap} its swap",
                acknowledgements(asked),
                f"with no reindex: {baseline}",
            )
            gateway = bench.chats[1].gateway
            lost = gateway.identifies + gateway.resumes - len(bench.bots)
            yield "Discord reconnections meanwhile, with a heartbeat a second", str(lost), ""


def rebuild(site: Site, _: int) -> Iterator[Row]:
    idle, idle_cpu, _ = _rebuild_once(site, waiting=0)
    seconds, cpu, answers = _rebuild_once(site, waiting=20)
    yield (
        "a full reindex, while 20 questions always wait",
        f"{seconds:.0f} s, {seconds / idle:.1f}×; {answers / seconds:.1f} answers a second",
        f"idle: {idle:.0f} s",
    )
    yield "CPU time meanwhile", f"{cpu:.0f} s, {cpu / idle_cpu:.1f}×", f"idle: {idle_cpu:.0f} s"


def _rebuild_once(site: Site, waiting: int) -> tuple[float, float, int]:
    with TemporaryDirectory() as scratch:
        shutil.copytree(site.folder, scratch, dirs_exist_ok=True)
        with serving(replace(site, folder=Path(scratch)), DESKHAND_CHUNK_SIZE=500) as bench:
            started, cpu, asked = time.monotonic(), bench.cpu_seconds(), 0
            while not bench.has_synced():
                for chat in bench.in_turn(waiting + len(bench.answers()) - asked):
                    bench.ask(chat)
                    asked += 1
                time.sleep(0.5)
            return time.monotonic() - started, bench.cpu_seconds() - cpu, len(bench.answers())


def burst(site: Site, _: int) -> Iterator[Row]:
    with serving(site) as bench:
        slack, bench.model.delay = bench.chats[0], 1
        chatter = acknowledgements([bench.ask(slack, mention=False) for _ in range(100)])
        alone = bench.ask(slack).seconds_to_reply()
        for chats in ([slack] * 100, bench.in_turn(100)):
            where = " and ".join(dict.fromkeys(chat.name for chat in chats))
            asked = [bench.ask(chat) for chat in chats]
            last = max(asking.at + asking.seconds_to_reply() for asking in asked) - asked[0].at
            yield (
                f"acknowledgement, p99, 100 at once on {where}",
                acknowledgements(asked),
                f"100 that are not for the bot: {chatter}",
            )
            yield (
                f"100 at once on {where}, model at 1 s a call: all answered",
                f"{last:.1f} s",
                f"one alone: {alone:.1f} s",
            )
        yield "peak memory in those bursts", f"{bench.megabytes('VmHWM'):.0f} MB", ""


def latency(site: Site, _: int) -> Iterator[Row]:
    with serving(site) as bench:
        seconds = [bench.ask(chat).seconds_to_reply() for chat in bench.in_turn(100)]
        graph = statistics.median(answer["seconds"] for answer in bench.answers())
        yield (
            "event to reply, instant model, median of 100",
            f"{statistics.median(seconds):.3f} s (p99 {p99(seconds):.2f} s)",
            f"the graph alone: {graph:.3f} s",
        )
        before = bench.cpu_seconds()
        time.sleep(_IDLE_SECONDS)
        yield "idle, share of one core", f"{(bench.cpu_seconds() - before) / _IDLE_SECONDS:.2%}", ""


def memory(site: Site, turns: int) -> Iterator[Row]:
    with serving(site) as bench:
        ready, levels = bench.megabytes(), list[float]()
        at_a_time = _THREADS_AT_ONCE * _TURNS_A_THREAD
        for done in range(at_a_time, turns + 1, at_a_time):
            asked = [bench.ask(chat) for chat in bench.in_turn(_THREADS_AT_ONCE)]
            for turn in range(1, _TURNS_A_THREAD + 1):
                for number, asking in enumerate(asked):
                    asking.seconds_to_reply()
                    asked[number] = bench.follow_up(asking) if turn < _TURNS_A_THREAD else asking
            bench.model.requests.clear()
            levels.append(bench.megabytes())
            print(f"{done} turns: {levels[-1]:.0f} MB", file=sys.stderr)
        tenths = [levels[max(0, len(levels) * tenth // 10 - 1)] for tenth in range(1, 11)]
        yield (
            f"resident memory over {len(bench.answers()):,} turns: peak; after each tenth",
            f"{bench.megabytes('VmHWM'):.0f} MB; {' '.join(f'{mb:.0f}' for mb in tenths)}",
            f"before the first: {ready:.0f} MB",
        )


def restart(site: Site, _: int) -> Iterator[Row]:
    with serving(site) as bench:
        connected, ready, imports = zip(*(_restart_once(bench) for _ in range(5)), strict=True)
    yield (
        "restart to connected, median of 5",
        f"{statistics.median(connected):.1f} s (answering at {statistics.median(ready):.1f} s)",
        f"importing the main libraries: {statistics.median(imports):.1f} s",
    )


def _restart_once(bench: Bench) -> tuple[float, float, float]:
    def connections() -> set[int]:
        return {chat.connections() for chat in bench.chats}

    bot, everyone = bench.bots[0], len(bench.bots)
    bot.terminate()
    wait_until(lambda: connections() == {everyone - 1}, "the sockets to close")
    started = time.monotonic()
    subprocess.run([sys.executable, "-c", _LIBRARIES], check=True)
    launched = time.monotonic()
    bot.launch()
    wait_until(lambda: connections() == {everyone}, "connections", PATIENCE_SECONDS)
    connected = time.monotonic()
    bot.wait_log('"Ready"', PATIENCE_SECONDS)
    return connected - launched, time.monotonic() - launched, launched - started


ROWS = {row.__name__: row for row in (reindex, rebuild, burst, latency, restart, memory)}


def index(site: Site) -> None:
    first, *others = site.installations()
    subprocess.run(
        [site.command, "index"], cwd=first.folder, env=first.env, stdout=sys.stderr, check=True
    )
    for other in others:
        shutil.rmtree(other.data, ignore_errors=True)
        shutil.copytree(first.data, other.data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("docs", "questions", "folder"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--on", choices=("sqlite", "postgres"), default="sqlite")
    parser.add_argument("--turns", type=int, default=10_000, help="for the memory row")
    parser.add_argument("--baseline", type=Path, help="another release's `deskhand` command")
    options = parser.parse_args()
    lines = options.questions.read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["question"] for line in lines]
    site = Site(options.docs, questions, options.folder, 1 if options.on == "sqlite" else 2)
    sites = [site]
    if options.baseline:
        folder, command = site.folder / "baseline", options.baseline.absolute()
        sites.append(replace(site, folder=folder, command=command))
    for each in sites:
        index(each)
    set_up = "SQLite" if site.replicas == 1 else "two replicas, PostgreSQL"
    print(f"| {set_up} | measured | beside | other release |\n{'|---' * 4}|")
    for name in options.rows:
        runs = [list(ROWS[name](each, options.turns)) for each in sites]
        for row, *others in zip(*runs, strict=True):
            print(f"| {' | '.join(row)} | {''.join(other[1] for other in others)} |", flush=True)


if __name__ == "__main__":
    main()
