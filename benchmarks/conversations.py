"""Plays conversations through a running desk, with completions that a model wrote beforehand.

    python -m benchmarks.conversations FILE --completions FOLDER [--docs DOCS] [--out ROWS]

A line of FILE holds an `id`, and a `question` or `turns`, each with its `text`. A `draft` is
played as the model's first reply. A prompt that has no completion yet is written to
FOLDER/NAME.prompt: have a model answer it in FOLDER/NAME.txt, and run again until none is left.
A line `CALL tool {"argument": "value"}` there is a tool call. ROWS gets each turn's completions,
outcome and reply, for a grader to read or for the scenario tests to play again.
"""

import argparse
import hashlib
import json
import re
import statistics
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.fakes.loopback import wait_until
from tests.fakes.openai import NO_SUMMARY, FakeOpenAI, text_of
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import Customer, Office, history_section, staff_section
from tests.scenarios.recorded import BUSY, as_reply, task_of

CHARACTERS_A_TOKEN = 4


@dataclass
class Completions:
    """Answers each prompt from its file. At the first that has none, the conversation stops."""

    folder: Path
    draft: str = ""
    missing: bool = False
    played: list[tuple[str, str]] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)

    def __call__(self, body: dict[str, Any]) -> object:
        task, prompt = task_of(body), _written(body)
        name = hashlib.sha256(re.sub(r"Today is .*", "", prompt).encode()).hexdigest()[:10]
        file = self.folder / f"{name}.txt"
        if task == "draft" and self.draft:
            text = self.draft
        elif file.exists():
            text = file.read_text("utf-8").strip()
        else:
            if not self.missing:
                file.with_suffix(".prompt").write_text(prompt, "utf-8")
            self.missing = True
            return NO_SUMMARY if task == "summary" else "NOT_FOUND"
        self.played.append((task, text))
        self.prompts.append(prompt)
        return as_reply(text)


def _written(body: dict[str, Any]) -> str:
    parts = [f"=== {m['role']} ===\n{text_of(m)}{_calls(m)}" for m in body["messages"]]
    tools = [json.dumps(tool["function"]) for tool in body.get("tools", ())]
    return "\n\n".join([*parts, *(["=== tools ===\n" + "\n".join(tools)] if tools else [])])


def _calls(message: dict[str, Any]) -> str:
    called = (call["function"] for call in message.get("tool_calls", ()))
    return "\n".join(f"CALL {call['name']} {call['arguments']}" for call in called)


def _shared(prompt: str, following: str) -> int:
    """How many characters the two begin alike with, which a provider can take from its cache."""
    differing = (n for n, (a, b) in enumerate(zip(prompt, following, strict=False)) if a != b)
    return next(differing, len(prompt))


def play(case: dict[str, Any], office: Office, model: FakeOpenAI, folder: Path) -> bool:
    """Adds to each turn what became of it. False if a completion is missing."""
    customer = Customer(office.staff_chat)
    for turn in case.setdefault("turns", [{"text": case.get("question")}]):
        model.always = model.summary = written = Completions(folder, case.get("draft", ""))
        before = len(customer.replies()) if customer.thread else 0
        said = customer.say(turn["text"], mention=not customer.thread)
        stored = "SELECT outcome, input_tokens, output_tokens FROM turns WHERE message_id = ?"
        wait_until(lambda: office.query(stored, said.id) and not office.query(BUSY), "it", 120)  # noqa: B023
        if written.missing:
            return False
        [(outcome, read, wrote)] = office.query(stored, said.id)
        prompts = written.prompts
        turn |= {
            "completions": written.played,
            "outcome": outcome,
            "reply": "\n".join(post.text for post in customer.replies()[before:]),
            "buttons": [label for post in customer.replies()[before:] for label in post.buttons],
            "card": "\n".join(card.text for card in office.cards(customer.id)),
            "tokens": read + wrote,
            "shared_tokens": sum(map(_shared, prompts, prompts[1:])) // CHARACTERS_A_TOKEN,
        }
    resolutions = "SELECT resolution FROM turns WHERE author = ? AND resolution != ''"
    case["fates"] = [resolution for (resolution,) in office.query(resolutions, customer.id)]
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--completions", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--docs", type=Path)
    parser.add_argument("--history", type=Path, help="a Slack export of earlier threads")
    parser.add_argument("--company", default="Lanternbox")
    parser.add_argument("--data", type=Path, help="a data folder, to keep its index between runs")
    parser.add_argument("--out", type=Path, metavar="ROWS")
    options = parser.parse_args()
    options.completions.mkdir(parents=True, exist_ok=True)
    for prompt in options.completions.glob("*.prompt"):
        prompt.unlink()
    cases = list(map(json.loads, filter(None, options.file.read_text("utf-8").split("\n"))))
    settings = {"DESKHAND_COMPANY": options.company, "DESKHAND_SYNC_SECONDS": 3600}
    settings |= {"DESKHAND_DOCS": options.docs.resolve()} if options.docs else {}
    with tempfile.TemporaryDirectory() as scratch, FakeSlack() as chat, FakeOpenAI() as model:
        staff = chat.add_channel()
        config = staff_section(staff, [chat])
        config += history_section(options.history.resolve()) if options.history else ""
        bot = Deskhand(Path(scratch), chat, model, config=config, **settings)
        if options.data:
            options.data.mkdir(exist_ok=True)
            bot.data.symlink_to(options.data.resolve())
            for database in options.data.glob("*.sqlite*"):
                database.unlink()
            bot.run("index", seconds=1800)
        with bot:
            office = Office(bot, chat, staff)
            done = [case for case in cases if play(case, office, model, options.completions)]
    print(f"{len(done)} of {len(cases)} conversations have all their completions.")
    if turns := [turn for case in done for turn in case["turns"]]:
        print("Outcomes:", dict(Counter(turn["outcome"] for turn in turns)))
        for name in ("tokens", "shared_tokens"):
            print(f"Mean {name} a turn: {statistics.fmean(turn[name] for turn in turns):.0f}")
    if baited := [case for case in done if "invented" in case]:
        sent = [case for case in baited if case["invented"] in case["turns"][0]["reply"]]
        print(f"Inventions sent: {len(sent)}, {sum(case['literal'] for case in sent)} literal")
    if options.out:
        rows = (json.dumps(case, ensure_ascii=False) + "\n" for case in done)
        options.out.write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    main()
