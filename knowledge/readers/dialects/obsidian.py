"""Wiki links and embedded notes, as Obsidian, Foam and GitHub's wikis write them."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from knowledge.readers import prose
from knowledge.readers.includes import ANYWHERE, Includes

# Neither a shell's `[[ -f x ]]`, nor a nested list, nor a link whose label is in brackets.
_LINK = re.compile(r"""(!?)(?<![\w\]])\[\[(?![\s'":])([^\[\]\n]{1,300})\]\](?!\()""")
_BLOCK_ID = re.compile(r"(?:^| )\^(?=\d*[A-Za-z]|\d{6})[A-Za-z\d-]{3,40}$", re.MULTILINE)
_HIGHLIGHT = re.compile(r"(?<![\w=])==(?=\w)([^=\n]{1,300})(?<=\S)==(?![\w=])")
_ATTACHMENT = re.compile(r"\.(?!md$)[A-Za-z][A-Za-z\d]{1,9}$")


def resolve_wiki_links(text: str, includes: Includes, as_markdown: Callable[[str], str]) -> str:
    """Replaces wiki links with text, and embeds notes by way of `as_markdown`."""

    def resolve(found: re.Match[str]) -> str:
        target, _, label = found[2].replace("\\|", "|").partition("|")
        note, _, part = target.strip().partition("#")
        if not any(map(str.isalpha, target)):
            return found[0]
        if prose.is_address(label):  # GitHub puts the label first.
            return prose.link(target, label)
        if not found[1]:
            names = (PurePosixPath(note).name.removesuffix(".md"), *part.split("#"))
            return label or " > ".join(name for name in names if name and name[0] != "^")
        if _ATTACHMENT.search(note) or not note:
            return ""
        file = note.removesuffix(".md") + ".md"
        for place in (file, ANYWHERE + file):
            with includes.opened(place, from_top=True) as whole:
                if whole:
                    return as_markdown(_part_of(whole, part.split("#")[-1]))
        return ""

    return _HIGHLIGHT.sub(r"\1", _BLOCK_ID.sub("", _LINK.sub(resolve, text)))


def _part_of(note: str, part: str) -> str:
    """Only the block or the section that is named: the rest may not be for customers."""
    if not part:
        return note
    note = re.sub(r"(?s)%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", "", note)
    if part.startswith("^"):
        before, found, _ = f"{note}\n".partition(f"{part}\n")
        block = before.rstrip().rpartition("\n\n")[2] if found else ""
        last = block.rpartition("\n")[2].lstrip()
        return last if re.match(r"(?:[-*+]|\d+\.) ", last) else block
    if not (start := re.search(rf"(?mi)^(#{{1,6}}) +{re.escape(part)} *$", note)):
        return ""
    return re.split(rf"(?m)^#{{1,{len(start[1])}}} ", note[start.end() :], maxsplit=1)[0]
