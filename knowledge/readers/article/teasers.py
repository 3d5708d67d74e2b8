"""Finds the cards and lists that only announce other pages of the site."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import chain, islice, takewhile
from statistics import fmean

from knowledge.readers.article.layout import Layout, holders, is_sentence, names, words_in
from knowledge.readers.tree import HEADINGS, Element, outwards

_LEVELS = 6
_LONGEST_CARD = 700
_MOST_ELEMENTS = 100
_LONGEST_INTRODUCTION = 250
_ADDRESS = re.compile(r"(?:(?:https?:)?//([^/?#]*))?([^?#]*)(\?[^#]*)?", re.IGNORECASE)
_NO_PAGE = re.compile(r":|\.(?!html?$|php$|aspx?$|md$)[a-z]{2,4}$", re.IGNORECASE)
OWN_ADDRESSES = (
    "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content | //a[@rel='home']/@href"
)
_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?[$€£円元]")
_FIGURE = re.compile(rf"{_PRICE.pattern}|\d\s?(?:%|[MGT]B|(?:\w+ )?(?:hour|day|week|month|year)s)")
_CARD = re.compile(r"\b(?:card|teaser|tile|excerpt|preview)\b")
_READ_ON = re.compile(r"(?i)\bread(?:ing)?\b|lesen|\blire\b|\ble[e]?r\b|\bleggi|阅读|続きを読む")
_RELATED = re.compile(
    r"\b(?:related|similar|recommended|popular|recent|more|other) (?:articles|posts|pages|topics)"
    r"|^related$|see also|also like|ähnliche|verwandte|connexes|relacionad|correlati|相关|関連",
    re.IGNORECASE,
)


def teasers(page: Layout, main: Element, own_addresses: list[str]) -> list[Element]:
    """Returns the teasers. One that leads off the site stays: it is all we have of that page."""
    hosts = {"", *(_parts(address)[0] for address in own_addresses)}
    links = [link for link in main.iter("a") if _leads_to_page(link, hosts)]
    if not links:
        return []
    detailed = holders(_details(page))
    cards = {
        card: page.prose[card]
        for card in _cards(page, links)
        if card not in detailed and card not in page.around_title
        if page.size[card] < _LONGEST_CARD
    }
    found = [*cards, *_lists(page, links, page.prose[main] - sum(cards.values()), detailed)]
    return [*found, *_emptied_headings(page, found)]


def _details(page: Layout) -> Iterator[Element]:
    """What a summary doesn't have: code, a table, a price tag, an explanation or a list."""
    for block, line in page.lines.items():
        is_price_tag = _PRICE.search(line) and not is_sentence(line)
        if block.tag in ("pre", "td") or is_price_tag or _explains(line):
            yield block
        elif block.tag == "li" and not page.linked[block]:
            yield from islice(block.iterancestors(), 1)


def _explains(line: str) -> bool:
    """Whether it is not cut off, and gives a figure or says more than a summary has room for."""
    is_whole = line.endswith((".", "。")) and not line.endswith("..")
    return is_whole and (len(line) > _LONGEST_INTRODUCTION or bool(_FIGURE.search(line)))


def _parts(address: str) -> tuple[str, ...]:
    """Its host, path and query."""
    found = _ADDRESS.match(address.strip())
    return found.groups("") if found else ("", "", "")


def _leads_to_page(link: Element, hosts: set[str]) -> bool:
    host, path, query = _parts(link.get("href", ""))
    return host in hosts and bool(path or query) and not _NO_PAGE.search(path)


def _cards(page: Layout, links: list[Element]) -> Iterator[Element]:
    """A title with a few words under it, which is a link or ends in one."""
    headings: dict[Element, list[Element]] = defaultdict(list)
    for heading in page.headings:
        for holder in takewhile(lambda part: len(headings[part]) < 2, outwards(heading)):
            headings[holder].append(heading)
    for link in links:
        if _wraps_card(page, link):
            yield link
            continue
        card, title = _card_around(page, link, headings)
        if card is None or title is None or not _is_small(page, card):
            continue
        texts = [part for part in card.iter() if part in page.lines and page.prose[part]]
        if len(texts) > 2 or any(page.place[t] < page.place[title] for t in texts if t is not card):
            continue
        is_title = title in outwards(link) or link in outwards(title)
        is_whole_title = is_title and words_in(link) == page.lines.get(title, words_in(title))
        if is_whole_title or (not is_title and _continues(page, card, title, link)):
            yield card


def _card_around(
    page: Layout, link: Element, headings: dict[Element, list[Element]]
) -> tuple[Element | None, Element | None]:
    """The smallest part with a title and some more text, and that title."""
    around = list(islice(outwards(link), _LEVELS))
    for part in around[1:]:
        if not headings[part] and page.prose[part] and _is_small(page, part):
            lines = [block for block in part.iter() if block in page.lines]
            is_card = _CARD.search(names(part)) or (part.tag == "li" and len(lines) > 2)
            if is_card and len(lines) > 1 and not is_sentence(page.lines[lines[0]]):
                return part, lines[0]
    near = [part for part in around if len(headings[part]) == 1]
    title = headings[near[0]][0] if near else None
    fuller = [part for part in near if title is not None and page.size[part] > page.size[title]]
    return next(chain(filter(page.prose.get, fuller), fuller), None), title


def _is_small(page: Layout, part: Element) -> bool:
    is_short = page.size[part] < _LONGEST_CARD
    return is_short and next(islice(part.iter(), _MOST_ELEMENTS, None), None) is None


def _wraps_card(page: Layout, link: Element) -> bool:
    """Whether it holds a title and a summary, as blocks or set apart by a style sheet."""
    if len(link) == 0:
        return False
    if sum(part in page.lines for part in link.iter()) > 1:
        return True
    block, summary = page.block[link], words_in(link[-1])
    is_alone = page.linked[block] == page.size[block] and not (link[-1].tail or "").strip()
    return is_alone and len(summary.split()) > 3 and summary != words_in(link)


def _continues(page: Layout, card: Element, title: Element, link: Element) -> bool:
    """Whether the link leads to the rest of the card's text. A short answer may end in one too."""
    text, label = words_in(card), words_in(link)
    heading = page.lines.get(title, "").casefold()
    if not text.endswith(label):
        return False
    if text.removesuffix(label).rstrip(" ]").endswith(("…", "...")):
        return True
    slug = set(re.findall(r"[^\W\d_]{3,}", _parts(link.get("href", ""))[1]))
    is_named = len(slug & set(re.findall(r"\w+", heading))) > 1 or label.casefold() == heading
    is_card = card.tag in ("article", "li") or _CARD.search(names(card))
    stands_alone = page.is_links(page.block[link]) or page.block[link] is card
    leads_on = is_named or not label or _READ_ON.search(label)
    return bool(is_card and stands_alone and leads_on)


def _lists(
    page: Layout, links: list[Element], prose: int, detailed: set[Element]
) -> Iterator[Element]:
    """Lists of titles, each perhaps with a summary, that are the whole page or are "related"."""
    siblings: dict[Element | None, dict[Element, int]] = defaultdict(dict)
    for link in links:
        if (item := _item_opened_by(page, link)) is not None and item not in detailed:
            siblings[item.getparent()][item] = _word_count(link)
    listed: list[Element] = []
    for items in siblings.values():
        parts = [part for item in items for part in (item, *_summary_after(item, items))]
        if sum(page.size[part] for part in parts) > _LONGEST_CARD * len(items):
            continue
        above = _line_above(page, parts[0])
        if len(above) < _LONGEST_INTRODUCTION and _RELATED.search(above) and not is_sentence(above):
            yield from parts
        # Single words, or what follows a colon, are things that the page enumerates.
        elif fmean(items.values()) >= 2 and not above.endswith((":", "：")):
            has_summary = any(page.prose[part] for part in parts)
            is_list = len(items) > 1 and (has_summary or parts[0].tag != "p")
            if is_list or (has_summary and parts[0].tag == "li"):
                listed += parts
    if prose - sum(page.prose[part] for part in listed) < _LONGEST_INTRODUCTION:
        yield from listed


def _item_opened_by(page: Layout, link: Element) -> Element | None:
    """The entry whose title the link is. A sentence that goes on after its link is none."""
    item = page.block[link]
    label = words_in(link)
    line = page.lines.get(item, "")
    if not label or not line.startswith(label) or item.tag in ("td", "th"):
        return None
    is_set_apart = not (link.tail or "").strip()
    if not is_set_apart and line[len(label) : len(label) + 2].strip()[:1] not in "-–—:：":
        return None
    for outer in islice(item.iterancestors(), 3):
        is_first = page.size[outer[0]] and outer[0] is item
        if not is_first or outer.tag in ("ul", "ol", "dl") or outer in page.around_title:
            break
        if item.tag == "li" or page.linked[outer] > page.linked[item]:
            break
        item = outer
    return None if item in page.around_title else item


def _summary_after(item: Element, items: Container[Element]) -> list[Element]:
    """For an entry that has no element of its own."""
    is_title = item.tag == "dt" or item.tag in HEADINGS
    after = item.xpath("following-sibling::*[1][self::dd or self::p]") if is_title else []
    return [summary for summary in after if summary not in items]


def _word_count(link: Element) -> int:
    return len(re.findall(r"[\u3040-\u9fff]{2}|\S+", words_in(link)))


def _line_above(page: Layout, part: Element) -> str:
    for holder in islice(outwards(part), 3):
        if (before := holder.getprevious()) is not None and page.size[before]:
            return page.lines.get(before, "")
    return ""


def _emptied_headings(page: Layout, found: list[Element]) -> Iterator[Element]:
    """Those that head nothing but teasers."""
    gone = {inner for part in found for inner in part.iter()}
    heading, has_teasers = None, False
    for block in (*page.lines, None):
        if block in gone:
            has_teasers = True
        elif block is None or block.tag in HEADINGS:
            if heading is not None and has_teasers and heading is not page.title:
                yield heading
            heading, has_teasers = block, False
        else:
            heading = None
