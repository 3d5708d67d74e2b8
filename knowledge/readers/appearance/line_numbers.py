"""Takes the line numbers out of code. They are known by counting up, one to a line."""

import re
from itertools import islice, pairwise
from textwrap import dedent

from lxml import etree

from knowledge.readers.tree import Element, drop, first_class, has_text, looks, plain_text, write

_BLOCKS = (
    ".//*[self::pre or self::code or self::div[*[2]]][*][self::pre or not(ancestor::pre)]"
    "[not(self::div) or */code or @*[contains(., 'mono') or contains(., 'code')]]"
    "[not(descendant::*[self::pre or self::p or self::h2 or self::h3][1])]"
)
_GUTTER = re.compile(
    r"gutter|line-?_?n[ou]|\bln[a-z]?\b|blob-num|\bnums\b|select-none|user-select: ?none", re.I
)
# How highlighters mark a number that is part of the code.
_LITERAL = re.compile(r"\b(?:m[a-z]?|il|dv|lit|mtk\d+|number|numeric|constant)\b|color|--shiki")
_NUMBER = re.compile(r"\s*(\d{1,6})([.:|]?)\s*")
_NEW_LINE = "\ue000"


def drop_line_numbers(root: Element) -> None:
    for table in root.xpath(".//table[not(.//th)]"):
        _table_as_code(table)
    for code in root.xpath(".//*[self::pre[not(.//pre)] or self::code[parent::pre]]"):
        _drop_column_beside(code)
    for gutter in root.xpath(".//div[@class='gutter'][ancestor::pre][not(normalize-space())]"):
        drop(gutter)  # Its number was hidden, and it would leave an empty line.
    for block in reversed(root.xpath(_BLOCKS)):
        _drop_within(block)


def _table_as_code(table: Element) -> None:
    """For a table with the numbers in its first column and the code in its second."""
    rows = table.xpath("tr | tbody/tr")
    if not rows or any(len(row) != 2 or not _GUTTER.search(looks(row[0])) for row in rows):
        return
    numbers = [word for row in rows for word in _words(row[0])]
    if (numbers and not _counts_up(numbers)) or (len(rows) == 1 and rows[0][1].xpath(".//pre")):
        return
    cells = (row[1].xpath(".//div[not(.//div)]") or [row[1]] for row in rows)
    lines = [plain_text(line).strip("\n").replace("\xa0", " ") for cell in cells for line in cell]
    write(table, "\n".join(lines))
    table.tag = "pre"


def _drop_column_beside(code: Element) -> None:
    for holder in (code, *islice(code.iterancestors(), 3)):
        for column in (holder.getprevious(), holder.getnext()):
            if column is None or not _counts_up(numbers := _words(column)):
                continue
            lines = _count_lines(code)
            is_named = any(_GUTTER.search(looks(part)) for part in islice(column.iter(), 4))
            # Or it might be a step's number, or what the code prints.
            is_placed = column.getnext() is holder and column.xpath(
                "not(preceding-sibling::*[1]) and not(following-sibling::*[2])"
                " and (self::td[not(../preceding-sibling::*[1] | ../following-sibling::*[1])]"
                " or (not(self::td) and $count > 1))",
                count=len(numbers),
            )
            if is_named or (is_placed and abs(len(numbers) - lines) <= (lines > 1)):
                drop(column)
                return


def _drop_within(block: Element) -> None:
    texts = block.xpath("descendant::text()[normalize-space()][not(ancestor::button)][1]")
    if not texts or texts[0].is_tail or not _NUMBER.fullmatch(texts[0]):
        return
    first = texts[0].getparent()
    kind = first_class(first) or first.get("style", "")
    marks = [
        part
        for part in block.iterdescendants(first.tag)
        if (first_class(part) or part.get("style", "")) == kind
        if not len(part) and _NUMBER.fullmatch(part.text or "")
    ]
    if not _counts_up([(mark.text or "").strip().rstrip(".:|") for mark in marks]):
        return
    if not _GUTTER.search(looks(first)) and not _is_apart(first, len(marks)):
        return
    if block.tag == "div" and not _is_code(block, first):
        return
    if block.tag == "pre" and len(marks) < len(re.findall(r"\S.*", plain_text(block))) / 2:
        return
    for mark in marks:
        write(mark, _NEW_LINE)
    etree.strip_elements(block, "button", with_tail=False)
    lines = [line.strip("\n").rstrip() for line in plain_text(block).split(_NEW_LINE)[1:]]
    language = " ".join(block.xpath("code/@class | @class"))
    write(block, dedent("\n".join(lines)))
    block.tag = "pre"
    block.set("class", " ".join(re.findall(r"\blang(?:uage)?-\S+", language)))


def _is_code(block: Element, number: Element) -> bool:
    """Or it may be a list of steps."""
    is_named = _GUTTER.search(looks(number)) and "code" in looks(block)
    words = block.xpath(".//text()[normalize-space()][not(ancestor::code | ancestor::button)]")
    return bool(is_named) or "mono" in looks(block) or all(map(_NUMBER.fullmatch, words))


def _is_apart(number: Element, count: int) -> bool:
    """Whether a number that is not named as a line's is still no part of the code."""
    if not (number.text or "").strip().isdecimal():
        return False
    is_glued = bool(re.match(r"[^\W\d]{3}|[$#<{]", number.xpath("string(following::text()[1])")))
    is_literal = bool(_LITERAL.search(looks(number)))
    return (is_glued or not is_literal) if count > 1 else (is_glued and not is_literal)


def _words(column: Element) -> list[str]:
    """Its numbers. It stops at any other word, since it may be a large part of the page."""
    words: list[str] = []
    for text in column.itertext():
        if not all(word.isdecimal() and len(word) < 7 for word in text.split()):
            return ["?"]
        words += text.split()
    return words


def _counts_up(words: list[str]) -> bool:
    steps = (int(after) - int(before) for before, after in pairwise(words))
    return "".join(words).isdecimal() and all(step == 1 for step in steps)


def _count_lines(code: Element) -> int:
    rows = sum(map(has_text, code.iter("div")))
    return max(rows, plain_text(code).strip("\n").count("\n") + 1)
