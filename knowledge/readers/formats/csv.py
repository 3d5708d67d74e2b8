"""Tables in text, with any of the usual separators."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import PurePosixPath

from knowledge.errors import Unpublished, Unreadable
from knowledge.readers import prose
from knowledge.readers.document import Document
from knowledge.readers.exports import notion
from knowledge.readers.exports.access import Gate
from knowledge.readers.exports.articles import export_document, table_blocks
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_TEXT_BYTES
from knowledge.readers.tables import grid

_SEPARATORS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_LINK = re.compile(r'=HYPERLINK\("([^"]*)"(?: ?[,;] ?"([^"]*)")?\)', re.IGNORECASE)
_END = "\x03"


def read(content: bytes, includes: Includes) -> Document:
    if notion.is_exported(includes.page) and includes.page.endswith("_all.csv"):
        view = includes.page.removesuffix("_all.csv") + ".csv"
        if includes.load(view, MAX_TEXT_BYTES) is not None:
            raise Unpublished(f"a copy of {PurePosixPath(view).name}, with the rows that it hides")
    csv.field_size_limit(MAX_TEXT_BYTES)  # A cell may hold a whole article.
    text = prose.decode(content)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:100_000], candidate))
    gate = Gate()
    return export_document(grid(_rows(text, separator), partial(table_blocks, gate)), gate)


def _fit(text: str, separator: str) -> tuple[float, int]:
    """The share of rows that have the same number of columns, then that number.

    csv.Sniffer gives up on a title above the header, and on rows of unequal length.
    """
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, 100) if row)
    shares = ((count / widths.total(), width) for width, count in widths.items() if width > 1)
    return max(shares, default=(0, 0))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=separator, skipinitialspace=True)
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
