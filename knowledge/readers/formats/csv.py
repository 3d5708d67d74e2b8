"""Tables in text."""

from functools import partial
from pathlib import PurePosixPath

from knowledge.errors import Unpublished
from knowledge.readers.document import Document
from knowledge.readers.exports import notion
from knowledge.readers.exports.access import Gate
from knowledge.readers.exports.articles import export_document, table_blocks
from knowledge.readers.histories.strays import without_tickets
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_TEXT_BYTES
from knowledge.readers.separated import csv_rows
from knowledge.readers.tables import grid


def read(content: bytes, includes: Includes) -> Document:
    if notion.is_exported(includes.page) and includes.page.endswith("_all.csv"):
        view = includes.page.removesuffix("_all.csv") + ".csv"
        if includes.load(view, MAX_TEXT_BYTES) is not None:
            raise Unpublished(f"a copy of {PurePosixPath(view).name}, with the rows that it hides")
    gate = Gate()
    rows = without_tickets(csv_rows(content))
    return export_document(grid(rows, partial(table_blocks, gate)), gate)
