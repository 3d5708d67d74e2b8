"""Tabs and accordions: what a click reveals is part of the page."""

import itertools

from lxml import etree

from knowledge.readers import elements, prose
from knowledge.readers.elements import Element

# Starting from the attribute is several times quicker on a page with a large menu.
_TOGGLES = "/descendant::*/@aria-expanded/parent::*[ancestor::main or ancestor::article]"
_TAB_LABELS = (
    "/descendant::*/@role[.='tablist']/.. | /descendant::div[contains(@class, 'tabbed-labels')]"
)
_TAB_PANELS = ".//*[@role='tabpanel'] | .//div[contains(@class, 'tabbed-block')]"


def unfold(root: Element) -> None:
    """Shows what is one click away, and puts each tab's label above its own panel."""
    for labels in root.xpath(_TAB_LABELS):
        tabs = labels.xpath(".//*[@role='tab'] | label")
        panels: list[Element] = []
        for group in itertools.islice(labels.iterancestors(), 3):
            panels = panels or _outermost(group.xpath(_TAB_PANELS))
        for tab, panel in zip(tabs, panels, strict=False) if len(tabs) == len(panels) else ():
            _show(panel)
            label = etree.Element("p")
            etree.SubElement(label, "b").text = prose.one_line(elements.plain_text(tab))
            label.tail, panel.text = panel.text, None
            panel.insert(0, label)
            elements.drop(tab)
    for label in root.xpath("//label[contains(@class, 'tab-label')]"):
        label.tag = "dt"
    folded = set(root.xpath(f"{_TOGGLES}/@aria-controls"))
    for panel in root.xpath("//*[@id][not(ancestor::nav)]") if folded else ():
        if panel.get("id") in folded:
            _show(panel)


def _outermost(parts: list[Element]) -> list[Element]:
    every = set(parts)
    return [part for part in parts if every.isdisjoint(part.iterancestors())]


def _show(panel: Element) -> None:
    for name in ("hidden", "aria-hidden", "style", "class"):
        panel.attrib.pop(name, None)
