"""Tells, without a chat model, whether a message reports a bug or wishes for a feature."""

from agent.model.output import ReportKind
from bot.desk.triage.model import TriageModel
from bot.desk.triage.reading import opening

A_REPORT, SURELY_A_REPORT = 0.75, 1.5
"""Log-odds. benchmarks/reports.py measures them."""


def likeliest_report(words: str, model: TriageModel) -> tuple[ReportKind, float]:
    """Returns the likelier of the two kinds, with its log-odds."""
    pieces = [opening(words)]
    bug, request, _ = model.reports.judge(pieces, model.embed(pieces)).odds[0].tolist()
    return ("bug", bug) if bug > request else ("request", request)
