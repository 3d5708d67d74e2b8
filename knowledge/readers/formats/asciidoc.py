"""AsciiDoc, by way of Markdown."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import takewhile

from knowledge.readers import prose
from knowledge.readers.dialects.asciidoc_inline import inline
from knowledge.readers.dialects.asciidoc_source import VERBATIM, Source
from knowledge.readers.document import Document, outline
from knowledge.readers.front_matter import front_matter, split_fields
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_COLUMNS, check_count
from knowledge.readers.markup import commonmark_blocks

_HEADING = re.compile(r"(={1,9}|#{1,6}) +(\S.*)")
_AUTHOR = re.compile(r"<\S+@\S+>$|^(?:[A-Z][\w.]+ ?){2,3}$")
_ID = re.compile(r"\[(?:\[|#|id=\"?)([\w:-]+)")
_STYLE = re.compile(r"\[[^\[\]]*\]|\[\[[^\[\]]*\]\]")
_ITEM = re.compile(r"\s*+(\*{1,5}|-|\.{1,5}|\d{1,3}\.|<\d+>) +(\S.*)")
_TERM = re.compile(r"(\S.{0,200}?)(?::{2,4}|;;)(?: +(.*))?")
_ADMONITION = re.compile(r"(NOTE|TIP|IMPORTANT|WARNING|CAUTION)(?:: |\]|,)")
_DELIMITER = re.compile(r"={4,}|\*{4,}|_{4,}|--")
_UNSHOWN = re.compile(r"\[comment\b|[.=\"](?:hidden|line-through)\b")
_CELL = re.compile(
    r"(?:(?<!\S)(?:(\d{0,3})(?:\.(\d{1,3}))?([+*]))?[<^>.]{0,3}[adehlms]?)?(?<!\\)\|"
)


def read(content: bytes, includes: Includes) -> Document:
    fields, text = split_fields(prose.decode(content))
    source = Source(includes)
    lines = deque(source.lines(text))
    # An attribute that is merely set, such as `:draft:`, is true.
    fields |= {
        name.removeprefix("page-"): it or "true"
        for name, it in source.attributes.items()
        if name != "url"
    }
    markdown = "\n".join(_Converter(lines).markdown())
    return outline(commonmark_blocks(markdown), front_matter(fields))


class _Converter:
    def __init__(self, lines: deque[str]) -> None:
        self._lines = lines
        self._style = ""
        """The lines in brackets above the block that comes next."""
        self._markers: list[str] = []
        self._margin = ""
        self._in_paragraph = False

    def markdown(self) -> Iterator[str]:
        while self._lines:
            line = self._lines.popleft()
            if _STYLE.fullmatch(line):
                self._style += line
                self._in_paragraph = False
            elif not line or line in ("+", "'''", "<<<", "toc::[]"):
                # A plus attaches the next block to the item above.
                self._margin = "    " * len(self._markers) * (line == "+")
                self._in_paragraph = False
                yield ""
            elif not self._in_paragraph and re.match(r"\.[^\s.]", line):
                if not _UNSHOWN.search(self._style):
                    yield f"\n{self._margin}**{inline(line[1:])}**\n"
            else:
                style, self._style = self._style, ""
                yield self._block(line, style)

    def _block(self, line: str, style: str) -> str:
        if _UNSHOWN.search(style):
            is_delimited = _DELIMITER.fullmatch(line) or VERBATIM.fullmatch(line) or line == "|==="
            self._until(line if is_delimited else "")
            return ""
        if (item := _ITEM.fullmatch(line)) and (self._markers or not self._in_paragraph):
            return self._item(item[1], item[2])
        if not self._margin and not self._in_paragraph:
            self._markers = []
        if (heading := _HEADING.fullmatch(line)) and not self._in_paragraph:
            return self._heading(len(heading[1]), heading[2], style)
        if text := self._delimited(line, style):
            self._in_paragraph = False
            return f"\n{text}\n".replace("\n", f"\n{self._margin}")
        label = ""
        if admonition := _ADMONITION.match(style[1:]) or _ADMONITION.match(line):
            label = f"\n{self._margin}**{admonition[1].capitalize()}**\n\n"
            line = line.removeprefix(admonition[0])
        self._in_paragraph = not _DELIMITER.fullmatch(line)
        if not self._in_paragraph:
            return label
        if term := _TERM.fullmatch(line):
            meaning = f"\n{self._margin}{inline(term[2])}" if term[2] else ""
            return f"\n{self._margin}**{inline(term[1])}**\n{meaning}"
        return label + self._margin + inline(line.strip())

    def _delimited(self, line: str, style: str) -> str:
        language = "".join(re.findall(r"\[(?:source)?, *([\w+#-]+)", style)[:1])
        if VERBATIM.fullmatch(line):
            fence = line.rstrip("abcdefghijklmnopqrstuvwxyz")
            return prose.code_block("\n".join(self._until(fence)), language or line[len(fence) :])
        if re.fullmatch(r"\+{4,}", line):
            return "\n".join(self._until(line)) or " "
        if re.fullmatch(r"[|,]={3,}", line):
            return _table(self._until(line), style, is_csv=line[0] == "," or "=csv" in style)
        if style.startswith(("[source", "[listing", "[literal")):
            return prose.code_block("\n".join([line, *self._until("")]), language)
        return ""

    def _heading(self, level: int, text: str, style: str) -> str:
        if level == 1 and self._lines and _AUTHOR.search(self._lines[0][:200]):
            self._until("")  # The author and the revision.
        title = inline(text)
        # Asciidoctor's own anchor for "Factory reset" is `_factory_reset`.
        given = _ID.search(style)
        anchor = given[1] if given else "_" + "_".join(re.findall(r"\w+", title.lower()))
        return f"\n{'#' * min(level, 6)} {title} {{#{anchor}}}\n"

    def _item(self, marker: str, text: str) -> str:
        marker = marker if marker[0] in "*-." else "."
        depth = self._markers.index(marker) if marker in self._markers else len(self._markers)
        opening = "" if self._markers else "\n"
        self._markers = [*self._markers[:depth], marker]
        self._in_paragraph, self._margin = True, "    " * len(self._markers)
        return f"{opening}{'    ' * depth}{'1.  ' if marker[0] == '.' else '-   '}{inline(text)}"

    def _until(self, end: str) -> list[str]:
        taken = (self._lines.popleft() for _ in range(len(self._lines)))
        return list(takewhile(end.__ne__, taken))


def _table(lines: list[str], style: str, *, is_csv: bool) -> str:
    """As HTML, whose renderer knows merged cells."""
    if is_csv:
        rows = [row for row in csv.reader(lines, skipinitialspace=True) if row]
        lines = ["".join(" |" + cell.replace("|", "\\|") for cell in row) for row in rows]
    text = "\n".join(lines).strip("\n")
    width = _declared_width(style) or sum(
        across * times for _, across, _, times in _cells(text.partition("\n")[0])
    )
    check_count(width, MAX_COLUMNS, "columns")
    parts = ["<table><tr>"]
    covered = [0] * max(width, 1)  # For each column, how many rows are taken, from this one down.
    for cell, across, down, times in _cells(text):
        for _ in range(times):
            while all(covered):
                covered = [rows - 1 for rows in covered]
                parts.append("<tr>")
            column = covered.index(0)
            covered[column : column + across] = [down] * len(covered[column : column + across])
            shown = inline(prose.one_line(cell.replace("\\|", "|")))
            parts.append(f'<td colspan="{across}" rowspan="{down}">\n\n{shown}\n\n</td>')
    return "".join(parts) + "</table>"


def _cells(text: str) -> Iterator[tuple[str, int, int, int]]:
    """Each with the columns and rows that it spans, and how often it is repeated."""
    _, *parts = _CELL.split(text)
    for across, down, sign, cell in zip(*[iter(parts)] * 4, strict=True):
        count = min(max(int(across or 1), 1), MAX_COLUMNS)
        yield cell, count if sign == "+" else 1, max(int(down or 1), 1), count if sign == "*" else 1


def _declared_width(style: str) -> int:
    if not (found := re.search(r'cols=(?:"([^"]*)"|([^,\]]*))', style)):
        return 0
    columns = re.split("[,;]", found[1] or found[2] or "")
    if len(columns) == 1 and columns[0].isdecimal():
        return int(columns[0][:9])
    return sum(
        int(it[1]) if (it := re.match(r" *(\d{1,9})\*", column)) else 1 for column in columns
    )
