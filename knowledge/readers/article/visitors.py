"""Finds what visitors wrote: comments, reviews and a forum's posts.

No one sign is enough. A page may be about comments, a changelog has dates, and an article has an
author. So a post is known by its byline together with the place where it stands.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile

from knowledge.readers.article.bylines import bylines
from knowledge.readers.article.declared_posts import declared_posts
from knowledge.readers.article.layout import Layout, holders, names, words_in
from knowledge.readers.tree import HEADINGS, Element, outwards

BY_VISITORS = "it holds only what visitors wrote"

_WEIGHTS = {"date": 1, "person": 1, "rating": 2, "reply": 2, "said": 2, "ugc": 3}
_ENOUGH = 3
_LONGEST_HEADING = 100
_LEVELS = 6
"""How far above a post its list's name, or its form, is looked for."""

_POSTS = (
    "comments|reviews|replies|testimonials|user ?notes|kommentare|bewertungen|rezensionen|"
    "commentaires|comentarios|comentários|opiniones|reseñas|avaliações|commenti|recensioni|"
    "reacties|beoordelingen|kommentarer|komentarze|opinie|komentáře|yorumlar|комментари\\w+|"
    "avis (?:de nos |des )?clients|"
    "отзыв\\w*|评论|評論|留言|评价|評價|コメント|レビュー|口コミ|댓글|"
    "후기|리뷰"
)
_POST = "comment|review|reply|testimonial|kommentar|commentaire|comentario|commento"
_TALK = (
    "discussions?|conversation|feedback|forums?|guestbook|avis|from the community|"
    "(?:community|customer) (?:answers?|posts?|questions?|tips|q)"
)
"""Words that the company's own text uses too."""
_ANSWERS = "answers?|responses?|thoughts?|antworten|réponses?|respuestas?|回答|回复"
_LIST_NAME = re.compile(rf"\b(?:{_POSTS}|(?:{_POST}) ?(?:list|area|thread|widget))\b")
_POST_NAME = re.compile(rf"\b(?:{_POSTS}|{_POST}|{_TALK}|ugc|commentlist)\b")
_STATE = re.compile(r"\b(?:(?:has|with|no|tag|category) \w+|\w+ (?:open|closed|enabled))\b")
_WHOSE = (
    r"(?:\d+|one|all|recent|latest|top|join the|kunden|[^\x00-\x7f]{1,5}"
    r"|(?:user|customer|reader|visitor|member|community|product)s?['’]?)\s*"
)
_NUMBER_OF = (
    rf"(?:\d+\s*[条件]?(?:{_POSTS}|{_POST})|(?:\d\d?|one)\s*[条件个]?(?:{_POST}|{_ANSWERS}))"
)
_HEADING = re.compile(
    rf"^\W*(?:(?:{_WHOSE}){{0,2}}(?:{_POSTS}|{_TALK})|{_NUMBER_OF})"
    r"[\s\d():：（）件条¶#]*(?:$|(?:on|to|for|from|zu|sur|and|&)\s)",
    re.IGNORECASE,
)
_INVITATION = re.compile(rf"(?i)(?:^|\bin to )(?:leave|add|write|post) an? (?:{_POST})\.?$")
_VOICES = re.compile(
    r"^(?:(?:reader|visitor|customer)s?['’]? (?:comments|reviews)|what .*(?:customers|users|readers"
    r"|people|others) (?:are )?say(?:ing)?)$",
    re.IGNORECASE,
)
_COUNT = re.compile(rf"(?i)^{_NUMBER_OF}$|[(（]\s*\d{{1,3}}\s*[)）]$")
_CONTAINERS = frozenset(("div", "section", "aside", "ol", "ul", "dl", "article"))


def visitors_parts(page: Layout) -> list[Element]:
    return [*declared_posts(page), *_Posts(page).found()]


class _Posts:
    def __init__(self, page: Layout) -> None:
        self._page = page
        self._bylines = bylines(page)
        self._signed = holders(self._bylines)
        self._with_form = holders(page.root.iter("textarea"))
        self._with_heading = holders(page.headings)
        self._heading_places = [page.place[heading] for heading in page.headings]

    def found(self) -> Iterator[Element]:
        yield from self._named_lists()
        yield from self._headed_lists()
        yield from self._invitations()
        posts = self._signed_texts()
        alike = Counter(map(_shape, posts))
        for post, signs in posts.items():
            is_repeated = alike[_shape(post)] > 1
            # The entries of a changelog or a blog are signed too, but each has a heading.
            is_thread = is_repeated and "person" in signs and post not in self._with_heading
            weight = sum(map(_WEIGHTS.__getitem__, signs)) + is_thread
            is_article = post in self._page.around_lead and not is_repeated
            if weight + 2 * self._is_placed(post) >= _ENOUGH + is_article:
                yield post

    def _signed_texts(self) -> dict[Element, set[str]]:
        """For each byline, the smallest part that also holds some running text."""
        page = self._page
        bodies = holders(page.sentences)
        posts: dict[Element, set[str]] = defaultdict(set)
        for byline, signs in self._bylines.items():
            post = next((part for part in outwards(byline) if part in bodies), page.root)
            if post not in page.around_title:
                posts[post] |= signs
        return posts

    def _is_placed(self, post: Element) -> bool:
        """Whether it stands where posts do."""
        page = self._page
        outer = takewhile(lambda part: part not in page.around_title, outwards(post))
        near = list(islice(outer, _LEVELS))
        if any(_POST_NAME.search(self._name(part)) for part in near):
            return True
        before = bisect_left(self._heading_places, page.place[post])
        if before and self._announces(page.headings[before - 1]):
            return True
        # In HTML, an article within an article is a comment on it.
        is_inner = post.tag == "article" and next(post.iterancestors("article"), None) is not None
        has_form = near[-1] in self._with_form and near[-1] is not post
        is_beside = near[-1] not in page.around_lead
        return (is_inner or has_form) and is_beside and post not in self._with_heading

    def _named_lists(self) -> Iterator[Element]:
        """Those that the markup calls comments or reviews."""
        page = self._page
        named = [
            part
            for part in page.place
            if part.tag in _CONTAINERS or part.tag == "li" or "-" in str(part.tag)
            if part not in page.around_title and _POST_NAME.search(self._name(part))
        ]
        with_posts = holders(outer for part in named for outer in islice(part.iterancestors(), 1))
        for part in named:
            classes = names(part, ("class",))
            has_sign = part in self._signed or part in self._with_form
            if not _LIST_NAME.search(self._name(part)):
                is_one = re.search(rf"\b(?:{_POST})$", classes)
                is_numbered = re.search(r"\d$", part.get("id", ""))
                is_posts = bool(is_one and (is_numbered or _opens_with_name(part)))
            elif part[:1] and part[0].tag in HEADINGS and not _LIST_NAME.search(classes):
                is_posts = has_sign or part in with_posts or any(map(_opens_with_name, part[1:2]))
            else:
                is_posts = True
            if is_posts and (part not in page.around_lead or (has_sign and part in with_posts)):
                yield part

    def _headed_lists(self) -> Iterator[Element]:
        """A heading such as "3 comments" or one right above a byline, with all that it heads."""
        page = self._page
        numbered = sum(page.lines.get(heading, "")[:1].isdigit() for heading in page.headings)
        for heading in filter(self._announces, page.headings):
            level, line = HEADINGS[str(heading.tag)], page.lines[heading]
            below = []
            for part in heading.itersiblings():
                if HEADINGS.get(str(part.tag), 7) <= level or self._announces(part):
                    break
                below.append(part)
            is_count = _COUNT.search(line) and not (line[0].isdigit() and numbered > 1)
            is_voices = _VOICES.search(line) and below and below[0].tag != "p"
            is_after = page.lead is not None and page.place[page.lead] < page.place[heading]
            first_lines = (b for part in below[:1] for b in part.iter() if b in page.lines)
            is_signed = not self._bylines.keys().isdisjoint(islice(first_lines, 2))
            is_list = is_count or is_voices or self._are_unsigned_posts(line, below)
            if below and (is_signed or (is_list and is_after)):
                yield from (heading, *below)

    def _are_unsigned_posts(self, heading: str, below: list[Element]) -> bool:
        """Whether they end in the way to add one, or are like boxes that the article's are not."""
        page = self._page
        is_plain = bool(_LIST_NAME.search(heading.lower()))
        parts = [part for part in below if page.size[part] or part in self._with_form]
        if not parts or any(part.xpath("self::pre | .//pre") for part in parts):
            return False
        last = parts[-1]
        if last in self._with_form:
            said = " ".join([words_in(last), *last.xpath("descendant-or-self::*/@*")])
            is_boxed = not any(map(_is_writing, parts))
            return is_plain and (is_boxed or bool(re.search(_POST, said.lower())))
        if page.linked[last] and _INVITATION.search(words_in(last)):
            return is_plain
        boxes = parts if len(parts) > 1 else list(last)
        looks = {(box.tag, box.get("class")) for box in boxes}
        own = {(box.tag, box.get("class")) for box in page.around_lead - page.around_title}
        return (
            len(boxes) > len(looks) == 1
            and looks.isdisjoint(own)
            and all(box.tag in ("div", "article") and page.prose[box] for box in boxes)
            and self._with_heading.isdisjoint(boxes)
            and (is_plain or all(map(_opens_with_name, boxes)))
        )

    def _invitations(self) -> Iterator[Element]:
        """A box that opens with "Leave a comment" and has the form for it."""
        page = self._page
        for box in self._with_form - page.around_title - page.around_lead:
            if any(_INVITATION.search(page.lines.get(first, "")) for first in box[:1]):
                yield box

    def _announces(self, heading: Element) -> bool:
        line = self._page.lines.get(heading, "") if heading.tag in HEADINGS else ""
        is_short = len(line) < _LONGEST_HEADING and heading is not self._page.title
        return is_short and bool(_HEADING.search(line) or _VOICES.search(line))

    def _name(self, part: Element) -> str:
        """An id that is made from the part's own heading says only what it is about."""
        is_topic = any(a.tag in HEADINGS and _is_writing(b) for a, b in pairwise(part[:3]))
        attributes = ("class", "data-testid", "data-hook") + ("id", "aria-label") * (not is_topic)
        tag = str(part.tag).replace("-", " ")
        return _STATE.sub("", f"{tag} {names(part, attributes)}")


def _shape(post: Element) -> object:
    """What the posts of one thread share."""
    return post.tag, post.get("class", "").partition(" ")[0] or post.getparent()


def _is_writing(part: Element) -> bool:
    """Whether an editor makes it, and not a template."""
    is_plain_list = part.tag in ("ul", "ol") and part.get("class", "simple").endswith("simple")
    return is_plain_list or part.tag in ("p", "pre", "table") or part.tag in HEADINGS


def _opens_with_name(part: Element) -> bool:
    """A word or two, set apart before the text."""
    for first in islice(part.iterdescendants(), _LEVELS):
        if first.tag in ("pre", "code"):
            break
        if first.tag not in HEADINGS and (text := (first.text or "").strip()):
            return first.tag in ("b", "strong", "cite", "span") and len(text.split()) < 3
    return False
