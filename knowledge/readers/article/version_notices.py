"""Finds the notice by which a page says that it is of an old or an unreleased version."""

import re
from posixpath import dirname

from knowledge.readers.includes import Includes
from knowledge.readers.tree import BLOCK_TAGS, Element, outwards, parse, text_line
from knowledge.text.addresses import name_of, plain_address, whole

_LONGEST = 600
_FEWEST_WORDS = 8
_THIS_PAGE = (
    r"you(?: are|['’]re)(?: \w+)? (?:reading|viewing|browsing|looking at)"
    r"|this (?:is|(?:page|document|documentation|article|guide|content|version)"
    r" (?:is|was|has been|describes|documents|covers|refers to|applies to|of))"
)
# A current page says "This is the latest, and older…" or "This page covers how to leave an old…".
_TURN = r"\b(?:latest|current|stable|how|from|if|than|since)\b|[;!?]|\.\s"
_GAP = rf"(?:(?!{_TURN}).){{0,100}}?"
_OTHER_VERSION = (
    r"(?:old|older|outdated|out-of-date|earlier|previous|archived|legacy|unsupported|unreleased"
    r"|development|unstable|upcoming|future|pre-?release|preview|beta|nightly)"
    r",?(?: [\w,]+){0,3} (?:version|release|documentation|docs)"
    r"|no longer (?:\w+ )?(?:maintained|supported|updated)|not (?:yet|been) released"
    r"|out of date|end.of.life|(?<=not the )(?:latest|current)"
)
_NOTICE = re.compile(rf"\b(?:{_THIS_PAGE})\b{_GAP}\b(?:{_OTHER_VERSION})\b", re.IGNORECASE)
_TO_CURRENT = re.compile(
    r"(?!.*(?:dev|unreleased|preview|beta|nightly)).*\b(?:latest|current|stable|newest)\b", re.I
)
_MAY_SAY_SO = (
    "//body//*[text()[contains(., 'his ') or contains(., 'You') or contains(., 'you')]"
    " or (self::a and not(parent::li))]"
    "[not(ancestor-or-self::*[self::script or self::template or self::pre or @hidden"
    " or contains(translate(@style, ' ', ''), 'display:none')])]"
)


def notice_links(root: Element, url: str, base: str) -> list[str] | None:
    """Returns the addresses in and beside the notice, relative to `base`; None with no notice."""
    for block in dict.fromkeys(map(_block_around, root.xpath(_MAY_SAY_SO))):
        text = _notice_text(block)
        # A menu of versions has such a link too, but it is no sentence.
        is_sentence = len(text.split()) >= _FEWEST_WORDS and len(block.findall(".//a")) <= 3
        if _NOTICE.search(text) or (is_sentence and _leads_to_current(block, url, base)):
            box = block.getparent()
            box = box if box is not None and _notice_text(box) else block
            return [whole(base, link.get("href", "")) for link in box.iter("a")]
    return None


def current_file(root: Element, includes: Includes) -> str:
    """Returns the file of the same name to which a saved page's notice points, if it exists."""
    own = f"/{includes.page}"
    if re.search(r"\d", dirname(own)):
        return ""  # A search chooses among numbered versions, and an asker may name one.
    if not root.xpath("//a[contains(@href, $name)][not(parent::li)]", name=name_of(own)):
        return ""
    for link in notice_links(root, own, own) or ():
        path = plain_address(re.sub(r"^\w+://[^/]*|[?#].*", "", link))
        for file in (f"{path}.html", f"{path}/index.html") if name_of(path) == name_of(own) else ():
            with includes.opened(file) as text:
                if text and notice_links(parse(text), file, file) is None:
                    return includes.current
    return ""


def _leads_to_current(block: Element, url: str, base: str) -> bool:
    """Whether it links to a page of the same name as the current one."""
    links = (link for link in block.iter("a") if _TO_CURRENT.match(_notice_text(link)))
    targets = (whole(base, link.get("href", "")).partition("#")[0] for link in links)
    return any(
        name_of(to) == name_of(url) and plain_address(to) != plain_address(url) for to in targets
    )


def _block_around(element: Element) -> Element:
    return next(part for part in outwards(element) if part.tag in BLOCK_TAGS)


def _notice_text(element: Element) -> str:
    return text if len(text := text_line(element)) <= _LONGEST else ""
