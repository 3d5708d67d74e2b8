"""`eval`: scores a file of questions or rehearses a history, whichever its argument names."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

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
)
from bot.cli.score import score_questions

SAMPLE = 100
PAGE = Path("deskhand-rehearsal.html")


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
        score_questions(app, Path(file), out, fail_under, channel, as_json)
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
