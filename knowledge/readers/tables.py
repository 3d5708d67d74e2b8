"""Tables as lists in which each row names its columns, so it can be found and quoted alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise, zip_longest

from knowledge.readers.document import Block
from knowledge.readers.limits import MAX_COLUMNS, MAX_ROWS, MAX_TEXT_BYTES, check_count, check_size
from knowledge.readers.prose import one_line, paragraph

Row = list[str]

_VALUE = re.compile(r"[-+(]?[$€£¥]?\s?\d[\d.,:/' -]*\s?[%$€£¥)]?|[^\s@]+@\S+|https?://\S+")
_YEAR = re.compile(r"(19|20)\d\d")
_LONGEST_NAME = 80


def named_rows(names: Sequence[str], rows: Iterable[Row]) -> list[str]:
    """Renders a table as one block with a list item for each row; none if it is empty."""
    names = [one_line(name).replace("**", "").rstrip(":： ") for name in names]
    lines = []
    size = 0
    for row in rows:
        cells = [
            f"{name}: {cell}" if name else cell
            for name, cell in zip_longest(names, map(one_line, row), fillvalue="")
            if cell
        ]
        if len(cells) == 2 and not any(names) and re.fullmatch(r"\*\*[^*:：]+\*\*", cells[0]):
            cells[0] += ":"
        if cells:
            lines.append("- " + _joined(cells))
            size += len(lines[-1])
            check_size(size, MAX_TEXT_BYTES, "its text")
    text = "\n".join(lines) or paragraph("; ".join(filter(None, names)))
    return [text] if text else []


def _joined(cells: list[str]) -> str:
    """A cell that ends in a colon is the label of the next."""
    ends = [" " if cell.rstrip("*").endswith((":", "：")) else "; " for cell in cells[:-1]]
    return "".join(cell + end for cell, end in zip_longest(cells, ends, fillvalue=""))


def grid(
    rows: Iterable[Sequence[str]], render: Callable[[Row, list[Row]], Sequence[Block]] = named_rows
) -> list[Block]:
    """Renders cells with no marked header, which may hold a title, notes and several tables."""
    blocks: list[Block] = []
    for band in _side_by_side(list(_trimmed(rows))):
        for table in _tables(band):
            start = _first_full_row(table)
            notes = (" ".join(dict.fromkeys(filter(None, row))) for row in table[:start])
            blocks += map(paragraph, map(one_line, notes))
            if body := table[start:]:
                header = _header(body)
                rest = [row for row in body[len(header) :] if row not in header]
                blocks += render(column_names(header), rest)
    return blocks


def column_names(header: list[Row]) -> Row:
    """Joins a header's rows: "Price" merged above "Monthly" gives "Price Monthly"."""
    columns = zip_longest(*header, fillvalue="")
    return [" ".join(filter(None, dict.fromkeys(column))) for column in columns]


def _header(body: list[Row]) -> list[Row]:
    if not _could_be_header(body[0]):
        return []
    is_merged = any(left and left == right for left, right in pairwise(body[0]))
    if len(body) < 3 or not _could_be_header(body[1]):
        return body[:1]
    # Units, or the halves of a merged name, stand over numbers and leave the first cell empty.
    named = {column for column, cell in enumerate(body[1]) if cell}
    is_units = not body[1][0] and named <= set(_values(body[2]))
    return body[: 2 if is_merged or is_units else 1]


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """An empty column parts two tables, unless both sides start on the same row."""
    tops: dict[int, int] = {}  # The first row in which each column is filled.
    for number, row in enumerate(rows):
        for column in (column for column, cell in enumerate(row) if cell):
            tops.setdefault(column, number)
    starts = [0]
    for left, right in pairwise(sorted(tops)):
        is_apart = right > left + 1 and left - 1 in tops and right + 1 in tops
        if is_apart and all(tops[column] != tops[right] for column in tops if column <= left):
            starts.append(right)
    bands = pairwise([*starts, MAX_COLUMNS])
    return [list(_trimmed(row[start:end] for row in rows)) for start, end in bands]


def _trimmed(rows: Iterable[Sequence[str]]) -> Iterator[Row]:
    count = 0
    for cells in rows:
        row = [cell.strip() for cell in cells]
        while row and not row[-1]:
            row.pop()
        count += bool(row)
        check_count(count, MAX_ROWS, "rows")
        check_count(len(row), MAX_COLUMNS, "columns")
        yield row


def _tables(rows: Iterable[Row]) -> list[list[Row]]:
    runs = (list(run) for is_filled, run in groupby(rows, bool) if is_filled)
    tables: list[list[Row]] = []
    for run in runs:
        if tables and not _starts_table(run, tables[-1]):
            tables[-1] += run
        else:
            tables.append(run)
    return tables


def _starts_table(run: list[Row], above: list[Row]) -> bool:
    """An empty row may part two tables, or only two groups of rows."""
    start = _first_full_row(run)
    above = above[:20]
    names, *body = above[_first_full_row(above) :] or [[]]
    if not body or len(run) - start < 2 or run[start] == names:
        return False
    first, second = run[start : start + 2]
    if not _could_be_header(first):
        return False
    if any(cell and not name for name, cell in zip_longest(names, first)):
        return True
    words_over_values = _values(second) and not _values(first)
    return bool(words_over_values and (start or _values(second) != _values(body[0])))


def _values(row: Row) -> list[int]:
    return [column for column, cell in enumerate(row) if _VALUE.fullmatch(cell)]


def _first_full_row(table: list[Row]) -> int:
    """Rows above it are a title or notes."""
    widths = [len(set(row) - {""}) for row in table[:20]]
    widest = max(widths)
    if widest < 2:
        return len(table)
    return next(index for index, width in enumerate(widths) if width >= max(2, widest * 0.51))


def _could_be_header(row: Row) -> bool:
    if len(row) == 2 and row[0].rstrip("*").endswith((":", "：")) and row[1][-1] not in ":：":
        return False
    named = [cell for cell in row if cell]
    values = [cell for cell in named if _VALUE.fullmatch(cell) and not _YEAR.fullmatch(cell)]
    return not values and all(len(cell) <= _LONGEST_NAME for cell in named)
