"""Restores the email addresses that Cloudflare and Joomla mask until a script has run."""

import base64
import html
import re
from contextlib import suppress

from knowledge.readers.tree import Element, write

_LINK = "/cdn-cgi/l/email-protection"
_JOOMLA_PARTS = re.compile(r"\baddy([0-9a-f]+) = (?:addy\1 \+ )?((?:'[^']*+'(?: \+ )?)++)")


def unmask_emails(root: Element) -> None:
    for link in root.xpath(f".//a[contains(@href, '{_LINK}')]"):
        if address := _deciphered(link.attrib.pop("href").partition("#")[2]):
            link.set("href", f"mailto:{address}")
    for mask in root.xpath(".//*[@data-cfemail]"):
        if address := _deciphered(mask.get("data-cfemail", "")):
            write(mask, address)
    for mask in list(root.iter("joomla-hidden-mail")):
        with suppress(ValueError):
            parts = (base64.b64decode(mask.get(name, "")).decode() for name in ("first", "last"))
            _write_address(mask, "@".join(parts))
    for mask in root.xpath(".//span[starts-with(@id, 'cloak')]"):
        script = mask.xpath("string(following-sibling::*[1]/self::script)")
        quoted = "".join(parts for _, parts in _JOOMLA_PARTS.findall(script))
        _write_address(mask, html.unescape("".join(quoted.split("'")[1::2])))


def _deciphered(digits: str) -> str:
    """The first byte is the key to the others."""
    try:
        key, *rest = bytes.fromhex(digits)
        text = bytes(byte ^ key for byte in rest).decode()
    except ValueError:
        return ""
    return html.unescape(text) if text.isprintable() else ""


def _write_address(mask: Element, address: str) -> None:
    if "@" in address[1:-1] and address.isprintable():
        write(mask, address)
