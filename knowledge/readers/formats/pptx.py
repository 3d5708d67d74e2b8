"""PowerPoint decks: a section a slide. Speaker notes are not for the audience."""

import io
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from knowledge.readers import prose, tables
from knowledge.readers.appearance.icons import CROSS, TICK, in_font
from knowledge.readers.appearance.slide_colours import drop_blended_runs
from knowledge.readers.document import NO_TITLE, Block, Document, Heading, outline
from knowledge.readers.includes import Includes
from knowledge.readers.limits import MAX_PAGES, check_count, check_office_file

_FURNITURE = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)
_BULLETED = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)


def read(content: bytes, includes: Includes) -> Document:
    check_office_file(content)
    deck = Presentation(io.BytesIO(content))
    check_count(len(deck.slides), MAX_PAGES, "slides")
    blocks: list[Block] = []
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        drop_blended_runs(slide)
        shapes = list(_shown(shape for shape in slide.shapes if _is_on_slide(shape, deck)))
        top = slide.shapes.title
        title = _frame(top.text_frame) if top is not None and top in shapes else ""
        texts = [text for shape in shapes if shape != top for text in _texts(shape)]
        if title and not blocks:
            blocks.append(Heading(1, title))
            texts = texts or [title]
        elif title or texts:
            blocks += [NO_TITLE] * (not blocks) + [Heading(2, title or f"Slide {number}")]
        blocks += texts
    return outline(blocks)


def _is_on_slide(shape: Any, deck: Any) -> bool:
    """Authors park notes and old text beside the slide."""
    edges = (
        (shape.left, shape.width, deck.slide_width),
        (shape.top, shape.height, deck.slide_height),
    )
    return all(None in edge or -edge[1] <= edge[0] < edge[2] for edge in edges)


def _shown(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if isinstance(shape, GroupShape):
            yield from _shown(shape.shapes)
        elif not shape.is_placeholder or shape.placeholder_format.type not in _FURNITURE:
            yield shape


def _texts(shape: Any) -> list[Block]:
    if getattr(shape, "has_table", False):
        rows = shape.table.rows
        return tables.grid([_frame(cell.text_frame) for cell in row.cells] for row in rows)
    if getattr(shape, "has_chart", False):
        return [*_chart(shape.chart)]
    if not shape.has_text_frame:
        return []
    paragraphs = [paragraph for paragraph in shape.text_frame.paragraphs if _paragraph(paragraph)]
    is_body = shape.is_placeholder and shape.placeholder_format.type in _BULLETED
    url = _address(shape.element.xpath("./*/p:cNvPr"), shape.part)
    lines: list[str] = []
    step = 0
    for paragraph in paragraphs:
        marker = "- " * (is_body and len(paragraphs) > 1)
        if paragraph._p.xpath("a:pPr/a:buAutoNum"):
            step += 1
            marker = f"{step}. "
        indent = "   " * paragraph.level if marker and lines else ""
        text = prose.link(_paragraph(paragraph), url)
        lines.append(indent + marker + prose.paragraph(prose.literal(text)))
    return ["\n".join(lines)] if lines else []


def _frame(frame: Any) -> str:
    return _line(" ".join(map(_paragraph, frame.paragraphs)))


def _paragraph(paragraph: Any) -> str:
    runs = paragraph._p.xpath("(a:r | a:fld | a:br)[not(a:rPr/@strike != 'noStrike')]")
    linked = groupby(runs, lambda run: _address(run.findall("{*}rPr"), paragraph.part))
    text = _line("".join(prose.link("".join(map(_run, alike)), url) for url, alike in linked))
    font = paragraph._p.xpath("string(a:pPr/a:buFont/@typeface)")
    bullet = paragraph._p.xpath("string(a:pPr/a:buChar/@char)")
    return f"{mark} {text}" if text and (mark := in_font(bullet, font)) in (TICK, CROSS) else text


def _run(run: Any) -> str:
    text = run.findtext("{*}t", " ")
    # The symbol font draws only the letters that were moved up to its range.
    font = run.find("{*}rPr/{*}sym" if "\uf000" <= text[:1] <= "\uf0ff" else "{*}rPr/{*}latin")
    return in_font(text, None if font is None else font.get("typeface"))


def _address(properties: list[Any], part: Any) -> str:
    link = properties[0].find("{*}hlinkClick") if properties else None
    relation = None if link is None else part.rels.get(link.rId)
    return str(relation.target_ref) if relation and relation.is_external else ""


def _chart(chart: Any) -> list[str]:
    title = _line(chart.chart_title.text_frame.text) if chart.has_title else ""
    texts = [title] if title else []
    for plot in chart.plots:
        values = ([f"{it:.15g}" if it is not None else "" for it in s.values] for s in plot.series)
        rows = zip(map(_line, plot.categories), *values, strict=False)
        names = ["", *(_line(series.name) for series in plot.series)]
        texts += tables.named_rows(names, map(list, rows))
    return texts


def _line(text: str) -> str:
    return prose.visible(prose.one_line(text))
