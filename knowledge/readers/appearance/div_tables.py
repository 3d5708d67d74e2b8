"""Makes a table of what is laid out as one, by ARIA roles or by rows and columns of divs."""

import re
from collections.abc import Iterator
from itertools import takewhile

from lxml import etree

from knowledge.readers.tree import DRAWN, Element, has_text, looks, plain_text, short_text

_WITH_ROLES = ".//*[@role='table' or @role='grid' or @role='treegrid'][not(self::table)]"
_CELL_ROLES = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
_WITHOUT_ROLES = ".//*[self::div or self::section or self::ul][*[2]][not(ancestor::pre)]"
_TABLE = re.compile(r"(?:(?<![a-z])table|Table)(?![a-z]|-of)")
_ROW = re.compile(r"(?:(?<![a-z])(?:row|tr|flex|grid)|Row)(?![a-z])")
_HEAD = re.compile(r"head|\bth\b|bold|font-weight", re.IGNORECASE)
_COUNTED_COLUMNS = re.compile(r"grid-cols-(\d{1,2})|columns\s*:\s*repeat\((\d{1,2}),")
_LISTED_COLUMNS = re.compile(r"grid-cols-\[([^\s\]]+)|grid-template-columns\s*:([^;]+)")
_NO_CELL = "descendant::*[self::h1 or self::h2 or self::h3 or self::pre or self::table][1]"

Rows = list[list[Element]]


def make_tables(root: Element) -> None:
    for holder in reversed(root.xpath(_WITH_ROLES)):
        rows = [list(_cells(row)) for row in _rows(holder)]
        if len(rows) > 1 and any(len(row) > 1 for row in rows):
            _build(holder, rows, has_header=False)
    for holder in root.xpath(_WITHOUT_ROLES):
        is_table = bool(_TABLE.search(looks(holder)))
        rows = _in_columns(holder) or _in_rows(holder, is_table)
        if len(rows) > (1 if is_table else 2) and _has_header(rows) and not holder.xpath(_NO_CELL):
            _build(holder, rows, has_header=True)
    for button in root.xpath(".//th//button"):
        button.tag = "span"  # It sorts the column, and holds its name.


def _rows(holder: Element) -> Iterator[Element]:
    for child in holder:
        is_bare = any(cell.get("role") in _CELL_ROLES for cell in child)
        if child.get("role") == "row" or (is_bare and not child.xpath(".//*[@role='row']")):
            yield child
        elif child.tag != "table":
            yield from _rows(child)


def _cells(row: Element) -> Iterator[Element]:
    is_bare = not row.xpath("*/@role")
    for child in row:
        if child.get("role") in _CELL_ROLES:
            yield child
        elif any(inner.get("role") in _CELL_ROLES for inner in child.iterdescendants()):
            yield from _cells(child)
        elif has_text(child) or DRAWN in child.attrib or (child.tag == "div" and is_bare):
            yield child


def _in_columns(grid: Element) -> Rows:
    """The children of a CSS grid, row by row. With several parts each, they are cards."""
    said = f"{grid.get('class', '')} {grid.get('style', '')}"
    widths = [int(one or other) for one, other in _COUNTED_COLUMNS.findall(said)] or [
        len(re.sub(r"\([^()]*\)", "", one or other).replace("_", " ").split())
        for one, other in _LISTED_COLUMNS.findall(said)
    ]
    if not widths and re.search("grid|table", said):  # Its style sheet knows; its header shows.
        heads = takewhile(lambda cell: _HEAD.search(cell.get("class", "")), grid)
        widths = [len(list(heads))]
    width = max(widths, default=0)
    if width < 2 or len(grid) % width or any(len(cell) > 1 for cell in grid):
        return []
    cells = list(grid)
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def _in_rows(holder: Element, is_table: bool) -> Rows:
    """Its children's children, if each child is a row and all are of one length."""
    rows: Rows = []
    for child in holder:
        is_group = is_table and re.search("(?i)head|body", looks(child))
        for row in child if is_group and all(len(inner) > 1 for inner in child) else [child]:
            is_row = is_table or _ROW.search(looks(row))
            is_even = len(row) == len(rows[0]) if rows else len(row) > 1
            if is_row and is_even and not row.xpath("text()[normalize-space()]"):
                rows.append(list(row))
            elif is_row and rows and len(row) < 2 and short_text(row, 40):
                rows.append([row])  # It names a group of rows.
            elif rows and has_text(row):
                return []
    return rows


def _has_header(rows: Rows) -> bool:
    """Whether the first row names the columns. The first of several plans does not."""
    names = [short_text(cell, 40) for cell in rows[0]]
    body = [row for row in rows[1:] if len(row) > 1]
    if not all(names[1:]) or (has_text(rows[0][0]) and not names[0]):
        return False
    if re.search(r"[$€£¥✓✗]", "".join(names)):
        return False
    if _looks_like_head(rows[0]) and not any(map(_looks_like_head, body)):
        return bool(body)
    if len(names) < 3 or re.search(r"(?i)\d|\b(?:free|unlimited|none)\b", " ".join(names)):
        return False
    columns = list(zip(*body, strict=True))[1:]
    return any(all(re.search(r"[\d✓✗]", plain_text(it)) for it in cells) for cells in columns)


def _looks_like_head(row: list[Element]) -> bool:
    last = row[-1]
    places = last.xpath(". | .. | parent::*/parent::*[not(*[2])]")
    is_bold = last.xpath("self::b | self::strong | b | strong")
    return bool(is_bold) or any(_HEAD.search(looks(place)) for place in places)


def _build(holder: Element, rows: Rows, *, has_header: bool) -> None:
    """What is in no cell, such as a caption, stays above the table."""
    table = etree.Element("table")
    for index, cells in enumerate(rows):
        row = etree.SubElement(table, "tr")
        for cell in cells:
            tag = _CELL_ROLES.get(cell.attrib.pop("role", ""), "td")
            place = etree.SubElement(row, "th" if has_header and not index else tag)
            for span in ("colspan", "rowspan"):
                place.set(span, cell.get(f"aria-{span}", "1"))
            cell.tag = "div" if cell.tag in ("li", "td", "th") else cell.tag
            place.append(cell)
    holder.tag = "div"
    holder.attrib.pop("role", None)
    holder.append(table)
