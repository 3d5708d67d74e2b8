"""Web pages: the article, and nothing around it."""

from copy import copy

from lxml import etree

from knowledge.errors import Unpublished
from knowledge.readers import elements, prose
from knowledge.readers.appearance import hidden
from knowledge.readers.appearance.folds import unfold
from knowledge.readers.article.layout import LEFT_OUT, Layout, is_main, leave_out
from knowledge.readers.article.navigation import BUTTONS, bare_menus, main_part, navigation
from knowledge.readers.article.overlays import overlays
from knowledge.readers.article.teasers import OWN_ADDRESSES, teasers
from knowledge.readers.article.version_notices import current_file
from knowledge.readers.article.visitors import BY_VISITORS, visitors_parts
from knowledge.readers.dialects.conditions import choose_branches
from knowledge.readers.dialects.confluence import is_storage_format, storage_as_html
from knowledge.readers.dialects.variables import Variables
from knowledge.readers.document import Document, outline
from knowledge.readers.front_matter import front_matter, split_fields
from knowledge.readers.includes import Includes
from knowledge.readers.tree import Element, drop, parse, plain_text

# A small `nav` may be a row of tabs, or a folded answer.
_LARGE_MENUS = (
    "/descendant::*[self::nav or @role='navigation'][not(ancestor::nav)][descendant::a[20]]"
    "[not(.//h1 | .//main | .//article)]"
)
_ONLY = {"posts": BY_VISITORS, "teasers": "it only lists other pages"}


def read(content: bytes, includes: Includes) -> Document:
    source = prose.decode_web_page(content)
    fields, text = split_fields(source)
    front = front_matter(fields)
    if is_template := source.startswith("---"):  # Jekyll builds a file that has front matter.
        text = choose_branches(text, Variables(fields, includes))
    root = parse(storage_as_html(text) if is_storage_format(text) else text)
    if current := current_file(root, includes):
        raise Unpublished(f"it says that it is not the current version, which is {current}")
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
        line.tail = line.tail or ("" if plain_text(line).endswith("\n") else "\n")
    blocks = list(elements.Renderer().blocks(main))
    if not any(isinstance(block, str) for block in blocks):
        for what, reason in _ONLY.items():
            if what in main.xpath(f".//@{LEFT_OUT}"):
                raise Unpublished(reason)
    return outline(blocks, front, title)


def without_surroundings(root: Element) -> Element:
    """Returns a page of the article alone, which reads the same. It takes `root` apart."""
    page = etree.Element("html")
    about = root.xpath("head/title | //meta[@name or @property]")
    etree.SubElement(page, "head").extend(map(copy, about))
    main = _article(root)
    main.tail = None
    etree.SubElement(page[0], "style")  # Or white text would seem to lie on a bare white page.
    for outer in main.xpath("self::html | body"):
        outer.tag = "div"
    body = etree.SubElement(page, "body")
    if main.xpath("ancestor-or-self::*[contains(@itemtype, 'FAQPage')]"):
        body.set("itemtype", "FAQPage")  # Or its signed answers would seem to be visitors'.
    etree.SubElement(body, "main").append(main)
    if is_main(main):
        main.tag = "div"
        main.attrib.clear()
    return page


def _article(root: Element, *, has_layout: bool = False) -> Element:
    is_styled = has_layout or root.xpath("//style | //link | //script | //*[@role='tabpanel']")
    name, own_addresses = root.findtext("head/title") or "", root.xpath(OWN_ADDRESSES)
    for menu in root.xpath(_LARGE_MENUS):
        drop(menu)  # First, since a large site's menu is most of each page.
    # These are known by their forms, buttons and scripts, which are about to go.
    page = Layout(root, name)
    posts, covering = visitors_parts(page), list(overlays(page))
    for holder in (*page.around_title, *root.findall("body")):
        holder.attrib.pop("aria-hidden", None)  # So it is while a dialog is open.
        if page.size[holder] == page.size[root] and root.find(".//script") is not None:
            hidden.show(holder)  # A page that is hidden whole waits for its script.
    leave_out(posts, "posts")
    leave_out(covering, "overlay")
    unfold(root)
    elements.drop_hidden(root, is_unstyled=not is_styled)
    leave_out(root.xpath(BUTTONS), "button")
    page = Layout(root, name)
    title = page.title if page.title is not None and page.title.tag == "h1" else None
    for part in list(navigation(page)):
        drop(part)
        if title is not None and part in page.around_title:
            part.append(title)
    page = Layout(root, name)
    main = main_part(page)
    leave_out(teasers(page, main, own_addresses), "teasers")
    if main is root:
        leave_out(bare_menus(root), "menu")
    elif title is not None and not main.xpath(".//h1 | ancestor::h1"):
        title.tail = None
        main.insert(0, title)
    return main
