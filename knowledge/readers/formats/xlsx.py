"""Excel workbooks: a section a sheet, with values as Excel shows them."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.packaging.relationship import get_dependents
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet.cell_range import CellRange

from knowledge.readers.appearance.colours import WHITE, colour, theme_colours
from knowledge.readers.appearance.icons import in_font
from knowledge.readers.appearance.number_formats import shown
from knowledge.readers.document import Block, Document, Heading
from knowledge.readers.exports.access import Gate
from knowledge.readers.exports.articles import export_document, table_blocks
from knowledge.readers.histories.strays import without_tickets
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_COLUMNS, MAX_ROWS, check_count, check_office_file
from knowledge.readers.prose import link, visible
from knowledge.readers.tables import Row, grid
from knowledge.readers.tree import Element

_DEFAULT_NAME = re.compile(r"(?:sheet|tabelle|feuil|hoja|工作表) ?\d*", re.IGNORECASE)
_LINK = re.compile(r'HYPERLINK\("([^"]*)"(?: ?, ?"([^"]*)"\))?[,)]?', re.IGNORECASE)
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_PARTS = ("{*}row", "{*}col", "{*}mergeCell", "{*}hyperlink")
_RECOLOURING = ("{*}conditionalFormatting", "{*}tablePart", "{*}picture")
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
_EXCEL_ROWS = 2**20


def read(content: bytes, includes: Includes) -> Document:
    check_office_file(content)
    book = load_workbook(
        io.BytesIO(content), read_only=True, data_only=True, keep_links=False, rich_text=True
    )
    colours, gate = _Colours(book), Gate()
    render = partial(table_blocks, gate)
    blocks: list[Block] = []
    for sheet in book.worksheets:
        rows = without_tickets(_rows(sheet, colours)) if sheet.sheet_state == "visible" else ()
        if tables := grid(rows, render):
            named = blocks or not _DEFAULT_NAME.fullmatch(sheet.title)
            blocks += [Heading(2, sheet.title)] * bool(named) + tables
    book.close()
    return export_document(blocks, gate)


class _Layout:
    """What is filled, hidden, merged and linked, which openpyxl doesn't tell while it streams."""

    def __init__(self, source: IO[bytes], addresses: dict[str, str]) -> None:
        self.links: dict[tuple[int, int], str] = {}
        self.texts: dict[tuple[int, int], str] = {}
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()
        self.merged: dict[tuple[int, int], CellRange] = {}
        self.width = 1
        self.is_recoloured = False
        """Whether a cell may have other colours than its own."""
        filled = 0
        for _, tag in etree.iterparse(source, tag=_PARTS + _RECOLOURING):
            self.is_recoloured |= f"{{*}}{etree.QName(tag).localname}" in _RECOLOURING
            hidden = tag.get("hidden") in ("1", "true")
            if reference := tag.get("ref"):
                cells = CellRange(reference)
                if str(tag.tag).endswith("mergeCell"):
                    self.merged[cells.min_row, cells.min_col] = cells
                elif url := addresses.get(tag.get(_RELATION, "")):
                    fragment = tag.get("location")
                    url += f"#{fragment}" if fragment else ""
                    self.links |= dict.fromkeys(islice(cells.cells, MAX_ROWS), url)
            elif hidden and tag.get("min"):
                last = min(int(tag.attrib["max"]), MAX_COLUMNS + 1)
                self.hidden_columns.update(range(int(tag.attrib["min"]), last + 1))
            elif hidden:
                self.hidden_rows.add(int(tag.get("r", 0)))
            if cells_with_values := tag.findall("*[@r]/*/.."):
                filled += 1
                _, column = coordinate_to_tuple(cells_with_values[-1].attrib["r"])
                self.width = max(self.width, column)
            elif tag.find("*/*") is not None:  # Cells need not name their place.
                filled += 1
                self.width = max(self.width, len(tag))
            check_count(filled, MAX_ROWS, "rows")
            check_count(self.width, MAX_COLUMNS, "columns")
            for cell in tag.xpath("*[@r][*[local-name() = 'f'] or */*[local-name() = 'r']]"):
                self._note(cell)
            tag.clear()

    def _note(self, cell: Element) -> None:
        place = coordinate_to_tuple(cell.attrib["r"])
        if formula := _LINK.match(cell.findtext("{*}f") or ""):
            if formula[0][-1] in ",)":  # Else the address is put together from other cells.
                self.links[place] = formula[1]
                self.texts[place] = cell.findtext("{*}v") or formula[2] or formula[1]
        elif runs := cell.findall("{*}is/{*}r"):
            strikes = (run.find("{*}rPr/{*}strike") for run in runs)
            self.texts[place] = "".join(
                run.findtext("{*}t") or ""
                for run, strike in zip(runs, strikes, strict=True)
                if strike is None or strike.get("val") in ("0", "false")
            )


class _Colours:
    def __init__(self, book: Any) -> None:
        theme = theme_colours(book.loaded_theme)
        self._listed = {
            "theme": dict(enumerate(theme.get(name, "") for name in _THEME_ORDER)),
            "indexed": dict(enumerate(colour(it[-6:]) for it in book._colors)),
        }
        has_pivots = any("pivotTables/" in name for name in book._archive.namelist())
        self._is_in_doubt = has_pivots or not book._fills

    def blends_in(self, cell: Any) -> bool:
        """Whether all of its text has the colour of its background."""
        if self._is_in_doubt or not cell.font or "[" in (cell.number_format or ""):
            return False  # A pivot table's style, or a format such as [Red], colours it too.
        pattern = getattr(cell.fill, "patternType", "gradient")
        paper = self._of(cell.fill.fgColor) if pattern == "solid" else "" if pattern else WHITE
        runs = cell.value if isinstance(cell.value, CellRichText) else [""]
        fonts = (cell.font if isinstance(run, str) else run.font for run in runs)
        return bool(paper) and all(self._of(font.color) == paper for font in fonts)

    def _of(self, given: Any) -> str:
        if given is None or given.tint:
            return ""
        if given.type == "rgb":
            return colour(given.rgb[-6:])
        return self._listed.get(given.type, {}).get(given.value, "")


def _rows(sheet: Any, colours: _Colours) -> Iterator[Row]:
    with sheet._get_source() as source:
        layout = _Layout(source, _addresses(sheet))
    sheet.reset_dimensions()  # Some programs declare a wrong size.
    spreading: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(sheet.iter_rows(max_col=layout.width), 1):
        check_count(number, _EXCEL_ROWS, "rows")
        row = {
            column: _text(cell, (number, column), layout)
            for column, cell in enumerate(cells, 1)
            if (number, column) in layout.texts
            or (cell.value is not None and (layout.is_recoloured or not colours.blends_in(cell)))
        }
        for column, text in row.items():
            if merged := layout.merged.get((number, column)):
                covered = range(column, min(merged.max_col, MAX_COLUMNS) + 1)
                spreading.update(dict.fromkeys(covered, (merged.max_row, text)))
        if row:
            row |= {column: text for column, (last, text) in spreading.items() if number <= last}
        if number not in layout.hidden_rows:
            columns = range(1, max(row, default=0) + 1)
            yield [row.get(column, "") for column in columns if column not in layout.hidden_columns]


def _addresses(sheet: Any) -> dict[str, str]:
    archive = sheet.parent._archive
    path = "/_rels/".join(sheet._worksheet_path.rsplit("/", 1)) + ".rels"
    if path not in archive.namelist():
        return {}
    return {relation.id: relation.Target for relation in get_dependents(archive, path)}


def _text(cell: Any, place: tuple[int, int], layout: _Layout) -> str:
    known = layout.texts.get(place)
    value, font = cell.value if known is None else known, cell.font
    if isinstance(value, CellRichText):
        value = "".join(str(run) for run in value if isinstance(run, str) or not run.font.strike)
    elif font and font.strike and known is None:
        return ""
    text = visible(shown(value, cell.number_format or "")).replace("_x000D_", "")
    return link(in_font(text, font and font.name), layout.links.get(place))
