"""How well bugs and requests are told from questions, on a forum's real posts.

    python -m benchmarks.reports FORUM --data FOLDER [--completions FOLDER] [--tuned-on]

FORUM is the folder with the docs, random.jsonl and slack-export.zip. forum_reports.jsonl has the
posts' labels, by a model. Each post goes through a running desk, with no model or with completions
as in conversations.py. The baseline takes every post for a question.
"""

import argparse
import json
import tempfile
import zipfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.conversations import play
from tests.fakes.openai import FakeOpenAI
from tests.fakes.slack import FakeSlack
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import Office, staff_section

KINDS = ("bug", "request", "question")
_REPORTED = """SELECT kind FROM problems, reports WHERE problem = problems.id
AND turn_id = (SELECT id FROM turns ORDER BY sent_at DESC LIMIT 1)"""


def labelled_posts(forum: Path, *, set_aside: bool) -> list[dict[str, Any]]:
    def lines(file: Path) -> list[dict[str, Any]]:
        return list(map(json.loads, filter(None, file.read_text("utf-8").split("\n"))))

    texts = {post["id"]: post["question"] for post in lines(forum / "random.jsonl")}
    with zipfile.ZipFile(forum / "slack-export.zip") as export:
        days = (json.loads(export.read(name)) for name in export.namelist() if "/2" in name)
        texts |= {message["ts"]: message.get("text") for day in days for message in day}
    return [
        {**row, "question": texts[row["id"]], "label": row["label"].replace("other", "question")}
        for row in lines(Path(__file__).with_name("forum_reports.jsonl"))
        if row["set_aside"] == set_aside
    ]


def report(posts: list[dict[str, Any]]) -> None:
    pairs = Counter((post["label"], post["taken_for"]) for post in posts)
    right, baseline = sum(pairs[k, k] for k in KINDS), sum(pairs["question", k] for k in KINDS)
    print(f"Right: {right} of {len(posts)}. Baseline: {baseline}.")
    for label in KINDS:
        print(f"  {label:9} taken for " + ", ".join(f"{k} {pairs[label, k]}" for k in KINDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("forum", type=Path)
    parser.add_argument("--data", type=Path, required=True, help="keeps the index between runs")
    parser.add_argument("--completions", type=Path, metavar="FOLDER")
    parser.add_argument("--tuned-on", action="store_true", help="in place of those set aside")
    parser.add_argument("--out", type=Path, metavar="ROWS")
    options = parser.parse_args()
    posts, done = labelled_posts(options.forum, set_aside=not options.tuned_on), []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        chat, model = stack.enter_context(FakeSlack()), stack.enter_context(FakeOpenAI())
        folder, staff = options.completions or scratch, chat.add_channel()
        for old in (*folder.glob("*.prompt"), *options.data.glob("*.sqlite*")):
            old.unlink()
        bot = Deskhand(
            scratch,
            *([chat, model] if options.completions else [chat]),
            config=staff_section(staff, [chat]),
            DESKHAND_DOCS=(options.forum / "docs").resolve(),
            DESKHAND_COMPANY="3D Slicer",
        )
        for needed in (folder, options.data):
            needed.mkdir(parents=True, exist_ok=True)
        bot.data.symlink_to(options.data.resolve())
        bot.run("index", seconds=1800)
        office = Office(stack.enter_context(bot), chat, staff)
        for post in posts:
            if play(post, office, model, folder):
                done.append(post | {"taken_for": (office.query(_REPORTED) or [["question"]])[0][0]})
    print(f"{len(done)} of {len(posts)} posts have all their completions.")
    report(done)
    if options.out:
        options.out.write_text("".join(json.dumps(post) + "\n" for post in done), "utf-8")


if __name__ == "__main__":
    main()
