"""A PDF's text as lines, each with its place and type size."""

import ctypes
import math
import re
import threading
from contextlib import closing
from dataclasses import dataclass
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from knowledge.errors import Unreadable
from knowledge.readers.limits import MAX_PAGES, MAX_TEXT_BYTES, check_count, check_size
from knowledge.readers.prose import visible

LINE_END_HYPHEN = "\x02"
_WORD = re.compile(r"[^\s\x02\0]+\x02?")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\uf0b7": "•"})
_MARGIN = 0.09
# PDFium may not be called from two threads at once.
_PDFIUM = threading.Lock()


@dataclass(frozen=True)
class Span:
    text: str
    left: float
    right: float


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]
    """Runs of words with wide gaps between them: in a table, its cells."""
    baseline: float
    size: float
    bold: bool
    in_margin: bool

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)


@dataclass(frozen=True)
class _Word:
    span: Span
    baseline: float
    size: float
    index: int


def read_lines(content: bytes) -> tuple[str, list[list[Line]]]:
    """The title in the file's properties, and each page's lines."""
    with _PDFIUM, closing(_open(content)) as document:
        check_count(len(document), MAX_PAGES, "pages")
        pages = []
        characters = 0
        for number in range(len(document)):
            with closing(document[number]) as page, closing(page.get_textpage()) as text:
                characters += text.count_chars()
                check_size(characters, MAX_TEXT_BYTES, "its text")
                pages.append([_line(text, words, page.get_height()) for words in _rows(text)])
        return document.get_metadata_value("Title"), pages


def _open(content: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("locked with a password; save it again without") from error
        raise


def _rows(text: pdfium.PdfTextPage) -> list[list[_Word]]:
    # One character at a time, since the indices of PDFium's whole text can differ from these.
    codes = (raw.FPDFText_GetUnicode(text.raw, index) for index in range(text.count_chars()))
    rows: list[list[_Word]] = []
    for found in _WORD.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
        word = _word(text, found)
        if not word.span.text:
            continue
        last = rows[-1][-1] if rows else None
        if not last or abs(last.baseline - word.baseline) > 0.6 * max(word.size, last.size):
            rows.append([])
        rows[-1].append(word)
    return rows


def _word(text: pdfium.PdfTextPage, found: re.Match[str]) -> _Word:
    first, last = found.start(), found.end() - 1
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text.raw, first, matrix)
    size = raw.FPDFText_GetFontSize(text.raw, first) * math.hypot(matrix.c, matrix.d)
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text.raw, first, x, y)
    left, right = x.value, text.get_charbox(last, loose=True)[2]
    baseline = y.value
    if abs(matrix.b) > abs(matrix.a):  # The page is turned.
        left, right, baseline = 0, 0, -math.copysign(x.value, matrix.b)
    paired = found[0].encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    letters = visible(paired.translate(_LIGATURES)) + LINE_END_HYPHEN * paired.endswith("\x02")
    return _Word(Span(letters, left, right), baseline, size, first)


def _line(text: pdfium.PdfTextPage, words: list[_Word], page_height: float) -> Line:
    size = median(word.size for word in words)
    spans = [words[0].span]
    for span in (word.span for word in words[1:]):
        if span.left - spans[-1].right > size * 0.9:
            spans.append(span)
        else:
            spans[-1] = Span(f"{spans[-1].text} {span.text}", spans[-1].left, span.right)
    baseline = words[0].baseline
    bold = all(_is_bold(text, word.index) for word in words)
    in_margin = not _MARGIN * page_height < baseline < (1 - _MARGIN) * page_height
    return Line(tuple(spans), baseline, round(size * 2) / 2, bold, in_margin)


def _is_bold(text: pdfium.PdfTextPage, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text.raw, index, name, len(name), None)
    return b"bold" in name.value.lower()
