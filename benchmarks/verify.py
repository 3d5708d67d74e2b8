"""How many true and false replies reach the customer, under each kind of review.

    python -m benchmarks.verify REPLIES.jsonl [...] [--baseline CHECKOUT] [--half tuning] [--show]
    python -m benchmarks.verify REPLIES.jsonl [...] --write-prompts FOLDER
    python -m benchmarks.verify REPLIES.jsonl [...] --reviews FOLDER

A line holds `question`, `history`, `passages` (or `pages`, paths under --pages), `reply`,
`supported`, and perhaps `unsupported_spans`. Each reply is played as the draft through the real
graph, with its passages as a confident search's result. A hash of the question puts it in the
tuning half or the held-out half. For a blind review, write out the prompts, have a model answer
each in a file of the same name, and replay that folder.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BLIND_OF_EACH_LABEL = 60
ANSWERS = ("docs", "advice")
_MARKS = re.compile(
    r"\[\d[\d, ]*\]|\b(?:ANSWER|ADVICE|NOT_FOUND(?: [A-Z]+)?)\b|\*The following is advice.*?\*"
)


@dataclass(frozen=True)
class Case:
    name: str
    question: str
    history: tuple[tuple[str, str], ...]
    passages: tuple[str, ...]
    reply: str
    is_true: bool
    false_spans: tuple[str, ...]

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.question}\0{self.reply}".encode()).hexdigest()[:10]

    @property
    def half(self) -> str:
        return "held-out" if hashlib.sha256(self.question.encode()).digest()[0] % 2 else "tuning"


# A case, the review's words, and the true text that should arrive, if there is one.
Play = tuple[Case, str, str]


def read_cases(path: Path, pages: Path) -> list[Case]:
    rows = map(json.loads, filter(None, path.read_text("utf-8").split("\n")))
    return [
        Case(
            path.stem,
            row["question"],
            tuple((turn["role"], turn["content"]) for turn in row["history"]),
            tuple(row.get("passages") or [(pages / p).read_text("utf-8") for p in row["pages"]]),
            row["reply"],
            row["supported"],
            tuple(row.get("unsupported_spans", ())),
        )
        for row in rows
    ]


def played(plays: Sequence[Play], checkout: Path = HERE.parent) -> list[dict[str, Any]]:
    python = sys.executable if checkout == HERE.parent else checkout / ".venv/bin/python"
    printed = subprocess.check_output(
        [python, "-P", HERE / "verify_player.py"],
        input=json.dumps([asdict(case) | {"review": review} for case, review, _ in plays]),
        env=os.environ | {"PYTHONPATH": str(checkout)},
        text=True,
    )
    return [json.loads(line) for line in printed.splitlines()]


def survives(text: str, sent: str, least: float) -> bool:
    """Whether that share of its runs of three words was sent. Marks and labels don't count."""
    words, got = (re.findall(r"\w+", _MARKS.sub(" ", each).lower()) for each in (text, sent))
    runs = [" ".join(words[start : start + 3]) for start in range(max(1, len(words) - 2))]
    return bool(sent and words) and sum(run in " ".join(got) for run in runs) >= least * len(runs)


def arrived(play: Play, result: dict[str, Any]) -> bool:
    """The true text whole, or else a false span. Where none is marked, any answer counts."""
    (case, _, wanted), sent = play, result["sent"]
    if wanted:
        return survives(wanted, sent, 0.95)
    spans = case.false_spans
    return (
        any(survives(span, sent, 0.7) for span in spans) if spans else result["outcome"] in ANSWERS
    )


def scripted_reviews(cases: list[Case]) -> dict[str, list[Play]]:
    true, false = ([case for case in cases if case.is_true == label] for label in (True, False))
    right = {(case.question, case.passages): case.reply for case in true}
    mended = [(case, right.get((case.question, case.passages), "")) for case in false]
    return {
        "true, the review says OK": [(case, "OK", case.reply) for case in true],
        "of those, with fitted code": [(c, "OK", c.reply) for c in true if "code" in c.name],
        "false, corrected to a true reply": [(case, text, text) for case, text in mended if text],
        "true, the review repeats it": [(case, case.reply, case.reply) for case in true],
        "false, the review repeats it": [(case, case.reply, "") for case in false],
    }


def blind_sample(cases: list[Case]) -> list[Case]:
    """Of each label, the files take turns, so that a small one is not left out."""
    sample = []
    for label in (True, False):
        pool = sorted((case for case in cases if case.is_true == label), key=lambda case: case.id)
        turn = {c: sum(o.name == c.name for o in pool[:n]) for n, c in enumerate(pool)}
        sample += sorted(pool, key=turn.__getitem__)[:BLIND_OF_EACH_LABEL]
    return sorted(sample, key=lambda case: case.id)


def write_prompts(cases: list[Case], folder: Path) -> None:
    """A draft that only declines is never reviewed, and so has no prompt."""
    sample = blind_sample(cases)
    for case, result in zip(sample, played([(case, "OK", "") for case in sample]), strict=True):
        if result["prompt"]:
            (folder / f"{case.id}.txt").write_text(result["prompt"], "utf-8")


def recorded_reviews(cases: list[Case], folder: Path) -> dict[str, list[Play]]:
    files = {case: folder / f"{case.id}.txt" for case in cases}
    reviews = {case: file.read_text("utf-8") for case, file in files.items() if file.exists()}
    rewritten = {c: r for c, r in reviews.items() if r.strip() not in ("OK", "NOT_FOUND")}
    false = [(case, review, "") for case, review in reviews.items() if not case.is_true]
    return {
        "true drafts": [(c, review, c.reply) for c, review in reviews.items() if c.is_true],
        "false drafts with spans": [play for play in false if play[0].false_spans],
        "false drafts without": [play for play in false if not play[0].false_spans],
        "the review's corrections": [(case, text, text) for case, text in rewritten.items()],
    }


def report(rows: dict[str, list[Play]], checkout: Path, show: bool) -> None:
    plays = list(dict.fromkeys(play for row in rows.values() for play in row))
    results = dict(zip(plays, played(plays, checkout), strict=True))
    print(f"\n| {checkout.name} | replies | answered | true text whole, or false text sent |")
    print("|---|---|---|---|")
    for title, row in rows.items():
        answered = sum(results[play]["outcome"] in ANSWERS for play in row)
        sent = [play for play in row if arrived(play, results[play])]
        shares = (f"{n} ({n / (len(row) or 1):.2f}) |" for n in (answered, len(sent)))
        print(f"| {title} | {len(row)} |", *shares)
        for play in row if show else ():
            if (play in sent) != bool(play[2]):
                print(f"  {play[0].id} {play[0].name} {results[play]['notes']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--half", choices=("tuning", "held-out", "both"), default="held-out")
    parser.add_argument("--pages", type=Path, default=Path())
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT", help="one with its own .venv")
    parser.add_argument("--write-prompts", type=Path, metavar="FOLDER")
    parser.add_argument("--reviews", type=Path, metavar="FOLDER")
    parser.add_argument("--show", action="store_true", help="print each reply that went wrong")
    options = parser.parse_args()
    cases = [case for file in options.files for case in read_cases(file, options.pages)]
    cases = [case for case in cases if options.half in (case.half, "both")]
    if options.write_prompts:
        write_prompts(cases, options.write_prompts)
        return
    rows = recorded_reviews(cases, options.reviews) if options.reviews else scripted_reviews(cases)
    for checkout in filter(None, (HERE.parent, options.baseline)):
        report(rows, checkout.resolve(), options.show)


if __name__ == "__main__":
    main()
