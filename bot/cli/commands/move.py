"""`deskhand move-to-postgres`."""

from contextlib import closing

from bot.cli.console import show_result
from bot.cli.failures import Failed, WrongCall
from bot.cli.options import Docs, Json, load_app


def move_to_postgres_command(docs: Docs = None, as_json: Json = False) -> None:
    from agent.memory import Memory, open_memory
    from agent.memory.move import NotCopied
    from bot.records.database import Records
    from bot.records.move import copied_records
    from bot.records.unfinished import MEMORY, RECORDS

    app = load_app(docs)
    data = app.settings.deskhand_data
    if not app.database:
        raise WrongCall("Set DATABASE_URL to the empty PostgreSQL database to move to.")
    if not app.has_sqlite_records():
        raise WrongCall(f"There are no records in {data} to move. Check DESKHAND_DATA.")

    async def copy_memory(new: Memory) -> dict[str, int]:
        async with open_memory(data / MEMORY) as old:
            try:
                return await old.copy_to(new)
            except NotCopied as error:
                raise Failed(f"{error} No records were moved.") from None

    with app.serve_lock(), closing(Records(data / RECORDS)) as old, app.open_records() as new:
        old.migrate()
        with copied_records(old, new) as records:
            memory = app.with_memory(copy_memory)
    counts = "".join(f"\n  {name}: {count:,}" for name, count in sorted((records | memory).items()))
    text = (
        f"Copied to PostgreSQL, and the counts of rows agree:{counts}\n"
        f"Start `deskhand serve` with this DATABASE_URL. Once it works, delete {RECORDS}* and "
        f"{MEMORY}* in {data}."
    )
    show_result(as_json, {"records": records, "memory": memory}, text)
