"""Plain text into Markdown that reads the same."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from itertools import pairwise

import chardet
from w3lib.encoding import html_to_unicode

from knowledge.errors import Unreadable

# The fewer the candidates, the surer the guess on a short file.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp932 "
    "euc_jis_2004 gb18030 big5hkscs cp949"
).split()
_TERMINAL_CODE = r"\x1b(?:\[[0-9;:?]*[A-Za-z]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)"
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]")
_ADDRESS = re.compile(r"https?://|mailto:|tel:", re.IGNORECASE)
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s")
_LOOKS_EMPHASISED = re.compile(r"(?<![\w*`/.=-])(_{1,2}|\*)[^\s`*_][^\s`]{0,80}?\1(?![\w*`/])")
_LOOKS_LIKE_BLOCK = re.compile(r"^(?=#{1,6} |```|~~~)", re.MULTILINE)
_BACKTICKS = re.compile("`+")
_FULL_LINE = 55


def decode(content: bytes, encodings: list[str] | None = _ENCODINGS) -> str:
    """Decodes text in the likeliest of the encodings, or of all with None. Raises `Unreadable`."""
    if b"\x1b$" not in content:  # ISO 2022 shifts between alphabets with codes that look the same.
        content = re.sub(_TERMINAL_CODE.encode(), b"", content)  # Many look like binary data.
    if content.count(b"\0") == 1 and not content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        content = content.replace(b"\0", b"")  # In a short file, a stray one passes for UTF-16.
    guess = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=encodings, compat_names=False
    )
    encoding = guess["encoding"]
    text = visible(content.decode(encoding, errors="replace")) if encoding else ""
    # With no byte order mark, any zeros pass for UTF-16. Real text has a space, digit or line end.
    if not encoding or (encoding.startswith("utf-16-") and not re.search("[\n -~]", text)):
        raise Unreadable("binary data, not text; save it as UTF-8 text")
    return text


def decode_web_page(content: bytes, content_type: str = "") -> str:
    """Decodes as a browser does: by the byte order mark, HTTP header or declared charset."""
    text = html_to_unicode(content_type, content)[1]
    return decode(content) if "\0" in text else visible(text)  # Binary data is refused there.


def visible(text: str) -> str:
    """Normalises Unicode and line ends, and drops control characters and terminal colours."""
    text = re.sub(_TERMINAL_CODE, "", text)
    text = _INVISIBLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def unwrap(text: str) -> str:
    """Joins lines that were broken to fit a margin, and keeps breaks that were meant."""
    lines = [line for line in map(one_line, text.split("\n")) if line]
    joined = lines[:1]
    for before, line in pairwise(lines):
        if before[-1] in ".:!?。：！？" or _ITEM.match(line):
            joined.append("\n")
        elif _UNSPACED.match(before[-1]) and _UNSPACED.match(line):
            joined.append("" if len(before) >= _FULL_LINE / 3 else "\n")
        elif len(before) >= _FULL_LINE or (line[0].islower() and " " in before):
            joined.append(" ")
        else:
            joined.append("\n")
        joined.append(line)
    return "".join(joined)


def literal(text: str) -> str:
    """Keeps a name such as __init__ from being shown as emphasis."""
    if "_" not in text and "*" not in text:
        return text
    return _LOOKS_EMPHASISED.sub(r"`\g<0>`", text)


def paragraph(text: str) -> str:
    return _LOOKS_LIKE_BLOCK.sub(r"\\", text)


def is_address(url: str) -> bool:
    return bool(_ADDRESS.match(url))


def link(label: str, url: str | None) -> str:
    """Writes a Markdown link, or only its label if the address is relative or says no more."""
    url, text = (url or "").strip(), one_line(label)
    if not text or not is_address(url) or url in (text, f"mailto:{text}", f"tel:{text}"):
        return label
    url = re.sub(r"\s+", "%20", url).replace("(", "%28").replace(")", "%29")
    return label.replace(label.strip(), f"[{text}]({url})", 1)


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = _longer_ticks(code, 1)
    return f"{ticks} {code} {ticks}"


def code_block(code: str, language: str = "") -> str:
    fence = _longer_ticks(code, 3)
    lines = "\n".join(line.rstrip() for line in code.split("\n")).strip("\n")
    return f"{fence}{language}\n{lines}\n{fence}"


def list_item(marker: str, text: str) -> str:
    first, *rest = text.split("\n")
    indent = " " * len(marker)
    return "\n".join([marker + first, *(indent + line if line else "" for line in rest)])


def _longer_ticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _BACKTICKS.findall(code))])
