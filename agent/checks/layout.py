"""A table or a headed list says by its layout whom a figure belongs to. This says it in words."""

import re

_ROW = re.compile(r"\s*\|.*\|\s*")
_RULE = re.compile(r"[\s|:-]+")
_ITEM = re.compile(r"(\s*)[-*•] +(.*)")
_HEADING = re.compile(r"(\s*[-*•] +)?(?:#+ +|\*\*)?((?:[^\W\d]+ ?){1,3}+)[*: ]*")


def spelled_out(text: str) -> str:
    return "\n".join(_under_headings(_cell_by_cell(text.splitlines())))


def _cell_by_cell(lines: list[str]) -> list[str]:
    written: list[str] = []
    columns: list[str] = []
    for line in lines:
        cells = [cell.strip() for cell in line.strip()[1:-1].split("|")]
        if not _ROW.fullmatch(line):
            columns = []
            written.append(line)
        elif len(cells) != len(columns):
            columns = cells
            written.append(line)
        elif not _RULE.fullmatch(line):
            row, *others = cells
            written.append(row)
            written += [f"{row} {c}: {cell}" for c, cell in zip(columns[1:], others, strict=True)]
    return written


def _under_headings(lines: list[str]) -> list[str]:
    written, heading, is_nested = [], "", False
    for line in lines:
        item, heads = _ITEM.fullmatch(line), _HEADING.fullmatch(line)
        if item and heading and (item[1] or not is_nested):
            line = f"{heading} {item[2]}"
        elif line.strip():
            heading, is_nested = (heads[2], bool(heads[1])) if heads else ("", False)
        written.append(line)
    return written
