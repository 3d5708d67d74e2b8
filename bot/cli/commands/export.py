"""`deskhand export`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from bot.cli.console import show_result
from bot.cli.failures import WrongCall
from bot.cli.options import Docs, Json, checked_text, load_app, stored_records
from bot.cli.private_file import write_private
from bot.desk.chat.markup import counted

if TYPE_CHECKING:
    from bot.app import App
    from bot.records.database import Records


def export_command(
    folder: Annotated[Path, typer.Argument(help="Where to write the pages.")],
    customer: Annotated[
        str | None,
        typer.Option(metavar="USER", help="Write what is remembered about this person instead."),
    ] = None,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    if folder.is_file():
        raise WrongCall(f"{folder} is a file. Name a folder.")
    from bot.desk.guidance.rules import export_guidance
    from bot.desk.saved_answers.source import export_saved

    app = load_app(docs)
    with stored_records(app) as records:
        if customer is not None:
            _export_customer(app, records, checked_text(customer, "user id"), folder, as_json)
            return
        exported = export_saved(records, folder)
        guidance = export_guidance(records, folder)
    lines = [
        f"Wrote {counted(len(exported.written), 'page')} to {folder}.",
        *(f"  {name}: marked as a draft, as it is for one channel." for name in exported.drafts),
        *(f"  {name}: left alone, as it has other text now." for name in exported.kept),
    ]
    if guidance:
        lines.append(f"Wrote the guidance to {guidance}, marked as a draft.")
    show_result(as_json, asdict(exported) | {"guidance": guidance or None}, "\n".join(lines))


def _export_customer(
    app: "App", records: "Records", user: str, folder: Path, as_json: bool
) -> None:
    from agent.memory import Memory
    from agent.memory.customers import ONLY_THEM, Customer
    from bot.desk.turns.turns import HTTP
    from bot.platforms import PLATFORMS
    from bot.records.personal import export_person

    async def remembered(memory: Memory) -> list[dict[str, object]]:
        return [
            {"platform": platform, **one.as_json()}
            for platform in (*PLATFORMS, HTTP)
            for one in await memory.customers.recall(Customer(platform, user), ONLY_THEM)
        ]

    with records.transaction(writes=False) as session:
        recorded = export_person(session, user)
    stored = {"user": user, "remembered": app.with_memory(remembered), **recorded}
    path = folder / f"customer-{quote(user, safe='')[:200]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    write_private(path, json.dumps(stored, indent=2, ensure_ascii=False))
    show_result(as_json, {"written": [path.name], "drafts": [], "kept": []}, f"Wrote {path}.")
