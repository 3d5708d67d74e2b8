"""Finds a PDF's words that were blacked out, or whited out, and left in the file."""

import ctypes
from functools import cached_property
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from pypdfium2 import raw

from knowledge.readers.appearance.pdf_marks import (
    THICKEST_LINE,
    Box,
    annotated,
    draw_mode,
    fill_colour,
)

_PIXELS_A_POINT, _MOST_PIXELS_A_SIDE = 2, 2_400
_FLAT = 8
"""Shades that lie this close, of 256, look like one colour."""
_DEEPEST_FORM, _MOST_LAYERS = 4, 8
_LAST = 2**31


class Bars:
    """Finds shapes and annotations that cover a letter, or lie under it in its own colour."""

    def __init__(self, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> None:
        self._page, self._text = page, text
        self._order: dict[int, int] = {}
        """Of each text object, by its address."""
        bars = [(*box, _LAST, -1) for box in annotated(page)]
        for order, drawn in enumerate(page.get_objects(max_depth=_DEEPEST_FORM + 1)):
            if drawn.type == raw.FPDF_PAGEOBJ_TEXT:
                self._order[_address(drawn.raw)] = order
            elif box := _filled_box(drawn):
                bars.append((*box, order, fill_colour(drawn)))
        self._bars = np.array(bars, dtype=float).reshape(-1, 6)
        """Each as its four edges, its place in the order of painting, and its colour."""

    def hide(self, first: int, last: int) -> bool:
        """Returns whether any letter of a word is hidden, since half a word could mislead."""
        if not self._bars.size:
            return False
        ends = np.array([self._text.get_charbox(end, loose=True) for end in (first, last)])
        near = _meeting(self._bars, *ends[:, :2].min(axis=0), *ends[:, 2:].max(axis=0))
        return bool(near.size) and any(self._hides(near, i) for i in range(first, last + 1))

    def _hides(self, near: NDArray[np.float64], index: int) -> bool:
        letter = chr(min(raw.FPDFText_GetUnicode(self._text.raw, index), 0x10FFFF))
        if not letter.isalnum() or not (drawn := raw.FPDFText_GetTextObject(self._text.raw, index)):
            return False
        is_later = near[:, 4] > self._order.get(_address(drawn), _LAST - 1)
        if not (bars := near[is_later | (near[:, 5] == fill_colour(drawn))]).size:
            return False
        left, bottom, right, top = self._text.get_charbox(index)
        middle = (left + right) / 2, (bottom + top) / 2
        # The page as it is shown decides, since a shape may be clipped, hollow or see-through.
        return any(
            self._is_flat(
                max(left - 1, bar[0] + 1),
                max(bottom - 1, bar[1] + 1),
                min(right + 1, bar[2] - 1),
                min(top + 1, bar[3] - 1),
            )
            for bar in _meeting(bars, *middle, *middle)[-_MOST_LAYERS:]
        )

    def _is_flat(self, left: float, bottom: float, right: float, top: float) -> bool:
        pixels, place = self._shown
        xs, ys = map(sorted, zip(place(left, bottom), place(right, top), strict=True))
        area = pixels[max(ys[0], 0) : max(ys[1], 0), max(xs[0], 0) : max(xs[1], 0)]
        return bool(area.size and np.ptp(area, axis=(0, 1)).max() <= _FLAT)

    @cached_property
    def _shown(self) -> tuple[NDArray[np.uint8], Any]:
        """The page's pixels, and the function that finds a point's."""
        scale = min(_PIXELS_A_POINT, _MOST_PIXELS_A_SIDE / max(self._page.get_size()))
        bitmap = self._page.render(scale)
        return bitmap.to_numpy().copy(), bitmap.get_posconv(self._page).to_bitmap


def _meeting(
    bars: NDArray[np.float64], left: float, bottom: float, right: float, top: float
) -> NDArray[np.float64]:
    return bars[((bars[:, :2] < (right, top)) & (bars[:, 2:4] > (left, bottom))).all(axis=1)]


def _filled_box(drawn: pdfium.PdfObject) -> Box | None:
    if not draw_mode(drawn)[0]:
        return None
    box, matrix = Box(*drawn.get_bounds()), pdfium.PdfMatrix()
    while drawn := drawn.container:  # Within a form, places count from the form's own.
        matrix = matrix.multiply(drawn.get_matrix())
    box = Box(*matrix.on_rect(*box))
    return box if min(box.right - box.left, box.top - box.bottom) > THICKEST_LINE else None


def _address(drawn: Any) -> int:
    return ctypes.addressof(drawn.contents)
