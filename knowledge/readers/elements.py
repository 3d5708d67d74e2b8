"""An HTML tree into blocks of Markdown. Markdown, RST and Word files pass through here too."""

import re
from collections.abc import Iterator

from lxml import etree

from knowledge.readers import prose, tables
from knowledge.readers.appearance import hidden
from knowledge.readers.appearance.div_tables import make_tables
from knowledge.readers.appearance.emails import unmask_emails
from knowledge.readers.appearance.html_colours import drop_blended_text
from knowledge.readers.appearance.html_icons import write_icons
from knowledge.readers.appearance.icons import CROSS, TICK
from knowledge.readers.appearance.line_numbers import drop_line_numbers
from knowledge.readers.appearance.prices import join_prices
from knowledge.readers.document import Block, Heading
from knowledge.readers.exports.wiki_pages import frame_of
from knowledge.readers.limits import MAX_COLUMNS, MAX_ROWS, check_count
from knowledge.readers.tree import (
    BLOCK_TAGS,
    DRAWN,
    HEADINGS,
    UNSHOWN_TAGS,
    Element,
    drop,
    plain_text,
    text_line,
)

_CODE_TAGS = frozenset(("code", "kbd", "samp", "tt"))
_MARKS = {"b": "**", "strong": "**", "em": "*", "i": "*"}
_STRUCK_TAGS = ("del", "s", "strike")
# Only running the page could tell which is shown.
_VUE_BRANCHES = ".//*[@v-if or @v-else-if or @v-else]"
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp)\b", re.IGNORECASE)
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-([\w+#-]+)")
_WHITESPACE = re.compile(r"\s+")
_OPENERS = ("``", "- ", "1.")
_BREAK = "\x01"


def drop_hidden(root: Element, *, is_unstyled: bool = False) -> None:
    """Leaves what a desktop browser shows, with icons, prices, code and tables spelled out."""
    drop_blended_text(root, is_unstyled=is_unstyled)
    for element in (*frame_of(root), *root.xpath(_VUE_BRANCHES)):
        drop(element)
    unmask_emails(root)
    hidden.widen(root)
    write_icons(root)
    marked = root.xpath(".//*[@hidden or @style or @class or @aria-hidden]")
    for element in list(filter(hidden.is_hidden, marked)):
        drop(element)
    etree.strip_elements(root, *UNSHOWN_TAGS, *_STRUCK_TAGS, with_tail=False)
    drop_line_numbers(root)
    make_tables(root)
    join_prices(root)


class Renderer:
    def __init__(self, *, keep_lines: bool = False) -> None:
        """With `keep_lines`, a line end in the source may be meant; in HTML it never is."""
        self._keep_lines = keep_lines

    def blocks(self, parent: Element) -> Iterator[Block]:
        run = [self._text(parent.text)]
        for child in parent:
            if child.tag in BLOCK_TAGS or _holds_blocks(child):
                yield from _paragraphs(run)
                yield from self._block(child)
                run = []
            else:
                run.append(self._inline(child))
            run.append(self._text(child.tail))
        yield from _paragraphs(run)

    def _block(self, element: Element) -> Iterator[Block]:
        tag = element.tag
        if tag in HEADINGS:
            if text := text_line(element).strip("¶ "):
                yield Heading(HEADINGS[str(tag)], text, _anchor(element))
        elif tag == "pre":
            if (code := plain_text(element)).strip():
                yield prose.code_block(code, _language(element))
        elif tag in ("ul", "ol"):
            yield from self._list(element)
        elif tag == "table":
            yield from self._table(element)
        elif tag in ("dt", "summary") and not _holds_blocks(element):
            if text := " ".join(self._texts(element)).replace("**", ""):
                yield f"**{text}**"
        else:
            yield from self.blocks(element)

    def _texts(self, parent: Element) -> list[str]:
        """Inside a list or a cell, a heading opens no section."""
        return [
            f"**{block.text}**" if isinstance(block, Heading) else str(block)
            for block in self.blocks(parent)
        ]

    def _list(self, element: Element) -> Iterator[str]:
        number = _number(element, "start")
        items = _paragraphs([self._text(element.text)])
        for child in element:
            if child.tag in ("ul", "ol"):
                items += [prose.list_item("   ", text) for text in self._list(child)]
            elif texts := self._texts(child):
                marker = f"{number}. " if element.tag == "ol" else "- "
                items.append(prose.list_item(marker, _item_text(texts)))
                number += 1
            items += _paragraphs([self._text(child.tail)])
        if items:
            yield "\n".join(items)

    def _table(self, table: Element) -> Iterator[Block]:
        rows = [
            [cell for cell in row if cell.tag in ("td", "th")]
            for row in table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")
        ]
        check_count(len(rows), MAX_ROWS, "rows")
        if len(rows) < 2 or table.xpath("self::*[@role='presentation'] | .//td//h1 | .//td//h2"):
            yield from self.blocks(table)  # It only lays out the page.
            return
        for caption in table.findall("caption"):
            yield from self._texts(caption)
        cells = self._spread(rows)
        depth = next((index for index, row in enumerate(rows) if not _is_header(row, index)), 1)
        if depth:
            yield from tables.named_rows(tables.column_names(cells[:depth]), cells[depth:])
        elif rows[0] and rows[0][0].tag == "th":
            labelled = ([f"{row[0].rstrip(':')}:", *row[1:]] for row in cells if row)
            yield from tables.named_rows([], labelled)
        else:
            yield from tables.grid(cells)

    def _spread(self, rows: list[list[Element]]) -> list[tables.Row]:
        """A merged cell's text stands in each of the places that it covers."""
        places: list[dict[int, str]] = [{} for _ in rows]
        for index, row in enumerate(rows):
            column = 0
            for cell in row:
                while column in places[index]:
                    column += 1
                text = prose.one_line(" ".join(map(_unfenced, self._texts(cell))))
                if column and not text and cell.xpath(f".//@{DRAWN}"):
                    text = "(icon)"  # An empty cell would read as a no.
                width = 1 if len(row) == 1 else min(_number(cell, "colspan"), MAX_COLUMNS // 4)
                check_count(column + width, MAX_COLUMNS, "columns")
                for covered in places[index : index + max(1, _number(cell, "rowspan"))]:
                    covered.update(dict.fromkeys(range(column, column + max(1, width)), text))
        return [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in places]

    def _text(self, text: str | None) -> str:
        if not text:
            return ""
        return prose.literal(text if self._keep_lines else _WHITESPACE.sub(" ", text))

    def _inline(self, element: Element) -> str:
        tag = element.tag
        if tag == "br":
            return _BREAK
        if tag == "img":
            # In a cell, an icon's label can be the answer: "Yes".
            label = prose.one_line(element.get("alt", "")).strip("[]")
            if element.xpath("ancestor::td") and len(label) <= 20:
                return label
            # A picture that links somewhere, and is no badge or thumbnail, is a button.
            url = "".join(element.xpath("parent::a[not(normalize-space())]/@href"))
            is_button = prose.is_address(url) and not _PICTURE.search(url)
            is_badge = re.search("badge|shields", element.get("src", ""))
            return label if is_button and not is_badge else ""
        if tag in _CODE_TAGS:
            code = text_line(element)
            return prose.code_span(code) if code else ""
        inner = self._text(element.text)
        inner += "".join(self._inline(child) + self._text(child.tail) for child in element)
        core = inner.strip(" \n\xa0" + _BREAK)
        return inner.replace(core, _marked(element, core), 1) if core else inner


def _marked(element: Element, text: str) -> str:
    if mark := _MARKS.get(str(element.tag)):
        would_clash = mark[0] in (text[0], text[-1]) or mark in text or _BREAK in text
        return text if would_clash else f"{mark}{text}{mark}"
    if element.tag == "a":
        return prose.link(text, element.get("href"))
    if element.tag == "sup" and text.isdigit():
        return f"^{text}"  # Or $10 with note 1 would read $101.
    return text


def _paragraphs(run: list[str]) -> list[str]:
    text = "\n".join(map(prose.unwrap, "".join(run).split(_BREAK)))
    return [prose.paragraph(part.strip()) for part in text.split("\n\n") if part.strip()]


def _item_text(texts: list[str]) -> str:
    if len(texts) > 1 and texts[0] in (TICK, CROSS):
        texts = [f"{texts[0]} {texts[1]}", *texts[2:]]
    joined = texts[0]
    if len(texts) > 1 and re.fullmatch(r"\*\*[^*]+:\*\*", joined) and texts[1][:2] not in _OPENERS:
        joined, texts = f"{joined} {texts[1]}", texts[1:]  # A label and its value.
    for text in texts[1:]:
        joined += ("\n" if text.startswith(("- ", "1. ")) else "\n\n") + text
    return joined


def _unfenced(text: str) -> str:
    if not text.startswith("```"):
        return text
    return prose.code_span(prose.one_line(" ".join(text.split("\n")[1:-1])))


def _holds_blocks(element: Element) -> bool:
    return len(element) > 0 and any(inner.tag in BLOCK_TAGS for inner in element.iterdescendants())


def _is_header(row: list[Element], index: int) -> bool:
    if row and row[0].xpath("../parent::thead"):
        return True
    if index and row and row[0].tag == "th" and all(cell.tag == "td" for cell in row[1:]):
        return False  # It names a row, even one whose cells are empty, or a group of rows.
    filled = [cell for cell in row if cell.tag == "th" or plain_text(cell).strip()]
    return bool(filled) and all(cell.tag == "th" for cell in filled)


def _number(element: Element, attribute: str) -> int:
    value = element.get(attribute, "")
    return int(value) if value.isdecimal() and len(value) < 9 else 1


def _language(pre: Element) -> str:
    found = _LANGUAGE.search(" ".join(pre.xpath("code/@class | @class | ../../@class")))
    return found[1].lower() if found else ""


def _anchor(heading: Element) -> str:
    """Its own id, that of an empty link just before it, or that of the section it opens."""
    places = [*heading.iter()]
    before, parent = heading.getprevious(), heading.getparent()
    if before is not None and before.tag == "a" and not before.text:
        places.append(before)
    if parent is not None and (parent.tag == "section" or "section" in parent.get("class", "")):
        is_first = not any(map(plain_text, heading.itersiblings(preceding=True)))
        places += [parent] * is_first
    return next((name for place in places if (name := place.get("id") or place.get("name"))), "")
