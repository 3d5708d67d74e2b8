"""`deskhand forget`."""

from dataclasses import asdict
from typing import Annotated

import typer

from bot.cli.console import show_result, warn
from bot.cli.options import Docs, Json, checked_text, load_app, stored_records


def forget_command(
    user: Annotated[str, typer.Argument(help="Their user id, or their e-mail address on tickets.")],
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    from bot.desk.erasure.erasure import Erased, Erasure

    user, app = checked_text(user, "user id"), load_app(docs)
    data = app.settings.deskhand_data
    with stored_records(app) as records:
        erased = app.with_memory(lambda memory: Erasure(records, memory, data).forget(user))
    if erased == Erased():
        hint = "Give the user's id, like U0123ABCD, or the address on their tickets, not a name."
        warn(f"Nothing was found about {user}. {hint}")
    show_result(as_json, asdict(erased), str(erased))
