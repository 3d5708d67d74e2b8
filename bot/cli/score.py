"""`eval` of a file of questions: asks each one, and prints the scores."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from bot.cli.commands.ask import with_agent
from bot.cli.console import progress_bar, show_result, tell
from bot.cli.failures import WrongCall, as_wrong_call
from bot.cli.options import (
    scope_of,
)

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.evaluation import Case, Row
    from bot.app import App
    from knowledge.scope import Scope

_LABELS = {
    "questions": "Questions",
    "answerable": "  answerable",
    "unanswerable": "  unanswerable",
    "right_page_first": "Right page first",
    "right_page_in_five": "Right page in the first five",
    "answerable_answered": "Answerable, answered",
    "unanswerable_declined": "Unanswerable, declined",
    "confidence_auc": "AUC of confidence",
    "reference_held": "Reference answer held",
    "median_seconds": "Seconds, median",
    "p95_seconds": "Seconds, 95th percentile",
    "model_calls": "Model calls",
    "drafts_kept": "Drafts that the review kept",
    "drafts_corrected": "  corrected",
    "drafts_withdrawn": "  withdrew",
    "reviews_unusable": "  gave no usable reply to",
}


def score_questions(
    app: App,
    file: Path,
    out: Path | None,
    fail_under: float | None,
    channel: str | None,
    as_json: bool,
) -> None:
    """Asks each question, writes its row to `out`, and prints the summary."""
    from agent.evaluation import read_cases, summarise

    with as_wrong_call():
        cases = read_cases(file)
    if fail_under is not None and not any(case.sources for case in cases):
        raise WrongCall(f"--fail-under needs questions with `sources`, and {file} has none.")
    if out and out.exists() and out.samefile(file):
        raise WrongCall("--out would overwrite the questions. Name another file.")
    scope = scope_of(app, channel)
    summary = summarise(with_agent(app, lambda agent, _: _score(app, agent, cases, scope, out)))
    fields = summary.as_json()
    show_result(as_json, fields, _table(fields))
    if fail_under is not None and (share := summary.right_page_first or 0) < fail_under:
        tell(f"Right page first is {share:.3f}, which is under {fail_under}.")
        raise typer.Exit(1)


async def _score(
    app: App, agent: Agent, cases: list[Case], scope: Scope, out: Path | None
) -> list[Row]:
    """Each row is written at once, so that a run cut short keeps what it has."""
    from agent.evaluation import evaluate

    guidance, tone = await app.guidance(scope.audience), app.policy.tone_in(scope.audience)
    rows = []
    with progress_bar("Asking") as advance, (out or Path(os.devnull)).open("w") as lines:
        async for row in evaluate(agent, cases, scope, guidance, tone):
            print(json.dumps(row.as_json()), file=lines, flush=True)
            rows.append(row)
            advance(len(rows), len(cases))
    return rows


def _table(fields: dict[str, Any]) -> str:
    lines = [f"{label:<30}{_figure(fields[name]):>8}" for name, label in _LABELS.items()]
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in fields["outcomes"].items())
    return "\n".join([*lines, f"Outcomes: {outcomes}"])


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}"
