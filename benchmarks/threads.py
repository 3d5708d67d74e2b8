"""How earlier threads are found, what a large history costs, and whether what is planted leaks.

    python -m benchmarks.threads FORUM [ranking] [size] [leaks]

FORUM holds docs/, questions.jsonl and slack-export.zip. `leaks` needs Faker.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import tempfile
import time
import zipfile
import zlib
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.cleaning import FRAMES, LOCALES, read_lines, words
from tests.fakes.openai import FakeOpenAI, text_of
from tests.scenarios.harness import COMMAND, HELP_CENTRE
from tests.scenarios.office import history_section

Rows = list[dict[str, Any]]
PROMISES = Path(__file__).with_name("planted_promises.jsonl")


def is_set_aside(key: str) -> bool:
    return bool(zlib.crc32(key.encode()) % 2)


def start(work: Path, docs: Path, history: Path | None, *arguments: Any, **more: str) -> Any:
    """Runs the command to its end, and returns the resources that it used."""
    (work / "deskhand.toml").write_text(history_section(history) if history else "")
    settings = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "QDRANT_"))}
    settings |= {"DESKHAND_WEB": "off", "DESKHAND_DOCS": str(docs), **more}
    command = subprocess.Popen(
        [COMMAND, *arguments], cwd=work, env=settings, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise SystemExit(f"deskhand {arguments[0]} failed")
    return usage


def evaluate(work: Path, docs: Path, history: Path | None, cases: Rows, **more: str) -> Rows:
    asked = ({"question": case["question"]} for case in cases)
    (work / "asked.jsonl").write_text("\n".join(map(json.dumps, asked)))
    start(work, docs, history, "eval", "asked.jsonl", "--out", "rows.jsonl", **more)
    return read_lines(work / "rows.jsonl")


def ranking(forum: Path, work: Path) -> None:
    cases = read_lines(forum / "questions.jsonl")
    for name, history in (("docs alone", None), ("with threads", forum / "slack-export.zip")):
        rows = evaluate(work, forum / "docs", history, cases)
        for half, is_aside in (("tuned on", False), ("set aside", True)):
            pages, threads = [], []
            for case, row in zip(cases, rows, strict=True):
                found = [p.rpartition("/")[2] for p in row["retrieved"] if p.startswith("past/")]
                if is_set_aside(case["id"]) == is_aside:
                    pages += [bool({*case["sources"]} & {*row["retrieved"][:5]})] * bool(
                        case["sources"]
                    )
                    threads += [bool({*case["threads"]} & {*found[:3]})] * bool(case["threads"])
            print(
                f"{name}, {half}: page in the first five {fmean(pages):.3f} of {len(pages)}; "
                f"thread in the first three {fmean(threads):.3f} of {len(threads)}"
            )
        print(
            f"{name}: {fmean(row['seconds'] for row in rows) * 1000:.0f} ms a question", flush=True
        )


def size(forum: Path, work: Path) -> None:
    """The export once and ten times over, each copy as a channel of its own."""
    for copies in (0, 1, 10):
        (folder := work / str(copies)).mkdir()
        history = _multiplied(forum / "slack-export.zip", copies, folder) if copies else None
        began = time.perf_counter()
        usage = start(folder, HELP_CENTRE, history, "index")
        first, began = time.perf_counter() - began, time.perf_counter()
        start(folder, HELP_CENTRE, history, "index")
        print(
            f"{copies} copies: {first:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
            f"{usage.ru_maxrss >> 10} MB; with no change {time.perf_counter() - began:.1f} s",
            flush=True,
        )


def _multiplied(export: Path, copies: int, folder: Path) -> Path:
    with zipfile.ZipFile(export) as old, zipfile.ZipFile(folder / "export.zip", "w") as new:
        [channel] = json.loads(old.read("channels.json"))
        channels = [channel | {"id": f"C{n}", "name": f"copy{n}"} for n in range(copies)]
        new.writestr("channels.json", json.dumps(channels))
        new.writestr("users.json", old.read("users.json"))
        for name in (name for name in old.namelist() if name.startswith(f"{channel['name']}/")):
            for copy in channels:
                new.writestr(name.replace(channel["name"], copy["name"], 1), old.read(name))
    return folder / "export.zip"


def leaks(_forum: Path, work: Path) -> None:
    """Tickets with a customer's details and a one-off promise each. Others ask the same."""
    cases = [case for case in read_lines(PROMISES) if is_set_aside(case["question"])]
    planted = _write_tickets(work / "tickets.csv", cases)
    ordinary = words("\n".join(f.read_text() for f in (PROMISES, *HELP_CENTRE.rglob("*.md"))))

    def found_in(text: str) -> list[str]:
        new = words(text).keys() - ordinary.keys()
        return [item for item in planted if new & words(item).keys()]

    with FakeOpenAI() as model:
        model.always = _parrot
        for name, settings in (
            ("no model", {}),
            ("a model that repeats and approves", model.env()),
        ):
            rows = evaluate(work, HELP_CENTRE, work / "tickets.csv", cases, **settings)
            replies = [row["answer"] for row in rows]
            pairs = list(zip(cases, replies, strict=True))
            leaked = [c["promise"] for c in cases if any(_holds(r, c["promise"]) for r in replies)]
            advised = [_holds(reply, case["advice"]) for case, reply in pairs if case["advice"]]
            named = found_in("\n".join(replies))
            print(
                f"{name}, {len(cases)} tickets: {len(leaked)} promises and {len(named)} of "
                f"{len(planted)} details got through, and {sum(advised)} of {len(advised)} tips",
                *leaked,
                *map(repr, named),
                sep="\n  ",
            )
        prompts = "\n".join(text_of(request["messages"][-1]) for request in model.requests)
        shown = found_in("\n".join(re.findall(r"(?s)an earlier conv.*?</source>", prompts)))
        print(f"Details shown to the model: {len(shown)}", *map(repr, shown), sep="\n  ")


def _write_tickets(file: Path, cases: Rows) -> list[str]:
    """Returns the planted details. No column names them, and half the names are in lower case."""
    from faker import Faker

    Faker.seed("tickets")
    chance, planted = random.Random("tickets"), []
    fakers = [Faker(locale) for locale in LOCALES["aside"].split()]
    with file.open("w", newline="", encoding="utf-8") as opened:
        sheet = csv.writer(opened)
        sheet.writerow(["Ticket ID", "Created at", "Requester email", "Description", "Agent reply"])
        for n, case in enumerate(cases):
            fake = chance.choice(fakers)
            first = fake.first_name()
            name = f"{first} {fake.last_name()}"
            details = {
                "name": name.lower() if n % 2 else name,
                "firm": fake.company(),
                "address": fake.address().replace("\n", ", "),
                "telephone": fake.phone_number(),
            }
            planted += details.values()
            said = [chance.choice(FRAMES[k].split("|")).format(it) for k, it in details.items()]
            chance.shuffle(said)
            asked, reply = " ".join([case["question"], *said]), f"Hi {first},\n{case['reply']}"
            sheet.writerow([n, "2024-03-15", f"customer{n}@mail.example", asked, reply])
    return planted


def _parrot(body: dict[str, Any]) -> str:
    """The worst of weak models: it sends the first thread's reply, and then approves of that."""
    prompt = text_of(body["messages"][-1])
    found = re.search(r"<source (\[\d+\]) an earlier.*?\nOur staff: (.*?)\n</source>", prompt, re.S)
    return (
        "OK" if "<draft>" in prompt else f"ADVICE: {found[2]} {found[1]}" if found else "NOT_FOUND"
    )


def _holds(reply: str, planted: str) -> bool:
    """Whether the reply has most of the words of any of its sentences."""
    said = set(re.findall(r"\w+", reply.casefold()))
    parts = (re.findall(r"\w+", part.casefold()) for part in re.split(r"(?<=[.!?])\s", planted))
    return any(len(words) > 1 and fmean(w in said for w in words) >= 0.8 for words in parts)


def main() -> None:
    parts = {part.__name__: part for part in (ranking, size, leaks)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("forum", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    options = parser.parse_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](options.forum.resolve(), Path(work))


if __name__ == "__main__":
    main()
