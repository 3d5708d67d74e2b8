"""HTML as a tree, and the few things that every step of reading does with it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from lxml import etree

from knowledge.errors import Unreadable
from knowledge.readers.appearance import streaming
from knowledge.readers.prose import one_line

Element = etree._Element

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCK_TAGS = frozenset(HEADINGS) | frozenset(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption "
    "figure footer form header hgroup hr html legend li main nav ol p pre section summary table "
    "tbody td tfoot th thead tr ul".split()
)
UNSHOWN_TAGS = frozenset(
    "audio canvas datalist dialog head iframe noscript object script select style svg template "
    "textarea title video".split()
)
HTML_TAGS = (BLOCK_TAGS | UNSHOWN_TAGS) | frozenset(
    "a abbr b big br button cite code col colgroup del dfn em font i img input ins kbd label mark "
    "meta picture q s samp small source span strike strong sub sup time tt u var wbr".split()
)
DRAWN = "data-drawn"
"""On the empty element that stands for an icon whose meaning is unknown."""
_QUOTED = re.compile(r"""['"]#?([\w:.-]+)['"]""")


def parse(html: str) -> Element:
    """Parses HTML, without its comments, and with its streamed parts in their places."""
    is_streamed = streaming.is_streamed(html)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=not is_streamed, remove_pis=True)
    root = etree.fromstring(html.encode() or b" ", parser)
    if parser.error_log.filter_from_fatals():
        raise Unreadable("its HTML is nested too deeply; close the tags that are left open")
    if root is None:
        return etree.Element("html")
    if is_streamed:
        streaming.assemble(root)
        etree.strip_tags(root, etree.Comment)
    return root


def as_html(root: Element) -> str:
    return etree.tostring(root, method="html", encoding="unicode")


def linked_data(root: Element) -> list[dict[str, object]]:
    """Returns every object in the page's JSON-LD, however deeply it is nested."""
    things: list[dict[str, object]] = []

    def note(thing: dict[str, object]) -> dict[str, object]:
        things.append(thing)
        return thing

    for script in root.xpath("//script[@type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            json.loads(script.text or "", strict=False, object_hook=note)
    return things


def outwards(part: Element) -> Iterator[Element]:
    """Yields the element, then each one that it lies in."""
    yield part
    yield from part.iterancestors()


def first_class(element: Element) -> str:
    return "".join(element.get("class", "").split()[:1])


def drop(element: Element) -> None:
    element.clear(keep_tail=True)
    element.tag = "span"


def write(element: Element, text: str) -> None:
    """Puts bare text in the element's place."""
    drop(element)
    element.text = text


def plain_text(element: Element) -> str:
    for line_break in element.iter("br"):
        line_break.text = "\n"
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def text_line(element: Element) -> str:
    """Returns the element's text on one line."""
    return one_line(plain_text(element))


def short_text(element: Element, limit: int) -> str:
    """Returns its text on one line, or nothing if that is longer. It is quick at any size."""
    if next(islice(element.iter(), 40, None), None) is not None:
        return ""
    text = text_line(element)
    return text if len(text) <= limit else ""


def has_text(element: Element) -> bool:
    return any(text.strip() for text in element.itertext())


def looks(element: Element) -> str:
    """Returns the hints at an element's purpose: its class, role, style and attribute names."""
    values = (element.get(name, "") for name in ("class", "role", "style", "data-toggle"))
    return " ".join((*values, element.get("data-bs-toggle", ""), *map(str, element.keys())))


def click_handler(element: Element) -> str:
    """Returns the code in `onclick`, or in a framework's `@click` or `x-on:click`."""
    return " ".join(value for name, value in element.items() if "click" in name)


def targets(control: Element) -> set[str]:
    """Returns the names, such as ids, by which a control may point to what it shows."""
    names = set(_QUOTED.findall(click_handler(control) + control.get("href", "")))
    for name, value in control.items():
        if name.startswith("data-") or name in ("aria-controls", "href", "value", "rel"):
            names.update(part.lstrip("#.") for part in (value, *value.split()))
    return names - {""}
