"""Runs the baseline in its own environment, for the other benchmarks."""

import json
import subprocess
from pathlib import Path
from typing import Any


def run_textbook(python: Path, question_set: Path, keep: Path | None = None) -> dict[str, Any]:
    """With `keep`, an earlier run's result is used again: good for rankings, not for timings."""
    kept = keep / f"textbook-{question_set.name}.json" if keep else None
    if kept and kept.exists():
        return dict(json.loads(kept.read_bytes()))
    recipe = Path(__file__).with_name("textbook_recipe.py")
    command = [python, recipe, question_set / "docs", question_set / "questions.jsonl"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    if kept:
        kept.write_bytes(output)
    return dict(json.loads(output))
