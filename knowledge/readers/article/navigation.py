"""Finds a site's menus, header, footer and sidebars, and the part that holds the article."""

import re
from collections.abc import Iterator

from knowledge.readers.article.layout import Layout, holders, is_main, names, words_in
from knowledge.readers.tree import HEADINGS, Element, outwards

# A button in a sentence is named by it, and one that unfolds an answer is its question.
BUTTONS = (
    "//button[not(ancestor::h2 | ancestor::h3 | ancestor::h4 | ancestor::p | parent::li"
    " | @aria-expanded)][not(contains(., '?') or contains(., '？'))]"
)
_LANDMARKS = (
    "//nav | //*[self::header or self::footer][not(ancestor::article | ancestor::section)]"
    " | //aside[not(ancestor::article | ancestor::main | ancestor::section)]"
    " | //*[self::main or @role='main']/following-sibling::footer"
)
_ROLES = frozenset(("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"))
_NAMES = re.compile(
    r"(?:(?:site|page|main|top|side|left|right|global|docs?|theme-doc|md|wy)[-_]?)?"
    r"(?:(nav|navbar|navigation|menu)|sidebar|sphinxsidebar|breadcrumbs?|footer|toc|pagination"
    r"|table-of-contents|skip-?link|skip-to-content)",
    re.IGNORECASE,
)
_CONTENT = re.compile(r"^(?:p|section|article) |\b(?:content|article|prose)\b")
_FEW_WORDS = 40


def navigation(page: Layout) -> Iterator[Element]:
    """Yields what is marked as navigation, unless it holds the article or stands within it."""
    mains = holders(filter(is_main, page.place))
    flow = {block.getparent() for block in page.sentences if block.tag == "p"}
    marked = [part for part in page.place if part.attrib and _is_marked(page, part)]
    for part in dict.fromkeys([*page.root.xpath(_LANDMARKS), *marked]):
        if part in mains or part is page.root or _holds_article(page, part, bool(mains)):
            continue
        if not (page.prose[part] and not page.is_links(part) and _is_in_text(part, flow)):
            yield part


def main_part(page: Layout) -> Element:
    """Returns the page's `main` or its one `article`, unless the text goes on elsewhere."""
    mains = [part for part in page.place if is_main(part) and page.size[part]]
    articles = [part for part in page.place if part.tag == "article" and page.size[part]]
    inner = [part for part in mains if part in page.around_title][-1:]
    for found in (inner or mains, articles):
        if len(found) == 1 and not _goes_on_outside(page, found[0]):
            return found[0]
    return page.root


def bare_menus(root: Element) -> Iterator[Element]:
    """Yields lists of nothing but links into the site: the menus of a page that marks none."""
    for menu in root.xpath(
        "//ul[count(li) > 2][not(.//text()[normalize-space()][not(ancestor::a)])]"
    ):
        is_introduced = menu.xpath("normalize-space(preceding-sibling::*[1][self::p])")[-1:] == ":"
        if not is_introduced and not any("://" in a.get("href", "") for a in menu.iter("a")):
            yield menu


def _goes_on_outside(page: Layout, part: Element) -> bool:
    if page.title is None:
        is_lesser = part not in page.around_lead or page.prose[part] < page.prose[page.root] / 2
        return not is_main(part) and page.lead is not None and is_lesser
    if page.lead is not None and part not in page.around_lead:
        return part not in page.around_title or page.size[part] - page.size[page.title] < _FEW_WORDS
    headed = holders(page.headings)
    after = (other for holder in outwards(part) for other in holder.itersiblings())
    more = [
        page.prose[other]
        for other in after
        if other in headed or _CONTENT.search(f"{other.tag!s} {names(other)}")
    ]
    return sum(more) > page.prose[part] / 2


def _holds_article(page: Layout, part: Element, has_main: bool) -> bool:
    """As a wrapper that is named after the layout does, or a header with the opening words."""
    has_most = page.prose[part] > page.prose[page.root] / 2
    if part in page.around_title:
        is_logo = page.title is not None and page.is_links(page.title)
        is_opening = part in page.around_lead and not is_logo
        return is_opening or (part.tag != "header" and page.size[part] > page.size[page.root] / 2)
    is_imprint = part.tag == "footer" or "footer" in part.get("class", "") + part.get("id", "")
    if part not in page.around_lead or not has_most or is_imprint or page.is_links(part):
        return False
    return not has_main or any(map(is_main, outwards(part)))


def _is_in_text(part: Element, flow: set[Element | None]) -> bool:
    """Whether it is a note among the article's paragraphs."""
    parent = part.getparent()
    if parent is None or part.tag == "nav" or part.get("role") in _ROLES:
        return False
    if "©" in words_in(part):
        return False
    if parent.tag == "body":
        after = part.getnext()
        goes_on = after is not None and (after.tag == "p" or after.tag in HEADINGS)
        return parent in flow and (goes_on or part.tag == "aside") and part.tag != "header"
    return parent in flow or (is_main(parent) and part.tag in ("header", "footer"))


def _is_marked(page: Layout, part: Element) -> bool:
    if part.get("role") in _ROLES:
        return True
    if part.tag not in ("div", "ul", "ol", "aside", "a", "p", "table", "td"):
        return False
    classes = part.get("class", "").split()
    found = next(filter(None, map(_NAMES.fullmatch, [*classes, part.get("id", "")])), None)
    if not found:
        return False
    if found[1] and page.size[part] > _FEW_WORDS and page.linked[part] < page.size[part] / 10:
        return False  # A menu without links is a restaurant's, or a program's.
    # An id is often made from a heading, and a section may well be about navigation.
    is_section = "section" in part.get("class", "") or part.xpath("(h2 or h3) and p")
    return not (is_section and found[0] not in classes)
