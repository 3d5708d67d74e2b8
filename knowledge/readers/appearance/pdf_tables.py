"""A PDF's tables, worked out from where its words stand."""

from dataclasses import dataclass, field, replace

from knowledge.readers.appearance.pdf_lines import Line, Span, is_item, mended
from knowledge.readers.tables import Row

_LONGEST_NAME = 40
_MOST_HEADER_LINES = 12
# In multiples of the type size.
_WRAP = 1.4
_LOOSEST_WRAP = 1.75
_WIDEST_ROW_GAP = 3.5


@dataclass(frozen=True)
class Table:
    header: Line
    rows: list[Row]
    """The header's first."""
    end: int
    """The first line after it."""
    edges: frozenset[tuple[int, int]]
    """Where cells start, are centred and end, each with its column."""


@dataclass
class _Row:
    start: int
    bottom: float
    cells: dict[int, str] = field(default_factory=dict)


def table_at(lines: list[Line], start: int) -> Table | None:
    header, end = _header(lines, start)
    names = header.spans
    if len(names) < 2 or is_item(header.text) or any(len(it.text) > _LONGEST_NAME for it in names):
        return None
    table = _filled(header, lines, end, header.baseline)
    return table if len(table.rows) > (2 if len(names) == 2 and not header.bold else 1) else None


def continued(above: Table, lines: list[Line], start: int) -> Table | None:
    """Reads the rest of a table from the page before, with or without its header again."""
    header, end = _header(lines, start)
    if header.text == above.header.text:
        table = _filled(header, lines, end, header.baseline)
    else:
        first = lines[start]
        placed = _placed(first, above.header.spans)
        if not placed or (first.bold and above.header.bold):
            return None
        if not all(above.edges & _edges(column, span) for column, span in placed):
            return None
        table = _filled(above.header, lines, start, first.baseline + first.size * 2)
    if len(table.rows) < 2:
        return None
    # A row that the page's end cut in two still says whose it is.
    table.rows[1][0] = table.rows[1][0] or above.rows[-1][0]
    return table


def _header(lines: list[Line], start: int) -> tuple[Line, int]:
    """Bold names may wrap, and then come as several lines."""
    first = header = lines[start]
    end = start + 1
    for line in lines[end : start + _MOST_HEADER_LINES] if first.bold else ():
        is_near = -3 * line.size < header.baseline - line.baseline < _WRAP * line.size
        if not line.bold or line.size != first.size or not is_near:
            break
        names = list(header.spans)
        for span in line.spans:
            under = [at for at, name in enumerate(names) if _gap(name, span) < 0]
            if len(under) > 1:
                return first, start + 1
            name = names.pop(under[0]) if under else replace(span, text="")
            left, right = min(name.left, span.left), max(name.right, span.right)
            names.append(Span(f"{name.text} {span.text}".strip(), left, right))
        if len(line.spans) == len(names) == len(first.spans) > 1 and end == start + 1:
            break  # A first row that is bold too.
        spans = tuple(sorted(names, key=lambda name: name.left))
        header = replace(header, spans=spans, baseline=min(header.baseline, line.baseline))
        end += 1
    return header, end


def _filled(header: Line, lines: list[Line], start: int, top: float) -> Table:
    rows: list[_Row] = []
    edges: set[tuple[int, int]] = set()
    end, column = start, -1
    while end < len(lines) and (placed := _placed(line := lines[end], header.spans)):
        bottom = rows[-1].bottom if rows else top
        is_apart = bottom - line.baseline > line.size * _WIDEST_ROW_GAP
        if line.baseline >= top or line.size > header.size * 1.14 or (is_apart and len(placed) > 1):
            break
        if not rows or not _belongs(rows[-1], placed, column, line, lines[end - 1]):
            if line.baseline >= bottom or (rows and not _is_row(rows[-1], rows)):
                break
            # Beside a tall cell, a short one may stand far down.
            if is_apart and (end + 1 == len(lines) or lines[end + 1].baseline <= line.baseline):
                break
            rows.append(_Row(end, line.baseline))
        row = rows[-1]
        row.bottom = min(row.bottom, line.baseline)
        for column, span in placed:
            row.cells[column] = f"{row.cells.get(column, '')} {span.text}".strip()
            edges |= _edges(column, span)
        end += 1
    if rows and not _is_row(rows[-1], rows):
        end = rows.pop().start
    cells = [[row.cells.get(at, "") for at in range(len(header.spans))] for row in rows]
    names = [span.text for span in header.spans]
    return Table(header, [list(map(mended, row)) for row in (names, *cells)], end, frozenset(edges))


def _is_row(row: _Row, rows: list[_Row]) -> bool:
    """Text in one column alone is what follows the table, or ends a row from the last page."""
    return len(row.cells) > 1 or (row is rows[0] and row.start < 3 and 0 not in row.cells)


def _belongs(row: _Row, placed: list[tuple[int, Span]], last: int, line: Line, above: Line) -> bool:
    """Most programs write a row cell by cell, and some line by line. `last` is the last column."""
    first, text = placed[0][0], placed[0][1].text
    drop = (row.bottom - line.baseline) / line.size
    if first > last:
        return drop < _WRAP
    if first == last and 0 < (above.baseline - line.baseline) / line.size < _LOOSEST_WRAP:
        return True
    if not 0 < drop < _WRAP:
        return False
    is_partial = len(placed) < len(row.cells)
    # A name that wraps goes on in small letters, under one that began with a capital.
    return first > 0 or (
        text[0].islower()
        and row.cells.get(0, "")[:1].isupper()
        and (is_partial or all(span.text[0].islower() for _, span in placed))
    )


def _placed(line: Line, names: tuple[Span, ...]) -> list[tuple[int, Span]]:
    """Each cell with the nearest column; none if any text runs under two names."""
    placed = []
    for span in line.cells(at=[name.left for name in names[1:]]):
        gaps = [_gap(name, span) for name in names]
        if sum(gap < 0 for gap in gaps) > 1:
            return []
        placed.append((gaps.index(min(gaps)), span))
    return placed if len(dict(placed)) == len(placed) else []


def _gap(name: Span, span: Span) -> float:
    return max(name.left - span.right, span.left - name.right)


def _edges(column: int, span: Span) -> set[tuple[int, int]]:
    return {(column, round(x / 2)) for x in (span.left, span.middle, span.right)}
