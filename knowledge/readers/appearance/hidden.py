"""Which elements a wide screen does not show, by their attributes, classes and `<style>`."""

import re
from collections import Counter
from functools import cache, partial

from knowledge.readers.tree import Element, outwards, short_text

FOR_SCREEN_READERS = frozenset(("screen-reader-text", "sr-only", "visually-hidden"))
_UNDISPLAYED = frozenset(("d-none", "hidden", "is-hidden"))
HIDING_CLASSES = (FOR_SCREEN_READERS | _UNDISPLAYED) | frozenset(
    "anchorjs-link hash-link headerlink lineno linenos line-through strike strikethrough "
    "text-decoration-line-through msocomanchor msocomtxt".split()
)
_UNDISPLAYING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HIDING_STYLE = re.compile(
    rf"{_UNDISPLAYING_STYLE.pattern}|mso-hide\s*:\s*all|line-through", re.IGNORECASE
)
_DESKTOP = 1920
_WIDTHS = {"xs": 480, "sm": 640, "md": 768, "lg": 1024, "xl": 1280, "2xl": 1536, "xxl": 1536}
_WIDTHS |= {"tablet": 768, "medium": 768, "laptop": 1024, "large": 1024, "desktop": 1280}
# Tailwind's `md:block` and Bootstrap's `d-md-none` hold from that width up.
_FROM_WIDTH = re.compile(
    r"(?:^|(?<=\s))(?:@?(\w+):|min-\[(\d{1,4})px\]:|d-(\w+)-)!?(hidden|none|sr-only|not-sr-only"
    r"|block|contents|list-item|flow-root|flex|grid|(?:inline|table(?!-auto|-fixed))[a-z-]*)!?(?!\S)"
)
_PHONES_ONLY = re.compile(
    r"(?<!\S)(?:(?:[a-z]+-)?(?:hidden|hide)-(?:on-|for-)?(?:desktop|large|lg|(?:sm|md|lg)-up)"
    r"|mobile-only|show-for-small-only)(?!\S)"
)
_WIDE_RULES = re.compile(
    r"@media\s*(?:only\s+)?(?:(?:screen|all)\s+and\s*)?\(\s*(?:min-width\s*:|width\s*>=?)\s*"
    r"(\d{1,4}(?:\.\d+)?)(px|r?em)\s*\)\s*\{((?:[^{}@]*+\{[^{}]*+\})*+)"
)
_RULE = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)\}")
_AT_RULE = re.compile(r"@[^{};@]*+\{((?:[^{}@]*+\{[^{}]*+\})*+)")
_CLASSES = re.compile(r"(?:\s*+\.[\w-]++\s*+(?:,|$))++")
_NAME = re.compile(r"[\w-]+")
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*([\w-]+)\s*(!important)?")
_MARKS = tuple("✓✔✅☑✗✘✕✖❌")


def is_hidden(element: Element, *, to_the_eye: bool = False) -> bool:
    """Returns whether it is hidden, struck out or, unless `to_the_eye`, marked as decoration."""
    if element.get("role") == "tabpanel" or element.get("hidden") == "until-found":
        return False  # One click away, so published.
    return (
        element.get("hidden") is not None
        or (element.get("aria-hidden") == "true" and not to_the_eye and not is_mark(element))
        or bool(_HIDING_STYLE.search(element.get("style", "")))
        or not HIDING_CLASSES.isdisjoint(element.get("class", "").split())
    )


def is_folded(element: Element) -> bool:
    """Returns whether it is hidden in one of the ways that a script undoes."""
    return (
        element.get("hidden") is not None
        or element.get("aria-hidden") == "true"
        or bool(_UNDISPLAYING_STYLE.search(element.get("style", "")))
        or not _UNDISPLAYED.isdisjoint(element.get("class", "").split())
    )


def is_in_sight(element: Element) -> bool:
    return not any(is_hidden(it, to_the_eye=True) for it in outwards(element))


def is_mark(element: Element) -> bool:
    return short_text(element, 2).strip("\ufe0f") in _MARKS


def show(element: Element) -> None:
    for name in ("hidden", "aria-hidden", "style"):
        element.attrib.pop(name, None)
    remove_classes(element, _UNDISPLAYED)


def remove_classes(element: Element, unwanted: frozenset[str]) -> None:
    if classes := element.get("class"):
        element.set("class", " ".join(name for name in classes.split() if name not in unwanted))


def hide_by_style_sheet(root: Element, scripts: list[str]) -> None:
    """Hides a class as the page's own `<style>` does, if no other rule or script could show it."""
    sheet = " ".join(root.xpath("//style[not(@media | ancestor::noscript)]/text()"))
    hiding: set[str] = set()
    others: set[str] = set()
    for selectors, declarations in _RULE.findall(sheet):
        if display := _DISPLAY.search(declarations):
            is_plain = display[1] == "none" and _CLASSES.fullmatch(selectors)
            (hiding if is_plain else others).update(_NAME.findall(selectors))
    for block in _AT_RULE.findall(sheet) if hiding else ():
        others.update(_NAME.findall(block))
    hiding -= others
    if not hiding:
        return
    hiding.difference_update(_NAME.findall(" ".join([*scripts, *root.xpath("//@onclick")])))
    # One that several elements have may be that of an accordion's answers.
    uses = Counter(" ".join(root.xpath("//@class")).split())
    hiding = {name for name in hiding if uses[name] == 1}
    for element in root.xpath("//*[@class][not(@id or contains(@style, 'display'))]"):
        classes = set(element.get("class").split())
        if classes & hiding and not classes & others and element.find(".//h1") is None:
            element.set("hidden", "")


def widen(root: Element) -> None:
    """Shows what is hidden on phones alone, and hides what only they show."""
    display_of = cache(partial(_display, styled=_displays_when_wide(root)))
    for element in root.xpath(".//*[@class]"):
        classes = element.get("class")
        is_important, display = display_of(classes)
        if display in ("hidden", "none", "sr-only"):
            element.set("hidden", "")
        elif is_important and is_folded(element):
            show(element)
        elif display:
            undone = FOR_SCREEN_READERS if display == "not-sr-only" else _UNDISPLAYED
            remove_classes(element, undone)
            if element.get("class").split() != classes.split():
                element.attrib.pop("aria-hidden", None)  # Its twin for phones is read out instead.


def _display(classes: str, styled: dict[str, tuple[bool, float, str]]) -> tuple[bool, str]:
    """Whether the rule that wins on a wide screen is important, and what it says."""
    if _PHONES_ONLY.search(classes):
        return False, "none"
    rules = [styled[name] for name in classes.split() if name in styled]
    for name, pixels, infix, display in _FROM_WIDTH.findall(classes):
        if width := int(pixels or _WIDTHS.get(name or infix, 0)):
            rules.append((False, width, display))
    is_important, _, display = max(rules, default=(False, 0, ""))
    return is_important, display


def _displays_when_wide(root: Element) -> dict[str, tuple[bool, float, str]]:
    """What the page's own style sheet gives a class: whether important, from what width, what."""
    displays = {}
    sheet = " ".join(style.text or "" for style in root.iter("style"))
    for size, unit, rules in _WIDE_RULES.findall(sheet):
        width = float(size) * (1 if unit == "px" else 16)
        for selectors, declarations in _RULE.findall(rules):
            if width <= _DESKTOP and (display := _DISPLAY.search(declarations)):
                for selector in map(str.strip, selectors.split(",")):
                    if found := re.fullmatch(r"\w*\.((?:[\w-]|\\.)+)", selector):
                        displays[found[1].replace("\\", "")] = (bool(display[2]), width, display[1])
    return displays
