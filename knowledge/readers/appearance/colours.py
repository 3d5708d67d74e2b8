"""Colours as six hexadecimal digits in capitals. One that can't be told is empty."""

import re

from lxml import etree

WHITE = "FFFFFF"
_NAMED = {"white": WHITE, "black": "000000"}
_RGB = re.compile(r"rgba?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[,/ ]+1)? *\)")


def colour(written: str | None) -> str:
    """Converts a colour, as CSS or an Office file writes it, to six digits."""
    written = (written or "").strip().lower()
    if found := re.fullmatch(r"#?([\da-f]{6})|#([\da-f]{3})", written):
        return (found[1] or "".join(digit * 2 for digit in found[2])).upper()
    if found := _RGB.fullmatch(written):
        return "".join(f"{int(part):02X}" for part in found.groups())
    return _NAMED.get(written, "")


def theme_colours(theme: bytes | None) -> dict[str, str]:
    """Returns an Office theme's colours, by names such as `lt1` and `accent2`."""
    colours = etree.fromstring(theme or b"<none/>").iterfind(".//{*}clrScheme/*/*")
    return {
        etree.QName(it.xpath("..")[0]).localname: colour(it.get("lastClr") or it.get("val"))
        for it in colours
    }
