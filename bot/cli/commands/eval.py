"""`eval`."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.commands.ask import with_agent
from bot.cli.console import progress_bar, show_result, tell
from bot.cli.failures import WrongCall, as_wrong_call
from bot.cli.options import (
    AsChannel,
    Docs,
    Json,
    Since,
    Until,
    check_writable,
    checked_channel,
    day_range,
    load_app,
    scope_of,
)

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.evaluation import Case, Row
    from bot.app import App
    from knowledge.scope import Scope

SAMPLE = 100
PAGE = Path("deskhand-rehearsal.html")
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


def eval_command(
    file: Annotated[
        str,
        typer.Argument(
            help="Questions, one JSON object a line. Or a history to rehearse on: a Slack export, "
            "a ticket CSV, slack:ID, discord:ID, a GitHub repository's address or a source's name."
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="ROWS", help="Write a line for each question here.")
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, metavar="SHARE", help="Exit with 1 if right page first is lower."
        ),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"Play this many of a history, not {SAMPLE}."),
    ] = None,
    since: Since = None,
    until: Until = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"A rehearsal's page, instead of {PAGE}.")
    ] = None,
    staff: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHO", help="In a Slack export: a name, id or e-mail domain of staff."
        ),
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Let a rehearsal search the web.")] = False,
    no_threads: Annotated[
        bool, typer.Option("--no-threads", help="Rehearse without the earlier threads.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask before using the model.")] = False,
    channel: AsChannel = None,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    from bot.rehearsal.history import history_named
    from bot.settings.file_values import channel_place

    if out:
        check_writable("--out", out)
    app = load_app(docs)
    with as_wrong_call():
        history = history_named(file, app.config, staff or [])
    if history is None:
        if sample or since or until or html or staff or web or no_threads:
            raise WrongCall(
                "--sample, --since, --until, --html, --staff, --web and --no-threads are for a "
                f"history, and {file} is read as a file of questions."
            )
        _score_questions(app, Path(file), out, fail_under, channel, as_json)
        return
    if fail_under is not None:
        raise WrongCall("--fail-under is for a file of questions with `sources`, not a history.")
    first, last = day_range(since, until)
    place = channel_place(channel) if checked_channel(channel) else None
    from bot.cli.rehearse import Call, rehearse

    size, page = sample or SAMPLE, html or PAGE
    rehearse(
        app, Call(history, size, first, last, place, web, not no_threads, yes, page, out, as_json)
    )


def _score_questions(
    app: App,
    file: Path,
    out: Path | None,
    fail_under: float | None,
    channel: str | None,
    as_json: bool,
) -> None:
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
