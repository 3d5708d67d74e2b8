"""`deskhand backup` and `deskhand restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import show_result, warn
from bot.cli.failures import WrongCall
from bot.cli.options import Docs, Json, check_writable, load_app

if TYPE_CHECKING:
    from bot.app import App


def backup_command(
    file: Annotated[Path, typer.Argument(help="The archive to write.")],
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    app = _on_sqlite(docs, "pg_dump")
    check_writable("FILE", file)
    from bot.records.backup import back_up

    names = back_up(app.settings.deskhand_data, file)
    fields = {"file": file, "databases": names}
    show_result(as_json, fields, f"Backed up {' and '.join(names)} to {file}.")


def restore_command(
    file: Annotated[Path, typer.Argument(help="An archive that `backup` wrote.")],
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    app = _on_sqlite(docs, "pg_dump and pg_restore")
    from bot.desk.erasure.restored import finish_restore
    from bot.records.backup import restore

    data = app.data_folder()
    with app.serve_lock():
        kept = restore(data, file)
        with app.open_records() as records:
            for warning in app.with_memory(lambda memory: finish_restore(records, memory, data)):
                warn(warning)
    text = f"Restored {file}." + (f" What it replaced is kept in {kept}." if kept else "")
    show_result(as_json, {"file": file, "replaced": kept}, text)


def _on_sqlite(docs: str | None, instead: str) -> "App":
    app = load_app(docs)
    if app.database:
        raise WrongCall(f"DATABASE_URL is set, so the data is in PostgreSQL. Use {instead}.")
    return app
