"""Finds a page's tabs, with or without ARIA roles, and puts each label above its own panel."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, islice, tee

from lxml import etree

from knowledge.readers.appearance import hidden
from knowledge.readers.tree import (
    HEADINGS,
    Element,
    drop,
    has_text,
    looks,
    plain_text,
    short_text,
    targets,
)

_MAYBE_TABS = etree.XPath(
    "/descendant::*[self::button or self::label or self::option or @role='tab' or @onclick"
    " or starts-with(@href, '#') or @class[contains(., 'tab') or contains(., 'Tab')"
    " or contains(., 'active') or contains(., 'selected') or contains(., 'current')]]"
)
_TAB = re.compile(r"(?:(?<![a-zA-Z])tab|Tab)(?!le|index|ular)|switcher|\bpills?\b")
_PANEL = re.compile(rf"{_TAB.pattern}|(?<![a-z])panel?s?(?![a-z])")
_CHOSEN = re.compile(r"(?<![a-z])(?:active|selected|current|show|open|checked)(?![a-z])", re.I)
_SILENT = ("input", "script", "style", "template", "br", "hr")
_OWN_LABELS = ("data-title", "data-label", "data-tab-title", "data-tab-name", "label", "title")
_LONGEST = 80


def label_tabs(root: Element, by_id: dict[str, Element], *, is_scripted: bool) -> None:
    maybe: list[Element] = _MAYBE_TABS(root)
    done: set[Element] = set()
    for tabs in _rows_of_tabs(maybe):
        if done.isdisjoint(tabs) and (pairs := _paired(tabs, by_id, is_scripted)):
            for tab, panel in pairs.items():
                if not hidden.is_folded(tab):
                    _label(panel, short_text(tab, _LONGEST))
            done.update(pairs.values())
            for tab in tabs:
                drop(tab)
    for panel in maybe:  # Some carry their label, and a script draws the tabs.
        label = next(filter(None, map(panel.get, _OWN_LABELS)), "")
        is_panel = (
            label and panel.xpath("p | pre | ol | ul | div/pre") and _TAB.search(looks(panel))
        )
        if is_panel and panel not in done and not plain_text(panel).lstrip().startswith(label):
            _label(panel, label)
    for label in root.xpath("//label[contains(@class, 'tab-label') or @for]"):
        is_between = "preceding-sibling::*[1]/@type = 'radio' and following-sibling::*[1]/self::div"
        if "tab-label" in label.get("class", "") or label.xpath(is_between):
            label.tag = "dt"


def _rows_of_tabs(maybe: list[Element]) -> Iterator[list[Element]]:
    """Runs of like elements that hold such a control, or lie in one."""
    strips = dict.fromkeys(
        strip for it in maybe for strip in (*reversed([*islice(it.iterancestors(), 2)]), it)
    )
    for strip in strips:
        children = (it for it in strip if it.tag not in _SILENT and it.get("value") != "")
        for tag, run in groupby(children, lambda it: it.tag):
            if tag not in HEADINGS and tag not in ("p", "td", "th", "tr"):
                tabs = [tab for tab in run if has_text(tab)]
                if len(tabs) > 1 and all(map(_could_be_tab, tabs)):
                    yield tabs


def _could_be_tab(tab: Element) -> bool:
    """A short label, with one control at most, that leads to no other page."""
    text = short_text(tab, _LONGEST)
    if not text or tab.get("role") == "tabpanel":
        return False
    if marked := tab.xpath("descendant-or-self::*[@role='tab']"):
        return len(marked) == 1
    controls = list(tab.iter("a", "button", "label", "li"))
    return (
        len({control.tag for control in controls}) == len(controls)
        and all(it.get("href", "#").startswith(("#", "javascript:")) for it in controls)
        and not tab.xpath("p/b | .//pre | self::*[@type='submit']")
        and not (text.endswith((".", "。")) and tab.find(".//p") is not None)
    )


def _paired(
    tabs: list[Element], by_id: dict[str, Element], is_scripted: bool
) -> dict[Element, Element]:
    """Each tab's panel: the one that it names, else the one in its place in a row as long."""
    strip = [*islice(tabs[0].iterancestors(), 2), *tabs[0].iter()]
    is_named = any(_TAB.search(looks(part)) for part in strip)
    is_links = bool(tabs[0].xpath("descendant-or-self::a"))
    names = [_names(tab) for tab in tabs]
    groups, again = tee(_groups_after(tabs))
    by_address = [by_id[name] for own in names for name in sorted(own) if name in by_id]
    inside = {part for tab in tabs for part in tab.iter()}.union(tabs[0].iterancestors())
    far = [it for it in by_address if it not in inside and it.tag != "input"]
    for panels in chain(groups, [far]):
        pairs = _by_name(tabs, names, panels)
        # Some sites send only the open panel.
        is_whole = len(pairs) == len(tabs) or {it.get("role") for it in panels} == {"tabpanel"}
        if not pairs or not is_whole or any(it.tag in HEADINGS for it in panels):
            continue
        # A table of contents names its sections too.
        is_alike = _chosen(tabs) is not None or all(it.get("class") for it in panels)
        is_switch = is_scripted and (not is_links or (is_alike and _chosen(panels) is not None))
        if (is_switch or (is_named and _are_panels(panels))) and hidden.is_in_sight(strip[0]):
            return pairs
    for panels in again:
        is_in_step = _chosen(panels) is not None and _chosen(panels) == _chosen(tabs)
        is_tabbed = _are_panels(panels) if is_named else is_scripted and is_in_step
        if (is_tabbed or _are_switched_by_css(tabs, panels)) and hidden.is_in_sight(strip[0]):
            return dict(zip(tabs, panels, strict=True))
    return {}


def _are_switched_by_css(tabs: list[Element], panels: list[Element]) -> bool:
    """Radio buttons can show only those panels that are their siblings."""
    is_radio = "self::label[not(ancestor::form)]/preceding-sibling::*[1]/@type = 'radio'"
    is_next = tabs[-1].getnext() in (panels[0], panels[0].getparent())
    return is_next and bool(tabs[0].xpath(is_radio)) and not any(map(hidden.is_folded, panels))


def _groups_after(tabs: list[Element]) -> Iterator[list[Element]]:
    """Like siblings, as many as the tabs, that follow them closely."""
    most = 2 * len(tabs) + 4
    for holder in (tabs[-1], *islice(tabs[0].iterancestors(), 3)):
        after = []
        for sibling in islice(holder.itersiblings(), most):
            if holder.get("class") and _same_kind(sibling, holder):
                break  # The next set of tabs.
            if sibling.tag not in _SILENT:
                after.append(sibling)
        yield from _groups(after, len(tabs))
        wrappers = after[:2]
        for _ in range(3):
            levels = [[it for it in islice(w, most) if it.tag not in _SILENT] for w in wrappers]
            for level in levels:
                yield from _groups(level, len(tabs))
            wrappers = [level[0] for level in levels if len(level) == 1]
        if any(map(has_text, after)) and holder is not tabs[-1] and len(after) > 1:
            return


def _same_kind(one: Element, other: Element) -> bool:
    return one.tag == other.tag and one.get("class") == other.get("class")


def _groups(siblings: list[Element], size: int) -> Iterator[list[Element]]:
    for tag, run in groupby(siblings, lambda it: it.tag):
        kinds = defaultdict(list)
        for element in run if tag not in (*HEADINGS, "a", "button", "label") else ():
            for name in dict.fromkeys((*element.xpath("@role"), *element.get("class", "").split())):
                kinds[name].append(element)
            kinds[""].append(element)
        yield from {tuple(it): it for it in kinds.values() if len(it) == size}.values()


def _names(tab: Element) -> set[str]:
    return {name for it in tab.iter() for name in (*targets(it), it.get("id", ""))} - {""}


def _by_name(
    tabs: list[Element], names: list[set[str]], panels: list[Element]
) -> dict[Element, Element]:
    """By a name that one tab and one panel share."""
    owners: dict[str, set[Element]] = defaultdict(set)
    for panel in panels:
        shown_if = re.findall(r"'([^']+)'", panel.get("x-show", ""))
        known_as = (panel.get("id", ""), panel.get("aria-labelledby", ""))
        for name in (*targets(panel), *shown_if, *known_as, *panel.get("class", "").split()):
            owners[name].add(panel)
    counts = Counter(name for own in names for name in own)
    pairs = {}
    for tab, own in zip(tabs, names, strict=True):
        unique = {name for name in own if counts[name] == 1 and len(owners[name]) == 1}
        # These say which is open, and not whose it is.
        found = {panel for name in unique - {"true", "false"} for panel in owners[name]}
        if len(found) == 1:
            pairs[tab] = found.pop()
    return pairs if len(set(pairs.values())) == len(pairs) else {}


def _are_panels(panels: list[Element]) -> bool:
    is_named = all(_PANEL.search(looks(it)) for it in panels)
    is_held = panels[0].tag in ("div", "section", "li") and any(
        len(it) == len(panels) and _PANEL.search(looks(it)) for it in panels[0].xpath("..")
    )
    return is_named or is_held or _chosen(panels) is not None


def _chosen(row: list[Element]) -> int | None:
    """The place of the only one that is shown, or marked as chosen."""
    shown = [at for at, it in enumerate(row) if not hidden.is_folded(it)]
    marked = [
        at
        for at, it in enumerate(row)
        if _CHOSEN.search(" ".join(it.xpath("@class | a/@class | button/@class")))
        or it.xpath("@selected or @aria-selected='true' or @aria-pressed='true'")
    ]
    return next((places[0] for places in (shown, marked) if len(places) == 1), None)


def _label(panel: Element, text: str) -> None:
    hidden.show(panel)
    if not has_text(panel):
        return
    label = etree.Element("p")
    etree.SubElement(label, "b").text = text
    if panel.tag in ("pre", "table", "ul", "ol", "p"):
        panel.addprevious(label)
    else:
        label.tail, panel.text = panel.text, None
        panel.insert(0, label)
