"""A site's template: the text that nearly all its pages repeat around their own."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from lxml import etree

from knowledge.errors import Unreadable
from knowledge.readers import prose
from knowledge.readers.article.layout import LEFT_OUT, Layout, holders, words_in
from knowledge.readers.tree import HEADINGS, Element, as_html, drop, parse

Template = Mapping[str, str]
"""For the hash of each repeated line, the path of the one page that keeps it."""

SAMPLED_PAGES = 20
_MAX_BYTES = 300_000
"""A larger page is left as it is, since this work is not under the readers' limits."""
_FEWEST_PAGES = 4
_SHARE = 0.8
_MAX_LINES = 500
_BOXES = frozenset(("div", "section", "aside", "header", "footer", "form", "center"))


def template_of(sample: Mapping[str, bytes], before: Template) -> Template:
    """Finds the repeated lines. One stays while any page has it, so a new page changes no other."""
    paths: dict[str, list[str]] = defaultdict(list)
    titles: dict[str, set[str]] = defaultdict(set)
    every_title: set[str] = set()
    for path in sorted(sample, key=lambda path: (len(path), path)):
        page = _layout(sample[path])
        # The versions of one page are alike all through, so they count as one.
        every_title.add(title := path if page.title is None else words_in(page.title))
        for line in set(map(_hashed, page.lines.values())):
            paths[line].append(path)
            titles[line].add(title)
    enough = max(_FEWEST_PAGES, _SHARE * len(every_title))
    lines = sorted(line for line in paths if line in before or len(titles[line]) >= enough)
    return {
        line: before[line] if before.get(line) in paths[line] else paths[line][0]
        for line in lines[:_MAX_LINES]
    }


def without_template(content: bytes, path: str, template: Template) -> bytes:
    """Drops the boxes of repeated text that stand before or after all of the page's own.

    One page keeps each, since it may hold the opening hours. None keeps one that asks for a click.
    """
    page = _layout(content)
    keepers = {block: template.get(_hashed(line)) for block, line in page.lines.items()}
    own = [block for block, keeper in keepers.items() if keeper is None or block is page.title]
    if not own:
        return content
    places = [page.place[block] for block in own]
    first, last, around_own = min(places), max(places), holders(own)
    kept = holders(block for block, keeper in keepers.items() if keeper == path)
    asking = holders(page.root.xpath(f"//*[@{LEFT_OUT}='button']"))
    flow = {*own, *(block.getparent() for block in own if block.tag not in _BOXES)}
    boxes = [
        box
        for holder in around_own
        for box in holder
        if box.tag in _BOXES and box not in around_own and page.size[box]
        if not first < page.place[box] < last and not box.xpath("ancestor::article | .//pre")
        if box in asking or not (box in kept or holder in flow or _opens_with_heading(box))
    ]
    for box in boxes:
        drop(box)
    return as_html(page.root).encode("utf-8-sig") if boxes else content


def _layout(content: bytes) -> Layout:
    with suppress(Unreadable):  # The reader says why.
        if len(content) <= _MAX_BYTES:
            return Layout(parse(prose.decode(content)))
    return Layout(etree.Element("html"))


def _opens_with_heading(box: Element) -> bool:
    """Such as the "Warranty" that every product's page has."""
    return len(box) > 0 and HEADINGS.get(str(box[0].tag)) == 2


def _hashed(line: str) -> str:
    return hashlib.sha256(line.encode()).hexdigest()[:12]
