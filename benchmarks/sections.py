"""How well a search finds the right section of long pages, and what a model is then sent.

Usage: python benchmarks/sections.py DATA [--keep FOLDER] [--half tuned]

DATA holds forum/ and folders/. The figures are of the half of the questions that was set aside.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from labels import is_in, is_set_aside, section_questions
from retrieval import Rows, read_lines

from knowledge.config import KnowledgeConfig
from knowledge.knowledge_base import KnowledgeBase
from knowledge.results import Findings, Passage
from knowledge.scope import Scope

HERE = Path(__file__).parent
Results = Iterator[tuple[str, str, float]]


def sections(base: KnowledgeBase, kind: str, cases: Rows) -> Results:
    for case in cases:
        found = base.search(case["question"]).passages
        hits = [p.path in case["sources"] and is_in(case["section"], p.heading) for p in found]
        yield kind, "first", any(hits[:1])
        yield kind, "in five", any(hits)


def pages(row: str, case: dict[str, Any], found: Findings) -> Results:
    yield row, "first", found.pages[0] in case["sources"]
    yield row, "in five", bool({*found.pages[:5]} & {*case["sources"]})


def quotations(base: KnowledgeBase, row: str, case: dict[str, Any], found: Findings) -> Results:
    quotation = found.confident and base.quote(case["question"], found)
    yield row, "quoted", bool(quotation)
    if quotation:
        yield row, "from the right page", quotation.passage.path in case["sources"]


def sent(row: str, case: dict[str, Any], passages: Sequence[Passage]) -> Results:
    """An anchor that names no heading of today's docs counts as a miss."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    names = {
        letters(name)
        for passage in passages
        if passage.path in case["sources"]
        for name in (passage.title, *passage.heading.split(" > "))
    }
    if case["anchors"]:
        yield row, "section sent", any(letters(anchor) in names for anchor in case["anchors"])


def forum(base: KnowledgeBase, cases: Rows) -> Results:
    for case in cases:
        found = base.search(case["question"])
        yield from pages("forum", case, found)
        yield from quotations(base, "forum", case, found)
        yield from sent("forum", case, base.widen(found, Scope(), 2500))


def forum_with_a_model(base: KnowledgeBase, cases: Rows) -> Results:
    """With the searches that a model wrote for each post."""
    from agent.nodes.retrieve import is_worth_rewording
    from agent.nodes.reword import PASSAGES_A_SEARCH
    from knowledge.search.merging import merged

    written = {row["id"]: row["searches"] for row in read_lines(HERE / "forum_searches.jsonl")}
    row = "forum, with a model"
    for case in cases:
        found = base.search(case["question"])
        if is_reworded := is_worth_rewording(case["question"], found):
            queries = (case["question"], *written[case["id"]])
            found = merged([base.search(query, limit=PASSAGES_A_SEARCH) for query in queries])
        yield row, "reworded", is_reworded
        yield from pages(row, case, found)
        yield from sent(row, case, base.widen(found, Scope(), 4000 if is_reworded else 2500))


def chatty(base: KnowledgeBase, cases: Rows) -> Results:
    for case in cases:
        for row, text in (("chatty post", case["question"]), ("its gist", case["gist"])):
            found = base.search(text)
            yield from pages(row, case, found)
            yield from quotations(base, row, case | {"question": text}, found)


def measure(config: KnowledgeConfig, half: Callable[[Rows], Rows], has_model: bool) -> Results:
    docs = Path(str(config.docs))
    name = docs.parent.name if docs.name == "docs" else docs.name.replace("help-centre", "example")
    with closing(KnowledgeBase(config)) as base:
        base.sync()
        posts = [case for case in read_lines(HERE / "chatty_posts.jsonl") if case["set"] == name]
        yield from chatty(base, half(posts))
        if name == "forum" or docs.parent.name == "folders":
            for kind, cases in section_questions(config).items():
                row = f"{kind}, {name}" if kind == "own heading" else kind
                yield from sections(base, row, half(cases))
        if name == "forum":
            posts = half([c for c in read_lines(docs.with_name("questions.jsonl")) if c["sources"]])
            yield from forum(base, posts)
            yield from forum_with_a_model(base, posts) if has_model else ()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="keeps the indexes for reuse")
    parser.add_argument("--models", type=Path, default=Path.home() / ".cache" / "deskhand")
    parser.add_argument("--half", choices=("tuned", "aside"), default="aside")
    parser.add_argument("--no-model", action="store_true", help="leaves out a model's searches")
    options = parser.parse_args()
    data = options.data.resolve()

    def half(cases: Rows) -> Rows:
        return [case for case in cases if is_set_aside(case) == (options.half == "aside")]

    folders = [data / name / "docs" for name in ("forum", "aws-docs", "wixqa")]
    folders += [*sorted(data.glob("folders/*/")), HERE.parent / "examples" / "help-centre"]
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        for docs in folders:
            config = KnowledgeConfig(docs, options.keep or Path(scratch), options.models)
            for row, column, value in measure(config, half, not options.no_model):
                rows[row][column].append(value)
    for row, columns in sorted(rows.items()):
        figures = (f"{name} {fmean(some):.3f} of {len(some)}" for name, some in columns.items())
        print(f"{row}: {'; '.join(figures)}")


if __name__ == "__main__":
    main()
