"""Runs the baseline in its own environment, for the other benchmarks."""

import json
import subprocess
from pathlib import Path
from typing import Any


def run_textbook(
    python: Path, question_set: Path, keep: Path | None, *, timed: bool = False
) -> dict[str, Any]:
    """The result is saved in `keep`, and used again by a run that isn't timed."""
    kept = keep / f"textbook-{question_set.name}.json" if keep else None
    if kept and kept.exists() and not timed:
        return dict(json.loads(kept.read_bytes()))
    recipe = Path(__file__).with_name("textbook_recipe.py")
    command = [python, recipe, question_set / "docs", question_set / "questions.jsonl"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(output)
    return dict(json.loads(output))
