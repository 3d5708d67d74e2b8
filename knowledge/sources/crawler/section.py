"""The part of a site that a page's own menu belongs to."""

import re
from collections import defaultdict
from dataclasses import dataclass
from posixpath import commonpath, dirname

from yarl import URL

from knowledge.index.editions import edition_of, is_language
from knowledge.readers import prose
from knowledge.readers.includes import Includes
from knowledge.readers.tree import Element, parse, text_line
from knowledge.sources.crawler.content import base_of, may_be_page
from knowledge.sources.crawler.site import Section, Site
from knowledge.text.addresses import plain_address

_SIDE_MENU = ("nav", "aside", "navigation", "complementary")
_FRAME = ("header", "footer", "banner", "contentinfo")
_FRAME_NAME = re.compile(r"(?:^|\s)(?:(?:site|global|top)[-_]?)?(?:navbar|header|footer)(?:\s|$)")


@dataclass(frozen=True)
class _Menu:
    links: list[Element]
    is_frame: bool
    """It is the bar above or below every page of the host."""
    is_article: bool


def section_of(top: str, content_type: str, content: bytes, at: Includes) -> Section | None:
    """Finds the section of a page that is alone below `top`; None if no menu shows one."""
    root = parse(prose.decode_web_page(content, content_type))
    host, base = Site(str(URL(top, encoded=True).origin())), base_of(at.page, root)
    own, found = _place(at.page), []
    for menu in _menus(root):
        urls = set(filter(None, host.links(base, (link.get("href", "") for link in menu.links))))
        others = sorted(url for url in urls if may_be_page(url) and _is_beside(_place(url), own))
        lists_itself = own in map(_place, urls)
        is_own = not menu.is_frame and (lists_itself or _is_hub(menu, root))
        if section := _section(_place(top), others, is_own=is_own):
            is_menu = lists_itself or not menu.is_article
            rank = (not menu.is_frame, is_menu, not section.pages, lists_itself, len(others))
            found.append((rank, section))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _section(top: str, urls: list[str], *, is_own: bool) -> Section | None:
    """The folder that a menu's pages share with `top`. If it is the page's own menu and spreads
    over the whole host, those pages alone."""
    shared = {url: commonpath([top, _place(url)]) for url in urls}
    folders = [folder for folder in shared.values() if not _is_whole_site(folder)]
    # A link to /blog/ is a way out of the section; one to /billing/fees/ is a page of it.
    spread = sum(
        _is_whole_site(folder) and not _is_whole_site(dirname(_place(url)))
        for url, folder in shared.items()
    )
    if is_own and urls and (not folders or spread > len(folders)):
        return Section(min(shared.values(), key=len).rstrip("/") + "/", tuple(urls))
    return Section(min(folders, key=len) + "/") if folders else None


def _menus(root: Element) -> list[_Menu]:
    """Links by the outermost menu that they lie in. The rest are the article's."""
    article = {above for top in root.iter("main", "h1") for above in top.iterancestors()}
    links = defaultdict(list)
    for link in root.xpath("//a[@href][not(contains(@rel, 'nofollow'))]"):
        around = [part for part in link.iterancestors() if part not in article or _is_bar(part)]
        menus = [part for part in around if _is_frame(part) or _is_a(part, _SIDE_MENU)]
        links[menus[-1] if menus else None].append(link)
    return [
        _Menu(its, menu is not None and _is_frame(menu), menu is None)
        for menu, its in links.items()
    ]


def _is_a(part: Element, kinds: tuple[str, ...]) -> bool:
    return part.tag in kinds or part.get("role") in kinds


def _is_bar(part: Element) -> bool:
    """Even with the site's name in it as a heading."""
    return _is_a(part, _FRAME + _SIDE_MENU)


def _is_frame(part: Element) -> bool:
    names = f"{part.get('class', '')} {part.get('id', '')}"
    return _is_a(part, _FRAME) or bool(_FRAME_NAME.search(names))


def _is_hub(menu: _Menu, root: Element) -> bool:
    """Whether the article is mostly its links."""
    if not menu.is_article:
        return False
    article = next(root.iter("main"), root)
    linked = sum(len(text_line(link)) for link in menu.links)
    return 3 * linked > len(text_line(article))


def _place(url: str) -> str:
    return plain_address(URL(url, encoded=True).raw_path) or "/"


def _is_beside(place: str, own: str) -> bool:
    """Not above the page, as a breadcrumb is, nor the same page in another version or language."""
    is_above = commonpath([place, own]) == place
    return not is_above and edition_of(place, "en").twin != edition_of(own, "en").twin


def _is_whole_site(folder: str) -> bool:
    return all(map(is_language, filter(None, folder.split("/"))))
