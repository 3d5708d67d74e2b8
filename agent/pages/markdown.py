"""Reads and writes a drafted page's Markdown: its open points, its sections and its file."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from agent.citations import Citation, in_markdown
from agent.evidence import Evidence
from agent.pages.types import DraftedPage
from agent.phrases import Phrases
from knowledge.text.words import FENCED_CODE

OPEN_MARK = re.compile(r"(\[OPEN\b(?:[^\[\]\n]|\[[^\[\]\n]*\])*+\]?)")
_BARE_MARK = re.compile(r"^([ >*_-]*?)[*_]*OPEN[*_]*:[*_]* *(.*)", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*\[\]<>#|]|(?<!\w)_|_(?!\w)")
_QUOTED_CHARACTERS = 600


def open_mark(why: str) -> str:
    return f"[OPEN: {' '.join(why.replace('[', '(').replace(']', ')').split())}]"


def open_points(text: str) -> list[str]:
    return OPEN_MARK.findall(text)


def with_one_kind_of_mark(text: str) -> str:
    text = re.sub(r"\[open:", "[OPEN:", text, flags=re.IGNORECASE)
    return _BARE_MARK.sub(lambda found: found[1] + open_mark(found[2]), text)


def plain(text: str) -> str:
    """Puts the text on one line and escapes its Markdown."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def code_blanked(text: str) -> str:
    """Replaces code blocks with as many spaces, so that a comment in one is no heading."""
    return FENCED_CODE.sub(lambda block: " " * len(block[0]), text)


def sections(text: str) -> list[str]:
    """Splits the text before each heading, losing nothing."""
    starts = [heading.start() for heading in re.finditer(r"(?m)^#{1,6} ", code_blanked(text))]
    return [text[start:end] for start, end in pairwise([0, *starts, len(text)]) if start < end]


def heading_of(section: str) -> str:
    return section.partition("\n")[0].strip("# ") if section.startswith("#") else ""


def source_list(used: Sequence[tuple[str, Sequence[Evidence]]]) -> str:
    """Lists the sources. `used` has each section's heading, with what the section rests on."""
    headings: dict[Citation, list[str]] = {}
    for heading, sources in used:
        for source in sources:
            headings.setdefault(source.citation, []).append(f"“{heading or 'the opening'}”")
    lines = [
        f"- {_named(citation)}, for {', '.join(dict.fromkeys(named))}"
        for citation, named in headings.items()
    ]
    return "## Sources\n\n" + ("\n".join(lines) or "Nothing was found on this topic.")


def passage_list(passages: Sequence[Evidence]) -> str:
    quotations = [
        f"{_named(passage.citation)}:\n\n> {plain(passage.text[:_QUOTED_CHARACTERS])}"
        + " …" * (len(passage.text) > _QUOTED_CHARACTERS)
        for passage in passages
    ]
    return "## Nearest passages\n\n" + ("\n\n".join(quotations) or "The docs have none.")


def file_name(page: DraftedPage) -> str:
    slug = "-".join(re.findall(r"\w+", page.title.casefold()))[:50].strip("-")
    return f"{slug or 'page'}.md"


def file_text(page: DraftedPage) -> str:
    """Returns the page's file, marked as a draft so that it isn't indexed as it stands."""
    title = json.dumps(page.title, ensure_ascii=False)
    front_matter = f"---\ntitle: {title}\ndraft: true\n---"
    return f"{front_matter}\n\n# {plain(page.title)}\n\n{page.body}\n\n{page.notes}\n"


def _named(citation: Citation) -> str:
    if citation.kind == "learned" and not citation.path:
        return citation.title
    return "From the web: " * (citation.kind == "web") + in_markdown(citation, Phrases(), "en")
