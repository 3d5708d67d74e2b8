"""Options that several commands share."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import warn
from bot.cli.failures import WrongCall, as_wrong_call

if TYPE_CHECKING:
    from bot.app import App
    from bot.records.database import Records
    from knowledge.scope import Scope


def _named_docs(written: str) -> str:
    # An unset shell variable would otherwise publish the working directory.
    if not written.strip():
        raise WrongCall("--docs is empty. Name a folder or a website.")
    return written


Docs = Annotated[
    str | None,
    typer.Option(
        "--docs",
        metavar="DIR",
        parser=_named_docs,
        help="The docs folder or a website's address, instead of DESKHAND_DOCS.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
AsChannel = Annotated[
    str | None,
    typer.Option("--channel", metavar="ID", help="Use this channel's docs, tools and guidance."),
]
Since = Annotated[str | None, typer.Option("--since", metavar="YYYY-MM-DD", help="The first day.")]
Until = Annotated[str | None, typer.Option("--until", metavar="YYYY-MM-DD", help="The last day.")]


def load_app(docs: str | None) -> App:
    from bot.app import App

    app = App.load(docs)
    for warning in app.warnings:
        warn(warning)
    return app


def stored_records(app: App) -> AbstractContextManager[Records]:
    """Opens the records, and warns if there were none: this may be the wrong folder."""
    data = app.settings.deskhand_data
    if not app.database and not app.has_sqlite_records():
        warn(f"There were no records in {data}. If you expected some, set DESKHAND_DATA.")
    return app.open_records()


def checked_channel(channel: str | None) -> str:
    from bot.settings.file_values import channel_id

    with as_wrong_call("--channel {}."):
        return "" if channel is None else channel_id(channel)


def scope_of(app: App, channel: str | None) -> Scope:
    return app.policy.scope(checked_channel(channel))


def day_range(since: str | None, until: str | None) -> tuple[date | None, date | None]:
    first, last = _day("--since", since), _day("--until", until)
    if first and last and first > last:
        raise WrongCall("--since is later than --until.")
    return first, last


def _day(option: str, written: str | None) -> date | None:
    try:
        return None if written is None else date.fromisoformat(written.strip().replace("/", "-"))
    except ValueError:
        raise WrongCall(f"{option} must be a day like 2026-01-31, not {written!r}.") from None


def checked_text(text: str, what: str) -> str:
    from bot.desk.policy import MESSAGE_CHARACTERS

    if len(text) > MESSAGE_CHARACTERS:
        raise WrongCall(
            f"The {what} has {len(text):,} characters, and the limit is {MESSAGE_CHARACTERS:,}."
        )
    if not text.strip():
        raise WrongCall(f"The {what} is empty.")
    # Bytes that are not UTF-8 reach Python as half characters, which no database takes.
    return text.strip().encode(errors="replace").decode()


def check_writable(option: str, path: Path) -> None:
    """Refuses a path where no file can be written. Call it before the work, so none is lost."""
    if path.is_dir():
        raise WrongCall(f"{option} must name a file, and {path} is a folder.")
    if not path.parent.is_dir():
        raise WrongCall(f"{option}: there is no folder {path.parent}.")
    if not os.access(written := path if path.exists() else path.parent, os.W_OK):
        raise WrongCall(f"{option}: you may not write to {written}.")
