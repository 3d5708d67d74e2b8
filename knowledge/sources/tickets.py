"""The tickets in a help desk's CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from knowledge.config import SourceConfig
from knowledge.errors import Unreadable
from knowledge.pages import Skipped
from knowledge.readers.histories.ticket_columns import FIELDS, Columns, filled, header_at
from knowledge.readers.histories.ticket_threads import TicketReader
from knowledge.readers.limits import (
    MAX_FILE_BYTES,
    MAX_HISTORY_CELLS,
    MAX_HISTORY_COLUMNS,
    MAX_HISTORY_ROWS,
    check_count,
    check_size,
)
from knowledge.readers.separated import csv_rows
from knowledge.readers.tables import Row
from knowledge.sources.history_file import file_stamp, reading
from knowledge.threads import Thread


@dataclass(frozen=True)
class Options:
    columns: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    """The column or columns of a field, where guessing fails. An empty name says there is none."""
    notes: tuple[str, ...] = ()
    """Internal notes to read: their column, or the column or value that marks their rows."""
    day_first: bool | None = None
    """For a file whose dates don't show what 01/02/2024 means."""

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns) - set(FIELDS)):
            raise ValueError(f"has {unknown[0]} in columns: choose from {', '.join(FIELDS)}")


def open_history(config: SourceConfig) -> "TicketFile":
    return TicketFile(config)


class TicketFile:
    def __init__(self, config: SourceConfig) -> None:
        self._location = Path(config.location)
        self._options = Options(**config.options)

    def stamp(self) -> str:
        with reading("ticket file", self._location):
            return file_stamp(self._location.stat())

    def threads(self) -> Iterator[Thread | Skipped]:
        with reading("ticket file", self._location):
            status = self._location.stat()
            check_size(status.st_size, MAX_FILE_BYTES, "the file")
            columns, shifted = self._table()
            saved = datetime.fromtimestamp(status.st_mtime, UTC)
            reader = TicketReader(columns, self._options.notes, self._options.day_first, saved)
            yield from reader.threads()
        if shifted:
            reason = "rows left out, since they have more cells than the header; quote their text"
            reader.remarks[reason] = shifted
        for remark, count in reader.remarks.items():
            if count:
                yield Skipped(self._location.name, f"{remark} ({count:,})")

    def _table(self) -> tuple[Columns, int]:
        """Also returns the number of rows whose cells may lie under the wrong names."""
        given = {
            name: tuple(filter(None, [named] if isinstance(named, str) else named))
            for name, named in self._options.columns.items()
        }
        rows = self._rows()
        check_count(max(map(len, rows)), MAX_HISTORY_COLUMNS, "columns")
        start = header_at(rows, [name for names in given.values() for name in names])
        names, rows = rows[start], rows[start + 1 :]
        check_count(len(names) * len(rows), MAX_HISTORY_CELLS, "cells")
        whole = [row for row in rows if not any(row[len(names) :])]
        for row in whole:
            row.extend([""] * (len(names) - len(row)))
        return Columns(names, [row for row in whole if row != names], given), len(rows) - len(whole)

    def _rows(self) -> list[Row]:
        content = self._location.read_bytes()
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise Unreadable("it is a workbook or a zip; save the tickets as CSV")
        rows, cells = [], 0
        for row in csv_rows(content):
            if any(row := list(map(filled, row))):
                rows.append(row)
                cells += len(row)
                check_count(len(rows), MAX_HISTORY_ROWS, "rows")
                check_count(cells, MAX_HISTORY_CELLS, "cells")
        if len(rows) < 2:
            raise Unreadable("it is empty, or has only a header")
        return rows
