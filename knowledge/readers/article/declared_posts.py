"""What a page's structured data declares to be a comment, a review or a forum's post."""

import re
from collections.abc import Iterator

from knowledge.readers.article.layout import Layout, holders
from knowledge.readers.tree import Element, linked_data

_THREADS = frozenset(("DiscussionForumPosting", "SocialMediaPosting"))
_POSTS = frozenset(("Comment", "UserComments", "Review", "UserReview"))
_ASKED = frozenset(("Question", "Answer"))
"""A company's own questions have these types too, but no person signs them."""
_PROPERTIES = frozenset(("comment", "review", "reviews", "suggestedAnswer"))
_MICROFORMATS = frozenset(("hreview", "h-review", "p-comment", "u-comment"))
_TEXTS = ("text", "reviewBody", "commentText", "articleBody", "description")
_OPENING = 30


def declared_posts(page: Layout) -> Iterator[Element]:
    """Yields what microdata, RDFa, microformats, ARIA or JSON-LD marks as a visitor's post."""
    authors = page.root.xpath(
        "//*[@itemprop='author'][not(contains(@itemtype, 'Organization'))]"
        "[not(ancestor::*[contains(@itemtype, 'FAQPage')])]"
    )
    signed = holders(authors)
    for part in page.place:
        if not part.attrib:
            continue
        types = _terms(part.get("itemtype") or part.get("typeof"))
        is_post = (
            types & _POSTS
            or _terms(part.get("itemprop") or part.get("property")) & _PROPERTIES
            or not _MICROFORMATS.isdisjoint(part.get("class", "").split())
            or part.get("role") == "comment"
        )
        if types & _THREADS or (types & _ASKED and part in signed):
            yield from _all_but_the_title(page, part)
        elif is_post and part not in page.around_title:  # Else the company reviews something.
            yield part
    yield from _blocks_saying(page, list(_linked_data_texts(page.root)))


def _all_but_the_title(page: Layout, part: Element) -> Iterator[Element]:
    if part not in page.around_title:
        yield part
    elif part is not page.title:
        for inner in part:
            yield from _all_but_the_title(page, inner)


def _terms(written: object) -> set[str]:
    """Without their vocabulary's address or prefix."""
    return set(re.findall(r"(\w+)(?![\w:/.#])", str(written)[:300])) if written else set()


def _linked_data_texts(root: Element) -> Iterator[str]:
    things = linked_data(root)
    is_faq = any("FAQPage" in _terms(thing.get("@type")) for thing in things)
    for thing in things:
        types, author = _terms(thing.get("@type")), thing.get("author")
        is_signed = author and "Organization" not in str(author) and not is_faq
        if types & (_POSTS | _THREADS) or (types & _ASKED and is_signed):
            yield from (text for key in _TEXTS if isinstance(text := thing.get(key), str))


def _blocks_saying(page: Layout, texts: list[str]) -> Iterator[Element]:
    if not texts:
        return
    blocks = [(block, _letters(line)) for block, line in page.lines.items()]
    # The last that begins so, since a visitor may begin by quoting the article.
    starts = {letters[:_OPENING]: at for at, (_, letters) in enumerate(blocks) if letters}
    for text in texts:
        paragraphs = [_letters(part) for part in re.split(r"\n|</p>", text)]
        rest = "".join(paragraphs)
        opening = next(filter(None, paragraphs), "")
        at = starts.get(opening[:_OPENING], starts.get(rest[:_OPENING], len(blocks)))
        while rest and at < len(blocks) and rest.startswith(blocks[at][1][:_OPENING]):
            block, letters = blocks[at]
            if block not in page.around_title:
                yield block
            rest, at = rest[len(letters) :], at + 1


def _letters(text: str) -> str:
    return re.sub(r"<[^<>]*>|&#?\w+;|\W", "", text).casefold()
