"""A page's icons as text: a tick, a cross, or the words that a screen reader says for them."""

import re

from knowledge.readers.appearance import hidden
from knowledge.readers.appearance.icons import CROSS, TICK, mark_named
from knowledge.readers.prose import one_line
from knowledge.readers.tree import DRAWN, Element, drop, has_text, short_text, write

# There an icon only adorns.
_IN_TEXT = (
    "[not(ancestor::button | ancestor::pre | ancestor::a | ancestor::svg | ancestor::summary"
    " | ancestor::h1 | ancestor::h2)]"
)
_MAYBE_ICONS = (
    ".//*[self::svg or self::img or self::input or self::i or self::span or self::em"
    f" or self::div[not(node())] or contains(name(), 'icon')]{_IN_TEXT}"
)
_MAYBE_SPOKEN = " or ".join(f"contains(., '{name}')" for name in sorted(hidden.FOR_SCREEN_READERS))
_SPOKEN = f".//*[@class[{_MAYBE_SPOKEN}]][not(self::a | self::label)]{_IN_TEXT}"
_CELL = "self::td or @role='cell' or @role='gridcell'"
_TABLE_PARTS = ("thead", "tr", "th", "td", "rowgroup", "row", "columnheader", "rowheader", "cell")
_LABELLED = (
    ".//*[@aria-label or @aria-labelledby or @title or @alt or self::svg[title or desc]]"
    f"[not(self::a | self::button | self::input)]{_IN_TEXT}"
)
_YES_OR_NO = re.compile(
    r"(?:not |un)?(?:included|available|supported)\b|(?:yes|no)$", re.IGNORECASE
)
_WORDS_OUTSIDE_ICONS = "descendant::text()[normalize-space()][not(ancestor::svg)][1]"
_ONLY_DECORATION = "not(text()[normalize-space()] or *[not(@aria-hidden = 'true')])"
_IN_LIST_OR_CELL = f"ancestor-or-self::*[self::li or {_CELL}]"
_WORDLESS = (
    "(.//svg | .//i[@class][not(node())] | .//*[@aria-hidden='true'][svg][not(normalize-space())])"
    f"{_IN_TEXT}"
)
_LONGEST = 80


def write_icons(root: Element) -> None:
    """Replaces icons with text. Call it before hidden elements go: they hold icons' words."""
    for cell in root.xpath(f".//*[{_CELL}][.//button]"):  # An icon with a tooltip is a button.
        words = short_text(cell, _LONGEST) or cell.xpath("string(.//button/@aria-label)")
        for button in list(cell.iter("button")) if _YES_OR_NO.match(words) else ():
            button.tag = "span"
    for spoken in root.xpath(_SPOKEN):
        if not hidden.FOR_SCREEN_READERS.isdisjoint(spoken.get("class", "").split()):
            _keep_if_needed(spoken)
    for element in root.xpath(_MAYBE_ICONS):
        if mark := _mark(element):
            write(element, f" {mark} ")
    labelled = root.xpath(_LABELLED)
    by_id = {it.get("id"): it for it in root.xpath(".//*[@id]")} if labelled else {}
    for element in labelled:
        if not hidden.is_hidden(element, to_the_eye=True):
            _write_label(element, by_id)
    for icon in root.xpath(_WORDLESS):
        if not hidden.is_hidden(icon, to_the_eye=True):
            drop(icon)
            icon.set(DRAWN, "")


def _keep_if_needed(spoken: Element) -> None:
    """Text for screen readers is kept where it stands for something that has no words."""
    if spoken.get("role", spoken.tag) in _TABLE_PARTS:  # Or columns would shift, or have no name.
        hidden.remove_classes(spoken, hidden.FOR_SCREEN_READERS)
        return
    words = short_text(spoken, _LONGEST)
    if not words or hidden.is_folded(spoken) or spoken.xpath("(. | ..)[@role='status']"):
        return
    # Its list item's first counts too, as in an icon, "Phone" and "not included".
    near = [spoken.getprevious(), spoken.getnext(), *spoken.xpath("ancestor::li[1]/*[1]")]
    twin = next((it for it in near if it is not None and _is_unspoken(it)), None)
    if twin is None:
        if any(short_text(it, _LONGEST) == words for it in spoken.xpath(f"ancestor::*[{_CELL}]")):
            write(spoken, words)
    elif not mark_named(words) or not (hidden.is_mark(twin) or _mark(twin) == mark_named(words)):
        # A grey tick may well mean "Not included".
        is_label = not has_text(twin) and _opens_item(spoken, words) and words[-1].isalnum()
        drop(twin)
        write(spoken, f" {words}{':' * is_label} ")


def _is_unspoken(element: Element) -> bool:
    if hidden.is_hidden(element, to_the_eye=True) or element.tag in ("a", "button"):
        return False
    if element.get("aria-hidden") == "true" or element.tag == "svg":
        return True
    is_drawn = element.tag in ("img", "i") or (
        element.tag in ("span", "div")
        and element.xpath("svg or img or i or (@class and (ancestor::li or ancestor::td))")
    )
    return bool(is_drawn) and not has_text(element)


def _opens_item(element: Element, words: str) -> bool:
    items = element.xpath("ancestor::*[self::li or self::p or self::div][1]")
    text = "".join(short_text(item, 300) for item in items)
    return text.startswith(words) and text != words


def _write_label(element: Element, by_id: dict[str, Element]) -> None:
    """A cell that holds only an icon says what its label does. Elsewhere it may only adorn."""
    named = (by_id[name] for name in element.get("aria-labelledby", "").split() if name in by_id)
    labels = [
        " ".join(short_text(it, _LONGEST) for it in named),
        *element.xpath("@aria-label | @alt | @title | title/text() | desc/text()"),
    ]
    words = one_line(next(filter(None, labels), ""))
    if not 0 < len(words) <= _LONGEST:
        return
    if element.xpath(_WORDS_OUTSIDE_ICONS):
        if element.get("aria-label") and element.xpath(_ONLY_DECORATION):
            del element[:]  # Such as a price, whose pieces are not read out one by one.
            element.text = words
        return
    cells = element.xpath(f"ancestor-or-self::*[{_CELL}][1]")
    if element.tag == "img" and cells and len(words) <= 20:
        return  # The renderer shows a picture's short label.
    said = mark_named(words) or words
    is_meant = _YES_OR_NO.match(words) or (said != words and element.xpath(_IN_LIST_OR_CELL))
    if element in cells:
        del element[:]
        element.text = said
    elif cells:
        if is_meant or (element.tag != "img" and not cells[0].xpath(_WORDS_OUTSIDE_ICONS)):
            write(element, f" {said} ")
    elif is_meant or element.xpath("@role = 'img' and @aria-label and ancestor::li"):
        write(element, f" {said}{':' * (said == words)} ")


def _mark(element: Element) -> str:
    classes = element.get("class", "")
    if element.tag == "input":
        is_box = element.get("type") == "checkbox" and element.xpath("ancestor::td | parent::li")
        return (CROSS if element.get("checked") is None else TICK) if is_box else ""
    if hidden.is_hidden(element, to_the_eye=True):
        return ""
    if "checkbox-on" in classes or "checkbox-off" in classes:  # Notion's.
        return TICK if "checkbox-on" in classes else CROSS
    if element.tag != "svg" and (len(element) or (element.text or "").strip()):
        # An icon font draws the word.
        return mark_named(element.text or "") if re.search("material-(icon|sym)", classes) else ""
    labels = element.xpath("@alt | @aria-label | @title | *[local-name() = 'title']/text()")
    if element.tag == "img" and labels and labels[0].istitle() and element.xpath("ancestor::td"):
        return ""  # Its label is shown.
    names = element.xpath("@icon | @name | @data-icon | @data-lucide | @data-testid | @src | */@*")
    return mark_named(*labels, *classes.split(), *names)
