"""How fast a docs folder is indexed, synced and searched, beside the textbook recipe.

Usage: python benchmarks/indexing.py SET [--textbook PYTHON] [--copies N [--reuse-vectors]]

SET holds docs/ (Markdown) and questions.jsonl. Models are prepared before the clock starts.
"""

import argparse
import json
import re
import resource
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from textbook_run import run_textbook

from knowledge.config import KnowledgeConfig
from knowledge.fetch_models import fetch_models
from knowledge.knowledge_base import KnowledgeBase

Figures = dict[str, str]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"


@contextmanager
def stalls() -> Iterator[list[float]]:
    """How late another thread wakes, as an event loop would."""
    late: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not done.is_set():
            late.append(seconds(partial(done.wait, 0.02)) - 0.02)

    threading.Thread(target=watch, daemon=True).start()
    yield late
    done.set()


def copy_docs(source: Path, docs: Path, copies: int, distinct: bool) -> None:
    """A word added to each title makes every passage of a copy one that has to be embedded."""
    for number in range(copies):
        copy = shutil.copytree(source, docs / f"copy{number}", copy_function=shutil.copyfile)
        for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
            folder.chmod(0o755)
        for file in copy.rglob("*.md") if number and distinct else ():
            text = file.read_text(encoding="utf-8")
            file.write_text(re.sub(r"(?m)^# ", f"# {number} ", text, count=1), encoding="utf-8")


def edit_and_sync(base: KnowledgeBase, page: Path) -> float:
    with page.open("a", encoding="utf-8") as file:
        file.write("\n\nThis paragraph was added by the benchmark.\n")
    return seconds(base.sync)


def measure(config: KnowledgeConfig, docs: Path, questions: list[str]) -> Figures:
    pages = sorted(docs.rglob("*.md"))
    with closing(KnowledgeBase(config)) as base, stalls() as late:
        started = time.perf_counter()
        report = base.sync()
        first, first_peak = time.perf_counter() - started, peak_memory()
        unchanged = median(seconds(base.sync) for _ in range(5))
        edited = median(edit_and_sync(base, page) for page in pages[:: len(pages) // 5 or 1])
        base.search("loads the reranker")
        search = median(seconds(partial(base.search, question)) for question in questions)
        with ThreadPoolExecutor(100) as pool:
            crowd = seconds(lambda: list(pool.map(base.search, (questions * 100)[:100])))
    started = time.perf_counter()
    with closing(KnowledgeBase(config)):
        opening = time.perf_counter() - started
    return {
        "pages": str(len(pages)),
        "passages": str(report.passages),
        "passages embedded": str(report.embedded),
        "first index": f"{first:.1f} s",
        "sync, no change": f"{unchanged:.2f} s",
        "sync, one page edited": f"{edited:.2f} s",
        "search, median": f"{search * 1000:.0f} ms",
        "100 searches at once": f"{crowd:.1f} s",
        "opening the index": f"{opening:.2f} s",
        "longest stall of another thread": f"{max(late) * 1000:.0f} ms",
        "peak memory of the first index (Linux)": first_peak,
        "peak memory, with the searches": peak_memory(),
    }


def measure_textbook(python: Path, question_set: Path, keep: Path | None) -> Figures:
    run = run_textbook(python, question_set, keep, timed=True)
    return {
        "passages": str(run["passages"]),
        "passages embedded": str(run["passages"]),
        "first index": f"{run['index_seconds']:.1f} s",
        "sync, no change": "a rebuild",
        "sync, one page edited": "a rebuild",
        "search, median": f"{median(row['seconds'] for row in run['rows']) * 1000:.0f} ms",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--textbook", type=Path, help="the Python of the baseline's environment")
    parser.add_argument("--keep", type=Path, help="saves the baseline's rows for retrieval.py")
    parser.add_argument("--copies", type=int, default=1, help="also on N times the pages")
    parser.add_argument("--reuse-vectors", action="store_true", help="quick: identical copies")
    parser.add_argument("--models", type=Path, default=Path.home() / ".cache" / "deskhand")
    options = parser.parse_args()
    lines = (options.set / "questions.jsonl").read_bytes().splitlines()
    questions = [json.loads(line)["question"] for line in lines]
    columns: dict[str, Figures] = {}
    for copies in sorted({1, options.copies}):
        with tempfile.TemporaryDirectory() as scratch:
            docs = Path(scratch, "docs")
            copy_docs(options.set / "docs", docs, copies, not options.reuse_vectors)
            config = KnowledgeConfig(docs, Path(scratch, "data"), options.models)
            fetch_models(config)
            # A process for each size, or the smaller one's memory would count for the larger.
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                figures = fresh.submit(measure, config, docs, questions).result()
            columns[f"Deskhand, {copies}× the pages"] = figures
    if options.textbook:
        columns["textbook, 1×"] = measure_textbook(options.textbook, options.set, options.keep)
    print(f"| {options.set.name} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name in next(iter(columns.values())):
        print(f"| {name} | {' | '.join(column.get(name, '') for column in columns.values())} |")


if __name__ == "__main__":
    main()
