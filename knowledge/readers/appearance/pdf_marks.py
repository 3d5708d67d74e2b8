"""What lies over and under a PDF's words: links, lines that strike them out, and paint."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

THICKEST_LINE = 2.5
_LONGEST_ADDRESS = 2_000
_SEGMENTS_OF_A_SHAPE = 30
_WHITE = 0xFFFFFF


@dataclass(frozen=True)
class Box:
    left: float
    bottom: float
    right: float
    top: float


class Marks:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._links = list(_links(page))
        self._strokes: dict[int, list[Box]] = defaultdict(list)
        for stroke in (*_thin_paths(page), *_strike_outs(page)):
            self._strokes[round((stroke.bottom + stroke.top) / 2)].append(stroke)

    def address_at(self, x: float, y: float) -> str:
        return next(
            (
                url
                for it, url in self._links
                if it.left <= x <= it.right and it.bottom <= y <= it.top
            ),
            "",
        )

    def strokes_through(self, baseline: float, size: float) -> list[Box]:
        """At the height of small letters' middles: not an underline, nor a table's border."""
        heights = range(round(baseline + size * 0.18), round(baseline + min(size, 200) * 0.5) + 1)
        return [stroke for height in heights for stroke in self._strokes.get(height, ())]


def _thin_paths(page: pdfium.PdfPage) -> Iterator[Box]:
    edges = [ctypes.c_float() for _ in range(4)]
    for index in range(raw.FPDFPage_CountObjects(page.raw)):
        drawn = raw.FPDFPage_GetObject(page.raw, index)
        is_path = raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_PATH
        if is_path and raw.FPDFPageObj_GetBounds(drawn, *edges):
            box = Box(*(edge.value for edge in edges))
            if box.top - box.bottom <= THICKEST_LINE < box.right - box.left:
                yield box


def _strike_outs(page: pdfium.PdfPage) -> Iterator[Box]:
    """Those that a reviewer added in a PDF viewer."""
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
            corners = raw.FS_QUADPOINTSF()
            for line in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, line, corners)
                xs, ys = (corners.x1, corners.x2), (corners.y1, corners.y3)
                yield Box(min(xs), min(ys), max(xs), max(ys))
        raw.FPDFPage_CloseAnnot(note)


def _links(page: pdfium.PdfPage) -> Iterator[tuple[Box, str]]:
    position, link, area = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page.raw, position, ctypes.byref(link)):
        url = ctypes.create_string_buffer(_LONGEST_ADDRESS)
        if (action := raw.FPDFLink_GetAction(link)) and raw.FPDFLink_GetAnnotRect(link, area):
            raw.FPDFAction_GetURIPath(page.pdf.raw, action, url, len(url))
            bottom, top = sorted((area.bottom, area.top))
            yield Box(area.left, bottom, area.right, top), url.value.decode(errors="replace")


class Backdrop:
    """Tells white text that lies on nothing but the white page."""

    def __init__(self, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> None:
        self._page, self._text = page, text

    def hides(self, first: int, last: int) -> bool:
        """Takes the indices of a word's first and last letters."""
        return all(map(self._hides_letter, range(first, last + 1)))

    def _hides_letter(self, index: int) -> bool:
        drawn = raw.FPDFText_GetTextObject(self._text.raw, index)
        if not drawn or fill_colour(drawn) != _WHITE:
            return False
        if raw.FPDFTextObj_GetTextRenderMode(drawn) != raw.FPDF_TEXTRENDERMODE_FILL:
            return False
        left, bottom, right, top = self._text.get_charbox(index)
        return not any(
            it.left <= right and left <= it.right and it.bottom <= top and bottom <= it.top
            for it in self._painted
        )

    @cached_property
    def _painted(self) -> list[Box]:
        """Where anything but text, thin outlines and white is drawn, the largest first."""
        page, boxes = self._page.raw, list(annotated(self._page))
        edges = [ctypes.c_float() for _ in range(4)]
        for index in range(raw.FPDFPage_CountObjects(page)):
            drawn = raw.FPDFPage_GetObject(page, index)
            if _is_paint(drawn) and raw.FPDFPageObj_GetBounds(drawn, *edges):
                boxes.append(Box(*(edge.value for edge in edges)))
        return sorted(boxes, key=lambda it: (it.left - it.right) * (it.top - it.bottom))


def annotated(page: pdfium.PdfPage) -> Iterator[Box]:
    """Where something other than a link was added in a PDF viewer."""
    area = raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        is_link = raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_LINK
        if not is_link and raw.FPDFAnnot_GetRect(note, area):
            bottom, top = sorted((area.bottom, area.top))
            yield Box(area.left, bottom, area.right, top)
        raw.FPDFPage_CloseAnnot(note)


def pictured_share(page: pdfium.PdfPage) -> float:
    """How much of the page is covered by pictures, or by letters that are drawn as outlines."""
    area = 0.0
    for drawn in page.get_objects(max_depth=1):
        is_form = drawn.type == raw.FPDF_PAGEOBJ_FORM
        parts = list(page.get_objects(form=drawn)) if is_form else [drawn]
        if any(map(_is_picture, parts)):
            left, bottom, right, top = drawn.get_bounds()
            area += (right - left) * (top - bottom)
    return area / max(float(page.get_width() * page.get_height()), 1)


def _is_picture(drawn: pdfium.PdfObject) -> bool:
    is_intricate = raw.FPDFPath_CountSegments(drawn.raw) > _SEGMENTS_OF_A_SHAPE
    return bool(is_intricate or drawn.type == raw.FPDF_PAGEOBJ_IMAGE)


def _is_paint(drawn: Any) -> bool:
    if (kind := raw.FPDFPageObj_GetType(drawn)) != raw.FPDF_PAGEOBJ_PATH:
        return bool(kind != raw.FPDF_PAGEOBJ_TEXT)
    filled, stroked, width, scale = (
        ctypes.c_int(),
        ctypes.c_int(),
        ctypes.c_float(),
        raw.FS_MATRIX(),
    )
    raw.FPDFPath_GetDrawMode(drawn, filled, stroked)
    raw.FPDFPageObj_GetStrokeWidth(drawn, width)
    raw.FPDFPageObj_GetMatrix(drawn, scale)
    is_broad = width.value * max(map(abs, (scale.a, scale.b, scale.c, scale.d))) > THICKEST_LINE
    return bool((filled.value and fill_colour(drawn) != _WHITE) or (stroked.value and is_broad))


def fill_colour(drawn: Any) -> int:
    """As 0xRRGGBB, or -1 if it isn't one colour."""
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    known = raw.FPDFPageObj_GetFillColor(drawn, red, green, blue, alpha)
    return red.value << 16 | green.value << 8 | blue.value if known else -1
