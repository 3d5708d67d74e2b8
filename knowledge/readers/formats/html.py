"""Web pages, without their navigation."""

import re

from lxml import etree

from knowledge.readers import elements, prose
from knowledge.readers.appearance.folds import unfold
from knowledge.readers.dialects.conditions import choose_branches
from knowledge.readers.dialects.variables import Variables
from knowledge.readers.document import Document, outline
from knowledge.readers.elements import Element
from knowledge.readers.front_matter import front_matter, split_fields, split_front_matter
from knowledge.readers.includes import Includes

_AROUND_CONTENT = (
    ".//nav"
    # A button in a sentence is named by it, and one that unfolds an answer is its question.
    " | .//button[not(ancestor::h2 | ancestor::h3 | ancestor::h4 | ancestor::p | parent::li"
    " | @aria-expanded)][not(contains(., '?') or contains(., '？'))]"
    " | .//*[self::header or self::footer][not(ancestor::article | ancestor::section)]"
    " | .//aside[not(ancestor::article | ancestor::main | ancestor::section)]"
)
_ROLES = frozenset(("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"))
_NAMES = re.compile(
    r"(?:(?:site|page|main|top|side|left|right|global|docs?|theme-doc|md|wy)[-_]?)?"
    r"(?:nav|navbar|navigation|menu|sidebar|sphinxsidebar|breadcrumbs?|footer|toc|pagination"
    r"|table-of-contents|skip-?link|skip-to-content|cookie[-_]?(?:banner|consent|notice|bar))",
    re.IGNORECASE,
)


def read(content: bytes, includes: Includes) -> Document:
    source = prose.decode(content)
    front, text = split_front_matter(source)
    if is_template := source.startswith("---"):  # Jekyll builds a file that has front matter.
        text = choose_branches(text, Variables(split_fields(source)[0], includes))
    root = elements.parse(text)
    title = prose.one_line(root.findtext("head/title") or "")
    meta = {
        tag.get("name", tag.get("property", "")).lower(): tag.get("content", "")
        for tag in root.iter("meta")
    }
    if front == front_matter({}):
        dated = meta.get("article:modified_time") or meta.get("article:published_time")
        front = front_matter({"date": dated or meta.get("date"), "tags": meta.get("keywords")})
    main = _article(root, has_layout=is_template)
    for part in main.xpath(".//div[not(ancestor::pre)]/span"):
        part.tail = part.tail or " "  # Set apart by CSS alone, "$20" and "5 seats" would join.
    for line in main.xpath(".//pre//div[not(.//div | .//br)]"):
        line.tail = line.tail or ("" if elements.plain_text(line).endswith("\n") else "\n")
    return outline(list(elements.Renderer().blocks(main)), front, title)


def without_surroundings(root: Element) -> Element:
    """A page of the article alone, which reads as the whole one does. It takes `root` apart."""
    page = etree.Element("html")
    etree.SubElement(page, "head").extend(root.xpath("head/title | //meta[@name or @property]"))
    main = _article(root)
    main.tail = None
    etree.SubElement(page[0], "style")  # Or white text would seem to lie on a bare white page.
    for outer in main.xpath("self::html | body"):
        outer.tag = "div"
    etree.SubElement(etree.SubElement(page, "body"), "main").append(main)
    if main.tag == "main" or main.get("role") == "main":
        main.tag = "div"
        main.attrib.clear()
    return page


def _article(root: Element, *, has_layout: bool = False) -> Element:
    is_styled = has_layout or root.xpath("//style | //link | //script | //*[@role='tabpanel']")
    unfold(root)
    for menu in root.xpath("//nav[not(ancestor::nav)][not(.//h1 | .//main | .//article)]"):
        elements.drop(menu)  # First, since a large site's menu is most of each page.
    elements.drop_hidden(root, is_unstyled=not is_styled)
    main = _main(root)
    _drop_navigation(main)
    if main is root:
        _drop_menus(root)
    return main


def _main(root: Element) -> Element:
    for place in ("//main | //*[@role='main']", "//article"):
        found: list[Element] = root.xpath(place)
        if len(found) == 1 and elements.plain_text(found[0]).strip():
            has_title = found[0].xpath(".//h1 | ancestor-or-self::h1")
            if not has_title and (top := root.find(".//h1")) is not None:
                top.tail = None
                found[0].insert(0, top)
            return found[0]
    return root


def _drop_navigation(main: Element) -> None:
    marked = [part for part in main.xpath(".//*[@role or @class or @id]") if _is_navigation(part)]
    titles = main.findall(".//h1")
    half = len(elements.plain_text(main)) / 2
    for part in main.xpath(_AROUND_CONTENT) + marked:
        title = part.find(".//h1")
        if title is not None and part.tag != "header" and len(elements.plain_text(part)) > half:
            continue  # A wrapper around the whole page, named after its layout.
        elements.drop(part)
        if title is not None and len(titles) == 1:
            part.append(title)


def _drop_menus(root: Element) -> None:
    """On a page that marks nothing, a list of nothing but links into the site is a menu."""
    for menu in root.xpath(
        "//ul[count(li) > 2][not(.//text()[normalize-space()][not(ancestor::a)])]"
    ):
        if not any("://" in link.get("href", "") for link in menu.iter("a")):
            elements.drop(menu)


def _is_navigation(part: Element) -> bool:
    if part.get("role") in _ROLES:
        return True
    if part.tag not in ("div", "ul", "ol", "aside", "a", "p", "table", "td"):
        return False
    # An id is often made from a heading, and a section may well be about navigation.
    is_section = "section" in part.get("class", "") or part.xpath("(h2 or h3) and p")
    names = [*part.get("class", "").split(), "" if is_section else part.get("id", "")]
    return any(map(_NAMES.fullmatch, names))
