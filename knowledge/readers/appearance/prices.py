"""Joins a price that is set in pieces, such as a small sign, large dollars and raised cents."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate, islice

from lxml import etree

from knowledge.readers.tree import BLOCK_TAGS, Element, looks

# What parts two pieces of text: an inline tag, a block's, or one that no price crosses.
_INLINE, _BLOCK, _WALL = "\x00", "\x01", "\x02"
_WALLS = frozenset("td th li dt dd br pre code".split())
_SIGN = r"[$€£¥₹₩₽₺₪฿]|\b(?:USD|EUR|GBP|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|INR|kr|zł|Kč)\b"
_GAP = r"[\s\x00\x01]{0,200}+"
_WHOLE = r"(?<![\d.,])(?P<whole>\d{1,3}(?:[,.'\xa0\u202f]\d{3}){1,4}|\d{1,9})(?!\d)"
_PRICE = re.compile(
    rf"(?:(?P<before>{_SIGN}){_GAP})?{_WHOLE}"
    rf"(?:(?:{_GAP}(?P<point>[.,])|\x00*+(?P<within>{_SIGN})(?=\x00*+\d))?"
    rf"(?P<gap>{_GAP})(?P<cents>\d\d)(?![.,]?\d))?"
    rf"(?(before)|(?:{_GAP}(?P<after>{_SIGN})(?(cents)|(?!{_GAP}\d)))?)"
)
_ANY_PRICE = re.compile(rf"(?:{_SIGN})\s{{0,400}}+\d|\d\s{{0,400}}+(?:{_SIGN})")
_ONLY_CENTS = re.compile(rf"\s*(?:{_SIGN})?\d\d\s*(?:{_SIGN}|/.*|\*)?\s*")
_CENTS = re.compile(r"cents?\b|fraction|decimal|minor|pence|super|\bsup\b|align-top", re.IGNORECASE)
_NOTE = re.compile(r"note|\bfn|ref\b|cite|citation", re.IGNORECASE)
_COUNTED = re.compile(r"[\s\x00]{0,200}+(?:%|[KMGT]B|(?!plus|per |for )(?:\w{2,20} )?\w{2,20}s\b)")
_WRITES_COMMA = frozenset("cs da de es fi fr hu it nb nl no pl pt ro ru sv tr uk".split())


@dataclass(frozen=True)
class _Piece:
    element: Element
    place: str
    """`text` or `tail`."""

    @property
    def text(self) -> str:
        return getattr(self.element, self.place) or ""


def join_prices(root: Element) -> None:
    if not _ANY_PRICE.search(" ".join(root.itertext())):
        return
    pieces = [
        _Piece(element, "text" if event == "start" else "tail")
        for event, element in etree.iterwalk(root, events=("start", "end"))
    ]
    texts = [_boundary(piece.element) + piece.text for piece in pieces]
    starts = [0, *accumulate(map(len, texts))]
    # A note's own number opens its line.
    notes = {it.text for it in root.xpath(".//sup[not(preceding-sibling::node()[1])][parent::p]")}
    comma = root.get("lang", "")[:2].lower() in _WRITES_COMMA

    def index(offset: int) -> int:
        return bisect_right(starts, offset) - 1

    # From the end, so that the offsets of those to come still hold.
    for found in reversed(list(_PRICE.finditer("".join(texts)))):
        if not any(found.group("before", "within", "after")):
            continue
        whole = pieces[index(found.start("whole"))]
        cents = pieces[index(found.start("cents"))] if found["cents"] else whole
        if cents is whole and found["cents"] and (found["gap"] or not found["point"]):
            continue
        if cents is not whole and not _are_cents(found, whole, cents, notes):
            if not (alone := _PRICE.match(found.string, found.start(), found.end("whole"))):
                continue
            found = alone
        places = range(index(found.start()), index(found.end() - 1) + 1)
        if len(places) == 1 or not _stands_apart(found) or whole.element.xpath("ancestor::pre"):
            continue
        for at in places:
            piece, start = pieces[at], starts[at] + 1
            head = piece.text[: max(0, found.start() - start)]
            price = _written(found, comma=comma) if piece is whole else ""
            setattr(piece.element, piece.place, head + price + piece.text[found.end() - start :])


def _boundary(element: Element) -> str:
    return _WALL if element.tag in _WALLS else _BLOCK if element.tag in BLOCK_TAGS else _INLINE


def _stands_apart(found: re.Match[str]) -> bool:
    """Pieces in different blocks must be all that those blocks hold."""
    before = found.string[max(0, found.start() - 200) : found.start()].rstrip(" \n\t")
    after = found.string[found.end() : found.end() + 200].lstrip(" \n\t")
    return _BLOCK not in found[0] or max(before[-1:], after[:1]) <= _WALL


def _are_cents(found: re.Match[str], whole: _Piece, cents: _Piece, notes: set[str | None]) -> bool:
    holders = [cents.element, *islice(cents.element.iterancestors(), 1)]
    is_link = cents.element.xpath("self::a | parent::a[not(text())]")
    if is_link or found["cents"] in notes or _NOTE.search(looks(cents.element)):
        return False
    if found["point"] and not found["gap"].strip(_INLINE):
        return True
    if cents.place == "tail" or not _ONLY_CENTS.fullmatch(cents.text):
        return False
    if any(it.tag == "sup" or _CENTS.search(looks(it)) for it in holders):
        return not (found["before"] and found["within"])
    # Nothing says that they are cents, and "$20" may stand beside "10" seats.
    is_in_pieces = found["before"] and whole.text.strip() == found["whole"]
    is_glued = found.string[found.end("whole") : found.start("cents")] == _INLINE
    is_named = re.search(r"(?i)(price|amount)(?![\w-])", looks(holders[-1]))
    is_doubtful = found["within"] or _COUNTED.match(found.string, found.end())
    return bool((is_in_pieces or is_glued or is_named) and not is_doubtful)


def _written(found: re.Match[str], *, comma: bool) -> str:
    number = found["whole"]
    if found["cents"]:
        usual = "," if "." in number or (comma and "," not in number) else "."
        number += (found["point"] or usual) + found["cents"]
    if before := found["before"]:
        return before + " " * before.isalpha() + number
    return f"{number} {found['after'] or found['within']}"
