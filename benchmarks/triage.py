"""How well triage tells what a message needs, with no chat model.

    python -m benchmarks.triage MESSAGES [SET ...] [--half tuning|held-out] [--embedder NAME]
        [--forum ZIP] [--show]

MESSAGES is a folder with `requests.jsonl` (`text`, `intent`) and `channel.jsonl` (`log`, `time`,
`author`, `text`, `starts_conversation`). A set is a folder with `questions.jsonl`. The tuning half
is every other line from the first (of `channel_posts.jsonl` too), the first half of each channel's
log, and the first half of `urgent_messages.jsonl` after a seeded shuffle. A message with just the
words of one of the classifier's examples is left out. All of `untuned_messages.jsonl` is held out.
ZIP is a forum's Slack export, whose replies `forum_reactions.jsonl` labels and halves by `ts`.
`thanks_lines.jsonl` lists the other replies, and the channel's lines from 0, that are only thanks.
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import tempfile
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby, product
from pathlib import Path
from typing import Any

from agent.agent import open_agent
from agent.config import AgentConfig
from agent.memory import open_memory
from agent.phrases import Phrases
from benchmarks.cleaning import read_lines
from bot.desk.policy import Policy
from bot.desk.triage.labels import examples
from bot.desk.triage.triage import Said, Triage
from bot.settings.environment import Settings
from knowledge.config import KnowledgeConfig
from knowledge.knowledge_base import KnowledgeBase

POSTS_BEFORE = 30
HANDED_OFF = ("person", "urgent")
A_REQUEST = ("answer", *HANDED_OFF)
REACTIONS = ("solved", "rejected")
THANKS = ("thanks",)


@dataclass(frozen=True)
class Case:
    row: str
    text: str
    counted: tuple[str, ...]
    """The kinds of need, the reactions or `THANKS` that the row's share counts."""
    is_wanted: bool
    addressed: bool = True
    before: Sequence[Said] = ()
    after_a_reply: bool = False


def cases(messages: Path, sets: Sequence[Path], half: int) -> Iterator[Case]:
    for line in read_lines(messages / "requests.jsonl")[half::2]:
        asks = line["intent"] == "contact_human_agent"
        row = "requests for a person" if asks else "other short requests"
        yield Case(f"{row}, handed off", line["text"], HANDED_OFF, asks)
        yield Case("requests, taken for thanks", line["text"], THANKS, False)
    for folder in sets:
        for line in read_lines(folder / "questions.jsonl")[half::2]:
            yield Case("ordinary questions, handed off", line["question"], HANDED_OFF, False)
            # A question mark alone rules thanks out, and many people type none.
            bare, follows = re.sub("[?？]", "", line["question"]), bool(line.get("history"))
            row = "questions without their question marks, taken for thanks"
            yield Case(row, bare, THANKS, False, after_a_reply=follows)
    for _, log in groupby(read_lines(messages / "channel.jsonl"), lambda line: line["log"]):
        yield from channel_cases(list(log), half)
    yield from urgent_cases(half)
    for line in read_lines(Path(__file__).with_name("untuned_messages.jsonl")) if half else ():
        if line["label"] == "nothing":
            yield Case("untuned chatter, taken as a request", line["text"], A_REQUEST, False, False)
        else:
            yield Case("untuned urgent messages, handed off", line["text"], HANDED_OFF, True)
    for line in read_lines(Path(__file__).with_name("channel_posts.jsonl"))[half::2]:
        row = "requests with no question mark" if line["is_request"] else "chatter"
        case = Case(
            f"{row}, taken as a request", line["text"], A_REQUEST, line["is_request"], False
        )
        yield case
        yield replace(case, row=f"{row}, handed off", counted=HANDED_OFF, is_wanted=False)


def channel_cases(log: list[dict[str, Any]], half: int) -> Iterator[Case]:
    def second(line: dict[str, Any]) -> int:
        hours, minutes, seconds = map(int, line["time"].split(":"))
        return hours * 3600 + minutes * 60 + seconds

    requests: list[str] = []
    for place in range(half * len(log) // 2, (half + 1) * len(log) // 2):
        line = log[place]
        if (starts := line["starts_conversation"]) is None:
            continue
        before = [
            Said(old["text"], old["author"] == line["author"], (second(line) - second(old)) % 86400)
            for old in log[max(place - POSTS_BEFORE, 0) : place]
        ]
        row = f"lines that {'start' if starts else 'continue'} a conversation"
        case = Case(f"{row}, taken as a request", line["text"], A_REQUEST, starts, False, before)
        yield case
        yield replace(case, row=f"{row}, handed off", counted=HANDED_OFF, is_wanted=False)
        if starts and len(requests) > 1:
            # As if its author had asked something else first, and then another customer had.
            before = [Said(requests[-2], True, 300), Said(requests[-1], False, 60)]
            yield replace(case, row="second requests, taken as a request", before=before)
        requests += [line["text"]] if starts else []


def urgent_cases(half: int) -> Iterator[Case]:
    urgent = read_lines(Path(__file__).with_name("urgent_messages.jsonl"))
    random.Random(1).shuffle(urgent)
    for line in urgent[half * len(urgent) // 2 : (half + 1) * len(urgent) // 2]:
        case = Case("urgent messages, handed off", line["text"], HANDED_OFF, True)
        yield case
        case = replace(case, row="urgent posts in a channel, handed off", addressed=False)
        yield case
        yield replace(case, row="urgent posts in a channel, taken as a request", counted=A_REQUEST)


def forum_posts(export: Path) -> dict[str, str]:
    with zipfile.ZipFile(export) as archive:
        days = (json.loads(archive.read(name)) for name in archive.namelist() if "/" in name)
        return {post["ts"]: post["text"] for day in days for post in day}


def reaction_cases(texts: dict[str, str], half: int) -> Iterator[Case]:
    for line in read_lines(Path(__file__).with_name("forum_reactions.jsonl")):
        for post, reaction in product(line["posts"] * (line["half"] == half), REACTIONS):
            is_wanted = reaction == line["reaction"]
            row = f"{reaction if is_wanted else 'other'} replies, taken as {reaction}"
            yield Case(row, texts[post], (reaction,), is_wanted, after_a_reply=True)


def thanks_cases(messages: Path, texts: dict[str, str], half: int) -> Iterator[Case]:
    """Real lines that are only thanks, and the forum's replies that say something more."""
    labelled = read_lines(Path(__file__).with_name("thanks_lines.jsonl"))[half]
    channel = read_lines(messages / "channel.jsonl")
    said = [channel[number]["text"] for number in labelled["channel_lines"]]
    for text in (*said, *(texts[post] for post in labelled["posts"])):
        yield Case("thanks, taken for thanks", text, THANKS, True, after_a_reply=True)
    for line in read_lines(Path(__file__).with_name("forum_reactions.jsonl")):
        if line["half"] == half and line["reaction"] != "solved":
            row = f"{line['reaction'] or 'other'} replies, taken for thanks"
            for post in sorted({*line["posts"]} - {*labelled["posts"]}):
                yield Case(row, texts[post], THANKS, False, after_a_reply=True)


def unseen(chosen: Iterable[Case]) -> list[Case]:
    def words(text: str) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", text.casefold()))

    known = {words(text) for text, _ in examples({})}
    return [case for case in chosen if words(case.text) not in known]


async def measure(triage: Triage, chosen: Sequence[Case], show: bool) -> None:
    rows: dict[str, list[bool]] = defaultdict(list)
    seconds: dict[str, float] = {}
    for case in chosen:
        started = time.process_time()
        need = await triage.need(
            case.text,
            addressed=case.addressed,
            before=case.before,
            use_model=False,
            after_a_reply=case.after_a_reply,
        )
        seconds.setdefault(case.text, time.process_time() - started)
        found = {need.kind, need.reaction, *THANKS * need.is_thanks}
        rows[case.row].append(not found.isdisjoint(case.counted))
        if show and rows[case.row][-1] != case.is_wanted:
            print(f"{case.row} | {need.label or need.kind} | {case.text[:200]!r}")
    for row, counts in sorted(rows.items()):
        print(f"{row}: {statistics.mean(counts):.3f} ({sum(counts)} of {len(counts)})")
    centiles = statistics.quantiles([1000 * each for each in seconds.values()], n=100)
    print(f"CPU a message: mean {1000 * statistics.mean(seconds.values()):.1f} ms,", end=" ")
    print(f"median {centiles[49]:.1f} ms, 95th centile {centiles[94]:.1f} ms")


async def run(chosen: Sequence[Case], embedder: str, show: bool, folder: Path) -> None:
    config = KnowledgeConfig(folder, folder / "data", Settings().deskhand_models_dir)
    with closing(KnowledgeBase(replace(config, embedder=embedder))) as knowledge:
        async with (
            open_memory(folder / "memory.db") as memory,
            open_agent(knowledge, AgentConfig(), memory, Phrases()) as agent,
        ):
            knowledge.embed(["Loading the embedder is not triage's cost."])
            for start in ("first", "later"):
                triage, started = Triage(knowledge, agent, Policy(), folder), time.process_time()
                await triage.prepare()
                print(f"CPU of a {start} start: {time.process_time() - started:.2f} s")
            await measure(triage, chosen, show)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=Path)
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="tuning")
    parser.add_argument("--forum", type=Path)
    parser.add_argument("--embedder", default="")
    parser.add_argument("--show", action="store_true", help="print each misjudged message")
    given = parser.parse_args()
    half = int(given.half == "held-out")
    chosen = unseen(cases(given.messages, given.sets, half))
    if given.forum:
        texts = forum_posts(given.forum)
        chosen += [*reaction_cases(texts, half), *thanks_cases(given.messages, texts, half)]
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(chosen, given.embedder, given.show, Path(folder)))


if __name__ == "__main__":
    main()
