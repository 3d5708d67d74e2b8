"""Finds what heads a letter: postal addresses, and the names of firms."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from knowledge.text.details import Span
from knowledge.text.lexicon import NO_WORD, kind_of
from knowledge.text.people import PARTICLES
from knowledge.text.words import STOP_WORDS

_STOP_WORD = f"(?:{'|'.join(sorted(STOP_WORDS - {'way'}))})"
_NAME = r"[\p{Lu}\p{Lo}][\p{L}\p{M}'’-]{0,40}+"
_STREET_AFTER = (
    r"street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd|terrace|crescent|highway|hwy|parkway"
    r"|plaza|alley|gardens|mews|marg|nagar|utca|út|sokak|caddesi"
)
_STREET_OR_WORD = r"drive|dr|way|court|ct|place|pl|square|close|circle|park|hill|row|walk|loop"
_STREET_BEFORE = (
    r"rue|avenue|av|avda|avenida|boulevard|bd|chemin|route de|allée|impasse|quai|calle|carrer"
    r"|paseo|plaza|camino|rua|travessa|praça|viale|piazza|corso|vicolo|strada|ul|ulica|aleja|jl|jalan"
    r"|ул|улица|пр|проспект|пер|вул|вулиця"
)
_STREET_ENDING = (
    r"stra(?:ß|ss)e|str|weg|gasse|platz|allee|damm|straat|laan|plein|gracht|gatan|vägen|gata"
    r"|veien|vej|gade|katu|tie"
)
_TOKEN = regex.compile(r"\w[\w\p{M}'’/-]*+(?:[.:]\d\w*+)*+")
_PIECE = regex.compile(
    rf"\d[\d/-]{{0,10}}(?:st|nd|rd|th|\p{{L}}|[A-Z]{{2}})?|[A-Z\d]{{2,8}}|\d+-\p{{L}}{{1,2}}"
    rf"|(?:[dl]['’])?{_NAME}[\d-]{{0,8}}"
)
_SMALL_PIECE = regex.compile(
    rf"{PARTICLES}|{_STREET_AFTER}|{_STREET_BEFORE}|route|des|los|las|sur|am|upon|apt|suite|flat|floor"
)
_GAP = regex.compile(r" ?,? {0,2}\n? {0,2}#?| [-/] ")
_ABBREVIATION = regex.compile(r"\p{L}{1,5}|\d{1,4}|.*str")
_BRIDGE = regex.compile(r"[ ,]{1,2}(?:\w{1,8}[ ,]{1,2}){1,2}")
_PARTS = regex.compile(rf"\b{_STOP_WORD}\b")
_MOST_PIECES = 40
_ADDRESS = regex.compile(
    rf"\d\p{{L}}?,? (?:[\p{{Lu}}\d][\w.'’-]* ){{1,4}}(?i:{_STREET_AFTER})\b"
    rf"|(?<![\w.])\d+\p{{L}}? (?:{_NAME} ){{1,3}}(?=\p{{Lu}})(?i:{_STREET_OR_WORD})\b"
    rf"|\b(?i:{_STREET_BEFORE})\.? (?:\p{{Ll}}+[ '’]){{0,2}}\p{{Lu}}"
    r"|\bVia (?:\p{L}+ ){0,3}\p{L}+,? \d"
    rf"|(?:\p{{L}}{{3}}-?(?i:{_STREET_ENDING})| (?:Straße|Strasse|Str|Weg|Platz|utca|út))\.? \d"
    r"|\b(?:P\.? ?O\.? Box|Postfach|Postbus|PSC|Apt\.?|Suite|Flat) \d"
    r"|\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b(?<![GM]B)|\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b"
    r"|\p{Ll},? [A-Z]{2},? \d{5}\b|\b\d{4} ?[A-Z]{2}(?<![GM]B),?\s\p{Lu}\p{Ll}"
    r"|\b[ADF]PO [A-Z]{2}|\b(?:NSW|VIC|QLD),? \d{4}"
)
_POSTCODE = regex.compile(r"(?<!\d-?)\b(?!(?:19|20)\d\d\b)(?:\d{4,8}|\d{3} \d\d|\d{2,5}-\d{3,4})\b")
_ANNOUNCEMENT = (
    r"\b(?:address(?: is|:)|adresse:?|(?:ship|deliver|mail)\w{0,4} (?:it )?to:?"
    r"|(?:lives?|living|located|based|office is) (?:at|in))\s{1,3}"
)
_ANNOUNCED = regex.compile(rf"(?ir){_ANNOUNCEMENT}")
_WHOLE = regex.compile(
    rf"(?i)\b\d{{1,5}}[a-z]? (?:(?!{_STOP_WORD} )[a-z]+ ){{1,2}}"
    r"(?:street|road|avenue|lane|boulevard)\b(?:, [a-z]+(?: [a-z]+)?(?=[,.\n]|$| \w*\d))?"
    r"|\b[a-z]{1,2}\d[a-z\d]? \d[abd-hjlnp-uw-z]{2}\b(?<![gm]b|nd|rd|th|st)"
    r"|\b(?:post|zip|postal) ?code(?: is|:)? \K\w*\d[\w-]*"
    rf"|{_ANNOUNCEMENT}\K\d{{1,5}}[a-z]?(?:,? (?!{_STOP_WORD} )\w++){{2,8}}"
)
_PLACE = rf"(?!(?i:{_STOP_WORD})\b){_NAME}(?: {_NAME}){{0,2}}"
_UNNUMBERED = regex.compile(
    rf"(?<![\w'’-])(?:{_PLACE}, )?(?!(?i:{_STOP_WORD})\b)(?:{_NAME} ){{1,3}}"
    r"(?:Street|Road|Avenue|Lane|Boulevard|Terrace|Crescent|Mews|Gardens|Cottage)\b"
    rf"(?:, {_PLACE}){{0,3}}"
)
_WITHOUT_SPACES = regex.compile(
    r"(?:\p{Han}{2,3}[省市都道府県区县郡]){1,3}[\p{Han}\p{Katakana}\p{Hiragana}]{1,12}"
    r"(?:[路街道巷][A-Za-z\d]{1,5}[号號座]|\d{1,2}丁目|\d{1,3}-\d{1,3}-\d{1,3})"
    r"(?:[\dA-Z -]{1,8}+(?:[号室楼栋层番]|单元)?){0,5}"
    r"(?:[\p{Han}\p{Katakana}\p{Hiragana}ー]{2,16}\d{2,4}\b)?|〒[\d-]+"
    r"|(?<!\p{Hangul})(?:\p{Hangul}{1,8}[시도군구] ){1,4}[\p{Hangul}\d]{1,12}[로길가동리] [\d-]+"
    r"|\p{Han}{2,12}(?:有限公司|有限责任公司|株式会社|合同会社|有限会社)"
    r"|(?:株式会社|合同会社|有限会社)[\p{Han}\p{Katakana}ー]{1,12}|(?:\(주\)|주식회사) ?\p{Hangul}+"
)
_LEGAL_FORM = (
    r"(?:Inc|Ltd|LTD|Ltda|Limited|LLC|LLP|PLC|plc|Corp|Corporation|Co|Pty|Pvt|GmbH|mbH|AG|KG|KGaA|OHG"
    r"|GbR|e\.V|e\.G|S\.?A\.?S|S\.?A\.?R\.?L|S\.?A|S\.L|S\.?p\.?A|SPA|[Ss]\.?r\.?l|B\.?V|N\.?V|AB|ASA"
    r"|A/S|ApS|Oyj?|Kft|s\.r\.o|[Ss]p\. z o\.o|Tbk|(?:and|&) Sons|Holdings|Partners|Associates"
    r"|S\.Coop|Industries|Enterprises|Technologies|Consulting|Logistics|Bank|Agency"
    r"|University|Hospital|Clinic|College|Institute|School|Church|Hotel"
    r"|Restaurant|Bakery|Pharmacy|Dental|Insurance|Motors|Foods|Traders|Trading)(?![\w-])"
)
_FIRM_NAME = rf"{_NAME}(?:(?: | & |, (?={_NAME} (?:and|&) )| (?:{PARTICLES}) ){_NAME}){{0,4}}"
_FIRM = regex.compile(
    rf"(?<![\w'’-])(?=\p{{Lu}})(?:(?:University|Universidad|Université|Institute|College|Hospital)"
    rf" (?:of|de|for) {_FIRM_NAME}|(?:ООО|ОАО|ЗАО|АО|ТОВ) [«\"]?{_FIRM_NAME}"
    rf"|{_FIRM_NAME}(?:\.?,? (?:& )?{_LEGAL_FORM}){{1,4}})"
)
_EMPLOYER = regex.compile(
    r"\b(?:(?i:work(?:s|ing)? at|(?:I|we) work for|on behalf of|(?:we|here) at|employed (?:at|by)"
    r"|(?:I['’]m|I am|we['’]re|we are|writing|calling) from"
    r"|(?:company|firm|organi[sz]ation|customer)(?: name)?:"
    r"|(?:my|our) (?:company|firm|employer|business|organi[sz]ation|client|customer|agency)"
    r"(?: name)?(?: is)?(?: called)?,?)"
    rf"|(?i:this is|I['’]m|I am|name is)(?: {_NAME}){{1,3}},? (?:from|at|of|with))"
    rf" \K{_FIRM_NAME}(?: and {_NAME})?"
)
_LEADING_WORDS = regex.compile(rf"(?i)(?:{_STOP_WORD}[ ,]+)*+")
_WORD = regex.compile(r"\p{L}{3,}")
_DIGITS = regex.compile(r"\d+")


def addresses_in(text: str, language: str) -> Iterator[Span]:
    """Finds runs of numbers and capitalised words that hold a street or a postcode."""
    yield from (found.span() for found in _UNNUMBERED.finditer(text))
    if not _DIGITS.search(text):
        return
    last, was_address = (0, 0), False
    for start, end in _runs(text, language):
        run = text[start:end]
        if not _DIGITS.search(run):
            continue
        # An ordinary word or two may stand in a street's or a town's name.
        is_near = _BRIDGE.fullmatch(text, last[1], start) and not _PARTS.search(
            text, last[1], start
        )
        is_address = _is_address(run, language) or bool(
            _WORD.search(run) and _ANNOUNCED.match(text, max(0, start - 30), start)
        )
        if is_near and (is_address or was_address):
            yield last[0], end
        elif is_address:
            yield start, end
        last, was_address = (start, end), is_address
    yield from (found.span() for found in _WHOLE.finditer(text))
    if not text.isascii():
        yield from (found.span() for found in _WITHOUT_SPACES.finditer(text))


def firms_in(text: str) -> Iterator[Span]:
    """Finds the names that have a legal form, or that someone says they work for."""
    yield from map(_trimmed, _FIRM.finditer(text))
    yield from (found.span() for found in _EMPLOYER.finditer(text))


def _runs(text: str, language: str) -> Iterator[Span]:
    """Finds the stretches of several words in which each could be a piece of an address."""
    start = end = count = 0
    last = ""
    for token in _TOKEN.finditer(text):
        if not _is_piece(token[0], language):
            continue
        gap = text[end : token.start()]
        if gap.startswith(".") and _ABBREVIATION.fullmatch(last):
            gap = gap.removeprefix(".")
        if not (0 < count < _MOST_PIECES and _GAP.fullmatch(gap)):
            if count > 1:
                yield start, end
            start, count = token.start(), 0
        end, count, last = token.end(), count + 1, token[0]
    if count > 1:
        yield start, end


@lru_cache(maxsize=20_000)
def _is_piece(token: str, language: str) -> bool:
    if token.lower() in STOP_WORDS:
        is_state = len(token) == 2 and token.isupper()
        return is_state or token in ("No", "Via", "Way", "Well", "Do", "A", "am", "do", "upon")
    if token.isalpha() and token.islower():
        return bool(_SMALL_PIECE.fullmatch(token)) or kind_of(token, language) in NO_WORD
    return bool(_PIECE.fullmatch(token))


def _is_address(run: str, language: str) -> bool:
    if _ADDRESS.search(run):
        return True
    # In any country: a house's number, a postcode, and a name that is no word.
    if len(_DIGITS.findall(run)) < 2 or not ("," in run or "\n" in run):
        return False
    names = (word for word in _WORD.findall(run) if word.istitle())
    return bool(_POSTCODE.search(run)) and any(kind_of(w, language) in NO_WORD for w in names)


def _trimmed(found: regex.Match[str]) -> Span:
    return _LEADING_WORDS.match(found.string, *found.span()).end(), found.end()
