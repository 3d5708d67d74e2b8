"""Removes text to which a page's inline styles give the colour of its background."""

import re

from knowledge.readers.appearance.colours import WHITE, colour
from knowledge.readers.tree import Element, outwards

_COLOURED = "//*[@color or contains(translate(@style, 'COLR', 'colr'), 'color')]"
# Each can put something else behind the text, or draw its outline.
_EFFECTS = re.compile(
    r"position|shadow|stroke|fill|blend|filter|image|clip|transform|margin[^;]*: *-"
)
_SEE_THROUGH = ("", "transparent", "none")


def drop_blended_text(root: Element, *, is_unstyled: bool) -> None:
    """Blanks text in its background's colour. With `is_unstyled`, the page counts as white."""
    for element in {inner for outer in root.xpath(_COLOURED) for inner in outer.iter("*")}:
        if _blends_in(element, is_unstyled):
            element.text = element.text and " "
            for child in element:
                child.tail = child.tail and " "


def _blends_in(element: Element, is_unstyled: bool) -> bool:
    ink = paper = ""
    for holder in outwards(element):
        written = holder.get("style", "").lower().replace("!important", "")
        if _EFFECTS.search(written) or holder.get("background"):
            return False
        rules = (rule.partition(":") for rule in written.split(";"))
        style = {
            name.strip().replace("background-color", "background"): value.strip()
            for name, _, value in rules
        }
        ink = ink or style.get("color") or holder.get("color", "")
        if paper in _SEE_THROUGH:
            paper = style.get("background") or holder.get("bgcolor", "")
        if ink and paper not in _SEE_THROUGH:
            return colour(ink) == colour(paper) != ""
        has_own_look = holder.tag in ("a", "mark", "button")
        if (has_own_look and not (ink and holder.tag == "a" and is_unstyled)) or (
            not is_unstyled and (holder.get("class") or holder.get("id"))
        ):
            return False
    return is_unstyled and colour(ink) == WHITE
