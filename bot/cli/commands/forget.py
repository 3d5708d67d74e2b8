"""`deskhand forget`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import show_result, warn
from bot.cli.options import Docs, Json, checked_text, load_app, stored_records

if TYPE_CHECKING:
    from bot.records.database import Records


def forget_command(
    user: Annotated[str, typer.Argument(help="Their user id on the chat platform.")],
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    import asyncio

    from bot.desk.erasure.erasure import Erased, Erasure

    user, app = checked_text(user, "user id"), load_app(docs)

    async def erase(records: Records) -> Erased:
        async with app.open_memory() as memory:
            return await Erasure(records, memory, app.settings.deskhand_data).forget(user)

    with stored_records(app) as records:
        erased = asyncio.run(erase(records))
    if erased == Erased():
        warn(f"Nothing was found about {user}. Give the user's id, like U0123ABCD, not a name.")
    show_result(as_json, asdict(erased), str(erased))
