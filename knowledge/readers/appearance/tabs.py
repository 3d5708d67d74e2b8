"""Finds a page's tabs, with or without ARIA roles, and puts each label above its own panel."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, islice, tee

from lxml import etree

from knowledge.readers.appearance import hidden
from knowledge.readers.tree import HEADINGS, Element, drop, has_text, looks, short_text, targets

_MAYBE_TABS = (
    "/descendant::*[self::button or self::label or self::option or @role='tab' or @onclick"
    " or (starts-with(@href, '#') and not(ancestor::pre | ancestor::p))"
    " or @class[contains(., 'tab') or contains(., 'Tab') or contains(., 'active')"
    " or contains(., 'selected') or contains(., 'current')]]"
)
_TAB = re.compile(r"(?:(?<![a-zA-Z])tab|Tab)(?!le|index|ular)|switcher|\bpills?\b")
_PANEL = re.compile(rf"{_TAB.pattern}|(?<![a-z])panel?s?(?![a-z])")
_CONTENT = re.compile(r"pane|content|body|tabbed-block", re.IGNORECASE)
_CHOSEN = re.compile(r"(?<![a-z])(?:active|selected|current|show|open|checked)(?![a-z])", re.I)
_SILENT = ("input", "script", "style", "template", "br", "hr")
_OWN_LABELS = ("data-title", "data-label", "data-tab-title", "data-tab-name", "label", "title")
_LONGEST = 80


def label_tabs(root: Element, by_id: dict[str, Element], *, is_scripted: bool) -> None:
    """Shows each tab's panel under its label, and drops the row of tabs."""
    maybe: list[Element] = root.xpath(_MAYBE_TABS)
    done: set[Element] = set()
    for tabs in _rows_of_tabs(maybe):
        pairs = _paired(tabs, by_id, is_scripted) if done.isdisjoint(tabs) else {}
        if pairs and done.isdisjoint(pairs.values()):
            for tab, panel in pairs.items():
                if not hidden.is_folded(tab):
                    _label(panel, short_text(tab, _LONGEST))
            done.update(pairs.values())
            for tab in tabs:
                drop(tab)
    for panel in maybe:  # Some carry their label, and a script draws the tabs.
        label = next(filter(None, map(panel.get, _OWN_LABELS)), "")
        if label and panel.xpath("p | pre | ol | ul | div/pre") and _TAB.search(looks(panel)):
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
        least = 1 if strip.get("role") == "tablist" and len(strip) == 1 else 2
        if len(strip) < least:
            continue
        children = (it for it in strip if it.tag not in _SILENT and it.get("value") != "")
        for tag, run in groupby(children, lambda it: it.tag):
            tabs = list(run)
            is_prose = tag in (*HEADINGS, "p", "td", "th", "tr")
            if len(tabs) >= least and (not is_prose or _TAB.search(looks(tabs[0]))):
                tabs = list(filter(has_text, tabs))
                if len(tabs) >= least and all(map(_could_be_tab, tabs)):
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
        and not (text.endswith((".", "。")) and tab.xpath("descendant-or-self::p"))
    )


def _paired(
    tabs: list[Element], by_id: dict[str, Element], is_scripted: bool
) -> dict[Element, Element]:
    """Each tab's panel: the one that it names, else the one in its place in a row as long."""
    if not hidden.is_in_sight(next(tabs[0].iterancestors())):
        return {}
    is_named = _are_named(tabs)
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
        if is_switch or (is_named and _are_panels(panels)):
            return pairs
    for panels in again:
        if _follow(tabs, panels, is_named, is_scripted):
            return dict(zip(tabs, panels, strict=True))
    return {}


def _are_named(tabs: list[Element]) -> bool:
    """Whether the markup calls them tabs. A list in a tab's panel is not."""
    has_control = any(True for _ in tabs[0].iter("a", "button", "label"))
    around = islice(tabs[0].iterancestors(), 2 if has_control else 1)
    places = [*tabs[0].iter(), *(it for it in around if not _CONTENT.search(it.get("class", "")))]
    return any(
        it.get("role") != "tabpanel" and (_TAB.search(looks(it)) or it.get("id", "")[-4:] == "tabs")
        for it in places
    )


def _follow(tabs: list[Element], panels: list[Element], is_named: bool, is_scripted: bool) -> bool:
    """Whether panels that no tab names are theirs all the same, in order."""
    if is_named and _are_panels(panels):
        return True
    if is_scripted and (shown := _chosen(panels)) is not None:
        classes = set.intersection(*(set(it.get("class", "").split()) for it in panels))
        return shown == _chosen(tabs) or (tabs[0].tag == "button" and bool(classes))
    return _are_switched_by_css(tabs, panels)


def _are_switched_by_css(tabs: list[Element], panels: list[Element]) -> bool:
    """Radio buttons can show only those panels that are their siblings."""
    is_radio = "self::label[not(ancestor::form)]/preceding-sibling::*[1]/@type = 'radio'"
    is_next = tabs[-1].getnext() in (panels[0], panels[0].getparent())
    return is_next and bool(tabs[0].xpath(is_radio)) and not any(map(hidden.is_folded, panels))


def _groups_after(tabs: list[Element]) -> Iterator[list[Element]]:
    """As many as the tabs: panels so marked around them, and like siblings soon after them."""
    most = 2 * len(tabs) + 4
    if tabs[0].xpath("descendant-or-self::*/@role = 'tab'"):
        for group in islice(tabs[0].iterancestors(), 1, 4):
            if len(marked := _marked_panels(group, 5 * most)) == len(tabs):
                yield marked
            if marked:
                break
    for holder in (tabs[-1], *islice(tabs[0].iterancestors(), 3)):
        after = []
        for sibling in islice(holder.itersiblings(), most):
            if sibling.tag == holder.tag and sibling.get("class") == holder.get("class", "") != "":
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


def _marked_panels(group: Element, most: int) -> list[Element]:
    """The outermost ones, if a look at that many elements finds them all."""
    panels = []
    walk = etree.iterwalk(group, events=("start",))
    for _, element in islice(walk, most):
        if element.get("role") == "tabpanel" and element is not group:
            panels.append(element)
            walk.skip_subtree()
    return [] if next(walk, None) else panels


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
    is_named = all(_PANEL.search(f"{looks(it)} {it.get('id')}") for it in panels)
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
    for name in _OWN_LABELS:  # A crawled page is read twice.
        panel.attrib.pop(name, None)
    if not has_text(panel):
        return
    label = etree.Element("p")
    etree.SubElement(label, "b").text = text
    if panel.tag in ("pre", "table", "ul", "ol", "p"):
        panel.addprevious(label)
    elif len(panel) and panel[0].tag in HEADINGS and not (panel.text or "").strip():
        # Above the heading, it would end the section of the tab before.
        label.tail, panel[0].tail = panel[0].tail, None
        panel.insert(1, label)
    else:
        label.tail, panel.text = panel.text, None
        panel.insert(0, label)
