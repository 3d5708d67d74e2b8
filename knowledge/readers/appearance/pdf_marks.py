"""What lies over and under a PDF's words: links, lines that strike them out, and paint."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

THICKEST_LINE = 2.5
_LONGEST_ADDRESS = 2_000
_SEGMENTS_OF_A_SHAPE = 30
_WHITE = 0xFFFFFF


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def meets(self, left: float, bottom: float, right: float, top: float) -> bool:
        return (
            self.left <= right and left <= self.right and self.bottom <= top and bottom <= self.top
        )


class Marks:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._links = list(_links(page))
        self._strokes: dict[int, list[Box]] = defaultdict(list)
        for stroke in _strokes(page):
            self._strokes[round((stroke.bottom + stroke.top) / 2)].append(stroke)

    def address_at(self, x: float, y: float) -> str:
        return next((url for box, url in self._links if box.meets(x, y, x, y)), "")

    def strokes_through(self, baseline: float, size: float) -> list[Box]:
        """Returns the strokes through a line's letters, and no underline or table border."""
        heights = range(round(baseline + size * 0.18), round(baseline + min(size, 200) * 0.5) + 1)
        return [stroke for height in heights for stroke in self._strokes.get(height, ())]


def _annotations(page: pdfium.PdfPage) -> Iterator[tuple[Any, int]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        yield note, raw.FPDFAnnot_GetSubtype(note)
        raw.FPDFPage_CloseAnnot(note)


def _box(area: Any) -> Box:
    return Box(area.left, min(area.bottom, area.top), area.right, max(area.bottom, area.top))


def _strokes(page: pdfium.PdfPage) -> Iterator[Box]:
    """Yields the thin lines that are drawn, then those that a reviewer added in a PDF viewer."""
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        box = Box(*path.get_bounds())
        if box.top - box.bottom <= THICKEST_LINE < box.right - box.left:
            yield box
    corners = raw.FS_QUADPOINTSF()
    for note in (note for note, kind in _annotations(page) if kind == raw.FPDF_ANNOT_STRIKEOUT):
        for line in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
            raw.FPDFAnnot_GetAttachmentPoints(note, line, corners)
            xs, ys = (corners.x1, corners.x2), (corners.y1, corners.y3)
            yield Box(min(xs), min(ys), max(xs), max(ys))


def _links(page: pdfium.PdfPage) -> Iterator[tuple[Box, str]]:
    position, link, area = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page.raw, position, ctypes.byref(link)):
        url = ctypes.create_string_buffer(_LONGEST_ADDRESS)
        if (action := raw.FPDFLink_GetAction(link)) and raw.FPDFLink_GetAnnotRect(link, area):
            raw.FPDFAction_GetURIPath(page.pdf.raw, action, url, len(url))
            yield _box(area), url.value.decode(errors="replace")


class Backdrop:
    """Finds white text that lies on nothing but the white page."""

    def __init__(self, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> None:
        self._page, self._text = page, text

    def hides(self, first: int, last: int) -> bool:
        """Returns whether the word between these letters' indices is all white on white."""
        return all(map(self._hides_letter, range(first, last + 1)))

    def _hides_letter(self, index: int) -> bool:
        drawn = raw.FPDFText_GetTextObject(self._text.raw, index)
        if not drawn or fill_colour(drawn) != _WHITE:
            return False
        if raw.FPDFTextObj_GetTextRenderMode(drawn) != raw.FPDF_TEXTRENDERMODE_FILL:
            return False
        letter = self._text.get_charbox(index)
        return not any(box.meets(*letter) for box in self._painted)

    @cached_property
    def _painted(self) -> list[Box]:
        """Where anything but text, thin outlines and white is drawn, the largest first."""
        paint = filter(_is_paint, self._page.get_objects(max_depth=1))
        boxes = [*annotated(self._page), *(Box(*it.get_bounds()) for it in paint)]
        return sorted(boxes, key=lambda it: (it.left - it.right) * (it.top - it.bottom))


def annotated(page: pdfium.PdfPage) -> Iterator[Box]:
    """Yields the areas where something other than a link was added in a PDF viewer."""
    area = raw.FS_RECTF()
    for note, kind in _annotations(page):
        if kind != raw.FPDF_ANNOT_LINK and raw.FPDFAnnot_GetRect(note, area):
            yield _box(area)


def pictured_share(page: pdfium.PdfPage) -> float:
    """Returns the share of the page that pictures, or letters drawn as outlines, cover."""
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


def _is_paint(drawn: pdfium.PdfObject) -> bool:
    if drawn.type != raw.FPDF_PAGEOBJ_PATH:
        return bool(drawn.type != raw.FPDF_PAGEOBJ_TEXT)
    filled, stroked = draw_mode(drawn)
    width, scale = ctypes.c_float(), drawn.get_matrix()
    raw.FPDFPageObj_GetStrokeWidth(drawn, width)
    is_broad = width.value * max(map(abs, (scale.a, scale.b, scale.c, scale.d))) > THICKEST_LINE
    return bool((filled and fill_colour(drawn) != _WHITE) or (stroked and is_broad))


def draw_mode(drawn: pdfium.PdfObject) -> tuple[bool, bool]:
    """Returns whether a path is filled, and whether its outline is drawn."""
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(drawn, filled, stroked)
    return bool(filled.value), bool(stroked.value)


def fill_colour(drawn: Any) -> int:
    """Returns the fill as 0xRRGGBB, or -1 if it isn't one colour."""
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    known = raw.FPDFPageObj_GetFillColor(drawn, red, green, blue, alpha)
    return red.value << 16 | green.value << 8 | blue.value if known else -1
