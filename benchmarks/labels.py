"""Questions that name the section that answers them, most of them drawn from the docs alone."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from retrieval import Rows, read_lines

from knowledge.config import KnowledgeConfig
from knowledge.errors import Unpublished, Unreadable
from knowledge.locations import docs_sources
from knowledge.pages import Page

REWORDED = Path(__file__).with_name("reworded_headings.jsonl")
_LINK = re.compile(r"(?<!!)\[([^\]\n]+)\]\([^\s):]*#([^\s)]+)\)")


def is_set_aside(case: dict[str, Any]) -> bool:
    """Half of the questions, which nothing is fitted on or chosen by."""
    return bool(zlib.crc32(case.get("id", case["question"]).encode()) % 2)


def section_questions(config: KnowledgeConfig) -> dict[str, Rows]:
    """Each heading that only one section has, that heading in other words, and links' texts."""
    named: dict[str, set[tuple[str, str, str]]] = defaultdict(set)
    anchored: dict[str, set[str]] = defaultdict(set)
    docs = Path(str(config.docs))
    pages = list(_pages(config))
    included = {path for page in pages for path in page.includes}
    for page in (page for page in pages if page.path not in included):
        named[page.title.casefold()].add((page.path, "", ""))
        for section in (section for section in page.sections if section.headings):
            heading = section.headings[-1]
            named[heading.casefold()].add((page.path, " > ".join(section.headings), heading))
            anchored[section.anchor].add(heading.casefold())
    only = {name: min(places) for name, places in named.items() if len(places) == 1}

    def asking(pairs: Iterable[tuple[str, str]]) -> Rows:
        found = ((question, only.get(heading.casefold())) for question, heading in sorted({*pairs}))
        return [
            {"question": question, "sources": [place[0]], "section": place[1]}
            for question, place in found
            if place and place[1]
        ]

    links = (
        (re.sub(r"[`*]", "", text), min(anchored[anchor]))
        for file in docs.rglob("*.md*")
        for text, anchor in _LINK.findall(file.read_text(encoding="utf-8"))
        if len(anchored[anchor]) == 1
    )
    return {
        "own heading": asking((heading, heading) for *_, heading in only.values()),
        "reworded": asking(
            (row["question"], row["heading"])
            for row in read_lines(REWORDED)
            if any((folder / row["path"]).is_relative_to(docs) for folder in docs.parents)
        ),
        "link text": asking(pair for pair in links if pair[0].casefold() != pair[1]),
    }


def _pages(config: KnowledgeConfig) -> Iterator[Page]:
    source = docs_sources(config)[0]
    for path in source.scan().stamps:
        with suppress(Unpublished, Unreadable):
            yield source.read(path)


def is_in(section: str, heading: str) -> bool:
    """Whether a passage under these headings lies in that section, or in one of its own."""
    return f"{heading} > ".startswith(f"{section} > ")
