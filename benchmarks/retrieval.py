"""How well `deskhand eval` ranks, judges and quotes with no model, beside the textbook recipe.

Usage: python benchmarks/retrieval.py DATA [--textbook PYTHON] [--keep FOLDER]

DATA holds off-topic.jsonl and a folder for each set, with docs/ and questions.jsonl.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from textbook_run import run_textbook

Rows = list[dict[str, Any]]
COLUMNS = (
    "right page first",
    "in the first five",
    "AUC",
    "answerable answered",
    "unanswerable declined",
    "reply holds the reference",
    "off-topic declined",
)


def read_lines(file: Path) -> Rows:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def evaluate(docs: Path, questions: Path, work: Path) -> Rows:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "QDRANT_"))}
    environment |= {"DESKHAND_WEB": "off", "DESKHAND_DATA": str(work)}
    deskhand = Path(sys.executable).with_name("deskhand")
    command = [deskhand, "eval", questions, "--docs", docs, "--json", "--out", "rows.jsonl"]
    subprocess.run(command, check=True, cwd=work, env=environment, stdout=subprocess.DEVNULL)
    return read_lines(work / "rows.jsonl")


def figures(cases: Rows, rows: Rows, off_topic: Rows | None) -> list[float]:
    pairs = list(zip(cases, rows, strict=True))
    answerable = [(case, row) for case, row in pairs if case["sources"]]
    others = [row for case, row in pairs if not case["sources"]]
    margins = [row["confidence"] - other["confidence"] for _, row in answerable for other in others]
    return [
        *(
            fmean(bool({*case["sources"]} & {*row["retrieved"][:n]}) for case, row in answerable)
            for n in (1, 5)
        ),
        fmean((margin > 0) + (margin == 0) / 2 for margin in margins),
        fmean(row["outcome"] == "docs" for _, row in answerable),
        fmean(row["outcome"] != "docs" for row in others),
        fmean(holds_reference(case, row) for case, row in answerable),
        fmean(row["outcome"] != "docs" for row in off_topic) if off_topic else 0.0,
    ]


def holds_reference(case: dict[str, Any], row: dict[str, Any]) -> bool:
    """Letter for letter, so it only means something where references are short spans."""
    reference, reply = ("".join(str(text).split()) for text in (case.get("answer"), row["answer"]))
    return row["outcome"] == "docs" and reference.casefold() in reply.casefold()


def print_table(name: str, results: dict[str, list[float]]) -> None:
    english = [row for title, row in results.items() if not title.endswith("-zh")]
    means = [fmean(column) for column in zip(*english, strict=True)]
    print(f"\n| {name} | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for title, row in {**results, "**mean of the English sets**": means}.items():
        print(f"| {title} | {' | '.join(f'{figure:.3f}' for figure in row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--textbook", type=Path, help="the Python of the baseline's environment")
    parser.add_argument("--keep", type=Path, help="keeps indexes and the baseline's rows for reuse")
    options = parser.parse_args()
    data = options.data.resolve()
    # The forum labels no question as unanswerable; sections.py scores it.
    sets = sorted({file.parent for file in data.glob("*/questions.jsonl")} - {data / "forum"})
    cases = {folder: read_lines(folder / "questions.jsonl") for folder in sets}
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        ours = {
            folder.name: figures(
                cases[folder],
                evaluate(folder / "docs", folder / "questions.jsonl", work),
                evaluate(folder / "docs", data / "off-topic.jsonl", work),
            )
            for folder in sets
        }
        print_table("Deskhand", ours)
        if options.textbook:
            runs = {folder: run_textbook(options.textbook, folder, work) for folder in sets}
            theirs = {f.name: figures(cases[f], run["rows"], None) for f, run in runs.items()}
            print_table("textbook (always answers)", theirs)


if __name__ == "__main__":
    main()
