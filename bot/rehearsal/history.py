"""Works out which source of conversations a command's argument names, and checks it."""

from datetime import UTC, date
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

from pydantic import ValidationError

from bot.platforms import PLATFORMS
from bot.records.tables import now
from bot.rehearsal.sample import why_no_questions
from bot.settings.environment import explain, is_address, read_environment
from bot.settings.file import ConfigFile
from bot.settings.file_tables import SourceTable
from bot.settings.file_values import channel_place
from knowledge.config import KnowledgeConfig
from knowledge.errors import SourceUnavailable
from knowledge.pages import Skipped
from knowledge.sources.kinds import Fetch, HistoryFile, holds_threads, kind_named

_NAME = "past-threads"
_KINDS = {".zip": "slack_export", ".csv": "tickets", ".tsv": "tickets"}
_SNIFFED_BYTES = 1024
_MOST_LEFT_OUT = 10


def history_named(written: str, config: ConfigFile, staff: list[str]) -> SourceTable | None:
    """Returns the source, configured or new; None for a file of questions. Raises `ValueError`."""
    path = Path(written).expanduser()
    if path.is_file() and _holds_json(path):
        return None
    histories = [source for source in config.sources if holds_threads(source.kind)]
    for source in histories:
        is_there = Path(source.location).expanduser().resolve() == path.resolve()
        if is_there or written.casefold() == source.name.casefold():
            if staff:
                raise ValueError(
                    f"Name the staff of {source.name} in deskhand.toml, not with --staff."
                )
            return source
    if not (kind := _kind_of(written, path)):
        if path.exists() or path.suffix:
            return None
        names = ", ".join(source.name for source in histories)
        raise ValueError(
            f"There is no file {written}. Name a file of questions, a Slack export, a ticket CSV, "
            "a channel like slack:C0123ABCD, a GitHub repository's address, or a source of "
            f"conversations in deskhand.toml{f' ({names})' if names else ''}."
        )
    # Public, since only the rehearsal's own index gets it.
    table = {"name": _NAME, "kind": kind, "public": True}
    if staff:
        if kind != "slack_export":
            raise ValueError("--staff is for a Slack export. Other histories say who is staff.")
        table["staff"] = staff
    table["location"] = str(path.resolve()) if path.exists() else written
    if kind == "github" and urlsplit(written)[:2] == ("https", "github.com"):
        table["token"] = read_environment().get("GITHUB_TOKEN", "")
    try:
        return SourceTable.model_validate(table)
    except ValidationError as invalid:
        raise ValueError(f"The history {explain(invalid.errors()[0])}") from None


def check_playable(
    config: KnowledgeConfig, name: str, since: date | None, until: date | None
) -> None:
    """Raises `ValueError` if the history can't be read or has no question from those days, which a
    sync would only show at its end. A service's dates are not known until it has all been read."""
    source = next(source for source in config.sources if source.name == name)
    history = kind_named(source.kind).open_history(source)
    try:
        if isinstance(history, HistoryFile):
            _check_file(history, since, until)
        elif since and since > now().date():
            raise ValueError(f"--since {since} is in the future.")
        else:
            history.fetch(Fetch(Event()), now(), lambda _: None)
    except SourceUnavailable as error:
        hint = " To give it keys, make it one of the [[sources]] in deskhand.toml."
        wants_key = name == _NAME and " = " in str(error)
        raise ValueError(f"{error}{hint * wants_key}") from None


def _check_file(history: HistoryFile, since: date | None, until: date | None) -> None:
    """Reads only as far as the first question from those days."""
    days: set[date] = set()
    left_out: list[str] = []
    for found in history.threads():
        if isinstance(found, Skipped):
            left_out.append(f"Left out of {found.path or 'the history'}: {found.reason}.")
        elif found.opening and not found.opened_by_staff:
            day = found.opened_at.astimezone(UTC).date()
            if (since or day) <= day <= (until or day):
                return
            days.add(day)
    raise ValueError("\n".join([why_no_questions(days, since, until), *left_out[:_MOST_LEFT_OUT]]))


def _kind_of(written: str, path: Path) -> str:
    if is_address(written):
        return "github"
    if path.is_dir():
        return "slack_export"
    if written.partition(":")[0].lower() in PLATFORMS:
        try:
            channel_place(written)
        except ValueError as error:
            raise ValueError(f"A channel {error}.") from None
        return "channel"
    if (kind := _KINDS.get(path.suffix.lower(), "")) and not path.exists():
        raise ValueError(f"There is no file {written}.")
    return kind


def _holds_json(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_SNIFFED_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
