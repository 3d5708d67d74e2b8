"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.console import show_result
from bot.cli.failures import WrongCall, as_wrong_call
from bot.cli.options import (
    Docs,
    Json,
    Since,
    Until,
    check_writable,
    checked_channel,
    day_range,
    load_app,
    stored_records,
)
from bot.cli.private_file import write_private

_OTHER_FORMATS = (
    ".pdf .doc .docx .odt .rtf .xls .xlsx .ods .pptx .tsv .json .xml .md .png .jpg .jpeg .svg .zip"
).split()


def report_command(
    since: Since = None,
    until: Until = None,
    channel: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this channel, or `dm` or `api`.")
    ] = None,
    account: Annotated[str | None, typer.Option(metavar="NAME", help="Only this account.")] = None,
    page: Annotated[
        int, typer.Option(metavar="N", min=1, help="Of the list of answers, if one file is full.")
    ] = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Instead of deskhand-report.html or .csv.")
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Write a row for each answer.")] = False,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    from bot.insights.accounts import Accounts
    from bot.insights.export import answers_csv
    from bot.insights.page import insights_page
    from bot.insights.selection import PLACE_NAMES, Selection

    place = channel if channel and channel in PLACE_NAMES else checked_channel(channel)
    with as_wrong_call():
        selection = Selection.of(*day_range(since, until), place, account=account or "", page=page)
    file = out or Path("deskhand-report.csv" if csv else "deskhand-report.html")
    if file.suffix.lower() in _OTHER_FORMATS or (csv and file.suffix.lower() in (".html", ".htm")):
        raise WrongCall(
            f"--out {file}: a report is a page, named .html, or a table, named .csv. "
            "For a PDF, print the page from a browser."
        )
    check_writable("--out", file)
    app = load_app(docs)
    with stored_records(app) as records:
        if account is not None:
            with records.transaction(writes=False) as session:
                known = Accounts.read(session, app.policy.accounts)
            if known.name(selection.account) not in known.names:
                listed = (
                    f"Choose from: {', '.join(known.names)}" if known.names else "There are none"
                )
                raise WrongCall(f"--account: no account is named {account!r}. {listed}.")
        if csv or file.suffix.lower() == ".csv":
            text = "".join(answers_csv(records, selection, app.policy))
        else:
            text = insights_page(records, selection, app.settings.deskhand_company, app.policy)
    write_private(file, text)
    show_result(as_json, {"file": file}, f"Wrote {file}.")
