"""A year of history: how long a new gap and the year's insights take.

Usage: python benchmarks/history.py [--turns N] [--keep FOLDER]
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from sqlalchemy import func, insert, select

from bot.app import App
from bot.desk.gaps.grouping import GapGrouper
from bot.desk.gaps.replay import Replayer
from bot.insights.page import insights_page
from bot.insights.selection import Selection
from bot.records.database import Records
from bot.records.tables import Table, Turn, now

DOCS = Path(__file__).parents[1] / "examples/help-centre"
OUTCOMES = {"docs": 66, "web": 5, "tool": 5, "chat": 6, "clarify": 3, "handoff": 5, "unknown": 10}
STEPS = ("read", "retrieve", "research", "polish", "verify", "reply")
NEVER_FAIL = ("read", "retrieve", "reply")
PAGES, GAPS, CHANNELS = 1000, 3000, 20
NEW_GAPS = (
    "Does it run on a Synology NAS?",
    "Can we sign in with Okta?",
    "Is there a student price?",
)

Row = dict[str, Any]


def year(count: int) -> Iterator[tuple[str, Row]]:
    """Rows with their tables. Nothing is erased, and a tenth of the questions are open gaps."""
    dice = random.Random(1)
    words = " ".join(file.read_text() for file in sorted(DOCS.rglob("*.md"))).split()
    start, thread_key = now() - timedelta(days=365), ""

    def text(length: int) -> str:
        return " ".join(words[(at := dice.randrange(len(words) - length)) : at + length])

    for number in range(count):
        id = f"{dice.getrandbits(80):020x}"
        thread_key = thread_key if thread_key and dice.random() < 0.4 else id
        sent_at = start + timedelta(days=365 * number / count)
        [outcome] = dice.choices(list(OUTCOMES), list(OUTCOMES.values()))
        pages = [int(PAGES * dice.random() ** 3) for _ in range(dice.randint(1, 3))]
        steps = [*STEPS, *{"web": ["web"], "tool": ["tool:orders"]}.get(outcome, [])]
        turn = {
            **dict.fromkeys(("thread_key", "thread", "conversation"), thread_key),
            **dict.fromkeys(("id", "message_id"), id),
            "platform": "slack",
            "channel": f"C{int(thread_key, 16) % CHANNELS}",
            "author": f"U{int(thread_key, 16) % 40_000}",
            "direct": False,
            "trigger": "asked",
            "text": text(dice.randint(6, 30)),
            "sent_at": sent_at,
            "outcome": outcome,
            "reply": text(70),
            "shown": True,
            "sources": [source(page) for page in pages if outcome == "docs"],
            "steps": [
                {
                    "name": name,
                    "seconds": dice.random(),
                    "note": "",
                    "failed": name not in NEVER_FAIL and dice.random() < 0.005,
                }
                for name in steps
            ],
            "seconds": 4 * dice.random(),
            "model": "a-model",
            "model_calls": 2,
            "input_tokens": 3000,
            "gap_state": "open" if outcome == "unknown" else "",
            "gap": f"g{int(GAPS * dice.random() ** 2)}" if outcome == "unknown" else "",
        }
        yield "turns", turn
        if outcome == "docs" and dice.random() < 0.3:
            yield "votes", {"turn_id": id, "voter": turn["author"], "helpful": dice.random() < 0.85}
            yield "events", {"turn_id": id, "kind": "voted", "actor": turn["author"]}
        if outcome == "handoff":
            replied = sent_at + timedelta(minutes=dice.randrange(200))
            times: Row = {"opened_at": sent_at, "first_reply_at": replied, "resolved_at": replied}
            if dice.random() < 0.01:
                times["resolved_at"] = None
            yield (
                "handoffs",
                {"id": id, "turn_id": id, "thread_key": thread_key, "reason": "asked", **times},
            )
            for kind in ("claimed", "staff_wrote", "resolved"):
                yield "events", {"turn_id": id, "kind": kind, "actor": "USTAFF"}


def source(page: int) -> Row:
    path = f"guides/page-{page}.md"
    url = f"https://help.example.com/{path}"
    return {"kind": "docs", "path": path, "title": f"Page {page}", "url": url, "heading": "Steps"}


def fill(records: Records, count: int) -> None:
    rows: dict[str, list[Row]] = {name: [] for name in Table.metadata.tables}
    with records.transaction() as session:
        if session.scalar(select(func.count(Turn.id))):
            return
        for table, row in year(count):
            rows[table].append(row)
        for name, table_rows in rows.items():
            if table_rows:
                session.execute(insert(Table.metadata.tables[name]), table_rows)


async def timed(name: str, work: Callable[[], Awaitable[object]]) -> None:
    clock, processor = time.perf_counter(), time.process_time()
    await work()
    seconds = time.perf_counter() - clock, time.process_time() - processor
    print(f"| {name} | {seconds[0]:.2f} s | {seconds[1]:.2f} s |", flush=True)


async def measure(app: App, records: Records) -> None:
    print("| | elapsed | processor |\n|---|---|---|")
    today = now().date()
    since = today - timedelta(days=365)
    for name, chosen in {
        "the year's insights": Selection.of(since, today),
        "the last 30 days' insights": Selection.of(None, None),
        "the year's insights, finding two words": Selection.of(since, today, find="refund annual"),
    }.items():
        page = partial(insights_page, records, chosen, served=True)
        await timed(name, partial(asyncio.to_thread, page))
    with app.open_knowledge(records) as knowledge:
        knowledge.sync()
        knowledge.search("Loads the models, as serve does")
        async with app.open_memory() as memory, app.open_agent(knowledge, memory) as agent:
            grouper = GapGrouper(
                records, knowledge, Replayer(records, app.policy, knowledge, agent)
            )
            for number, question in enumerate(NEW_GAPS, 1):
                _, row = next(year(1))
                row |= dict.fromkeys(("id", "thread_key", "conversation"), uuid4().hex)
                row |= {
                    "text": question,
                    "sent_at": now(),
                    "outcome": "unknown",
                    "gap_state": "new",
                }
                with records.transaction() as session:
                    session.execute(insert(Table.metadata.tables["turns"]), [row])
                await timed(f"new gap {number} after a start", grouper.group_new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=200_000)
    parser.add_argument("--keep", type=Path, help="keeps the records for reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            DESKHAND_DATA=str(options.keep or scratch),
            DESKHAND_WEB="off",
            DATABASE_URL="",
            QDRANT_URL="",
        )
        app = App.load(DOCS)
        with app.open_records() as records:
            fill(records, options.turns)
            asyncio.run(measure(app, records))


if __name__ == "__main__":
    main()
