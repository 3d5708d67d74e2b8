"""Where a page's title and its running text lie."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from lxml import etree

from knowledge.readers.prose import one_line
from knowledge.readers.tree import BLOCK_TAGS, HEADINGS, UNSHOWN_TAGS, Element, drop, outwards

LEFT_OUT = "data-left-out"
"""On the empty element that stands where something was, it says what that was."""
# A link or a button may follow it.
_SENTENCE_END = re.compile(
    r"[.!?…。！？।؟](?:[\s\"'”’»)\]]*$|(?<=.{20}[.!?]) [A-Z]|(?<=.{20}[。！？]))"
)
# In bytes, so that a Chinese character counts for more than a letter.
_SHORTEST_SENTENCE = 15
_LONGEST_LABEL = 80


class Layout:
    """A page's blocks, title and running text, measured once: later changes don't show in it."""

    def __init__(self, root: Element, name: str = "") -> None:
        """`name` is the text of the page's `<title>`."""
        self.root = root
        self.place: dict[Element, int] = {}
        """Each element's, in reading order."""
        self.block: dict[Element, Element] = {}
        """The block that each element is, or lies in."""
        self.linked: Counter[Element] = Counter()
        """How much of the text in each element is that of links."""
        self.size: Counter[Element] = Counter()
        """How much text there is in each element."""
        pieces = self._pieces()
        self.lines = {block: one_line(" ".join(texts)) for block, texts in pieces.items()}
        """Each block's own text, without that of the blocks in it."""
        self.sentences = [block for block in self.lines if self._is_prose(block)]
        """The blocks of running text."""
        self.prose = Counter({block: len(self.lines[block]) for block in self.sentences})
        """How much running text there is in each element."""
        for element in reversed(self.place):
            if element is not root and (parent := element.getparent()) is not None:
                for counts in (self.size, self.linked, self.prose):
                    if element in counts:
                        counts[parent] += counts[element]
        self.headings = [part for part in self.place if part.tag in HEADINGS and self.size[part]]
        self.title = self._title(name)
        self.around_title = holders([] if self.title is None else [self.title]) | {root}
        start = 0 if self.title is None else self.place[self.title]
        self.lead = next((block for block in self.sentences if self.place[block] > start), None)
        """The first running text after the title."""
        self.around_lead = holders([] if self.lead is None else [self.lead])

    def is_links(self, part: Element) -> bool:
        return self.linked[part] > self.size[part] / 2

    def _pieces(self) -> dict[Element, list[str]]:
        pieces: dict[Element, list[str]] = defaultdict(list)
        inside = [(self.root, False)]
        walk = etree.iterwalk(self.root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                inside.pop()
                text = element.tail if element is not self.root else ""
            else:
                block, is_link = inside[-1]
                block = element if element.tag in BLOCK_TAGS else block
                inside.append((block, is_link or (element.tag == "a" and "href" in element.attrib)))
                self.place[element], self.block[element] = len(self.place), block
                text = element.text
                if element.tag in UNSHOWN_TAGS:
                    walk.skip_subtree()
                    continue
                if element.tag == "pre" and next(element.iter("a", "div"), None) is None:
                    walk.skip_subtree()  # Highlighted code is most of a page's elements.
                    text = "".join(element.itertext())
            if text and (text := text.strip()):
                block, is_link = inside[-1]
                pieces[block].append(text)
                self.size[block] += len(text)
                if is_link:
                    self.linked[block] += len(text)
        return pieces

    def _is_prose(self, block: Element) -> bool:
        is_label = block.tag in HEADINGS or self.linked[block] > 0.8 * self.size[block]
        return not is_label and is_sentence(self.lines[block])

    def _title(self, name: str) -> Element | None:
        """A logo and a card may be an `h1` too, and the title may be an `h2`."""
        named = one_line(name.casefold())

        def rank(heading: Element) -> tuple[bool, ...]:
            line = self.lines.get(heading, "").casefold().strip("¶# ")
            is_named = bool(line) and named.startswith(line)
            in_main = any(map(is_main, heading.iterancestors()))
            is_top = heading.tag == "h1"
            return (is_top or is_named, in_main, is_named, not self.is_links(heading), is_top)

        return max((h for h in self.headings if h.tag in ("h1", "h2")), key=rank, default=None)


def is_main(part: Element) -> bool:
    return part.tag == "main" or part.get("role") == "main"


def is_sentence(line: str) -> bool:
    size = len(line.encode())
    ends = size >= _SHORTEST_SENTENCE and _SENTENCE_END.search(line[:_LONGEST_LABEL])
    return size > _LONGEST_LABEL or bool(ends)


def holders(parts: Iterable[Element]) -> set[Element]:
    """Returns the parts, and every element that they lie in."""
    found: set[Element] = set()
    for part in parts:
        for holder in outwards(part):
            if holder in found:
                break
            found.add(holder)
    return found


def words_in(part: Element) -> str:
    return one_line(" ".join(map(str, part.itertext())))


def names(part: Element, attributes: tuple[str, ...] = ("class", "id")) -> str:
    """Returns the words of an element's class and id: `commentList` gives `comment list`."""
    return _words(" ".join(part.get(name, "")[:300] for name in attributes))


@lru_cache(maxsize=4096)
def _words(written: str) -> str:
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", written)).lower()


def leave_out(parts: Iterable[Element], what: str) -> None:
    for part in list(parts):
        drop(part)
        part.set(LEFT_OUT, what)
