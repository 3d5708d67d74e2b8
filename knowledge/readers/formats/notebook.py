"""Jupyter notebooks: text, code and printed results, without what a cell's tags hide."""

import json
import re
from collections.abc import Iterator
from typing import Any

from knowledge.errors import Unreadable
from knowledge.readers import prose
from knowledge.readers.document import Block, Document, outline
from knowledge.readers.formats.structured import parse
from knowledge.readers.front_matter import front_matter, split_fields
from knowledge.readers.includes import Includes
from knowledge.readers.markup import html_blocks, markdown_blocks
from knowledge.readers.publication import key

_LONGEST_OUTPUT = 2_000
_LONGEST_RENDERED = 20_000
_STAND_IN = re.compile(r"<[\w.]+(?: object| at 0x\w+| object at 0x\w+)?>")
_PLACE = "\ue000result"


def read(content: bytes, includes: Includes) -> Document:
    notebook = parse(prose.decode(content), includes.page)
    if not isinstance(notebook, dict) or not isinstance(cells := notebook.get("cells"), list):
        raise Unreadable("not a notebook of format 4; open it in Jupyter and save it again")
    about = notebook.get("metadata") or {}
    language = (about.get("language_info") or {}).get("name") or ""
    fields, _ = split_fields(_text(cells[0].get("source")) if cells else "")
    # The cells are one Markdown text, in which a mark keeps the place of each rendered result.
    texts: list[str] = []
    rendered: dict[Block, list[Block]] = {}
    for part in (part for cell in cells for part in _parts(cell, language)):
        texts.append(part if isinstance(part, str) else f"{_PLACE}{len(texts)}")
        if not isinstance(part, str):
            rendered[texts[-1]] = part
    marked = markdown_blocks(split_fields("\n\n".join(texts))[1], includes, fields)
    blocks = [it for mark in marked for it in rendered.get(mark, [mark])]
    return outline(blocks, front_matter(fields))


def _parts(cell: dict[str, Any], language: str) -> Iterator[str | list[Block]]:
    about = cell.get("metadata") or {}
    source = _text(cell.get("source"))
    # Jupyter Book and nbconvert go by tags, and Quarto by lines at the top of the code.
    options = [line for line in source.split("\n") if line.startswith("#|")]
    tags = set(map(key, [*(about.get("tags") or ()), *options]))
    if tags & {"removecell", "includefalse", "hide"} or about.get("nbsphinx") == "hidden":
        return
    if cell.get("cell_type") == "markdown":
        yield source
    elif cell.get("cell_type") == "code":
        if source.strip() and not tags & {"removeinput", "echofalse"}:
            code = "\n".join(line for line in source.split("\n") if not line.startswith("#|"))
            yield prose.code_block(code, language)
        if not tags & {"removeoutput", "outputfalse"}:
            yield from filter(None, map(_output, cell.get("outputs") or ()))


def _output(output: dict[str, Any]) -> str | list[Block]:
    """The richest form that has text, as Jupyter shows it."""
    forms = output.get("data") or {}
    if "text/markdown" in forms:
        return _text(forms["text/markdown"])
    if blocks := _rendered(_text(forms.get("text/html"))):
        return blocks
    if output.get("name") == "stderr" or any(form.startswith("image/") for form in forms):
        return ""
    text = _text(output.get("text") or forms.get("text/plain"))
    if forms and _STAND_IN.fullmatch(text.strip()):
        data, latex = forms.get("application/json"), forms.get("text/latex")
        text = json.dumps(data, indent=1, ensure_ascii=False) if data else _text(latex)
    return prose.code_block(_cut(text, _LONGEST_OUTPUT)) if text.strip() else ""


def _rendered(page: str) -> list[Block]:
    blocks: list[Block] = []
    room = _LONGEST_RENDERED
    for block in html_blocks(page) if page else ():
        if room > 0:
            blocks.append(_cut(block, room) if isinstance(block, str) else block)
            room -= len(str(block))
    return blocks


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rpartition("\n")[0] + "\n…"


def _text(lines: str | list[str] | None) -> str:
    return prose.visible("".join(lines or ""))
