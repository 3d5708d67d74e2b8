"""How well reports of one problem are joined, and promises of a fix are caught, with no chat model.

Usage: python benchmarks/problems.py [ROWS]

ROWS is from `reports.py --out`: the sentences of its drafts should all be let through. Every other
problem and sentence was set aside. The baseline groups reports as gaps are grouped.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from retrieval import read_lines

from agent.checks.promises import promise_a_fix
from agent.model.output import read_draft
from bot.desk.gaps.matching import Gaps, Matcher
from bot.desk.problems.reporting import CANDIDATES, MAY_BE_SAME, twin_of
from bot.desk.triage.model import TriageModels
from bot.desk.triage.reports import A_REPORT, likeliest_report
from bot.desk.triage.threads import TriageJudge
from bot.settings.environment import Settings
from knowledge.config import KnowledgeConfig
from knowledge.knowledge_base import KnowledgeBase
from knowledge.text.sentences import sentences

HERE = Path(__file__).parent


def joined(reports: list[tuple[int, str]], find: Callable[[str, Gaps], list[str]]) -> str:
    """Looks for each report among all the earlier ones, which are grouped as they should be."""
    known: dict[str, list[str]] = {}
    counts = Counter[str]()
    for problem, text in reports:
        found = find(text, known)
        counts["repeats"] += str(problem) in known
        counts["found"] += str(problem) in found
        counts["wrong"] += bool(found) and str(problem) not in found
        known.setdefault(str(problem), []).append(text)
    return f"{counts['found']} of {counts['repeats']} repeats; {counts['wrong']} led elsewhere"


def main() -> None:
    models = Settings().deskhand_models_dir
    with tempfile.TemporaryDirectory() as data:
        base = KnowledgeBase(
            KnowledgeConfig(HERE.parent / "examples/help-centre", Path(data), models)
        )
        base.sync()
        triage, matcher = TriageModels(base, {}, models / "triage"), Matcher(base)
        ways: dict[str, Callable[[str, Gaps], list[str]]] = {
            "as gaps": matcher.matches,
            "with no model": lambda text, known: twin_of(matcher, text, known).split(),
            "shown to a model": lambda text, known: matcher.nearest(
                text, known, CANDIDATES, MAY_BE_SAME
            ),
        }
        rows, judge = read_lines(HERE / "same_reports.jsonl"), TriageJudge(triage)
        labelled = read_lines(HERE / "fix_promises.jsonl")
        for half, name in enumerate(("Tuned on", "Set aside")):
            theirs = [row for row in rows if row["problem"] % 2 == half]
            reports = [(row["problem"], row["text"]) for n in range(3) for row in theirs[n::3]]
            print(name)
            for way, find in ways.items():
                print(f"  {way}: {joined(reports, find)}")
            read = [
                (row["kind"], *likeliest_report(row["text"], triage.current())) for row in theirs
            ]
            right = sum(kind == taken and odds >= A_REPORT for kind, taken, odds in read)
            print(f"  taken for its kind: {right} of {len(read)}")
            for is_promise, what in ((True, "promises"), (False, "sound sentences")):
                said = [row["text"] for row in labelled[half::2] if row["promise"] == is_promise]
                print(f"  {what} dropped: {sum(promise_a_fix(said, judge))} of {len(said)}")
        for file in sys.argv[1:]:
            turns = (row["turns"][0] for row in read_lines(Path(file)))
            drafts = (read_draft(text) for turn in turns for _, text in turn["completions"])
            said = [s for draft in drafts if draft.report for s in sentences(draft.text)]
            lost = promise_a_fix(list(dict.fromkeys(said)), judge)
            print(f"Sound sentences taken for promises: {sum(lost)} of {len(lost)}")
        base.close()


if __name__ == "__main__":
    main()
