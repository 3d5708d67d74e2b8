"""What a failure says, and its exit status: 2 for a wrong call or setting, 1 for the rest."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import typer


class WrongCall(typer.TyperException):
    exit_code = 2


class Failed(typer.TyperException):
    exit_code = 1


@contextmanager
def as_wrong_call(sentence: str = "{}") -> Iterator[None]:
    """Turns a `ValueError` into a `WrongCall`, with its words at the `{}`."""
    try:
        yield
    except ValueError as error:
        raise WrongCall(sentence.format(error)) from None


def explain_failure(error: BaseException) -> tuple[int, str]:
    if isinstance(error, KeyboardInterrupt | typer.Abort):
        return 130, "Stopped."
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        hint = f"\nSee `{context.command_path} --help`." if context else ""
        return error.exit_code, error.format_message() + hint
    if isinstance(error, BaseExceptionGroup):
        return explain_failure(error.exceptions[0])
    if expected := explain_expected(error):
        return expected
    traceback.print_exception(error)
    return 1, f"Deskhand has a bug ({type(error).__name__}). Please report it with the traceback."


def explain_expected(error: BaseException) -> tuple[int, str] | None:
    from bot.app import DataInUse
    from bot.desk.chat.platform import Misconfigured, Refused, Unreachable
    from bot.settings.fields import SettingsError
    from knowledge.errors import DocsNotFound, KnowledgeError

    if isinstance(error, SettingsError | DocsNotFound | Misconfigured):
        return 2, str(error)
    if isinstance(error, KnowledgeError | DataInUse | Refused | Unreachable):
        return 1, str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return 1, f"{place}{error.strerror or str(error) or type(error).__name__}."
    return _explain_database(error)


def _explain_database(error: BaseException) -> tuple[int, str] | None:
    import sqlite3

    import psycopg

    from bot.records.backup import BackupError
    from bot.records.database import RecordsError

    if isinstance(error, BackupError):
        return 2, str(error)
    if isinstance(error, RecordsError):
        return 1, str(error)
    if isinstance(error, sqlite3.Error | psycopg.Error):
        setting = "DESKHAND_DATA" if isinstance(error, sqlite3.Error) else "DATABASE_URL"
        cause = str(error).partition("\n")[0]
        return 1, f"The database failed: {cause}. Check {setting}."
    return None
