"""PDF files. Headings, paragraphs and tables are worked out from how the lines are set."""

import re
from collections import Counter
from itertools import chain, groupby

from knowledge.errors import Unreadable
from knowledge.readers import prose, tables
from knowledge.readers.appearance.pdf_lines import (
    BULLET,
    LINE_END_HYPHEN,
    Line,
    is_item,
    mended,
    read_lines,
)
from knowledge.readers.appearance.pdf_tables import Table, continued, table_at
from knowledge.readers.document import Anchor, Block, Document, Heading, outline
from knowledge.readers.includes import Includes

_MADE_UP_TITLE = re.compile(r"^\(|^untitled|^microsoft |\.\w{2,4}$|^\S*$", re.IGNORECASE)
_LONGEST_HEADING = 100
_MOST_RANGES = 20


def read(content: bytes, includes: Includes) -> Document:
    title, pages, scanned = read_lines(content)
    pages = _without_running_lines(pages)
    sizes: Counter[float] = Counter()
    for line in chain(*pages):
        sizes[line.size] += len(line.text)
    if not sizes:
        raise Unreadable("scanned, or empty: it has no text layer; run it through OCR")
    body_size = sizes.most_common(1)[0][0]
    larger = sorted((size for size in sizes if size > body_size * 1.14), reverse=True)
    levels = {size: level for level, size in enumerate(larger, 1)}
    blocks: list[Block] = []
    unfinished = None
    for number, page in enumerate(pages, 1):
        anchor = f"page={number}"
        found, unfinished = _blocks(page, levels, anchor, unfinished)
        blocks += [Anchor(anchor), *found]
    if isinstance(blocks[1], Heading):
        blocks[1] = Heading(1, blocks[1].text)
    if not any(isinstance(block, str) for block in blocks):
        blocks += [block.text for block in blocks if isinstance(block, Heading)]
    title = prose.one_line(prose.visible(title))
    title = "" if _MADE_UP_TITLE.search(title) else title
    return outline(blocks, spare_title=title, omitted=_note_on(scanned) if scanned else "")


def _note_on(scanned: list[int]) -> str:
    runs = ([*run] for _, run in groupby(enumerate(scanned), lambda it: it[1] - it[0]))
    ranges = [f"{run[0][1]}-{run[-1][1]}" if run[1:] else str(run[0][1]) for run in runs]
    listed = ", ".join(ranges[:_MOST_RANGES]) + " and others" * (len(ranges) > _MOST_RANGES)
    pages = f"pages {listed} are" if scanned[1:] else f"page {listed} is"
    return f"read in part: {pages} scanned or pictured, not text; run the file through OCR"


def _without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """Page numbers go; of a header or footer that repeats, the first stays."""
    seen: set[str] = set()
    kept: list[list[Line]] = []
    for number, page in enumerate(pages, 1):
        kept.append([])
        for line in page:
            is_page_number = line is page[-1] and line.text == str(number)
            if (line.in_margin or is_page_number) and len(line.spans) < 3:
                shape = re.sub(rf"\b{number}\b", "#", line.text)
                if shape in seen or re.fullmatch(r"(?i)(?:page )?#(?: (?:of|/) \d+)?", shape):
                    continue
                seen.add(shape)
            kept[-1].append(line)
    return kept


def _blocks(
    lines: list[Line], levels: dict[float, int], anchor: str, above: Table | None
) -> tuple[list[Block], Table | None]:
    """Takes the table that ended the page before, and gives the one that ends this page."""
    blocks: list[Block] = []
    start = after_table = 0
    last = None
    while start < len(lines):
        if table := (above and continued(above, lines, start)) or table_at(lines, start):
            blocks += tables.grid(table.rows)
            start, after_table, last, above = table.end, len(blocks), table, None
            continue
        end = start + 1
        while (
            end < len(lines) and _runs_on(lines[end - 1], lines[end]) and not table_at(lines, end)
        ):
            end += 1
        first, text = lines[start], _joined(lines[start:end])
        start = end
        if not first.in_margin or first.size in levels:
            last = above = None  # A page's header or footer doesn't end a table.
        if (first.size in levels or first.bold) and _could_be_heading(text):
            level = levels.get(first.size, len(levels) + 2)
            blocks.append(Heading(level, prose.one_line(text), anchor))
        elif text:
            text = BULLET.sub("- ", text, 1) if BULLET.match(text) else text
            text = prose.paragraph(prose.literal(text))
            before = blocks[-1] if len(blocks) > after_table else ""
            if isinstance(before, str) and is_item(text) and is_item(before):
                blocks[-1] = f"{before}\n{text}"
            else:
                blocks.append(text)
    return blocks, last


def _could_be_heading(text: str) -> bool:
    return (
        len(text) <= _LONGEST_HEADING
        and sum(map(str.isalpha, text)) > 1
        and not text.endswith((".", ",", ";", "。"))
        and not BULLET.match(text)
    )


def _runs_on(above: Line, line: Line) -> bool:
    if above.text.endswith(LINE_END_HYPHEN):
        return True
    alike = above.size == line.size and above.bold == line.bold
    return alike and above.baseline - line.baseline < line.size * 1.7 and not is_item(line.text)


def _joined(lines: list[Line]) -> str:
    widest = max(line.spans[-1].right - line.spans[0].left for line in lines)
    text = ""
    for line in lines:
        is_full = line.spans[-1].right - line.spans[0].left > widest * 0.85 > line.size * 20
        text += line.text + (" " if is_full and line.text[-1].isascii() else "\n")
    return prose.unwrap(mended(text))
