"""The rows of a CSV file, with any of the usual separators."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from knowledge.errors import Unreadable
from knowledge.readers import prose
from knowledge.readers.limits import MAX_TEXT_BYTES

_SEPARATORS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_LINK = re.compile(r'=HYPERLINK\("([^"]*)"(?: ?[,;] ?"([^"]*)")?\)', re.IGNORECASE)
_LINE = re.compile("^.*", re.MULTILINE)
_END = "\x03"


def csv_rows(content: bytes) -> Iterator[list[str]]:
    """Yields a file's rows, whatever its encoding and separator. Raises `Unreadable`."""
    csv.field_size_limit(MAX_TEXT_BYTES)  # A cell may hold a whole article.
    text = prose.decode(content)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:100_000], candidate))
    return _rows(text, separator)


def _fit(text: str, separator: str) -> tuple[float, int]:
    """The share of rows that have the same number of columns, then that number.

    csv.Sniffer gives up on a title above the header, and on rows of unequal length.
    """
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, 100) if row)
    shares = ((count / widths.total(), width) for width, count in widths.items() if width > 1)
    return max(shares, default=(0, 0))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = (found[0] + "\n" for found in _LINE.finditer(text))  # StringIO takes 4 bytes a letter.
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == [_END]:
                return
            yield [
                prose.link(it[2] or it[1], it[1]) if (it := _LINK.fullmatch(cell)) else cell
                for cell in row
            ]
            line = line if row and _END in row[-1] else reader.line_num + 1
    except csv.Error:
        pass
    raise Unreadable(f"line {line} has a quotation mark that never closes, or a huge cell; mend it")
