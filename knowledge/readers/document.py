"""What every reader gives, and the outline that gathers its sections."""

from dataclasses import dataclass, replace
from datetime import date

from knowledge.pages import Section

MAX_HEADING = 200


@dataclass(frozen=True)
class FrontMatter:
    """What a file says about itself."""

    title: str = ""
    slug: str = ""
    url: str = ""
    tags: tuple[str, ...] = ()
    dated: date | None = None
    draft: bool = False
    """Or kept from customers in any other way."""
    due: str = ""
    """The coming day on which it is published or has expired, as 2024-03-05."""


@dataclass(frozen=True)
class Document:
    title: str
    sections: tuple[Section, ...]
    front: FrontMatter = FrontMatter()
    omitted: str = ""
    """What was left out that its owner may expect to be read, and why."""


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    anchor: str = ""


@dataclass(frozen=True)
class Anchor:
    """A fragment or whole address with which the text after it is cited."""

    name: str


Block = str | Heading | Anchor

NO_TITLE = Heading(1, "")
"""Put first, it keeps the next heading from being taken for the title."""


def outline(
    blocks: list[Block], front: FrontMatter | None = None, spare_title: str = "", omitted: str = ""
) -> Document:
    """Gathers blocks into sections, titled by the front matter, top heading or spare title."""
    front = front or FrontMatter()
    top = _top_heading(blocks)
    title = front.title or (top.text if top else spare_title)
    if top and top.text.casefold() == title.casefold():
        blocks = [block for block in blocks if block is not top]
    sections = _sections(blocks or ([top.text] if top else []))
    return Document(title[:MAX_HEADING], sections, front, omitted)


def without_stubs(document: Document) -> Document:
    """Drops headings such as "Properties" under which only a site's build would put text."""
    sections = tuple(
        section
        for section in document.sections
        if (section.text,) != section.headings[-1:] or len(section.text.split()) > 3
    )
    return replace(document, sections=sections or document.sections)


def _top_heading(blocks: list[Block]) -> Heading | None:
    headings = [block for block in blocks if isinstance(block, Heading)]
    if not headings:
        return None
    first, *others = headings
    opens_page = first is next(block for block in blocks if not isinstance(block, Anchor))
    above_all = all(other.level > first.level for other in others)
    return first if first.level <= 1 or (opens_page and above_all) else None


def _sections(blocks: list[Block]) -> tuple[Section, ...]:
    sections: list[Section] = []
    trail: list[Heading] = []
    texts: list[str] = []
    anchor = ""
    bare = False
    for block in [*blocks, Heading(-1, "")]:
        if isinstance(block, str):
            texts.append(block)
            bare = False
            continue
        if bare and isinstance(block, Heading) and block.level <= trail[-1].level:
            # With nothing under it, the heading is all there is to find.
            texts.append(trail[-1].text)
        if texts:
            headings = tuple(heading.text[:MAX_HEADING] for heading in trail if heading.text)
            sections.append(Section(headings, "\n\n".join(texts), anchor))
            texts = []
        if isinstance(block, Anchor):
            anchor = block.name
        else:
            trail = [*(above for above in trail if above.level < block.level), block]
            anchor, bare = block.anchor, True
    return tuple(sections)
