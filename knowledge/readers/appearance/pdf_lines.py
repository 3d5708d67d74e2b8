"""A PDF's text as lines, each with its place and type size."""

import ctypes
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

from knowledge.errors import Unreadable
from knowledge.readers.appearance.icons import in_font
from knowledge.readers.appearance.pdf_bars import Bars
from knowledge.readers.appearance.pdf_marks import Backdrop, Marks, pictured_share
from knowledge.readers.limits import MAX_PAGES, MAX_TEXT_BYTES, check_count, check_size
from knowledge.readers.prose import link, visible

LINE_END_HYPHEN = "\x02"
_WORD = re.compile(r"[^\s\x02\0]+\x02?")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\uf0b7": "•"})
_MARGIN = 0.09
_LONGEST_STAMP = 200
_TITLE_SIZE = 20
BULLET = re.compile(r"[•◦▪■●‣–-]\s+")
_STEP = re.compile(r"\d{1,2}[.)]\s")
_BROKEN_WORD = re.compile(rf"(?<!\S)([^\s{LINE_END_HYPHEN}]*+){LINE_END_HYPHEN}\s*(?=(\S?))")


@dataclass(frozen=True)
class Span:
    text: str
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]
    """Runs of words with wide gaps between them: in a table, its cells."""
    baseline: float
    size: float
    bold: bool
    in_margin: bool
    words: tuple[Span, ...]

    def cells(self, at: Sequence[float]) -> tuple[Span, ...]:
        """Returns its spans, also parted at a narrower gap where a column is known to start."""
        return _spans(self.words, self.size, at)

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)


@dataclass(frozen=True)
class _Word:
    span: Span
    baseline: float
    size: float
    index: int
    last: int


def is_item(text: str) -> bool:
    return bool(BULLET.match(text) or _STEP.match(text))


def mended(text: str) -> str:
    """Rejoins words broken at a line's end. The hyphen of `--max-age` or `X-Request` stays."""

    def joined(broken: re.Match[str]) -> str:
        is_word = broken[1].lstrip("(“\"'").isalpha() and broken[2].islower()
        return broken[1] + ("" if is_word else "-")

    return _BROKEN_WORD.sub(joined, text).replace(LINE_END_HYPHEN, "-")


def read_lines(content: bytes) -> tuple[str, list[list[Line]], list[int]]:
    """Returns a PDF's declared title, each page's lines, and the numbers of scanned pages."""
    with closing(_open(content)) as document:
        check_count(len(document), MAX_PAGES, "pages")
        pages, scanned = [], []
        characters = 0
        for number in range(len(document)):
            with closing(document[number]) as page, closing(page.get_textpage()) as text:
                characters += text.count_chars()
                check_size(characters, MAX_TEXT_BYTES, "its text")
                marks, height = Marks(page), page.get_height()
                rows = (_unstruck(words, marks) for words in _rows(page, text))
                pages.append([_line(text, words, marks, height) for words in rows if words])
                if _is_scanned(page, pages[-1], is_first=not number):
                    scanned.append(number + 1)
        return document.get_metadata_value("Title"), pages, scanned


def _is_scanned(page: pdfium.PdfPage, lines: list[Line], *, is_first: bool) -> bool:
    """A scan may bear a header, a stamp or a caption as text. A cover has a large title."""
    body = [line for line in lines if not line.in_margin]
    letters = sum(len(line.text) for line in body)
    if letters > _LONGEST_STAMP or (is_first and any(line.size >= _TITLE_SIZE for line in body)):
        return False
    return pictured_share(page) > (0.3 if letters else 0.1)


def _open(content: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("locked with a password; save it again without") from error
        raise


def _rows(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> list[list[_Word]]:
    backdrop, bars = Backdrop(page, text), Bars(page, text)
    # One character at a time, since the indices of PDFium's whole text can differ from these.
    codes = (raw.FPDFText_GetUnicode(text.raw, index) for index in range(text.count_chars()))
    rows: list[list[_Word]] = []
    letters = "".join(chr(min(code, 0x10FFFF)) for code in codes)
    for found in _WORD.finditer(letters):
        word = _word(text, found)
        ends = word.index, word.last
        if not word.span.text or backdrop.hides(*ends) or bars.hide(*ends):
            continue
        last = rows[-1][-1] if rows else None
        if not last or abs(last.baseline - word.baseline) > 0.6 * max(word.size, last.size):
            rows.append([word])
        elif letters[last.last + 1 : word.index] == "\r\n" and _touch(last, word):
            # PDFium takes a page that is mostly a table for vertical writing, and breaks each word.
            span = Span(last.span.text + word.span.text, last.span.left, word.span.right)
            rows[-1][-1] = replace(last, span=span, last=word.last)
        else:
            rows[-1].append(word)
    return rows


def _touch(first: _Word, second: _Word) -> bool:
    is_level = abs(first.baseline - second.baseline) < 0.1 * first.size
    gap = second.span.left - first.span.right
    return is_level and first.span.left < second.span.left and gap < 0.12 * first.size


def _unstruck(words: list[_Word], marks: Marks) -> list[_Word]:
    """A stroke counts if it starts and ends with the words, as a rule or a chart's does not."""
    for stroke in marks.strokes_through(words[0].baseline, words[0].size):
        under = [it for it in words if stroke.left < it.span.middle < stroke.right]
        if not under:
            continue
        overhang = max(under[0].span.left - stroke.left, stroke.right - under[-1].span.right)
        if overhang < under[0].size:
            words = [word for word in words if word not in under]
    return words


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
    if len(letters) == 1 and not letters.isascii():
        letters = in_font(letters, re.sub(r"^\w+\+|-.*", "", _font(text, first)))
    return _Word(Span(letters, left, right), baseline, size, first, last)


def _line(text: pdfium.PdfTextPage, words: list[_Word], marks: Marks, page_height: float) -> Line:
    size = median(word.size for word in words)
    linked: list[Span] = []
    for url, run in groupby(
        words, lambda it: marks.address_at(it.span.middle, it.baseline + size / 4)
    ):
        spans = [word.span for word in run]
        linked += [_linked(span, url) for span in _spans(spans, size)] if url else spans
    baseline = words[0].baseline
    bold = all("bold" in _font(text, word.index) for word in words)
    in_margin = not _MARGIN * page_height < baseline < (1 - _MARGIN) * page_height
    return Line(_spans(linked, size), baseline, round(size * 2) / 2, bold, in_margin, tuple(linked))


def _linked(span: Span, url: str) -> Span:
    label = span.text.rstrip(".,;:")
    if label.strip("(<") in url:
        return span  # The address itself, or a line of it.
    return replace(span, text=link(label, url) + span.text[len(label) :])


def _spans(words: Iterable[Span], size: float, columns: Sequence[float] = ()) -> tuple[Span, ...]:
    spans: list[Span] = []
    for word in words:
        gap = word.left - spans[-1].right if spans else math.inf
        if gap > size * 0.9 or (gap > size * 0.4 and any(abs(word.left - x) < 1 for x in columns)):
            spans.append(word)
        else:
            spans[-1] = Span(f"{spans[-1].text} {word.text}", spans[-1].left, word.right)
    return tuple(spans)


def _font(text: pdfium.PdfTextPage, index: int) -> str:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text.raw, index, name, len(name), None)
    return name.value.decode("latin-1").lower()
